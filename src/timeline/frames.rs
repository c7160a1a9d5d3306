//! Frame rates as exact fractions, and SMPTE timecode.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{Object, RefOr, Schema, Type};

use super::{Duration, Time};
use crate::error::{Error, Result};

/// Frames a second, as a fraction: `25/1`, `30000/1001`. `25` and `29.97` are read too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "TextOrNumber", into = "String")]
pub struct FrameRate {
    numerator: u32,
    denominator: u32,
}

impl Default for FrameRate {
    /// 25 frames a second, as in European television.
    fn default() -> Self {
        Self { numerator: 25, denominator: 1 }
    }
}

impl FrameRate {
    pub fn new(numerator: u32, denominator: u32) -> Result<Self> {
        let rate = f64::from(numerator) / f64::from(denominator);
        if !(1.0..=240.0).contains(&rate) {
            return Err(Error::invalid(format_args!(
                "the frame rate {numerator}/{denominator} is not between 1 and 240"
            )));
        }
        let (mut divisor, mut rest) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Ok(Self { numerator: numerator / divisor, denominator: denominator / divisor })
    }

    /// The numerator and the denominator, in lowest terms.
    pub fn fraction(self) -> (u32, u32) {
        (self.numerator, self.denominator)
    }

    /// The frames that a timecode counts in a second: 30 for 29.97.
    pub fn nominal(self) -> u32 {
        self.numerator.div_ceil(self.denominator)
    }

    /// Whether drop-frame timecode exists at this rate: 29.97 and 59.94.
    pub fn can_drop_frames(self) -> bool {
        self.denominator == 1001 && self.numerator.is_multiple_of(30_000)
    }

    /// How long `frames` frames last.
    pub fn duration_of(self, frames: i64) -> Duration {
        let twice = i128::from(frames) * 2_000_000 * i128::from(self.denominator) / i128::from(self.numerator);
        Duration::from_micros((twice + 1).div_euclid(2) as i64)
    }

    pub fn time_of(self, frame: i64) -> Time {
        Time::ZERO + self.duration_of(frame)
    }

    pub fn nearest_frame(self, time: Time) -> i64 {
        let per_frame = 1_000_000 * i128::from(self.denominator);
        (2 * i128::from(time.micros()) * i128::from(self.numerator) + per_frame).div_euclid(2 * per_frame) as i64
    }

    /// The most frames that last no longer than `duration`.
    pub fn frames_within(self, duration: Duration) -> i64 {
        let nearest = self.nearest_frame(Time::ZERO + duration);
        nearest - i64::from(self.duration_of(nearest) > duration)
    }

    /// The fewest frames that last at least `duration`.
    pub fn frames_covering(self, duration: Duration) -> i64 {
        let nearest = self.nearest_frame(Time::ZERO + duration);
        nearest + i64::from(self.duration_of(nearest) < duration)
    }
}

impl FromStr for FrameRate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || Error::invalid(format_args!("`{text}` is not a frame rate: write 25, 29.97 or 30000/1001"));
        if let Some((numerator, denominator)) = text.split_once('/') {
            let part = |part: &str| part.trim().parse().map_err(|_| malformed());
            return Self::new(part(numerator)?, part(denominator)?);
        }
        let rate: f64 = text.trim().parse().map_err(|_| malformed())?;
        // 23.976, 29.97 and 59.94 are short for a whole rate slowed by 1000/1001.
        if rate.fract() != 0.0 && (rate.round() / 1.001 - rate).abs() < 0.005 {
            return Self::new((rate.round() * 1000.0) as u32, 1001);
        }
        Self::new((rate * 1000.0).round() as u32, 1000)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a frame rate such as \"25/1\"")]
enum TextOrNumber {
    Text(String),
    Number(f64),
}

impl TryFrom<TextOrNumber> for FrameRate {
    type Error = Error;

    fn try_from(value: TextOrNumber) -> Result<Self> {
        match value {
            TextOrNumber::Text(text) => text.parse(),
            TextOrNumber::Number(number) => number.to_string().parse(),
        }
    }
}

impl fmt::Display for FrameRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.numerator, self.denominator)
    }
}

impl From<FrameRate> for String {
    fn from(rate: FrameRate) -> String {
        rate.to_string()
    }
}

/// A SMPTE timecode: `hh:mm:ss:ff`, or `hh:mm:ss;ff` for drop-frame counting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timecode {
    pub hours: u8,
    pub minutes: u8,
    pub seconds: u8,
    pub frames: u8,
    pub drop_frame: bool,
}

impl Timecode {
    /// The frames since 00:00:00:00.
    pub fn frame_number(self, rate: FrameRate) -> i64 {
        let minutes = i64::from(self.hours) * 60 + i64::from(self.minutes);
        let labels = (minutes * 60 + i64::from(self.seconds)) * i64::from(rate.nominal()) + i64::from(self.frames);
        labels - labels_dropped(rate, self.drop_frame) * (minutes - minutes / 10)
    }

    /// The timecode of a frame, on a clock of 24 hours.
    pub fn of_frame(frame: i64, rate: FrameRate, drop_frame: bool) -> Self {
        let (nominal, dropped) = (i64::from(rate.nominal()), labels_dropped(rate, drop_frame));
        let (minute, ten_minutes) = (60 * nominal - dropped, 600 * nominal - 9 * dropped);
        let frame = frame.rem_euclid(144 * ten_minutes);
        let labels = frame + dropped * (9 * (frame / ten_minutes) + (frame % ten_minutes - dropped).max(0) / minute);
        let seconds = labels / nominal;
        Self {
            hours: (seconds / 3600) as u8,
            minutes: (seconds / 60 % 60) as u8,
            seconds: (seconds % 60) as u8,
            frames: (labels % nominal) as u8,
            drop_frame: dropped > 0,
        }
    }
}

/// How many frame numbers drop-frame counting skips at the start of each minute, except every tenth (SMPTE ST 12-1).
fn labels_dropped(rate: FrameRate, drop_frame: bool) -> i64 {
    if drop_frame && rate.can_drop_frames() { i64::from(rate.nominal() / 15) } else { 0 }
}

impl FromStr for Timecode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fields: Result<Vec<u8>, _> = text.trim().split([':', ';']).map(str::parse).collect();
        match fields.as_deref() {
            Ok(&[hours @ 0..24, minutes @ 0..60, seconds @ 0..60, frames]) => {
                Ok(Self { hours, minutes, seconds, frames, drop_frame: text.contains(';') })
            }
            _ => {
                Err(Error::invalid(format_args!("`{text}` is not a timecode: write hh:mm:ss:ff, such as 10:00:00:00")))
            }
        }
    }
}

impl TryFrom<String> for Timecode {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.drop_frame { ';' } else { ':' };
        write!(f, "{:02}:{:02}:{:02}{separator}{:02}", self.hours, self.minutes, self.seconds, self.frames)
    }
}

impl From<Timecode> for String {
    fn from(timecode: Timecode) -> String {
        timecode.to_string()
    }
}

macro_rules! string_schema {
    ($name:ident, $description:literal, $example:literal) => {
        impl utoipa::PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                Object::builder().schema_type(Type::String).description(Some($description)).examples([$example]).into()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}

string_schema!(FrameRate, "Frames a second, as a fraction. `25` and `29.97` are read too.", "25/1");
string_schema!(Timecode, "`hh:mm:ss:ff`, or `hh:mm:ss;ff` for drop-frame counting.", "10:00:00:00");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drop_frame_timecode_skips_two_labels_a_minute_but_every_tenth() {
        let rate: FrameRate = "29.97".parse().unwrap();
        for (frame, label) in
            [(1799, "00:00:59;29"), (1800, "00:01:00;02"), (17_982, "00:10:00;00"), (107_892, "01:00:00;00")]
        {
            assert_eq!(Timecode::of_frame(frame, rate, true).to_string(), label);
            assert_eq!(label.parse::<Timecode>().unwrap().frame_number(rate), frame);
        }
    }

    #[test]
    fn every_frame_comes_back_from_its_timecode_and_from_its_time() {
        for rate in ["23.976", "24", "25", "29.97", "30", "50", "59.94", "60"] {
            let rate: FrameRate = rate.parse().unwrap();
            for frame in (0..2_000_000).step_by(599) {
                assert_eq!(Timecode::of_frame(frame, rate, true).frame_number(rate), frame);
                assert_eq!(Timecode::of_frame(frame, rate, false).frame_number(rate), frame);
                assert_eq!(rate.nearest_frame(Time::from_millis(rate.time_of(frame).millis())), frame);
            }
        }
    }
}
