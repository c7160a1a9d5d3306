//! Moves the starts and ends of cues onto the shot changes ("cuts") near them, as the profile asks. Each possible move
//! has a cost, and the cheapest is taken. All times here are frames.

use std::ops::Range;

use crate::check::Rules;
use crate::settings::Rule;
use crate::timeline::Time;

/// The cost of an edge (a cue's start or end) that is left just off a cut.
const MISSED: f32 = 10.0;
/// The cost of an edge that is moved clear of a cut instead of onto it.
const AVOIDED: f32 = 4.0;
/// The cost of moving an edge by a second.
const MOVED: f32 = 1.0;
/// The cost of the reading time that a move takes from a cue, multiplied by its share of the cue's duration.
const HURRIED: f32 = 40.0;

/// When a cue shows, and the ranges within which its start and its end may move.
pub struct MovableCue {
    pub shown: Range<i64>,
    pub starts: Range<i64>,
    pub ends: Range<i64>,
    /// The frames that the cue takes to read.
    pub reading: i64,
}

pub struct Shots<'a> {
    rules: &'a Rules,
    cuts: Vec<Time>,
}

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Start,
    End,
}

impl<'a> Shots<'a> {
    pub fn new(cuts: &[Time], rules: &'a Rules) -> Self {
        let mut cuts = cuts.to_vec();
        cuts.sort_unstable();
        Self { rules, cuts }
    }

    /// Aligns the cues on nearby cuts, choosing each cue's end together with the next one's start. No move breaks a
    /// limit on duration or gap.
    pub fn keep_to(&self, slots: &mut [MovableCue]) {
        let gap = self.rules.frames_at_least(self.rules.profile.min_gap);
        for index in 0..=slots.len() {
            let (before, after) = slots.split_at_mut(index);
            let (last, next) = (before.last_mut(), after.first_mut());
            let mut ends = last.as_ref().map_or(Vec::new(), |slot| self.places(Edge::End, slot.shown.end));
            let mut starts = next.as_ref().map_or(Vec::new(), |slot| self.places(Edge::Start, slot.shown.start));
            let pushed: Vec<i64> = ends.iter().skip(1).map(|end| end + gap).collect();
            ends.extend(starts.iter().skip(1).map(|start| start - gap));
            starts.extend(pushed);
            let priced = |slot: Option<&MovableCue>, edge, frames: Vec<i64>, absent| match slot {
                Some(slot) => frames.into_iter().filter_map(|at| Some((at, self.cost(slot, edge, at)?))).collect(),
                None => vec![(absent, 0.0)],
            };
            let ends = priced(last.as_deref(), Edge::End, ends, i64::MIN);
            let starts = priced(next.as_deref(), Edge::Start, starts, i64::MAX);
            let pairs = ends.iter().flat_map(|end| starts.iter().map(move |start| (end.0, start.0, end.1 + start.1)));
            let best = pairs.filter(|(end, start, _)| end + gap <= *start).min_by(|a, b| a.2.total_cmp(&b.2));
            let Some((end, start, _)) = best else { continue };
            if let Some(last) = last {
                last.shown.end = end;
            }
            if let Some(next) = next {
                next.shown.start = start;
            }
        }
    }

    /// Where the profile wants an edge that is at `frame`, if a cut is near.
    fn wanted(&self, edge: Edge, frame: i64) -> Option<i64> {
        let (rules, time) = (self.rules, self.rules.rate.time_of(frame));
        let wanted = match edge {
            Edge::Start => rules.start_at_shot(time, &self.cuts),
            Edge::End => rules.end_at_shot(time, &self.cuts),
        };
        wanted.map(|time| rules.rate.nearest_frame(time))
    }

    /// The candidate frames for an edge: where it is, where it is aligned on a nearby cut, and where it is clear of
    /// that cut.
    fn places(&self, edge: Edge, frame: i64) -> Vec<i64> {
        let window = self.rules.frames_at_least(self.rules.profile.shot_window);
        let clear = self.wanted(Edge::Start, frame).into_iter().flat_map(|cut| [cut - window, cut + window]);
        [frame].into_iter().chain(self.wanted(edge, frame)).chain(clear).collect()
    }

    /// The cost of moving an edge to `frame`, or `None` if that is not allowed.
    fn cost(&self, slot: &MovableCue, edge: Edge, frame: i64) -> Option<f32> {
        let (rules, profile) = (self.rules, &self.rules.profile);
        let (from, allowed, frames) = match edge {
            Edge::Start => (slot.shown.start, &slot.starts, slot.shown.end - frame),
            Edge::End => (slot.shown.end, &slot.ends, frame - slot.shown.start),
        };
        let had = slot.shown.end - slot.shown.start;
        let lost = (slot.reading.min(had) - frames).max(0);
        let is_legal = (allowed.start.min(from)..=allowed.end.max(from)).contains(&frame)
            && frames >= rules.frames_at_least(profile.min_duration).max(1)
            && frames <= rules.frames_at_most(profile.max_duration)
            && !(lost > 0 && rules.is_hard(Rule::ReadingSpeed))
            && !(frames < had && rules.is_hard(Rule::ReadingTable));
        let place = match self.wanted(edge, frame) {
            Some(wanted) => f32::from(wanted != frame) * MISSED,
            None => f32::from(self.wanted(edge, from).is_some()) * AVOIDED,
        };
        let moved = MOVED * (frame - from).abs() as f32 / rules.rate.nominal() as f32;
        (is_legal || frame == from).then(|| place + moved + HURRIED * lost as f32 / had as f32)
    }
}
