//! Lets each window be recognised by straight-line code, while the decoder steps them all together.
//!
//! A task has a [`Seat`], a row of the batch, and awaits one decoder step at a time. [`Lane::drive`] polls
//! the tasks until all are waiting, runs the step, and gives a free seat to the next task.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use ort::session::RunOptions;

use super::Whisper;
use super::batch::{Batch, Prediction, ROWS, Step};
use crate::error::Result;

/// A batch, and what its rows have asked for and been told.
pub struct Lane<'a> {
    whisper: &'a Whisper,
    stop: &'a Arc<RunOptions>,
    batch: RefCell<&'a mut Batch>,
    steps: RefCell<Vec<Option<Step>>>,
    predictions: RefCell<Vec<Option<Prediction>>>,
}

#[derive(Clone, Copy)]
pub struct Seat<'a> {
    lane: &'a Lane<'a>,
    row: usize,
}

pub type Task<'a> = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

impl<'a> Seat<'a> {
    pub fn whisper(self) -> &'a Whisper {
        self.lane.whisper
    }

    /// Encodes up to 30 seconds of sound for the steps that follow.
    pub fn listen(self, samples: &[f32]) -> Result<()> {
        self.lane.batch.borrow_mut().encode(self.row, self.lane.whisper.mel.spectrogram(samples), self.lane.stop)
    }

    pub async fn step(self, step: Step) -> Prediction {
        self.lane.steps.borrow_mut()[self.row] = Some(step);
        poll_fn(|_| self.lane.predictions.borrow_mut()[self.row].take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

impl<'a> Lane<'a> {
    /// Terminating `stop` makes the run in progress fail within milliseconds.
    pub fn new(whisper: &'a Whisper, batch: &'a mut Batch, stop: &'a Arc<RunOptions>) -> Self {
        let (steps, predictions) = (vec![None; ROWS].into(), RefCell::new((0..ROWS).map(|_| None).collect()));
        Self { whisper, stop, batch: RefCell::new(batch), steps, predictions }
    }

    /// Runs up to `seats` tasks at a time until none is left.
    /// `next` is told whether the lane is idle, and so whether to wait for work.
    pub fn drive(&'a self, seats: usize, mut next: impl FnMut(Seat<'a>, bool) -> Option<Task<'a>>) -> Result<()> {
        let mut tasks: Vec<Option<Task>> = (0..seats.min(ROWS)).map(|_| None).collect();
        let mut context = Context::from_waker(Waker::noop());
        loop {
            for row in 0..tasks.len() {
                loop {
                    if tasks[row].is_none() {
                        tasks[row] = next(Seat { lane: self, row }, tasks.iter().all(Option::is_none));
                    }
                    match tasks[row].as_mut().map(|task| task.as_mut().poll(&mut context)) {
                        Some(Poll::Ready(outcome)) => tasks[row] = outcome.map(|()| None)?,
                        Some(Poll::Pending) | None => break,
                    }
                }
            }
            let Some(last) = tasks.iter().rposition(Option::is_some) else { return Ok(()) };
            let steps: Vec<Option<Step>> = self.steps.borrow_mut()[..=last].iter_mut().map(Option::take).collect();
            let predictions = self.batch.borrow_mut().decode(&steps, self.stop)?;
            for ((kept, prediction), step) in self.predictions.borrow_mut().iter_mut().zip(predictions).zip(steps) {
                *kept = step.map(|_| prediction);
            }
        }
    }
}
