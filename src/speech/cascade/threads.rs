//! Runs a recognition engine over windows of sound on every core, and joins their words in order.
//!
//! Each thread decodes several windows as one batch, and takes another whenever a slot is free. A thread with none left
//! goes back to its pool, where it helps with the other threads' matrix kernels.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::inference::Arithmetic;
use crate::speech::engine::{self, MAX_SLOTS};
use crate::speech::hear::{RecognitionContext, Retries, hear};
use crate::speech::model::{LoadedModel, lock};
use crate::speech::stitch;
use crate::speech::voice::Frame;
use crate::speech::window::Window;
use crate::speech::word::Recognised;
use crate::text::language::Language;
use crate::timeline::Time;

/// The slots in a thread's batch, unless cores share one. The kernels multiply this many rows for the price of one.
const TILE_SLOTS: usize = 6;

pub struct Threads {
    pub pool: ThreadPool,
    /// Only our kernels share their work with an idle thread.
    can_help: bool,
}

/// One engine's pass over some windows, stitched together.
pub struct Pass {
    pub words: Vec<Recognised>,
    /// Each frame once.
    pub frames: Vec<Frame>,
    /// Where the window after the last would start.
    pub until: Time,
}

impl Threads {
    /// A `count` of 0 means one for each core.
    pub fn start(count: usize, arithmetic: Arithmetic) -> Result<Self> {
        let count = if count == 0 { std::thread::available_parallelism()?.get() } else { count };
        let pool = ThreadPoolBuilder::new().num_threads(count).thread_name(|thread| format!("speech-{thread}")).build();
        Ok(Self { pool: pool.map_err(Error::unavailable)?, can_help: arithmetic.kernels().is_some() })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Recognises all the windows with one model. Gives `None` if there is no window.
    pub fn pass(
        &self,
        model: &LoadedModel,
        windows: impl Iterator<Item = Window> + Send,
        context: &RecognitionContext,
        retries: Retries,
        report: &(dyn Fn(Time) + Sync),
    ) -> Result<Option<Pass>> {
        // A large decoder reads all its weights at each step, so two cores do better to share one batch.
        let is_shared = self.can_help && model.capabilities.has_large_decoder && self.count() > 1;
        let (batches, slots) =
            if is_shared { (self.count().div_ceil(2), MAX_SLOTS) } else { (self.count(), TILE_SLOTS) };
        let (windows, done) = (Mutex::new(Some(windows.fuse().enumerate())), &Mutex::new(Vec::new()));
        let outcomes = self.pool.broadcast(|thread| {
            if thread.index() >= batches {
                return Ok(());
            }
            let engine = &**model.engine(thread.index());
            let outcome = engine::drive(engine, slots, |slot| {
                let (number, window) = lock(&windows).as_mut()?.next()?;
                report(window.frames[0].start());
                Some(Box::pin(async move {
                    let words = hear(engine, slot, &window, context, retries).await?;
                    lock(done).push((number, window, words));
                    Ok(())
                }))
            });
            // After a failure, the other threads take no more windows.
            outcome.inspect_err(|_| *lock(&windows) = None)
        });
        outcomes.into_iter().collect::<Result<()>>()?;

        let mut done = std::mem::take(&mut *lock(done));
        done.sort_by_key(|(number, ..)| *number);
        let mut pass = Pass { words: Vec::new(), frames: Vec::new(), until: Time::ZERO };
        for (_, window, words) in done {
            stitch::append(&mut pass.words, words, pass.until, Language::of(context.language));
            pass.frames.truncate(pass.frames.partition_point(|frame| frame.index < window.frames[0].index));
            pass.until = window.until();
            pass.frames.extend(window.frames);
        }
        Ok(Some(pass).filter(|pass| !pass.frames.is_empty()))
    }

    /// The language spoken in one window.
    pub fn language(&self, model: &LoadedModel, frames: &[Frame]) -> Result<Option<&'static str>> {
        self.pool.install(|| {
            let engine = &**model.engine(0);
            engine::finish(engine, engine.language(0, frames))
        })
    }
}
