//! Gives each live cue its start and end, which cannot change once it is out. A cue shows as soon as the screen is
//! free, and for long enough to be read unless that would leave the next cue lagging too far behind its speech.

use std::ops::Range;

use crate::check::Rules;
use crate::settings::Rule;
use crate::timeline::{Cue, Duration, Flag, Time};

/// Where there is time, a cue gets this much more than its reading time, for the eye to find it.
const GLANCE: Duration = Duration::from_millis(300);
/// The next cue is seldom ready sooner than this after its first word is spoken, so the current cue may stay till then.
const NEXT_READY: Duration = Duration::from_millis(2800);
/// A cue that waits for the next one stays at most this much longer than its reading time.
const LONGEST_HOLD: Duration = Duration::from_millis(2000);
/// A cue gives up its `GLANCE` rather than put the next one this far behind its speech.
const EASY_LAG: Duration = Duration::from_millis(4200);
/// A cue is cut short of its reading time, and flagged, rather than put the next one this far behind its speech.
const LONG_LAG: Duration = Duration::from_millis(6000);
/// A cue that is cut short still keeps this percentage of its reading time, within the limit of `MORE_LAG`.
const LEAST_PERCENT: i64 = 75;
/// A cue that is cut short still lasts this long, within the same limit.
const LEAST_TIME: Duration = Duration::from_millis(1000);
/// The most lag that keeping to `LEAST_PERCENT` and `LEAST_TIME` may add beyond `LONG_LAG`.
const MORE_LAG: Duration = Duration::from_millis(1200);

pub struct Screen {
    pub rules: Rules,
    /// When the next cue may start.
    pub free: Time,
}

impl Screen {
    /// Sets the cue's times and its `Fast` flag. `ready` runs from the start of the first word that was waiting for a
    /// cue to the time at which this cue goes out. `next_speech` is the earliest that the next cue's words can start.
    pub fn show(&mut self, cue: &mut Cue, ready: Range<Time>, next_speech: Time) {
        let Self { rules, free } = self;
        let (profile, rate) = (&rules.profile, rules.rate);
        let frame = |time: Time| rate.frames_covering(time - Time::ZERO);
        let start = frame(ready.end).max(rate.nearest_frame(*free)).max(rules.frames_at_least(profile.start_margin));
        let gap = rules.frames_at_least(profile.min_gap);
        let until_lag = |lag: Duration| frame(next_speech + lag) - gap - start;

        let reading = rules.reading_time(cue.characters());
        let [needed, easy, held] =
            [Duration::ZERO, GLANCE, LONGEST_HOLD].map(|more| rate.frames_covering(reading + more));
        let mut frames = until_lag(NEXT_READY).clamp(easy, held).min(until_lag(EASY_LAG)).max(needed);
        // A slow recogniser makes every cue late, and cutting them short would not mend that.
        let lag = LONG_LAG.max(ready.end - ready.start);
        let least = rate.frames_covering(LEAST_TIME.max(reading * LEAST_PERCENT / 100));
        let most = least.clamp(until_lag(lag), until_lag(lag + MORE_LAG));
        if !rules.is_hard(Rule::ReadingSpeed) {
            frames = frames.min(most);
        }
        let longest = rules.frames_at_most(profile.max_duration);
        let is_over_table = |frames| rules.table_allows(rate.duration_of(frames)).is_some_and(|n| n < cue.characters());
        while rules.is_hard(Rule::ReadingTable) && frames < longest && is_over_table(frames) {
            frames += 1;
        }
        let end = start + frames.min(longest).max(rules.frames_at_least(profile.min_duration)).max(1);
        (cue.start, cue.end, *free) = (rate.time_of(start), rate.time_of(end), rate.time_of(end + gap));

        cue.flags.retain(|flag| !matches!(flag, Flag::Fast | Flag::OutOfSync));
        if rules.is_too_fast(cue.characters(), cue.duration()) {
            cue.flags.insert(0, Flag::Fast);
        }
        cue.offers.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Profile, Strategy};
    use crate::timeline::{FrameRate, Line};

    /// An hour of unbroken speech at this many characters a second: each cue, with how long after its speech it starts.
    fn shown(speed: f64) -> Vec<(Cue, f64)> {
        let (profile, rate) = (Profile::default(), FrameRate::default());
        let rules = Rules { profile, rate, reading_speed: 15.0, strategy: Strategy::Direct };
        let (mut screen, mut spoken) = (Screen { rules, free: Time::ZERO }, Time::ZERO);
        let cue = |characters: usize| {
            let mut cue = Cue { lines: vec![Line::plain("a".repeat(characters))], ..Cue::default() };
            let (start, end) = (spoken, spoken + Duration::from_seconds(characters as f64 / speed));
            screen.show(&mut cue, start..end + Duration::from_millis(900), end);
            spoken = end;
            let lag = (cue.start - start).seconds();
            (cue, lag)
        };
        let cues = [24, 50, 33, 41, 18].into_iter().cycle().map(cue);
        let cues: Vec<_> = cues.take_while(|(cue, _)| cue.start.seconds() < 3600.0).collect();
        assert!(cues.windows(2).all(|pair| (pair[1].0.start - pair[0].0.end).millis() >= 160));
        cues
    }

    #[test]
    fn speech_that_can_be_read_gives_every_cue_its_reading_time() {
        assert!(
            shown(13.5)
                .iter()
                .all(|(cue, lag)| cue.characters() as f64 <= 15.01 * cue.duration().seconds() && *lag < 6.0)
        );
    }

    #[test]
    fn an_hour_of_speech_too_fast_to_read_is_flagged_and_ends_no_later_than_it_began() {
        let cues = shown(21.0);
        assert!(cues.iter().all(|(_, lag)| *lag < 7.25));
        assert!(cues[20..].iter().all(|(cue, _)| cue.flags == [Flag::Fast] && cue.duration().millis() >= 600));
    }
}
