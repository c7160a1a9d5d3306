//! Instants and durations in whole microseconds. Their JSON form is seconds.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Serialize};

/// Times are clamped to this, which is far beyond any programme, and small enough that their sums cannot overflow.
const MAX_SECONDS: f64 = 1e9;

macro_rules! microseconds {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
        #[serde(from = "f64", into = "f64")]
        #[schema(value_type = f64)]
        pub struct $name(i64);

        impl $name {
            pub const ZERO: Self = Self(0);

            pub const fn from_micros(micros: i64) -> Self {
                Self(micros)
            }

            pub const fn from_millis(millis: i64) -> Self {
                Self(millis * 1000)
            }

            pub fn from_seconds(seconds: f64) -> Self {
                Self((seconds.clamp(-MAX_SECONDS, MAX_SECONDS) * 1e6).round() as i64)
            }

            pub const fn micros(self) -> i64 {
                self.0
            }

            /// To the nearest millisecond.
            pub const fn millis(self) -> i64 {
                (self.0 + 500).div_euclid(1000)
            }

            pub fn seconds(self) -> f64 {
                self.0 as f64 / 1e6
            }
        }

        impl From<f64> for $name {
            fn from(seconds: f64) -> Self {
                Self::from_seconds(seconds)
            }
        }

        impl From<$name> for f64 {
            fn from(value: $name) -> f64 {
                value.seconds()
            }
        }

        impl Add<Duration> for $name {
            type Output = Self;
            fn add(self, other: Duration) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl AddAssign<Duration> for $name {
            fn add_assign(&mut self, other: Duration) {
                self.0 += other.0;
            }
        }

        impl Sub<Duration> for $name {
            type Output = Self;
            fn sub(self, other: Duration) -> Self {
                Self(self.0 - other.0)
            }
        }
    };
}

microseconds! {
    /// Seconds from the first picture, or from the first sample where there is none.
    Time
}

microseconds! {
    /// A length of time in seconds.
    Duration
}

impl Sub for Time {
    type Output = Duration;
    fn sub(self, earlier: Time) -> Duration {
        Duration(self.0 - earlier.0)
    }
}

impl Mul<i64> for Duration {
    type Output = Duration;
    fn mul(self, factor: i64) -> Duration {
        Duration(self.0 * factor)
    }
}

impl Div<i64> for Duration {
    type Output = Duration;
    fn div(self, divisor: i64) -> Duration {
        Duration(self.0 / divisor)
    }
}

/// `hh:mm:ss.mmm`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.millis() < 0 { "-" } else { "" };
        let ms = self.millis().abs();
        write!(f, "{sign}{:02}:{:02}:{:02}.{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_seconds_in_json_and_a_clock_in_text() {
        let time: Time = serde_json::from_str("3723.04").unwrap();
        assert_eq!(time.micros(), 3_723_040_000);
        assert_eq!(serde_json::to_string(&time).unwrap(), "3723.04");
        assert_eq!(time.to_string(), "01:02:03.040");
    }

    #[test]
    fn wild_times_cannot_overflow() {
        let span = Time::from_seconds(1e300) - Time::from_seconds(-1e300);
        assert_eq!(span.seconds(), 2e9);
    }
}
