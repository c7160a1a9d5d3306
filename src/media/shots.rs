//! Shot changes, from ffmpeg's scene detector on a small copy of each picture.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::child::{Output, Tool};
use crate::error::Result;
use crate::progress::Progress;
use crate::timeline::{Duration, Time};

/// Timestamps are made whole microseconds: ffmpeg prints seconds to six figures, which is not a frame after an hour.
const FILTERS: &str =
    "scale=160:90:flags=neighbor,settb=AVTB,setpts=PTS-STARTPTS,scdet=t=10,metadata=print:key=lavfi.scd.time";
/// Two changes this close are a camera flash or a bad frame.
const FLASH: Duration = Duration::from_millis(130);

/// A programme that has a picture.
pub struct Picture(pub(super) PathBuf);

impl Picture {
    /// The first picture of each shot after the first. Gives up, with none, once `abandoned` is set.
    pub fn shots(&self, abandoned: &AtomicBool, progress: &Progress) -> Result<Vec<Time>> {
        // Deblocking is a fifth of decoding, and makes no difference at this size. The progress report shows a sign of life.
        let before = ["-nostdin", "-nostats", "-progress", "pipe:1", "-skip_loop_filter", "all"];
        let mut tool = Tool::start("ffmpeg", &before, &self.0, &["-map", "0:V:0", "-vf", FILTERS, "-f", "null", "-"])?;
        let mut changes = Vec::new();
        while let Some(output) = tool.next(progress)? {
            if abandoned.load(Ordering::Relaxed) {
                return Ok(Vec::new());
            }
            if let Output::Log(line) = output
                && line.starts_with("[Parsed_metadata")
            {
                changes.extend(
                    line.split_whitespace()
                        .find_map(|field| field.strip_prefix("pts:")?.parse().ok())
                        .map(Time::from_micros),
                );
            }
        }
        if !tool.succeeded()? {
            tracing::warn!("the picture could not be decoded to its end, so some shot changes are not known");
        }
        changes.sort_unstable();
        Ok(changes
            .chunk_by(|a, b| *b - *a <= FLASH)
            .filter(|together| together.len() == 1)
            .map(|alone| alone[0])
            .collect())
    }
}
