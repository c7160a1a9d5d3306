//! The limits of a profile (a broadcaster's subtitling rules) at one frame rate and reading speed, with the tests of a
//! cue against them. Captioning and checking share these, so that both apply the same limits.

mod conventions;

pub use conventions::merged;

use crate::settings::{JobSettings, Length, Profile, Rule, Strategy};
use crate::text::{teletext, words};
use crate::timeline::{Colour, Cue, Duration, FrameRate, Line, Time};

/// Most formats round each time to the millisecond, so a duration read from a file may be off by this much.
const ROUNDING: Duration = Duration::from_millis(1);

#[derive(Clone, Debug)]
pub struct Rules {
    pub profile: Profile,
    pub rate: FrameRate,
    /// Characters a second.
    pub reading_speed: f64,
    pub strategy: Strategy,
}

impl Rules {
    pub fn new(settings: &JobSettings, rate: FrameRate) -> Self {
        let (reading_speed, strategy) = (settings.reading_speed(), settings.strategy());
        Self { profile: settings.profile.clone(), rate, reading_speed, strategy }
    }

    /// Whether breaking the rule is an error. A few faults make subtitles impossible to air, and are errors whatever
    /// the profile lists.
    pub fn is_hard(&self, rule: Rule) -> bool {
        matches!(rule, Rule::TimeOrder | Rule::NoCues | Rule::PastEnd | Rule::Character | Rule::Letters)
            || self.profile.hard.contains(&rule)
    }

    /// Converts one of the profile's lengths, which may be in frames, to a duration.
    pub fn duration(&self, length: Length) -> Duration {
        match length {
            Length::Seconds(duration) => duration,
            Length::Frames(frames) => {
                let each = if self.profile.frame_pairs { self.rate.nominal().div_ceil(30) } else { 1 };
                self.rate.duration_of(i64::from(frames) * i64::from(each))
            }
        }
    }

    /// The fewest whole frames that last at least `minimum`.
    pub fn frames_at_least(&self, minimum: Length) -> i64 {
        self.rate.frames_covering(self.duration(minimum))
    }

    /// The most whole frames that last no longer than `maximum`.
    pub fn frames_at_most(&self, maximum: Length) -> i64 {
        self.rate.frames_within(self.duration(maximum))
    }

    /// The columns that `text` takes on a line. For a teletext profile, a character that teletext spells with several
    /// counts as several.
    pub fn room_for(&self, text: &str) -> usize {
        if self.profile.teletext { teletext::width(text) } else { words::width(text) }
    }

    /// The characters that fit on a line that is all in one colour, after its colour code.
    pub fn line_room(&self, colour: Colour) -> usize {
        self.profile.line_width - usize::from(colour != Colour::White) * self.profile.colour_code_width
    }

    /// A line's length as the profile counts it, with its colour codes.
    pub fn line_length(&self, line: &Line) -> usize {
        let mut colour = Colour::White;
        let codes = line.spans.iter().filter(|span| std::mem::replace(&mut colour, span.colour) != span.colour);
        line.width() + codes.count() * self.profile.colour_code_width
    }

    /// The most lines in a cue. Live-style subtitles (`Direct`) may be allowed more than prepared ones (`Stock`).
    pub fn max_lines(&self) -> usize {
        match self.strategy {
            Strategy::Stock => self.profile.max_lines,
            Strategy::Direct => self.profile.max_lines_direct.max(self.profile.max_lines),
        }
    }

    pub fn is_unbalanced(&self, first_width: usize, second_width: usize) -> bool {
        (first_width.min(second_width) as f64) < self.profile.line_balance * first_width.max(second_width) as f64
    }

    /// The time that `characters` take to read. [`Cue::characters`] says what counts.
    pub fn reading_time(&self, characters: usize) -> Duration {
        Duration::from_seconds(characters as f64 / self.reading_speed)
    }

    pub fn is_too_fast(&self, characters: usize, duration: Duration) -> bool {
        is_faster_than(self.reading_speed, characters, duration)
    }

    /// The most characters that the profile's reading table allows in `duration`, tolerance included. It interpolates
    /// between rows, and uses the last row's speed beyond them. `None` if the profile has no table.
    pub fn table_allows(&self, duration: Duration) -> Option<usize> {
        let (table, seconds) = (&self.profile.reading_table, (duration + ROUNDING).seconds());
        let (from, to) = match table.iter().position(|row| seconds <= row.0) {
            Some(0) => ((0.0, 0.0), table[0]),
            Some(row) => (table[row - 1], table[row]),
            None => ((0.0, 0.0), *table.last()?),
        };
        let characters = from.1 + (to.1 - from.1) * (seconds - from.0) / (to.0 - from.0);
        Some((characters * (1.0 + self.profile.reading_tolerance)) as usize)
    }

    /// Whether `duration` breaks a minimum, such as the profile's `min_duration` or `min_gap`.
    pub fn is_under(&self, duration: Duration, minimum: Length) -> bool {
        duration + ROUNDING < self.duration(minimum)
    }

    pub fn is_over(&self, duration: Duration, maximum: Length) -> bool {
        duration - ROUNDING > self.duration(maximum)
    }

    /// Where a cue should start instead of `start`, if a cut is near: on the cut. `shots` is sorted.
    pub fn start_at_shot(&self, start: Time, shots: &[Time]) -> Option<Time> {
        self.shot_near(start, shots)
    }

    /// Where a cue should end instead of `end`, if a cut is near: just before the cut, and early enough
    /// for the next cue to start on it. `shots` is sorted.
    pub fn end_at_shot(&self, end: Time, shots: &[Time]) -> Option<Time> {
        self.shot_near(end, shots).map(|shot| shot - self.widest_shot_gap())
    }

    /// The shot change, if any, that a cue starts or ends close to without being aligned on it.
    pub fn missed_shot(&self, cue: &Cue, shots: &[Time]) -> Option<Time> {
        let slack = self.rate.duration_of(1) / 2;
        let missed_start = self.shot_near(cue.start, shots).filter(|&shot| distance(shot, cue.start) > slack);
        let kept = self.duration(self.profile.shot_gap) - slack..=self.widest_shot_gap() + slack;
        missed_start.or(self.shot_near(cue.end, shots).filter(|&shot| !kept.contains(&(shot - cue.end))))
    }

    fn widest_shot_gap(&self) -> Duration {
        self.duration(self.profile.shot_gap).max(self.duration(self.profile.min_gap))
    }

    fn shot_near(&self, time: Time, shots: &[Time]) -> Option<Time> {
        let after = shots.partition_point(|&shot| shot < time);
        let nearest = shots.iter().skip(after.saturating_sub(1)).take(2).min_by_key(|&&shot| distance(shot, time));
        nearest.copied().filter(|&shot| distance(shot, time) < self.duration(self.profile.shot_window))
    }
}

pub(super) fn is_faster_than(speed: f64, characters: usize, duration: Duration) -> bool {
    characters as f64 > speed * (duration + ROUNDING).seconds()
}

fn distance(a: Time, b: Time) -> Duration {
    a.max(b) - a.min(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn csa(rate: &str) -> Rules {
        Rules {
            profile: Profile::default(),
            rate: rate.parse().unwrap(),
            reading_speed: 15.0,
            strategy: Strategy::Stock,
        }
    }

    #[test]
    fn rounding_to_milliseconds_breaks_no_frame_limit_but_a_frame_less_does() {
        for rules in ["23.976", "25", "29.97", "59.94"].map(csa) {
            let (minimum, rounded) = (rules.profile.min_gap, |at| Time::from_millis(rules.rate.time_of(at).millis()));
            let frames = rules.frames_at_least(minimum);
            assert_eq!(frames, if rules.rate.nominal() > 30 { 8 } else { 4 });
            for at in 0..2000 {
                assert!(!rules.is_under(rounded(at + frames) - rounded(at), minimum));
                assert!(rules.is_under(rounded(at + frames - 1) - rounded(at), minimum));
            }
        }
    }

    #[test]
    fn the_charters_table_is_read_with_its_tolerance() {
        let allowed =
            [0.5, 1.0, 2.0, 2.5, 4.0, 5.0].map(|s| csa("25").table_allows(Duration::from_seconds(s)).unwrap());
        assert_eq!(allowed, [7, 14, 24, 33, 72, 90]);
    }

    #[test]
    fn a_cue_near_a_cut_starts_on_it_or_ends_just_before() {
        let (rules, at) = (csa("25"), Time::from_seconds);
        let shots = [at(4.0), at(8.0)];
        assert_eq!(rules.start_at_shot(at(4.2), &shots), Some(at(4.0)));
        assert_eq!(rules.end_at_shot(at(8.2), &shots), Some(at(7.84)));
        let missed = |start, end| rules.missed_shot(&Cue { start: at(start), end: at(end), ..Cue::default() }, &shots);
        assert_eq!([missed(4.0, 7.84), missed(4.0, 7.92), missed(2.0, 6.0)], [None; 3]);
        assert_eq!([missed(4.2, 6.0), missed(6.0, 8.2)], [Some(at(4.0)), Some(at(8.0))]);
    }
}
