//! Decodes plain audio (WAV, FLAC, MP3 and Ogg Vorbis) in this process, with symphonia.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};
use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as DecodeError;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo};
use symphonia::core::io::MediaSourceStream;

use super::downmix::{Downmix, Mix};
use super::header;
use super::probe::{Probe, Track};
use super::{LENGTH_TOLERANCE, SAMPLE_RATE, Sink, check_complete, collect, corrupt, duration_of};
use crate::error::{Error, Result};
use crate::timeline::Duration;

/// An MP3 that was cut or joined has a bad frame or two at each seam.
const MAX_BAD_MP3_FRAMES: usize = 25;
const RATES: std::ops::RangeInclusive<usize> = 4_000..=384_000;

pub struct PlainReader {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    rate: usize,
    channels: usize,
    is_mp3: bool,
    promised: Option<Duration>,
    /// Decoding stops once it has given this much.
    limit: Option<Duration>,
}

/// Opens a plain audio file, or returns `None` if ffmpeg must read it. A broadcast WAV goes to ffmpeg, for the timecode
/// in its `bext` chunk.
pub fn open(path: &Path) -> Result<Option<(Probe, PlainReader)>> {
    // symphonia searches for a signature anywhere, and would find an MP3's inside other formats.
    let head = header::head(path)?;
    let is_plain = match head[..] {
        [b'R', b'I', b'F', b'F', ..] => {
            header::wav_size(&head).is_some() && !head.windows(4).any(|chunk| chunk == b"bext")
        }
        [b'f', b'L', b'a', b'C', ..] | [b'I', b'D', b'3', ..] | [0xFF, 0xE2 | 0xE3 | 0xF2 | 0xF3 | 0xFA | 0xFB, ..] => {
            true
        }
        [b'O', b'g', b'g', b'S', ..] => !head.windows(6).any(|name| name == b"theora"),
        _ => false,
    };
    Ok(if is_plain { read_headers(File::open(path)?) } else { None })
}

fn read_headers(file: File) -> Option<(Probe, PlainReader)> {
    let source = MediaSourceStream::new(Box::new(file), Default::default());
    let format = symphonia::default::get_probe()
        .probe(&Default::default(), source, Default::default(), Default::default())
        .ok()?;
    let [track] = format.tracks() else { return None };
    let codec = track.codec_params.as_ref()?.audio()?;
    let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &AudioDecoderOptions::default()).ok()?;
    let rate = Some(codec.sample_rate? as usize).filter(|rate| RATES.contains(rate))?;
    let layout = codec.channels.as_ref().filter(|layout| layout.count() > 0)?;
    let front = Position::FRONT_LEFT | Position::FRONT_RIGHT | Position::FRONT_CENTER;
    let has_centre = matches!(layout, Channels::Positioned(positions) if positions.contains(front));

    let duration = track.num_frames.map(|frames| Duration::from_seconds(frames as f64 / rate as f64));
    // Without an encoder's header, which also gives the delay, an MP3's length is a guess from its first frames.
    let is_mp3 = codec.codec == CODEC_ID_MP3;
    let promised = duration.filter(|_| !is_mp3 || track.delay.is_some());
    let channels = layout.count();
    let probe = Probe::of_plain_audio(Track { channels, has_centre, ..Track::default() }, duration);
    Some((probe, PlainReader { format, decoder, rate, channels, is_mp3, promised, limit: None }))
}

/// A stretch of the file, in each of the mixes.
pub fn excerpts(path: &Path, mixes: &[Mix], start: Duration, length: Duration) -> Result<Vec<Vec<f32>>> {
    let excerpt = |mix: &Mix| {
        let (_, mut reader) = open(path)?.ok_or_else(|| Error::invalid("the file changed while it was being read"))?;
        let time = symphonia::core::units::Time::from_millis(start.millis());
        let mut samples = Vec::new();
        // A file that is truncated or corrupt gives a short excerpt. Decoding it whole then says where the fault is.
        if start == Duration::ZERO
            || reader.format.seek(SeekMode::Coarse, SeekTo::Time { time, track_id: None }).is_ok()
        {
            let _ = PlainReader { promised: None, limit: Some(length), ..reader }
                .decode(mix.clone(), &mut collect(&mut samples));
        }
        Ok(samples)
    };
    mixes.iter().map(excerpt).collect()
}

impl PlainReader {
    pub fn decode(mut self, mix: Mix, sink: Sink) -> Result<()> {
        let (mut downmix, mut resampling) = (Downmix::new(mix, self.channels, self.rate), Resampling::new(self.rate)?);
        let mut resample = |samples: &[f32]| resampling.push(samples, sink);
        let (mut samples, mut frames, mut bad_frames, mut first_pts) = (Vec::new(), 0, 0, None);
        loop {
            let position = duration_of(frames, self.rate);
            if self.limit.is_some_and(|limit| position >= limit) {
                break;
            }
            let packet = match self.format.next_packet() {
                Ok(Some(packet)) => packet,
                Ok(None) => break,
                Err(DecodeError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
                Err(DecodeError::IoError(error)) => return Err(error.into()),
                Err(DecodeError::ResetRequired) => {
                    return Err(Error::unsupported("the file is several Ogg streams end to end: encode it as one"));
                }
                Err(error) => return Err(corrupt(position, error)),
            };
            // symphonia silently skips what it cannot parse, but that leaves a jump in the timestamps.
            let stamp = packet.pts.get().saturating_sub(*first_pts.get_or_insert(packet.pts.get()));
            if Duration::from_seconds(stamp as f64 / self.rate as f64) > position + LENGTH_TOLERANCE / 2 {
                return Err(corrupt(position, "part of the sound is missing"));
            }
            match self.decoder.decode(&packet) {
                Ok(audio)
                    if (audio.spec().rate() as usize, audio.spec().channels().count())
                        == (self.rate, self.channels) =>
                {
                    samples.resize(audio.samples_interleaved(), 0.0);
                    audio.copy_to_slice_interleaved(&mut samples);
                }
                Ok(_) => return Err(corrupt(position, "the sample rate or the channels change")),
                Err(_) if self.is_mp3 && bad_frames < MAX_BAD_MP3_FRAMES => {
                    bad_frames += 1;
                    samples = vec![0.0; packet.dur.get() as usize * self.channels];
                }
                Err(error) => return Err(corrupt(position, error)),
            }
            frames += samples.len() / self.channels;
            downmix.push(&samples, &mut resample)?;
        }
        check_complete(duration_of(frames, self.rate), self.promised)?;
        downmix.finish(&mut resample)?;
        resampling.finish((frames as u64 * SAMPLE_RATE as u64 / self.rate as u64) as usize, sink)
    }
}

/// Resamples one channel to [`SAMPLE_RATE`], with the filter's delay taken out.
struct Resampling {
    resampler: Option<Fft<f32>>,
    waiting: Vec<f32>,
    /// The samples that the resampler has given so far, including those of its delay.
    made: usize,
}

impl Resampling {
    const CHUNK: usize = 1024;

    fn new(rate: usize) -> Result<Self> {
        let resampler = (rate != SAMPLE_RATE).then(|| Fft::new(rate, SAMPLE_RATE, Self::CHUNK, 1, FixedSync::Both));
        Ok(Self { resampler: resampler.transpose().map_err(Error::internal)?, waiting: Vec::new(), made: 0 })
    }

    fn push(&mut self, samples: &[f32], sink: Sink) -> Result<()> {
        self.push_until(samples, usize::MAX, sink)
    }

    /// Flushes the filter, so that `total` samples have come out in all.
    fn finish(mut self, total: usize, sink: Sink) -> Result<()> {
        let tail = self.resampler.as_ref().map_or(0, |resampler| 2 * resampler.input_frames_max());
        self.push_until(&vec![0.0; tail], total, sink)
    }

    fn push_until(&mut self, samples: &[f32], total: usize, sink: Sink) -> Result<()> {
        let Some(resampler) = &mut self.resampler else { return sink(samples) };
        self.waiting.extend(samples);
        let chunks = self.waiting.chunks_exact(resampler.input_frames_next());
        let used = self.waiting.len() - chunks.remainder().len();
        for chunk in chunks {
            let input = InterleavedSlice::new(chunk, 1, chunk.len()).map_err(Error::internal)?;
            let output = resampler.process(&input, None).map_err(Error::internal)?.take_data();
            let delay = resampler.output_delay();
            let [start, end] =
                [delay, total.saturating_add(delay)].map(|bound| bound.saturating_sub(self.made).min(output.len()));
            self.made += output.len();
            sink(&output[start..end])?;
        }
        self.waiting.drain(..used);
        Ok(())
    }
}
