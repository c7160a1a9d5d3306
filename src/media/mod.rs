//! Reads a programme's media file. Its sound is decoded for recognition as one channel at 16 kHz, with time zero at the
//! first picture. Submodules also decode the picture and live streams, and make small MP4 copies for review.
//!
//! symphonia reads plain audio (WAV, FLAC, MP3 and Ogg Vorbis), and an ffmpeg child process reads everything else. Both
//! feed one downmix.

mod audition;
mod child;
mod downmix;
mod ffmpeg;
mod header;
mod plain;
pub mod preview;
mod probe;
mod samples;
mod shots;
pub mod stream;
mod tracks;
pub mod viewing;

use std::path::Path;

pub use audition::Listener;
pub use samples::{PictureSample, SAMPLE_INTERVAL};
pub use shots::Picture;

use self::audition::Audition;
use self::downmix::Mix;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::timeline::{AudioChoice, Duration, Event, FrameRate, Time, Timecode};

pub const SAMPLE_RATE: usize = 16_000;

/// How far a header's length may be from that of the decoded sound: codecs pad and trim a little.
const LENGTH_TOLERANCE: Duration = Duration::from_millis(500);

/// A callback that takes the sound, a piece at a time.
pub type Sink<'a> = &'a mut dyn FnMut(&[f32]) -> Result<()>;

/// A file that has been probed, and whose sound has been chosen.
pub struct Programme {
    /// The duration that the headers give.
    pub duration: Option<Duration>,
    pub frame_rate: Option<FrameRate>,
    pub start_timecode: Option<Timecode>,
    pub audio: AudioChoice,
    /// The picture that goes with that sound.
    pub picture: Option<Picture>,
    decoder: SoundDecoder,
    max_duration: Duration,
}

enum SoundDecoder {
    Plain(plain::PlainReader, Mix),
    Ffmpeg(ffmpeg::Plan, Mix),
}

/// What a decoder found, once it had read to the end.
#[derive(Default)]
pub struct Decoded {
    pub duration: Duration,
    /// The places where a broadcast stream had decoding errors.
    pub damage: Vec<Event>,
}

/// A file whose headers have been read. That is quick, so a bad file is refused before any model is loaded.
pub struct Probed<'a> {
    path: &'a Path,
    probe: probe::Probe,
    reader: Option<plain::PlainReader>,
    max_duration: Duration,
}

impl Probed<'_> {
    /// Chooses the track and channels to recognise. `listener` is asked only where neither the options nor the file's
    /// tags say which sound is the main one.
    pub fn choose_sound(
        self,
        settings: &JobSettings,
        listener: &mut dyn Listener,
        progress: &Progress,
    ) -> Result<Programme> {
        let Self { path, probe, reader, max_duration } = self;
        let (audio, mix) = tracks::choose(Audition { path, probe: &probe, listener, progress }, settings)?;
        let video = probe.tracks[audio.tracks[0]].video;
        let picture = video.map(|video| Picture { path: path.into(), video, max_duration });
        let (decoder, duration) = match reader {
            Some(reader) => (SoundDecoder::Plain(reader, mix), probe.duration),
            None => {
                let plan = ffmpeg::Plan::new(
                    path,
                    &probe,
                    &audio.tracks,
                    ffmpeg::SoundFormat::for_mix(&mix, &probe, &audio.tracks),
                    progress,
                )?;
                let duration = probe.duration.or(plan.picture_duration);
                (SoundDecoder::Ffmpeg(plan, mix), duration)
            }
        };
        let frame_rate = settings.options.frame_rate.or(video.and_then(|video| video.frame_rate));
        let start_timecode =
            settings.options.start_timecode.or_else(|| probe.start_timecode(frame_rate.unwrap_or_default()));
        Ok(Programme { duration, frame_rate, start_timecode, audio, picture, decoder, max_duration })
    }
}

impl Programme {
    pub fn probe<'a>(path: &'a Path, max_duration: Duration, progress: &Progress) -> Result<Probed<'a>> {
        let (probe, reader) = match plain::open(path)? {
            Some((probe, reader)) => (probe, Some(reader)),
            None => (probe::run(path, progress)?, None),
        };
        if probe.tracks.is_empty() {
            return Err(Error::invalid("the file has no audio track"));
        }
        check_length(probe.duration.unwrap_or_default(), max_duration)?;
        Ok(Probed { path, probe, reader, max_duration })
    }

    /// Gives all of the sound to `sink`, or fails: a file that stops short is an error, not a shorter programme.
    pub fn decode(self, sink: Sink, progress: &Progress) -> Result<Decoded> {
        let mut samples = 0;
        let mut counted = |piece: &[f32]| {
            samples += piece.len();
            check_length(duration_of(samples, SAMPLE_RATE), self.max_duration)?;
            progress.check()?;
            sink(piece)
        };
        let damage = match self.decoder {
            SoundDecoder::Plain(reader, mix) => reader.decode(mix, &mut counted).map(|()| Vec::new())?,
            SoundDecoder::Ffmpeg(plan, mix) => plan.decode_mix(mix, &mut counted, progress)?,
        };
        if samples == 0 {
            return Err(Error::invalid("the audio track is empty"));
        }
        Ok(Decoded { duration: duration_of(samples, SAMPLE_RATE), damage })
    }
}

pub fn duration_of(samples: usize, rate: usize) -> Duration {
    Duration::from_micros((samples as u64 * 1_000_000 / rate as u64) as i64)
}

/// A sink that keeps all that it is given.
fn collect(samples: &mut Vec<f32>) -> impl FnMut(&[f32]) -> Result<()> {
    |piece| {
        samples.extend(piece);
        Ok(())
    }
}

fn check_length(duration: Duration, limit: Duration) -> Result<()> {
    if duration > limit {
        let hours = limit.seconds() / 3600.0;
        return Err(Error::over_limit(format_args!(
            "the programme is longer than limits.programme_hours, which is {hours}"
        )));
    }
    Ok(())
}

/// Fails if the sound stopped before the length that the file's headers promise.
fn check_complete(decoded: Duration, promised: Option<Duration>) -> Result<()> {
    match promised {
        Some(promised) if decoded + LENGTH_TOLERANCE < promised => Err(Error::invalid(format_args!(
            "the file is truncated or corrupt: its sound stops at {} of {}. Send it again",
            Time::ZERO + decoded,
            Time::ZERO + promised
        ))),
        _ => Ok(()),
    }
}

fn corrupt(near: Duration, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("the file is truncated or corrupt near {} ({cause}). Send it again", Time::ZERO + near))
}
