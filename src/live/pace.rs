//! Budgets processor time so that live recognition keeps up with the stream. It sets the step, which is how much new
//! sound is gathered before the fast first recogniser runs again. It also decides when the slower second recogniser may
//! check doubtful words. One run of either is called a hearing.

use crate::timeline::Duration;

const SHORTEST_STEP: Duration = Duration::from_millis(500);
const LONGEST_STEP: Duration = Duration::from_millis(6000);
/// A step gathers this many seconds of sound for each second that a first hearing takes.
const USUAL_RATIO: f64 = 1.5;
/// This replaces `USUAL_RATIO` while recognition is behind the stream.
const CATCHING_UP_RATIO: f64 = 4.0;
/// The weight of each new measurement in the moving average of a cost.
const RENEWAL: f64 = 0.3;
/// What the second hearing takes on two cores, until it has been measured.
const SECOND_SECONDS: f64 = 2.0;
/// Second hearings have a time budget, which grows by this many seconds for each second of sound.
const SECOND_SHARE: f64 = 0.25;
/// The budget saves up for at most this many second hearings.
const SECOND_TURNS: f64 = 2.0;
/// The second recogniser must finish before its cue's first word has waited this long.
const SECOND_DEADLINE_SECONDS: f64 = 6.5;
/// A high estimate of the second hearing's cost decays towards `SECOND_SECONDS` with this time constant. Otherwise one
/// slow hearing could rule out all later ones, and the cost would never be measured again.
const FADING_SECONDS: f64 = 300.0;

pub struct Pace {
    /// With a fixed step, nothing is measured: the same stream gives the same cues on any machine, at any speed.
    fixed_step: Option<Duration>,
    /// The moving average of the time that a first hearing takes.
    first_seconds: f64,
    /// The same for a second hearing.
    second_seconds: f64,
    /// What is left of the budget for second hearings.
    saved_seconds: f64,
}

impl Pace {
    pub fn new(fixed_step: Option<Duration>) -> Self {
        Self { fixed_step, first_seconds: 0.0, second_seconds: SECOND_SECONDS, saved_seconds: 0.0 }
    }

    pub fn is_fixed(&self) -> bool {
        self.fixed_step.is_some()
    }

    /// How much sound the next step waits for.
    pub fn step(&self, is_behind: bool) -> Duration {
        let ratio = if is_behind { CATCHING_UP_RATIO } else { USUAL_RATIO };
        self.fixed_step.unwrap_or(Duration::from_seconds(ratio * self.first_seconds).clamp(SHORTEST_STEP, LONGEST_STEP))
    }

    /// Notes that a step has taken in this much sound.
    pub fn advance(&mut self, sound: Duration) {
        self.saved_seconds =
            (SECOND_TURNS * self.second_seconds).min(self.saved_seconds + SECOND_SHARE * sound.seconds());
        self.second_seconds -= (self.second_seconds - SECOND_SECONDS).max(0.0) * sound.seconds() / FADING_SECONDS;
    }

    /// Records how long a first hearing took, and returns the delay that it adds to its cues.
    pub fn note_first(&mut self, took: std::time::Duration) -> Duration {
        let seconds = if self.fixed_step.is_some() { 0.0 } else { took.as_secs_f64() };
        self.first_seconds += RENEWAL * (seconds - self.first_seconds);
        seconds.into()
    }

    /// The same for a second hearing.
    pub fn note_second(&mut self, took: std::time::Duration) -> Duration {
        let seconds = if self.fixed_step.is_some() { SECOND_SECONDS } else { took.as_secs_f64() };
        self.second_seconds += RENEWAL * (seconds - self.second_seconds);
        self.saved_seconds -= seconds;
        seconds.into()
    }

    /// Whether the budget and the deadline allow a second hearing. The cue's first word has waited for `waited` by the
    /// stream's clock, and for `by_the_wall` in real time.
    pub fn has_time(&self, waited: Duration, by_the_wall: std::time::Duration) -> bool {
        let waited = waited.seconds().max(if self.fixed_step.is_some() { 0.0 } else { by_the_wall.as_secs_f64() });
        self.saved_seconds >= self.second_seconds && waited + self.second_seconds <= SECOND_DEADLINE_SECONDS
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration as Wall;

    use super::*;

    #[test]
    fn the_second_engine_gets_a_quarter_of_the_time_and_never_a_late_cue() {
        let (mut pace, second, mut turns) = (Pace::new(None), Duration::from_millis(1000), 0);
        for _ in 0..800 {
            pace.advance(second);
            assert!(!pace.has_time(second * 5, Wall::ZERO) && !pace.has_time(second, Wall::from_secs(5)));
            if pace.has_time(second * 3, Wall::from_secs(3)) {
                pace.note_second(Wall::from_secs(2));
                turns += 1;
            }
        }
        assert_eq!(turns, 100);
    }

    #[test]
    fn a_slow_machine_takes_longer_steps_and_so_keeps_up() {
        let mut pace = Pace::new(None);
        for _ in 0..20 {
            pace.note_first(Wall::from_secs(2));
        }
        assert!(pace.step(false).seconds() > 2.9 && pace.step(true) == LONGEST_STEP);
    }
}
