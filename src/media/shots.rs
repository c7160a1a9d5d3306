//! Decodes the picture once, for two purposes: to find shot changes with ffmpeg's scene detector, and to give `vision`
//! its samples (small frames, two a second), in which it looks for text and faces.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::child::{KEEP_FILTERS, Output, Tool};
use super::probe::Video;
use super::samples::{self, PictureSample};
use crate::error::Result;
use crate::progress::Progress;
use crate::timeline::{Duration, Time};

/// The filters that detect scene changes and log them. `settb` makes timestamps whole microseconds, since ffmpeg prints
/// seconds to six significant figures, which is too coarse after an hour.
const FILTERS: &str = "scale=160:90:flags=neighbor,settb=AVTB,scdet=t=10,\
                       metadata=print:key=lavfi.scd.mafd:value=10:function=greater,metadata=print:key=lavfi.scd.time";
/// Decoding is done at a half or a quarter of the size, which halves MPEG-2's cost, as long as that leaves this many
/// lines. Small text needs them. A decoder that cannot shrink the picture goes on without.
const LINES_FOR_TEXT: usize = 360;
/// A change is a camera flash or a bad frame, and not a cut, if another nearly as large comes within this time of it.
const FLASH: Duration = Duration::from_millis(130);
/// The share of a change's size at which another counts as nearly as large.
const NEARLY: f32 = 0.7;

/// A picture that differs much from the one before.
struct SceneChange {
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
    pub(super) max_duration: Duration,
}

impl Picture {
    /// Returns the time of each shot change, and passes each sample to `see` on the way. Gives up, with no shots, once
    /// `abandoned` is set.
    pub fn decode(
        &self,
        mut see: Option<&mut dyn FnMut(PictureSample) -> Result<()>>,
        abandoned: &AtomicBool,
        progress: &Progress,
    ) -> Result<Vec<Time>> {
        let halvings = if see.is_some() { (self.video.height / LINES_FOR_TEXT).clamp(1, 4).ilog2() } else { 2 };
        let (halvings, stream) = (halvings.to_string(), format!("0:{}", self.video.stream));
        // Deblocking is a fifth of H.264's decoding, and makes no difference at these sizes.
        let quick = ["-nostdin", "-nostats", "-skip_loop_filter", "all", "-lowres:v", &halvings];
        let mut before = [&quick[..], &KEEP_FILTERS].concat();
        let mut after = vec!["-map", &stream, "-vf", FILTERS, "-f", "null", "-"];
        let longest = self.max_duration.seconds().to_string();
        match see {
            // Samples fill any gap in the timestamps, so their length has its own limit.
            Some(_) => {
                after.extend(["-map", &stream, "-vf", samples::FILTERS, "-t", &longest, "-f", "yuv4mpegpipe", "-"])
            }
            // ffmpeg's progress report gives regular output, so that it is not taken for stalled.
            None => before.extend(["-progress", "pipe:1"]),
        }
        let mut tool = Tool::start("ffmpeg", &before, &self.path, &after)?;
        let mut samples = samples::SampleReader::new(Time::ZERO - self.video.lateness);
        let (mut changes, mut time) = (Vec::new(), Time::ZERO);
        while let Some(output) = tool.next(progress)? {
            if abandoned.load(Ordering::Relaxed) {
                return Ok(Vec::new());
            }
            let line = match (output, &mut see) {
                (Output::Log(line), _) => line,
                (Output::Data(bytes), Some(see)) => {
                    samples.push(&bytes)?.filter(|sample| sample.time >= Time::ZERO).map_or(Ok(()), see)?;
                    continue;
                }
                (Output::Data(_), None) => continue,
            };
            let field = |name: &str| {
                line.split_whitespace()
                    .find_map(|field| field.strip_prefix(name))
                    .filter(|_| line.starts_with("[Parsed_metadata"))
            };
            if let Some(micros) = field("pts:").and_then(|pts| pts.parse().ok()) {
                time = Time::from_micros(micros) - self.video.lateness;
            } else if let Some(size) = field("lavfi.scd.mafd=").and_then(|size| size.parse().ok()) {
                changes.push(SceneChange { time, size, is_sudden: false });
            } else if let Some(change) = field("lavfi.scd.time=").and(changes.last_mut()) {
                change.is_sudden = true;
            }
        }
        if !tool.succeeded()? {
            tracing::warn!(
                "the picture could not be decoded to its end, so some of its shots, text and faces are not known"
            );
        }
        changes.sort_by_key(|change| change.time);
        let is_cut = |change: &&SceneChange| {
            let near = changes[changes.partition_point(|other| other.time < change.time - FLASH)..].iter();
            let rivals = near
                .take_while(|other| other.time <= change.time + FLASH)
                .filter(|other| other.size >= NEARLY * change.size);
            change.is_sudden && rivals.count() == 1
        };
        Ok(changes.iter().filter(is_cut).map(|change| change.time).collect())
    }
}
