//! Fails a download that keeps sending, but too slowly ever to finish.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::settings::Limits;

/// A token bucket of seconds: waiting for the server spends them, and bytes earn them back at the lowest allowed rate.
#[derive(Clone)]
pub struct RateFloor {
    kb_per_second: u32,
    most_seconds: f64,
    seconds_left: f64,
}

impl RateFloor {
    pub fn new(limits: &Limits) -> Self {
        let seconds = limits.idle_seconds.0.as_secs_f64();
        Self { kb_per_second: limits.slowest_download_kb, most_seconds: seconds, seconds_left: seconds }
    }

    /// Counts `bytes` that took `waited` to arrive. The time spent storing them is ours, and is not counted.
    pub fn record(&mut self, bytes: usize, waited: Duration) -> Result<()> {
        if self.kb_per_second == 0 {
            return Ok(());
        }
        // One stall, after which the download resumes, cannot empty the bucket.
        let spent = waited.as_secs_f64().min(self.most_seconds / 2.0);
        let earned = bytes as f64 / 1e3 / f64::from(self.kb_per_second);
        self.seconds_left = (self.seconds_left - spent + earned).min(self.most_seconds);
        if self.seconds_left < 0.0 {
            return Err(Error::unavailable(format_args!(
                "it stayed under {} kB a second (limits.slowest_download_kb)",
                self.kb_per_second
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Config;

    /// The number of the first piece that fails, each given as its bytes and its seconds.
    fn first_to_fail(pieces: impl IntoIterator<Item = (usize, u64)>) -> Option<usize> {
        let mut floor = RateFloor::new(&Config::load(None).unwrap().limits);
        pieces.into_iter().position(|(bytes, seconds)| floor.record(bytes, Duration::from_secs(seconds)).is_err())
    }

    #[test]
    fn a_drip_fails_even_after_a_fast_start_and_a_single_stall_does_not() {
        assert_eq!(first_to_fail([(1 << 30, 1), (1, 20), (1, 20), (1, 20), (1, 20)]), Some(4));
        assert_eq!(first_to_fail([(5_000, 1); 200]), Some(120));
        assert_eq!(first_to_fail([(10_000, 1); 200]), None);
        assert_eq!(first_to_fail([(1, 300), (1 << 20, 1), (1, 300), (1 << 20, 1)]), None);
    }
}
