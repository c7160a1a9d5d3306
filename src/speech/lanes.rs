//! Keeps every core busy. Each is a lane that takes windows as it has room; a lane with none left goes back to its
//! pool, where it helps with the other lanes' kernels.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::{Receiver, Sender};
use ort::session::RunOptions;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::decode;
use super::hear::{Brief, hear};
use super::news::{News, abandoned};
use super::speakers::{self, VoiceEncoder};
use super::voice::Frame;
use super::whisper::{Arithmetic, Batch, Lane, WINDOW_SAMPLES, Whisper};
use super::window::{self, Window};
use crate::error::{Error, Result};
use crate::inference::Runtime;
use crate::media::{SAMPLE_RATE, duration_of};
use crate::models::{Cache, WhisperSource};
use crate::progress::Progress;
use crate::settings::Config;
use crate::text::language::Language;
use crate::timeline::Duration;

/// More share each pass over the decoder's weights, but put more of the programme beyond the last checkpoint.
const WINDOWS_A_CORE: usize = 5;

pub struct Lanes {
    pub whisper: Whisper,
    pool: ThreadPool,
    /// Only our kernels share their work with an idle thread.
    can_help: bool,
    /// One for each thread of the pool.
    models: Vec<Mutex<(Batch, VoiceEncoder)>>,
}

impl Lanes {
    pub fn load(
        source: &WhisperSource,
        runtime: &Runtime,
        config: &Config,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Self> {
        let count = if config.threads == 0 { std::thread::available_parallelism()?.get() } else { config.threads };
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|lane| format!("lane-{lane}"))
            .build()
            .map_err(Error::unavailable)?;
        let arithmetic = Arithmetic::choose(config.kernels)?;
        let (whisper, encoders) = pool.join(
            || Whisper::load(&arithmetic.convert(source, cache, progress)?, arithmetic, runtime, count),
            || VoiceEncoder::load(count, runtime, cache, progress),
        );
        let (whisper, batches) = whisper?;
        let can_help = matches!(arithmetic, Arithmetic::Kernels(_));
        Ok(Self { whisper, pool, can_help, models: batches.into_iter().zip(encoders?).map(Mutex::new).collect() })
    }

    pub fn count(&self) -> usize {
        self.models.len()
    }

    /// How many lanes should take windows of so much sound. Each batch reads all the decoder's weights at each step,
    /// so where one round takes all the sound, two cores do better to share a batch.
    pub fn needed_for(&self, sound: Option<Duration>) -> usize {
        let round = duration_of(self.count() * WINDOWS_A_CORE * WINDOW_SAMPLES, SAMPLE_RATE);
        if self.can_help && sound.is_some_and(|sound| sound <= round) { self.count().div_ceil(2) } else { self.count() }
    }

    /// Recognises `first`, then `windows` until there are no more or one fails, on so many `lanes`.
    pub fn run(
        &self,
        lanes: usize,
        first: Option<Window>,
        windows: Receiver<Window>,
        brief: &Brief,
        stop: &Arc<RunOptions>,
        news: Sender<News>,
    ) {
        let (first, news) = (Mutex::new(first), &news);
        self.pool.broadcast(|thread| {
            if thread.index() >= lanes {
                return;
            }
            let (batch, encoder) = &mut *lock(&self.models[thread.index()]);
            let encoder = &RefCell::new(encoder);
            let lane = Lane::new(&self.whisper, batch, stop);
            let outcome = lane.drive(WINDOWS_A_CORE * self.count() / lanes, |seat, is_idle| {
                let first = lock(&first).take();
                let window = first.or_else(|| if is_idle { windows.recv().ok() } else { windows.try_recv().ok() })?;
                Some(Box::pin(async move {
                    let send = |item| news.send(item).map_err(|_| abandoned());
                    seat.listen(&window::sound(&window.frames))?;
                    send(News::Encoded(window.until()))?;
                    let passage = hear(seat, &window, brief).await?;
                    let phrases = speakers::phrases(
                        &passage.words,
                        &window,
                        Language::of(brief.language),
                        &mut encoder.borrow_mut(),
                    )?;
                    send(News::Heard { number: window.number, passage, phrases, until: window.until() })
                }))
            });
            // Sending fails only if the job has already failed for another reason.
            let _ = outcome.map_err(|error| news.send(News::Failed(error)));
        });
    }

    /// The likeliest language of one window.
    pub fn language(&self, frames: &[Frame]) -> Result<&'static str> {
        self.pool.install(|| {
            let (mut models, stop, mut language) = (lock(&self.models[0]), Arc::new(RunOptions::new()?), "");
            let mut answer = Some(&mut language);
            let lane = Lane::new(&self.whisper, &mut models.0, &stop);
            lane.drive(1, |seat, _| {
                let answer = answer.take()?;
                Some(Box::pin(async move {
                    seat.listen(&window::sound(frames))?;
                    *answer = decode::languages(seat).await[0].0;
                    Ok(())
                }))
            })?;
            Ok(language)
        })
    }
}

/// A lane's models hold nothing from one window that the next relies on, so a panic leaves them usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
