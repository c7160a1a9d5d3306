//! Reads frames of a programme's picture from ffmpeg's YUV4MPEG output, two a second and scaled to 360 lines, for
//! `vision` to search for text and faces. A "sample" here is one such frame, not a sample of sound.

use crate::error::{Error, Result};
use crate::timeline::{Duration, Time};

pub const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
const HEIGHT: usize = 360;
/// Each sample is the last picture at or before its time, with square pixels.
pub(super) const FILTERS: &str =
    "fps=2:start_time=0:round=up,scale='2*trunc(clip(180*dar,32,432))':360:flags=area:out_range=tv,format=yuv420p";
const FRAME_HEADER: &[u8] = b"FRAME\n";

pub struct PictureSample {
    pub time: Time,
    pub width: usize,
    pub height: usize,
    /// Brightness, then the two colour planes at half its width and height.
    planes: Vec<u8>,
}

impl PictureSample {
    /// The brightness of one row, from 16 to 235.
    pub fn row(&self, y: usize) -> &[u8] {
        &self.planes[y * self.width..][..self.width]
    }

    /// Red, green and blue from 0 to 1, at a pixel of the colour planes (ITU-R BT.709).
    pub fn colour(&self, x: usize, y: usize) -> [f32; 3] {
        let block = [2 * y, 2 * y + 1].map(|y| f32::from(self.row(y)[2 * x]) + f32::from(self.row(y)[2 * x + 1]));
        let luma = ((block[0] + block[1]) / 4.0 - 16.0) / 219.0;
        let (pixels, at) = (self.width * self.height, y * self.width / 2 + x);
        let [u, v] = [pixels, pixels * 5 / 4].map(|plane| (f32::from(self.planes[plane + at]) - 128.0) / 224.0);
        [luma + 1.575 * v, luma - 0.187 * u - 0.468 * v, luma + 1.856 * u].map(|level| level.clamp(0.0, 1.0))
    }
}

/// Cuts a stream into samples.
pub(super) struct SampleReader {
    waiting: Vec<u8>,
    /// Known once the stream's header has come.
    width: Option<usize>,
    next: Time,
}

impl SampleReader {
    pub fn new(first: Time) -> Self {
        Self { waiting: Vec::new(), width: None, next: first }
    }

    /// Takes a piece of the stream, smaller than a sample, and gives the sample that it completes.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Option<PictureSample>> {
        self.waiting.extend(bytes);
        if self.width.is_none()
            && let Some(end) = self.waiting.iter().position(|&byte| byte == b'\n')
        {
            let header = String::from_utf8_lossy(&self.waiting[..end]);
            let width = header.split(' ').find_map(|field| field.strip_prefix('W')?.parse().ok());
            self.width = Some(width.ok_or_else(|| Error::internal("ffmpeg gave pictures with no width"))?);
            self.waiting.drain(..=end);
        }
        let length = |width: usize| FRAME_HEADER.len() + width * HEIGHT * 3 / 2;
        let Some(width) = self.width.filter(|&width| self.waiting.len() >= length(width)) else { return Ok(None) };
        let planes = self.waiting[FRAME_HEADER.len()..length(width)].to_vec();
        self.waiting.drain(..length(width));
        let time = self.next;
        self.next += SAMPLE_INTERVAL;
        Ok(Some(PictureSample { time, width, height: HEIGHT, planes }))
    }
}
