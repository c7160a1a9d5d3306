//! When a cue may show on the frame grid, what each choice of times costs, and where a planned cue finally goes.
//! All times here are frames.

use std::ops::Range;

use super::planned::Planned;
use super::shots::{MovableCue, Shots};
use super::tokens::Token;
use super::weights::Weights;
use crate::check::Rules;
use crate::settings::Rule;
use crate::timeline::{Duration, Time};

/// How long a cue stays after its speech where there is room. It is also the shortest blank worth leaving between cues.
const HOLD: Duration = Duration::from_millis(500);
/// Where there is room, a cue gets this much more than its reading time, so that the viewer's eye can find it.
const GLANCE: Duration = Duration::from_millis(400);
/// The planner tries this many starts for a cue on each side of its speech, as far as the profile's sync bound.
const STARTS_A_SIDE: i64 = 12;

pub struct CueClock<'a> {
    rules: &'a Rules,
    weights: &'a Weights,
    /// When each token is spoken.
    speech: Vec<Range<i64>>,
    /// The profile's `min_duration`, `max_duration` and `min_gap`, in that order.
    pub shortest: i64,
    pub longest: i64,
    pub gap: i64,
    /// How far a cue may start or end from its speech: the profile's `sync_bound`.
    bound: i64,
    /// The programme, less its margins.
    pub programme: Range<i64>,
    /// The frames needed to read a cue, indexed by its number of characters.
    reading: Vec<i64>,
}

impl<'a> CueClock<'a> {
    pub fn new(tokens: &[Token], rules: &'a Rules, weights: &'a Weights, duration: Option<Duration>) -> Self {
        let (profile, rate) = (&rules.profile, rules.rate);
        let shortest = rules.frames_at_least(profile.min_duration).max(1);
        let longest = rules.frames_at_most(profile.max_duration).max(shortest);
        // One frame is taken off, since rounding to the grid moves a word's time by up to half a frame.
        let bound = (rules.frames_at_most(profile.sync_bound) - 1).max(0);
        let last_word = tokens.last().map_or(Time::ZERO, |token| token.start);
        let duration = duration.filter(|&duration| Time::ZERO + duration >= last_word);
        let end = duration.map_or(i64::MAX, |all| rate.frames_within(all) - rules.frames_at_least(profile.end_margin));
        // The profile's table can ask for more time than its reading speed does. A job's own speed scales both.
        let scale = profile.reading_speed / rules.reading_speed;
        let mut by_table = 0;
        let reading = |characters: usize| {
            while by_table < longest
                && rules.table_allows(rate.duration_of(by_table)).is_some_and(|most| most < characters)
            {
                by_table += 1;
            }
            rate.frames_covering(rules.reading_time(characters)).max((by_table as f64 * scale).round() as i64)
        };
        Self {
            rules,
            weights,
            speech: tokens.iter().map(|token| rate.nearest_frame(token.start)..rate.nearest_frame(token.end)).collect(),
            shortest,
            longest,
            gap: rules.frames_at_least(profile.min_gap),
            bound,
            programme: rules.frames_at_least(profile.start_margin)..end,
            reading: (0..=2 * profile.line_width).map(reading).collect(),
        }
    }

    /// A clock that gives a cue the time of its speech, however long it takes to read.
    pub fn without_reading_time(self) -> Self {
        Self { reading: vec![0], ..self }
    }

    pub fn reading_time(&self, characters: usize) -> i64 {
        self.reading[characters.min(self.reading.len() - 1)]
    }

    pub fn is_too_fast(&self, characters: usize, frames: i64) -> bool {
        self.rules.is_too_fast(characters, self.rules.rate.duration_of(frames))
    }

    fn seconds(&self, frames: i64) -> f32 {
        frames as f32 / self.rules.rate.nominal() as f32
    }

    pub fn speech(&self, tokens: Range<usize>) -> Range<i64> {
        self.speech[tokens.start].start..self.speech[tokens.end - 1].end
    }

    /// When a cue that opens with token `first` may start.
    fn starts(&self, first: usize) -> Range<i64> {
        let speech = self.speech[first].start;
        // A cue can start early only if the cue before can end a `gap` sooner and still be within the bound of its own
        // speech.
        let silence = first.checked_sub(1).map_or(self.gap, |last| speech - self.speech[last].end);
        (speech - (self.bound - self.gap + silence).clamp(0, self.bound)).max(self.programme.start)
            ..(speech + self.bound).max(self.programme.start)
    }

    /// The latest end of a cue whose last token is the one before `next`. The programme's end margin gives way to
    /// speech unless it is a hard limit.
    pub fn deadline(&self, next: usize) -> i64 {
        let spoken = self.speech[next - 1].end;
        let is_hard = self.rules.profile.hard.contains(&Rule::Margin);
        let margin = self.rules.frames_at_least(self.rules.profile.end_margin);
        let given =
            spoken.clamp(self.programme.end, self.programme.end.saturating_add(if is_hard { 0 } else { margin }));
        let needed = if next < self.speech.len() { self.starts(next).end - self.gap } else { i64::MAX };
        (spoken + self.bound).min(given).min(needed)
    }

    /// The frames worth trying for the start of a cue that opens with token `first`, in order. Past the last token
    /// there is no cue, which is given as a start at infinity.
    pub fn possible_starts(&self, first: usize) -> Vec<i64> {
        let Some(speech) = self.speech.get(first) else { return vec![i64::MAX] };
        let (allowed, step) = (self.starts(first), (self.bound + STARTS_A_SIDE - 1) / STARTS_A_SIDE);
        // The step is capped, since the frames near the speech are the ones that matter however wide the bound is.
        let step = step.min(self.rules.rate.frames_covering(GLANCE) / 4).max(1);
        let mut starts: Vec<i64> = (-STARTS_A_SIDE..=STARTS_A_SIDE)
            .map(|steps| (speech.start + steps * step).clamp(allowed.start, allowed.end))
            .collect();
        starts.dedup();
        starts
    }

    /// What it costs for a cue that opens with token `first` to start at a frame.
    pub fn sync_cost(&self, first: usize, start: i64) -> f32 {
        let Some(speech) = self.speech.get(first) else { return 0.0 };
        let (timing, offset) = (&self.weights.timing, self.seconds(start - speech.start));
        let steepness = if offset < 0.0 { timing.early } else { timing.late };
        let over = self.seconds((start - self.starts(first).end).max(0));
        timing.drift * offset.abs() + steepness * offset.powi(4) + self.weights.limits.over_limit * over
    }

    /// The frames that a cue can have, from its start until the next one's or its `deadline`.
    pub fn frames(&self, start: i64, next_start: i64, deadline: i64) -> i64 {
        ((next_start - self.gap).min(deadline) - start).clamp(self.shortest, self.longest)
    }

    /// The cost of a cue having less time than it takes to read, or passing its deadline. It is smooth and grows faster
    /// than the time that the cue lacks, so neighbouring cues share a shortage evenly.
    pub fn cost(&self, characters: usize, start: i64, next_start: i64, deadline: i64) -> f32 {
        let (frames, needed) = (self.frames(start, next_start, deadline), self.reading_time(characters));
        let (lacking, mut over) = ((needed - frames).max(0), (start + frames - deadline).max(0));
        if lacking == 0 && over == 0 {
            return 0.0;
        }
        if self.rules.is_hard(Rule::ReadingSpeed) || self.rules.is_hard(Rule::ReadingTable) {
            over += lacking;
        }
        let share = lacking as f32 / needed.max(1) as f32;
        self.weights.timing.reading * self.seconds(needed) * share.powi(4)
            + self.weights.limits.over_limit * self.seconds(over)
    }

    /// The final times of the planned cues: each stays as long as is useful, and is then aligned on nearby shot
    /// changes.
    pub fn place(&self, cues: &[Planned], shots: &Shots) -> Vec<Range<i64>> {
        let near =
            |frame: i64| (frame - self.bound).max(self.programme.start)..(frame + self.bound).min(self.programme.end);
        let slot = |(index, cue): (usize, &Planned)| MovableCue {
            shown: cue.start..self.end(cue, cues.get(index + 1).map(|next| next.start)),
            starts: near(self.speech(cue.tokens.clone()).start),
            ends: near(self.speech(cue.tokens.clone()).end),
            reading: self.reading_time(cue.characters),
        };
        let mut slots: Vec<MovableCue> = cues.iter().enumerate().map(slot).collect();
        shots.keep_to(&mut slots);
        slots.into_iter().map(|slot| slot.shown).collect()
    }

    fn end(&self, cue: &Planned, next_start: Option<i64>) -> i64 {
        let [hold, glance] = [HOLD, GLANCE].map(|duration| self.rules.rate.frames_within(duration));
        let (spoken, needed) = (self.speech(cue.tokens.clone()).end, self.reading_time(cue.characters));
        let next = next_start.map_or(i64::MAX, |start| start - self.gap);
        let wished = (spoken + hold).max(cue.start + needed + glance);
        let wished = if next - wished < hold { next } else { wished };
        let latest = next.min(spoken + self.bound).min(cue.start + self.longest).min(self.programme.end);
        // A cue may pass the programme's end margin only to finish its speech or to be read.
        let least = needed.max(spoken - cue.start).clamp(self.shortest, cue.frames);
        wished.min(latest).max(cue.start + least)
    }
}
