//! Decodes a stream that is still arriving, and keeps one clock across its interruptions.
//!
//! The stream's first bytes are probed as a file. ffmpeg then reads it all from a pipe, and is started again after each
//! interruption. Time zero is the first sample.

use std::io::Write;
use std::process::ChildStdin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Instant, SystemTime};

use bytes::Bytes;
use chrono::{DateTime, FixedOffset};
use crossbeam_channel::{Receiver, Sender};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::child::{self, Output, Tool};
use super::downmix::Downmix;
use super::ffmpeg::SoundFormat;
use super::probe::{self, Probe};
use super::{SAMPLE_RATE, duration_of, tracks};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::timeline::{AudioChoice, Duration, FrameRate, Time};

/// How many pieces of the stream may be queued for decoding.
const PIECES_AHEAD: usize = 4;
/// How many pieces of decoded sound, each about a tenth of a second, may be queued for the receiver.
const SOUND_AHEAD: usize = 600;
/// The stream's head (its first bytes) is probed after this wait, and again after each further wait, until its tracks
/// are known.
const PROBE_WAIT: std::time::Duration = std::time::Duration::from_millis(700);
/// How often to check whether that wait is over, while no more bytes arrive.
const HEAD_POLL: std::time::Duration = std::time::Duration::from_millis(10);
/// The head is probed without waiting each time that it has grown by this many bytes.
const PROBE_BYTES: usize = 1 << 20;
/// A stream whose tracks are still unknown after this many tries is refused.
const MOST_PROBES: usize = 12;
/// A transport stream's timestamps have 33 bits, at 90 kHz.
const TIMESTAMP_PERIOD: Duration = Duration::from_micros((1 << 33) * 100 / 9);
/// After an interruption, the source's timestamps are trusted if they go back by no more than this.
const MOST_REPEATED: Duration = Duration::from_millis(10_000);
/// After an interruption, they are also trusted if they go forward by no more than the time that passed, plus this.
const MOST_AHEAD: Duration = Duration::from_millis(30_000);
/// A segment's start, summed from the playlist's durations, may stray this far from the decoded sound before it is
/// corrected. This is also the tolerance for recognising the timestamps of an encoder that has restarted.
const PLAYLIST_DRIFT: Duration = Duration::from_millis(1000);
/// The decoder is taken to have caught up once nothing has been written to it for this long.
const DECODER_IDLE: std::time::Duration = std::time::Duration::from_millis(500);

/// What a source gives.
pub enum Piece {
    Bytes(Bytes),
    /// The bytes that follow are this segment of a playlist.
    Segment(HlsSegment),
    /// The bytes that follow come straight after the last, but their timestamps or their encoding may differ.
    Discontinuity,
    /// Some of the stream was lost here, for this reason.
    Interruption(String),
}

/// A segment of an HLS playlist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HlsSegment {
    pub sequence: u64,
    pub discontinuity: u64,
    pub duration: Duration,
    pub date: Option<DateTime<FixedOffset>>,
    /// How many segments its playlist holds.
    pub listed: usize,
}

/// What the decoder gives.
pub enum Sound {
    /// The samples that follow start here.
    Opening(Opening),
    Samples(Vec<f32>),
    /// A segment, and where it starts. It may come ahead of the samples before it.
    Segment(Time, HlsSegment),
    Interruption(String),
}

/// Where the decoder started, or started again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    pub at: Time,
    /// The source's own time there.
    pub timestamp: Time,
    pub is_segmented: bool,
    pub frame_rate: Option<FrameRate>,
    pub audio: AudioChoice,
}

/// How far the sound had got when a decoder ended, and the wall-clock time of its last input. The next decoder's sound
/// is placed from this.
#[derive(Clone, Debug)]
pub struct Clock {
    pub opening: Opening,
    pub reached: Time,
    pub when: SystemTime,
}

impl Clock {
    /// Where sound with this timestamp belongs, when it comes after an interruption of `waited`.
    fn place(&self, timestamp: Time, waited: Duration) -> Time {
        let since_opening = (timestamp - self.opening.timestamp).micros();
        let expected = (self.reached - self.opening.at).micros();
        let (period, repeated) = (TIMESTAMP_PERIOD.micros(), MOST_REPEATED.micros());
        let step = Duration::from_micros((since_opening - expected + repeated).rem_euclid(period) - repeated);
        // An encoder that was restarted gives its first timestamps again, with new sound.
        let has_restarted = since_opening.abs() < PLAYLIST_DRIFT.micros();
        self.reached + if step <= waited + MOST_AHEAD && !has_restarted { step } else { waited }
    }
}

/// Sound, with the instant at which it was decoded. The channel closes at the end of the stream, or after an error.
pub type Arrival = Result<(Instant, Sound)>;

/// Starts decoding the pieces that are sent. `resumed` is where an earlier worker left the stream.
pub fn decode(settings: &JobSettings, resumed: Option<Clock>) -> (mpsc::Sender<Result<Piece>>, Receiver<Arrival>) {
    let ((pieces, input), (output, sound)) = (mpsc::channel(PIECES_AHEAD), crossbeam_channel::bounded(SOUND_AHEAD));
    let feeder = Feeder {
        settings: settings.clone(),
        output: output.clone(),
        is_interrupted: resumed.is_some(),
        clock: resumed,
        head: PendingInput::default(),
        decoder: None,
    };
    std::thread::spawn(move || feeder.run(input).or_else(|error| output.send(Err(error))));
    (pieces, sound)
}

/// Feeds the stream's pieces to ffmpeg, and starts a new ffmpeg after each discontinuity or interruption.
struct Feeder {
    settings: JobSettings,
    output: Sender<Arrival>,
    clock: Option<Clock>,
    is_interrupted: bool,
    head: PendingInput,
    decoder: Option<StreamDecoder>,
}

/// What has come while no decoder runs.
#[derive(Default)]
struct PendingInput {
    bytes: Vec<u8>,
    segments: Vec<HlsSegment>,
    arrived: Option<SystemTime>,
    probed: Option<Instant>,
    probes: usize,
    is_unprobed: bool,
}

struct StreamDecoder {
    opening: Opening,
    input: ChildStdin,
    written: (Instant, SystemTime),
    samples: Arc<AtomicUsize>,
    next_segment: Time,
    /// Ends with ffmpeg's last complaint.
    reader: JoinHandle<Result<String>>,
}

impl Feeder {
    fn run(mut self, mut input: mpsc::Receiver<Result<Piece>>) -> Result<()> {
        loop {
            // A source may give its first bytes at once and then pause, so the wait to probe them needs no more to come.
            while self.head.is_unprobed && input.is_empty() && !input.is_closed() {
                std::thread::sleep(HEAD_POLL);
                self.write(&[])?;
            }
            let Some(piece) = input.blocking_recv() else { break };
            match piece {
                Ok(Piece::Bytes(bytes)) => self.write(&bytes)?,
                Ok(Piece::Segment(segment)) => self.mark(segment)?,
                Ok(Piece::Discontinuity) => self.close()?,
                Ok(Piece::Interruption(cause)) => self.interrupt(cause)?,
                Err(error) => return self.close().and(Err(error)),
            }
        }
        self.close()?;
        self.clock.map(drop).ok_or_else(|| Error::invalid("the stream is empty"))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(decoder) = &mut self.decoder {
            let outcome = decoder.input.write_all(bytes);
            decoder.written = (Instant::now(), SystemTime::now());
            return outcome.or_else(|_| self.interrupt("the sound could not be decoded".into()));
        }
        let head = &mut self.head;
        head.bytes.extend(bytes);
        head.is_unprobed = true;
        head.arrived.get_or_insert_with(SystemTime::now);
        let has_waited = head.probed.get_or_insert_with(Instant::now).elapsed() >= PROBE_WAIT;
        if has_waited || head.bytes.len() > PROBE_BYTES * (head.probes + 1) || !head.segments.is_empty() {
            head.probes += 1;
            let is_last_try = head.probes == MOST_PROBES;
            self.open(is_last_try)?;
        }
        Ok(())
    }

    /// Works out where an HLS segment starts on the stream's clock, and sends that on. It is held back if no decoder
    /// runs yet.
    fn mark(&mut self, segment: HlsSegment) -> Result<()> {
        let Some(decoder) = &mut self.decoder else {
            self.head.segments.push(segment);
            return Ok(());
        };
        let (mut start, decoded) = (decoder.next_segment, decoder.reached());
        let is_idle = decoder.written.0.elapsed() >= DECODER_IDLE && !self.output.is_full();
        if is_idle && start.max(decoded) - start.min(decoded) > PLAYLIST_DRIFT {
            start = decoded;
        }
        decoder.next_segment = start + segment.duration;
        send(&self.output, Sound::Segment(start, segment))
    }

    fn interrupt(&mut self, cause: String) -> Result<()> {
        self.close()?;
        self.is_interrupted = true;
        send(&self.output, Sound::Interruption(cause))
    }

    /// Probes the bytes that have come, and starts a decoder if they show the stream's tracks. Once a stream has had
    /// sound, a failure here is only an interruption, and not an error.
    fn open(&mut self, is_last_try: bool) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&self.head.bytes)?;
        let probed = probe::run_on_head(file.path(), &Progress::silent());
        let is_known = |probe: &Probe| !probe.tracks.is_empty() && probe.tracks.iter().all(|track| track.channels > 0);
        (self.head.probed, self.head.is_unprobed) = (Some(Instant::now()), false);
        if !is_last_try && !probed.as_ref().is_ok_and(is_known) {
            return Ok(());
        }
        let head = std::mem::take(&mut self.head);
        match probed.and_then(|probe| self.start(&probe, &head)) {
            Ok(decoder) => (self.decoder, self.is_interrupted) = (Some(decoder), false),
            Err(error) if self.clock.is_some() => return self.interrupt(error.to_string()),
            Err(error) => return Err(error),
        }
        head.segments.into_iter().try_for_each(|segment| self.mark(segment))?;
        self.write(&head.bytes)
    }

    fn start(&self, probe: &Probe, head: &PendingInput) -> Result<StreamDecoder> {
        let (audio, mix) = tracks::choose_unheard(probe, &self.settings)?;
        let (track, form) = (&probe.tracks[audio.tracks[0]], SoundFormat::for_mix(&mix, probe, &audio.tracks));
        let timestamp = packed_timestamp(&head.bytes).unwrap_or(track.start);
        let at = self.clock.as_ref().map_or(Time::ZERO, |clock| {
            let waited = head.arrived.and_then(|arrived| arrived.duration_since(clock.when).ok()).unwrap_or_default();
            let waited = Duration::from_seconds(waited.as_secs_f64());
            if self.is_interrupted { clock.place(timestamp, waited) } else { clock.reached }
        });
        // Sound that the source repeats is left out.
        let resumes_at = self.clock.as_ref().map_or(at, |clock| clock.reached.max(at));
        let mut repeated = ((resumes_at - at).seconds() * SAMPLE_RATE as f64) as usize;
        let filters = form.graph(&audio.tracks);
        let opening = Opening {
            at: resumes_at,
            timestamp: timestamp + (resumes_at - at),
            is_segmented: !head.segments.is_empty(),
            frame_rate: track.video.and_then(|video| video.frame_rate),
            audio,
        };
        let before = ["-nostats", "-v", "error", "-analyzeduration", "1000000"];
        let after = ["-filter_complex", &filters, "-flush_packets", "1", "-f", "f32le", "-"];
        let (tool, input) = Tool::start_piped("ffmpeg", &before, &after)?;
        send(&self.output, Sound::Opening(opening.clone()))?;

        let (samples, output) = (Arc::new(AtomicUsize::new(0)), self.output.clone());
        let counted = samples.clone();
        let reader = std::thread::spawn(move || {
            let (mut downmix, mut complaint) = (Downmix::new(mix, form.channels, form.rate), String::new());
            let mut sink = |piece: &[f32]| {
                let skipped = repeated.min(piece.len());
                repeated -= skipped;
                counted.fetch_add(piece.len() - skipped, Ordering::Relaxed);
                send(&output, Sound::Samples(piece[skipped..].into()))
            };
            for given in tool.outputs() {
                match given {
                    Output::Data(bytes) => downmix.push(&child::samples(&bytes), &mut sink)?,
                    Output::Log(line) => complaint = child::message(&line).into(),
                }
            }
            downmix.finish(&mut sink).map(|()| complaint)
        });
        let written = (Instant::now(), SystemTime::now());
        Ok(StreamDecoder { opening, input, written, samples, next_segment: at, reader })
    }

    /// Decodes all that has come, and ends the decoder.
    fn close(&mut self) -> Result<()> {
        if !self.head.bytes.is_empty() {
            self.open(true)?;
        }
        let Some(StreamDecoder { opening, input, written, samples, reader, .. }) = self.decoder.take() else {
            return Ok(());
        };
        drop(input);
        let complaint = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let samples = samples.load(Ordering::Relaxed);
        if samples == 0 && self.clock.is_none() {
            return Err(Error::invalid(format_args!(
                "the sound cannot be read as a stream ({complaint}): send a transport stream, or fragmented MP4"
            )));
        }
        self.clock = Some(Clock { reached: opening.at + duration_of(samples, SAMPLE_RATE), opening, when: written.1 });
        Ok(())
    }
}

impl StreamDecoder {
    fn reached(&self) -> Time {
        self.opening.at + duration_of(self.samples.load(Ordering::Relaxed), SAMPLE_RATE)
    }
}

/// The time of the first sample of packed audio, which only its ID3 tag gives (RFC 8216, 3.4).
fn packed_timestamp(bytes: &[u8]) -> Option<Time> {
    const OWNER: &[u8] = b"com.apple.streaming.transportStreamTimestamp\0";
    let frame = bytes.strip_prefix(b"ID3")?.windows(OWNER.len() + 8).find(|frame| frame.starts_with(OWNER))?;
    let ticks = i64::from_be_bytes(*frame.last_chunk()?) & ((1 << 33) - 1);
    // Rounding up gives the same ticks back in the subtitle playlist.
    Some(Time::from_micros((ticks * 100 + 8) / 9))
}

fn send(output: &Sender<Arrival>, sound: Sound) -> Result<()> {
    output.send(Ok((Instant::now(), sound))).map_err(|_| Error::internal("nothing listens to the stream any more"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The decoder opened at 0 s on the timestamp `first`, and had got to 100 s.
    fn placed(first: f64, timestamp: f64, waited: f64) -> f64 {
        let audio = AudioChoice { tracks: vec![0], channels: vec![0], reason: String::new() };
        let opening = Opening { at: Time::ZERO, timestamp: first.into(), is_segmented: false, frame_rate: None, audio };
        let clock = Clock { opening, reached: Time::from_seconds(100.0), when: SystemTime::UNIX_EPOCH };
        (clock.place(timestamp.into(), waited.into()).seconds() * 10.0).round() / 10.0
    }

    #[test]
    fn after_an_interruption_the_clock_follows_the_sources_timestamps_where_they_can_be_right() {
        assert_eq!(placed(1.4, 121.4, 22.0), 120.0);
        assert_eq!(placed(1.4, 98.4, 2.0), 97.0, "the server repeats its buffer");
        assert_eq!(placed(95_340.0, 16.28, 22.0), 120.0, "33 bits wrap at 95,443.72 s");
        assert_eq!(placed(1.4, 1.4, 22.0), 122.0, "the encoder was restarted");
        assert_eq!(placed(1.4, 5000.0, 22.0), 122.0);
    }
}
