//! Frame rates as exact fractions, and SMPTE timecode.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Duration, Time};
use crate::error::{Error, Result};

/// Frames a second, as a fraction: `25/1`, `30000/1001`. `25` and `29.97` are read too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "TextOrNumber", into = "String")]
#[schema(value_type = String, example = "25/1")]
pub struct FrameRate {
    numerator: u32,
    denominator: u32,
}

impl Default for FrameRate {
    /// European television.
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

    /// The frames that a timecode counts in a second: 30 for 29.97.
    pub fn nominal(self) -> u32 {
        self.numerator.div_ceil(self.denominator)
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

/// `hh:mm:ss:ff`, or `hh:mm:ss;ff` for drop-frame counting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "10:00:00:00")]
pub struct Timecode {
    pub hours: u8,
    pub minutes: u8,
    pub seconds: u8,
    pub frames: u8,
    pub drop_frame: bool,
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
