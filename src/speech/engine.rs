//! The interface of a recognition engine: sound in, timed words with confidences out, and the score of a given text.
//!
//! An engine decodes several windows at once, each in a slot of its batch. So that each window can still be recognised
//! by straight-line code, that code is a task, which awaits one decoder step at a time. [`drive`] polls the tasks until
//! all are waiting, runs one step for the whole batch, and gives each free slot to the next task.

use std::cell::RefCell;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::voice::Frame;
use super::window::WindowSize;
use crate::error::Result;
use crate::text::language::Language;

/// The most slots in a batch. One that is never used costs nothing.
pub const MAX_SLOTS: usize = 10;
/// Logits this far under the highest are left out of the softmax's sum, to which they add almost nothing.
const NEGLIGIBLE_LOGIT: f32 = 15.0;

pub type Task<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// One thread's instance of a recognition model.
pub trait Engine: Send {
    fn capabilities(&self) -> Capabilities;

    /// Recognises up to a window of sound in a batch slot. Gives `None` if the sound is not speech.
    fn recognise<'a>(&'a self, slot: usize, request: Request<'a>) -> Task<'a, Option<Hypothesis<'a>>>;

    /// The language spoken in up to a window of sound, if the engine can tell.
    fn language<'a>(&'a self, slot: usize, frames: &'a [Frame]) -> Task<'a, Option<&'static str>>;

    /// Runs the decoder once, for every slot whose task is waiting for it.
    fn step(&self) -> Result<()>;
}

/// What the code above an engine must know of it.
#[derive(Clone)]
pub struct Capabilities {
    pub windows: WindowSize,
    pub languages: Vec<&'static str>,
    /// Whether it can be told which language to write. If not, it writes whichever it takes the speech to be in.
    pub takes_language: bool,
    /// Whether it is cheap enough, and silent enough on music, to be given sound in which no voice was detected.
    pub hears_rejected_sound: bool,
    /// Whether a decoder step is slow because of the weights that it reads, however few slots it serves.
    pub has_large_decoder: bool,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub frames: &'a [Frame],
    pub language: &'static str,
    /// How many of the frames come before the next window's start. The rest overlap with that window.
    pub own: usize,
    /// Whether a first try at this sound gave nothing useful.
    pub is_retry: bool,
}

/// What an engine made of some sound.
pub struct Hypothesis<'a> {
    pub words: Vec<WindowWord>,
    pub language: &'static str,
    /// The probability of the likeliest language other than `language`, or 0 if the engine cannot tell.
    pub other_language: f32,
    pub scorer: Box<dyn Scorer + 'a>,
}

/// Scores other text against the sound of a [`Hypothesis`].
pub trait Scorer {
    /// How far the log probability falls if `text` stands for the `replaced` tokens. Both texts are scored up to the
    /// token before `end`, or to the last if there is none. Any fall above `limit` may be given as infinity.
    fn loss<'a>(&'a mut self, replaced: Range<usize>, end: Option<usize>, text: &'a str, limit: f32) -> Task<'a, f32>;
}

/// A word as an engine gave it.
#[derive(Clone, Debug)]
pub struct WindowWord {
    pub text: String,
    /// The language that it was decoded in.
    pub language: &'static str,
    /// Its place among the hypothesis's tokens.
    pub tokens: Range<usize>,
    /// Its place in the window's sound.
    pub samples: Range<usize>,
    pub confidence: f32,
    /// The share of the decoder's attention that was on this part of the sound. An invented word has little.
    pub grounding: f32,
    /// Whether the engine had to spell it from many tokens, as it does for a word that it hardly knows.
    pub is_rare: bool,
    pub retries: u8,
    pub aided: Aided,
}

/// Whether the job's script or list of names confirmed a word, or nearly replaced it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aided {
    #[default]
    No,
    /// The word is the script's or the list's.
    Confirmed,
    /// Another word was proposed, and narrowly refused.
    Unsettled,
}

impl WindowWord {
    pub fn new(
        text: String,
        language: &'static str,
        tokens: Range<usize>,
        samples: Range<usize>,
        confidence: f32,
    ) -> Self {
        Self {
            text,
            language,
            tokens,
            samples,
            confidence,
            grounding: 1.0,
            is_rare: false,
            retries: 0,
            aided: Aided::No,
        }
    }

    pub fn ends_sentence(&self) -> bool {
        Language::of(self.language).ends_sentence(&self.text)
    }
}

pub fn text_of(heard: &[WindowWord]) -> String {
    heard.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Where the highest logit is, and the logarithm of the softmax's denominator.
pub fn log_sum_exp(logits: &[f32]) -> (usize, f32) {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let (mut likeliest, mut total) = (logits.len() - 1, 0.0);
    for (index, &logit) in logits.iter().enumerate().filter(|(_, logit)| **logit > top - NEGLIGIBLE_LOGIT) {
        total += (logit - top).exp();
        if logit == top {
            likeliest = index;
        }
    }
    (likeliest, top + total.ln())
}

/// The decoder step that each slot is waiting for, and the prediction that it gets back.
pub struct StepQueue<Step, Prediction> {
    steps: RefCell<[Option<Step>; MAX_SLOTS]>,
    predictions: RefCell<[Option<Prediction>; MAX_SLOTS]>,
}

impl<Step, Prediction> Default for StepQueue<Step, Prediction> {
    fn default() -> Self {
        Self { steps: Default::default(), predictions: Default::default() }
    }
}

impl<Step, Prediction> StepQueue<Step, Prediction> {
    pub async fn ask(&self, slot: usize, step: Step) -> Prediction {
        // A job that failed may have left a prediction behind.
        (self.steps.borrow_mut()[slot], self.predictions.borrow_mut()[slot]) = (Some(step), None);
        poll_fn(|_| self.predictions.borrow_mut()[slot].take().map_or(Poll::Pending, Poll::Ready)).await
    }

    /// `decode` gets the slots up to the last that is waiting, and gives a prediction for each of them.
    pub fn answer(&self, decode: impl FnOnce(&[Option<Step>]) -> Result<Vec<Prediction>>) -> Result<()> {
        let steps = self.steps.take();
        let Some(last) = steps.iter().rposition(Option::is_some) else { return Ok(()) };
        let predictions = decode(&steps[..=last])?;
        for ((kept, prediction), step) in self.predictions.borrow_mut().iter_mut().zip(predictions).zip(steps) {
            *kept = step.map(|_| prediction);
        }
        Ok(())
    }
}

/// Runs up to `slots` tasks at a time, until `next` has no more. `next` is given the slot that is free.
pub fn drive<'a>(engine: &dyn Engine, slots: usize, mut next: impl FnMut(usize) -> Option<Task<'a, ()>>) -> Result<()> {
    let mut tasks: Vec<Option<Task<()>>> = (0..slots.min(MAX_SLOTS)).map(|_| None).collect();
    let (mut context, mut has_more) = (Context::from_waker(Waker::noop()), true);
    loop {
        for (slot, task) in tasks.iter_mut().enumerate() {
            loop {
                if task.is_none() && has_more {
                    *task = next(slot);
                    has_more = task.is_some();
                }
                match task.as_mut().map(|task| task.as_mut().poll(&mut context)) {
                    Some(Poll::Ready(outcome)) => *task = outcome.map(|()| None)?,
                    Some(Poll::Pending) | None => break,
                }
            }
        }
        if tasks.iter().all(Option::is_none) {
            return Ok(());
        }
        engine.step()?;
    }
}

/// Blocks on one task, which must use slot 0, and runs the decoder whenever the task waits for it.
pub fn finish<T>(engine: &dyn Engine, mut task: Task<T>) -> Result<T> {
    loop {
        match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => engine.step()?,
        }
    }
}
