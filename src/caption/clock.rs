//! When a cue may show, on the frame grid, and where it finally goes. All times here are frames.

use std::ops::Range;

use super::planner::Planned;
use super::shots::{Shots, Slot};
use super::tokens::Token;
use crate::check::Rules;
use crate::settings::Rule;
use crate::timeline::{Duration, Time};

/// How long a cue stays after its speech where there is room, and the shortest blank worth leaving between two cues.
const HOLD: Duration = Duration::from_millis(500);
/// Where there is room, a cue gets this much more than its reading time, for the eye to find it.
const GLANCE: Duration = Duration::from_millis(400);
/// The charter's, as a share of the reading speed.
const TOLERANCE: f64 = 0.2;

pub struct Clock<'a> {
    rules: &'a Rules,
    /// Each token's speech.
    speech: Vec<Range<i64>>,
    pub shortest: i64,
    pub longest: i64,
    pub gap: i64,
    /// How far a cue may be from its speech.
    bound: i64,
    /// The programme, less its margins.
    pub programme: Range<i64>,
    /// The frames that each number of characters takes to read, and the same at the tolerated speed.
    reading: Vec<[i64; 2]>,
}

impl<'a> Clock<'a> {
    pub fn new(tokens: &[Token], rules: &'a Rules, duration: Option<Duration>) -> Self {
        let (profile, rate) = (&rules.profile, rules.rate);
        let shortest = rules.frames_at_least(profile.min_duration).max(1);
        let longest = rules.frames_at_most(profile.max_duration).max(shortest);
        // A word's time is up to half a frame from the grid.
        let bound = (rules.frames_at_most(profile.sync_bound) - 1).max(0);
        let last_word = tokens.last().map_or(Time::ZERO, |token| token.start);
        let duration = duration.filter(|&duration| Time::ZERO + duration >= last_word);
        let end = duration.map_or(i64::MAX, |all| rate.frames_within(all) - rules.frames_at_least(profile.end_margin));
        let reading = |characters| {
            let time = rules.reading_time(characters);
            [time, Duration::from_seconds(time.seconds() / (1.0 + TOLERANCE))].map(|time| rate.frames_covering(time))
        };
        Self {
            rules,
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
        Self { reading: vec![[0; 2]], ..self }
    }

    pub fn reading_time(&self, characters: usize) -> i64 {
        self.reading[characters.min(self.reading.len() - 1)][0]
    }

    pub fn tolerated_time(&self, characters: usize) -> i64 {
        self.reading[characters.min(self.reading.len() - 1)][1]
    }

    pub fn seconds(&self, frames: i64) -> f32 {
        frames as f32 / self.rules.rate.nominal() as f32
    }

    pub fn speech(&self, tokens: Range<usize>) -> Range<i64> {
        self.speech[tokens.start].start..self.speech[tokens.end - 1].end
    }

    /// When a cue that opens with token `first` may start.
    pub fn starts(&self, first: usize) -> Range<i64> {
        let speech = self.speech[first].start;
        // The cue before leaves a gap sooner still, and must stay within the bound of its own speech too.
        let silence = first.checked_sub(1).map_or(self.gap, |last| speech - self.speech[last].end);
        (speech - (self.bound - self.gap + silence).clamp(0, self.bound)).max(self.programme.start)
            ..(speech + self.bound).max(self.programme.start)
    }

    /// When a cue that stops short of token `next` must end. A margin that is only advice gives way to speech.
    pub fn deadline(&self, next: usize) -> i64 {
        let spoken = self.speech[next - 1].end;
        let is_hard = self.rules.profile.hard.contains(&Rule::Margin);
        let margin = self.rules.frames_at_least(self.rules.profile.end_margin);
        let given =
            spoken.clamp(self.programme.end, self.programme.end.saturating_add(if is_hard { 0 } else { margin }));
        let needed = if next < self.speech.len() { self.starts(next).end - self.gap } else { i64::MAX };
        (spoken + self.bound).min(given).min(needed)
    }

    /// When each cue must end, for those after it to have their frames.
    fn latest_ends(&self, cues: &[Planned]) -> Vec<i64> {
        let mut ends = vec![0; cues.len()];
        let mut free_until = self.programme.end;
        for (cue, end) in cues.iter().zip(&mut ends).rev() {
            *end = self.deadline(cue.tokens.end).min(free_until).max(cue.earliest + cue.frames);
            free_until = self.latest_start(cue, *end) - self.gap;
        }
        ends
    }

    fn latest_start(&self, cue: &Planned, end: i64) -> i64 {
        (end - cue.frames).min(self.starts(cue.tokens.start).end).max(cue.earliest)
    }

    /// The planner tries only a few lengths for each cue. This gives the frames left over to the fastest cues first.
    pub fn share_spare_time(&self, cues: &mut [Planned]) {
        for percent in [60, 66, 72, 78, 84, 100] {
            let mut free = i64::MIN;
            let ends = self.latest_ends(cues);
            for (cue, end) in cues.iter_mut().zip(ends) {
                cue.earliest = cue.earliest.max(free);
                let wished = (self.reading_time(cue.characters) * percent / 100).min(self.longest);
                cue.frames = cue.frames.max(wished.min(end - cue.earliest));
                free = cue.earliest + cue.frames + self.gap;
            }
        }
    }

    /// The planner shows that each cue can have its frames by starting all of them as early as possible.
    /// This moves them back as near their speech as those frames allow, then lets each stay as long as is useful,
    /// and keeps them to the shot changes.
    pub fn place(&self, cues: &[Planned], shots: &Shots) -> Vec<Range<i64>> {
        let latest: Vec<i64> =
            cues.iter().zip(self.latest_ends(cues)).map(|(cue, end)| self.latest_start(cue, end)).collect();
        // Less the frames of the cues before it, each start must be no earlier than the last.
        let mut total = 0;
        let mut before = Vec::with_capacity(cues.len());
        for cue in cues {
            before.push(total);
            total += cue.frames + self.gap;
        }
        let wished = cues.iter().zip(&before).map(|(cue, before)| self.speech[cue.tokens.start].start - before);
        let start = |(index, rising): (usize, i64)| (rising + before[index]).clamp(cues[index].earliest, latest[index]);
        let starts: Vec<i64> = nearest_rising(wished).enumerate().map(start).collect();
        let near =
            |frame: i64| (frame - self.bound).max(self.programme.start)..(frame + self.bound).min(self.programme.end);
        let slot = |(index, cue): (usize, &Planned)| Slot {
            shown: starts[index]..self.end(cue, starts[index], starts.get(index + 1).copied()),
            starts: near(self.speech(cue.tokens.clone()).start),
            ends: near(self.speech(cue.tokens.clone()).end),
            reading: self.reading_time(cue.characters),
        };
        let mut slots: Vec<Slot> = cues.iter().enumerate().map(slot).collect();
        shots.keep_to(&mut slots);
        slots.into_iter().map(|slot| slot.shown).collect()
    }

    fn end(&self, cue: &Planned, start: i64, next_start: Option<i64>) -> i64 {
        let [hold, glance] = [HOLD, GLANCE].map(|duration| self.rules.rate.frames_within(duration));
        let spoken = self.speech(cue.tokens.clone()).end;
        let next = next_start.map_or(i64::MAX, |start| start - self.gap);
        // The profile's table can ask for more than its reading speed does.
        let suffices = |frames: &i64| {
            self.rules.table_allows(self.rules.rate.duration_of(*frames)).is_none_or(|most| most >= cue.characters)
        };
        let at_ease = (self.reading_time(cue.characters) + glance..self.longest).find(suffices).unwrap_or(self.longest);
        let wished = (spoken + hold).max(start + at_ease);
        let wished = if next - wished < hold { next } else { wished };
        wished
            .min(next)
            .min(spoken + self.bound)
            .min(start + self.longest)
            .min(self.programme.end)
            .max(start + cue.frames)
    }
}

/// The sequence that never falls and is nearest to `values` by least squares: adjacent violators are pooled.
fn nearest_rising(values: impl Iterator<Item = i64>) -> impl Iterator<Item = i64> {
    let mean = |(sum, count): (i64, i64)| (sum + count / 2).div_euclid(count);
    let mut pools: Vec<(i64, i64)> = Vec::new();
    for value in values {
        let mut pool = (value, 1);
        while let Some((sum, count)) = pools.pop_if(|last| mean(*last) > mean(pool)) {
            pool = (pool.0 + sum, pool.1 + count);
        }
        pools.push(pool);
    }
    pools.into_iter().flat_map(move |pool| std::iter::repeat_n(mean(pool), pool.1 as usize))
}
