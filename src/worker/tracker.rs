//! Follows a job through its stages: where it stands, how long it still needs, and what each stage took.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::progress::{Progress, Stage};
use crate::store::ProgressUpdate;

pub const STARTING: &str = "starting";
pub const FETCHING: &str = "fetching";

#[derive(Clone)]
pub struct Tracker(Arc<Mutex<TrackerState>>);

struct TrackerState {
    stage: String,
    since: Instant,
    /// The stage's first reported fraction, and its time. The pace is measured from there, since a resumed stage starts
    /// part of the way through.
    paced_from: Option<(f32, Instant)>,
    fraction: f32,
    reported_at: Instant,
    seconds_by_stage: BTreeMap<String, f64>,
}

impl TrackerState {
    fn new() -> Self {
        let now = Instant::now();
        let seconds_by_stage = BTreeMap::new();
        Self { stage: STARTING.into(), since: now, paced_from: None, fraction: 0.0, reported_at: now, seconds_by_stage }
    }

    fn enter(&mut self, stage: String) {
        let now = Instant::now();
        let left = std::mem::replace(&mut self.stage, stage);
        *self.seconds_by_stage.entry(left).or_default() += (now - self.since).as_secs_f64();
        (self.since, self.paced_from) = (now, None);
    }
}

impl Tracker {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(TrackerState::new())))
    }

    fn state(&self) -> MutexGuard<'_, TrackerState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The handle through which the pipeline reports.
    pub fn progress(&self) -> Progress {
        let tracker = self.clone();
        Progress::new(move |stage, fraction| tracker.report(stage, fraction))
    }

    pub fn report(&self, stage: impl Display, fraction: f32) {
        let (mut state, stage, now) = (self.state(), stage.to_string(), Instant::now());
        if state.stage != stage {
            state.enter(stage);
        }
        let fraction = if fraction.is_finite() { fraction } else { 0.0 };
        if state.paced_from.is_none_or(|(from, _)| fraction < from) {
            state.paced_from = Some((fraction, now));
        }
        (state.fraction, state.reported_at) = (fraction, now);
    }

    pub fn update(&self) -> ProgressUpdate {
        let state = self.state();
        // The time left is estimated only while recognising or captioning. The end of a download says nothing about the
        // end of the job.
        let telling = [Stage::Recognising, Stage::Captioning].iter().any(|stage| stage.to_string() == state.stage);
        let seconds_left =
            state.paced_from.filter(|&(from, _)| telling && state.fraction > from).map(|(from, then)| {
                let pace = (state.reported_at - then).as_secs_f32() / (state.fraction - from);
                (pace * (1.0 - state.fraction) - state.reported_at.elapsed().as_secs_f32()).max(0.0)
            });
        ProgressUpdate { stage: state.stage.clone(), fraction: state.fraction, seconds_left }
    }

    /// The seconds spent in each stage so far.
    pub fn times(&self) -> BTreeMap<String, f64> {
        let state = self.state();
        let mut times = state.seconds_by_stage.clone();
        *times.entry(state.stage.clone()).or_default() += state.since.elapsed().as_secs_f64();
        times
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The update for a stage that went from 40% to 60% in ten minutes.
    fn resumed(stage: impl Display + Copy) -> ProgressUpdate {
        let tracker = Tracker::new();
        tracker.report(stage, 0.4);
        tracker.report(stage, 0.6);
        let mut state = tracker.state();
        state.reported_at = state.paced_from.unwrap().1 + Duration::from_secs(600);
        drop(state);
        tracker.update()
    }

    #[test]
    fn the_time_left_follows_the_pace_of_recognition_since_it_resumed() {
        assert_eq!(resumed(Stage::Recognising).seconds_left.map(f32::round), Some(1200.0));
        assert_eq!(resumed(FETCHING).seconds_left, None);
    }
}
