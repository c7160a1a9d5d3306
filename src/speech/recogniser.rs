//! Keeps every core busy on a programme.
//!
//! One thread decodes the sound and packs it into windows. Each core is a lane that takes windows as it has room;
//! a lane with none left goes back to its pool, where it helps with the other lanes' kernels. The caller's thread
//! puts the results in order.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use ort::session::RunOptions;
use rayon::ThreadPool;

use super::aid::Aids;
use super::decode;
use super::hear::{Brief, Passage, hear};
use super::stitch::Checkpoint;
use super::voice::{FRAME_SAMPLES, Frame, VoiceModel};
use super::whisper::{Arithmetic, Batch, Lane, Whisper};
use super::window::{self, Packer, Window};
use crate::error::{Error, Result};
use crate::inference::Runtime;
use crate::media::{Decoded, Listener, Programme, SAMPLE_RATE, duration_of};
use crate::models::{Cache, WhisperSource};
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobSettings, spoken_language};
use crate::timeline::{Duration, Time, Transcript};

const CANCEL_POLL: std::time::Duration = std::time::Duration::from_millis(100);
/// Roughly how much of a window's work is done once it is encoded.
const ENCODING_PERCENT: i64 = 75;
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(60_000);

pub struct Recogniser {
    version: String,
    voice: VoiceModel,
    lanes: Lanes,
}

struct Lanes {
    whisper: Whisper,
    pool: ThreadPool,
    /// One for each thread of the pool.
    batches: Vec<Mutex<Batch>>,
}

/// What the other threads tell the caller's.
enum News {
    /// Where the window that has been encoded ends.
    Encoded(Time),
    /// A window's number, its words, and where the next one starts.
    Heard(usize, Passage, Time),
    Read(Decoded),
    Failed(Error),
}

impl Recogniser {
    /// Loads a Whisper by name, hub id or folder, fetching and converting it on first use.
    pub fn load(name: &str, config: &Config, cache: &Cache, progress: &Progress) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if config.threads == 0 { cores } else { config.threads };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|lane| format!("lane-{lane}"))
            .build()
            .map_err(Error::unavailable)?;
        let (source, arithmetic) =
            (WhisperSource::resolve(name, cache, progress)?, Arithmetic::choose(config.kernels)?);
        let runtime = Runtime::load(cache, progress)?;
        let voice = VoiceModel::load(&runtime, cache, progress)?;
        let (whisper, batches) = pool
            .install(|| Whisper::load(&arithmetic.convert(&source, cache, progress)?, arithmetic, &runtime, threads))?;
        Ok(Self {
            version: source.version(),
            voice,
            lanes: Lanes { whisper, pool, batches: batches.into_iter().map(Mutex::new).collect() },
        })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Recognises what lies after `resume`, and gives `save` a checkpoint for about each minute of programme.
    pub fn recognise(
        &mut self,
        programme: Programme,
        settings: &JobSettings,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
        progress: &Progress,
    ) -> Result<Transcript> {
        let Programme { frame_rate, start_timecode, .. } = programme;
        let audio = Some(programme.audio.clone());
        let (lanes, voice) = (&self.lanes, &mut self.voice);
        let (duration, start) = (programme.duration, resume.as_ref().map_or(Time::ZERO, |checkpoint| checkpoint.until));
        let report = |until: Time| {
            progress.report(
                Stage::Recognising,
                duration.map_or(0.0, |all| (until.seconds() / all.seconds().max(1.0)) as f32),
            )
        };
        report(start);
        let stop = Arc::new(RunOptions::new()?);
        let (heard, decoded) = std::thread::scope(|scope| {
            let (to_lanes, windows) = crossbeam_channel::bounded(lanes.batches.len());
            let (reporter, news) = crossbeam_channel::unbounded();
            let from_reader = reporter.clone();
            scope.spawn(move || {
                from_reader
                    .send(read(programme, voice, start, to_lanes, progress).map_or_else(News::Failed, News::Read))
            });

            let known =
                resume.as_ref().and_then(|checkpoint| spoken_language(&checkpoint.language)).or(settings.language());
            let first = if known.is_none() { windows.recv().ok() } else { None };
            let language = match (known, &first) {
                (None, Some((_, window))) => lanes.languages(&window.frames)?[0].0,
                _ => known.unwrap_or("fr"),
            };
            lanes.whisper.tokens.opening(language)?;
            let (stop, brief) = (&stop, Brief { language, aids: Aids::new(&settings.options, language) });
            scope.spawn(move || lanes.run(Mutex::new(first), windows, &brief, stop, reporter));

            let outcome = collect(resume.unwrap_or_else(|| Checkpoint::new(language)), news, &report, save, progress);
            if outcome.is_err() {
                stop.terminate()?;
            }
            outcome
        })?;
        let mut events = [heard.events, decoded.damage].concat();
        events.sort_by_key(|event| event.start);
        let duration = Some(decoded.duration);
        Ok(Transcript {
            duration,
            frame_rate,
            start_timecode,
            audio,
            events,
            ..Transcript::new(&heard.language, heard.words)
        })
    }

    /// The first window's worth of the speech in `samples`, and how many frames of voice there are in all.
    fn speech_in(&mut self, samples: &[f32]) -> Result<(Vec<Frame>, usize)> {
        let mut detector = self.voice.detector(0);
        let frames = [detector.push(samples)?, detector.finish()?].concat();
        let voiced = frames.iter().filter(|frame| frame.is_voiced).count();
        let mut packer = Packer::default();
        let window = frames.into_iter().find_map(|frame| packer.push(frame)).or_else(|| packer.finish());
        Ok((window.map_or_else(Vec::new, |window| window.frames), voiced))
    }
}

impl Listener for Recogniser {
    fn voice_seconds(&mut self, samples: &[f32]) -> Result<f32> {
        Ok((self.speech_in(samples)?.1 * FRAME_SAMPLES) as f32 / SAMPLE_RATE as f32)
    }

    fn speaks(&mut self, samples: &[f32], language: &str) -> Result<bool> {
        let (frames, _) = self.speech_in(samples)?;
        Ok(self.lanes.languages(&frames)?[0].0 == language)
    }
}

impl Lanes {
    /// Recognises `first`, then `windows` until there are no more or one fails.
    fn run(
        &self,
        first: Mutex<Option<(usize, Window)>>,
        windows: Receiver<(usize, Window)>,
        brief: &Brief,
        stop: &Arc<RunOptions>,
        news: Sender<News>,
    ) {
        let news = &news;
        self.pool.broadcast(|thread| {
            let mut batch = self.batches[thread.index()].lock().unwrap_or_else(PoisonError::into_inner);
            let lane = Lane::new(&self.whisper, &mut batch, stop);
            let outcome = lane.drive(|seat, is_idle| {
                let first = first.lock().unwrap_or_else(PoisonError::into_inner).take();
                let (number, window) =
                    first.or_else(|| if is_idle { windows.recv().ok() } else { windows.try_recv().ok() })?;
                Some(Box::pin(async move {
                    let send = |item| news.send(item).map_err(|_| abandoned());
                    let next = Time::ZERO + duration_of(window.next * FRAME_SAMPLES, SAMPLE_RATE);
                    seat.listen(&window::sound(&window.frames))?;
                    send(News::Encoded(next))?;
                    send(News::Heard(number, hear(seat, &window, brief).await?, next))
                }))
            });
            // Sending fails only if the job has already failed for another reason.
            let _ = outcome.map_err(|error| news.send(News::Failed(error)));
        });
    }

    /// The chance of each language in one window, the likeliest first.
    fn languages(&self, frames: &[Frame]) -> Result<Vec<(&'static str, f32)>> {
        self.pool.install(|| {
            let (mut batch, stop) =
                (self.batches[0].lock().unwrap_or_else(PoisonError::into_inner), Arc::new(RunOptions::new()?));
            let mut chances = Vec::new();
            let mut answer = Some(&mut chances);
            let lane = Lane::new(&self.whisper, &mut batch, &stop);
            lane.drive(|seat, _| {
                let answer = answer.take()?;
                Some(Box::pin(async move {
                    seat.listen(&window::sound(frames))?;
                    *answer = decode::languages(seat).await;
                    Ok(())
                }))
            })?;
            Ok(chances)
        })
    }
}

/// Decodes the programme, and sends its numbered windows from `start` on.
fn read(
    programme: Programme,
    voice: &mut VoiceModel,
    start: Time,
    windows: Sender<(usize, Window)>,
    progress: &Progress,
) -> Result<Decoded> {
    let first_frame = (start.seconds() * SAMPLE_RATE as f64 / FRAME_SAMPLES as f64).round() as usize;
    let (mut detector, mut packer) = (voice.detector(first_frame), Packer::default());
    let (mut to_skip, mut numbers) = (first_frame * FRAME_SAMPLES, 0..);
    let mut send = |window| windows.send((numbers.next().unwrap_or_default(), window)).map_err(|_| abandoned());
    let mut pack =
        |frames: Vec<Frame>| frames.into_iter().filter_map(|frame| packer.push(frame)).try_for_each(&mut send);
    let mut sink = |samples: &[f32]| {
        let skipped = to_skip.min(samples.len());
        to_skip -= skipped;
        pack(detector.push(&samples[skipped..])?)
    };
    let decoded = programme.decode(&mut sink, progress)?;
    pack(detector.finish()?)?;
    packer.finish().map(send).transpose()?;
    Ok(decoded)
}

/// Stitches windows in order as they come, until every other thread has ended.
fn collect(
    mut heard: Checkpoint,
    news: Receiver<News>,
    report: &dyn Fn(Time),
    save: &mut dyn FnMut(&Checkpoint),
    progress: &Progress,
) -> Result<(Checkpoint, Decoded)> {
    let (mut early, mut next_number, mut saved, mut decoded) = (BTreeMap::new(), 0, heard.until, None);
    let mut encoded = heard.until;
    loop {
        progress.check()?;
        match news.recv_timeout(CANCEL_POLL) {
            Ok(News::Encoded(until)) => encoded = encoded.max(until),
            Ok(News::Heard(number, passage, next)) => drop(early.insert(number, (passage, next))),
            Ok(News::Read(whole)) => decoded = Some(whole),
            Ok(News::Failed(error)) => return progress.check().and(Err(error)),
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => {
                return Ok((heard, decoded.filter(|_| early.is_empty()).ok_or_else(abandoned)?));
            }
        }
        while let Some((passage, next)) = early.remove(&next_number) {
            heard.append(passage, next);
            next_number += 1;
        }
        report(heard.until + (encoded.max(heard.until) - heard.until) * ENCODING_PERCENT / 100);
        if heard.until >= saved + CHECKPOINT_INTERVAL {
            save(&heard);
            saved = heard.until;
        }
    }
}

fn abandoned() -> Error {
    Error::internal("a thread of the recogniser stopped early")
}
