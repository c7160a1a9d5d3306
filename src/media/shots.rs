//! Finds shot changes with ffmpeg's scene detector, on a small copy of each picture.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::child::{KEEP_FILTERS, Output, Tool};
use super::probe::Video;
use crate::error::Result;
use crate::progress::Progress;
use crate::timeline::{Duration, Time};

/// Timestamps are made whole microseconds: ffmpeg prints seconds to six figures, which is not a frame after an hour.
const FILTERS: &str = "scale=160:90:flags=neighbor,settb=AVTB,scdet=t=10,\
                       metadata=print:key=lavfi.scd.mafd:value=10:function=greater,metadata=print:key=lavfi.scd.time";
/// These options speed up decoding, and make no difference at 160×90. Deblocking is a fifth of H.264's decoding, and a
/// quarter of the resolution halves MPEG-2's. A decoder that cannot do one of them goes on without it.
const QUICK_DECODING: [&str; 4] = ["-skip_loop_filter", "all", "-lowres:v", "2"];
/// A change with another nearly as large this close to it is a camera flash or a bad frame.
const FLASH: Duration = Duration::from_millis(130);
const NEARLY: f32 = 0.7;

/// A picture that differs much from the one before.
struct Change {
    time: Time,
    /// The mean difference, in per cent.
    size: f32,
    /// Whether it stands out from the change before it, as movement does not.
    is_sudden: bool,
}

/// A programme's picture.
#[derive(Clone)]
pub struct Picture {
    pub(super) path: PathBuf,
    pub(super) video: Video,
}

impl Picture {
    /// The first picture of each shot after the first. Gives up, with none, once `abandoned` is set.
    pub fn shots(&self, abandoned: &AtomicBool, progress: &Progress) -> Result<Vec<Time>> {
        // `-progress` makes ffmpeg write regularly, so that it is not taken for stalled.
        let before = [&["-nostdin", "-nostats", "-progress", "pipe:1"], &QUICK_DECODING[..], &KEEP_FILTERS].concat();
        let mut tool = Tool::start(
            "ffmpeg",
            &before,
            &self.path,
            &["-map", &format!("0:{}", self.video.stream), "-vf", FILTERS, "-f", "null", "-"],
        )?;
        let (mut changes, mut time) = (Vec::new(), Time::ZERO);
        while let Some(output) = tool.next(progress)? {
            if abandoned.load(Ordering::Relaxed) {
                return Ok(Vec::new());
            }
            let Output::Log(line) = output else { continue };
            let field = |name: &str| {
                line.split_whitespace()
                    .find_map(|field| field.strip_prefix(name))
                    .filter(|_| line.starts_with("[Parsed_metadata"))
            };
            if let Some(micros) = field("pts:").and_then(|pts| pts.parse().ok()) {
                time = Time::from_micros(micros) - self.video.lateness;
            } else if let Some(size) = field("lavfi.scd.mafd=").and_then(|size| size.parse().ok()) {
                changes.push(Change { time, size, is_sudden: false });
            } else if let Some(change) = field("lavfi.scd.time=").and(changes.last_mut()) {
                change.is_sudden = true;
            }
        }
        if !tool.succeeded()? {
            tracing::warn!("the picture could not be decoded to its end, so some shot changes are not known");
        }
        changes.sort_by_key(|change| change.time);
        let is_cut = |change: &&Change| {
            let near = changes[changes.partition_point(|other| other.time < change.time - FLASH)..].iter();
            let rivals = near
                .take_while(|other| other.time <= change.time + FLASH)
                .filter(|other| other.size >= NEARLY * change.size);
            change.is_sudden && rivals.count() == 1
        };
        Ok(changes.iter().filter(is_cut).map(|change| change.time).collect())
    }
}
