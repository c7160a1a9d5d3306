//! A loaded Whisper, and the handle through which a task uses one slot of its batch.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use ort::session::RunOptions;

use super::batch::{Batch, DecoderInput, DecoderOutput};
use super::features::spectrogram;
use super::settings::Dimensions;
use super::tokens::Tokens;
use crate::error::Result;
use crate::inference::{Arithmetic, Runtime, StoredGraph, read_json};
use crate::speech::engine::StepQueue;
use crate::speech::mel::{Mel, SLICE_SAMPLES, Spectrum};

/// One thread's Whisper. The weights and the tokenizer are shared with the other threads'.
pub struct Whisper {
    pub tokens: Arc<Tokens>,
    mel: Mel,
    batch: RefCell<Batch>,
    queue: StepQueue<DecoderInput, DecoderOutput>,
    stop: Arc<RunOptions>,
}

impl Whisper {
    /// Loads a converted checkpoint for each of `threads`. Terminating `stop` makes a run fail within milliseconds.
    pub fn load(
        folder: &Path,
        arithmetic: Arithmetic,
        runtime: &Runtime,
        threads: usize,
        stop: &Arc<RunOptions>,
    ) -> Result<Vec<Self>> {
        let (tokens, batches) = rayon::join(
            || Tokens::read(&folder.join("tokenizer.json"), &read_json(folder, "generation_config.json")?),
            || {
                let (encoder, decoder) = (StoredGraph::open(folder, "encoder")?, StoredGraph::open(folder, "decoder")?);
                let session = |graph: &StoredGraph| graph.session(runtime, arithmetic.kernels());
                (0..threads).map(|_| Batch::new(session(&encoder)?, session(&decoder)?)).collect::<Result<Vec<_>>>()
            },
        );
        let (tokens, bands) = (Arc::new(tokens?), read_json::<Dimensions>(folder, "config.json")?.mel_bands);
        let instance = |batch| Self {
            tokens: tokens.clone(),
            mel: Mel::new(bands, Spectrum::new(SLICE_SAMPLES)),
            batch: RefCell::new(batch),
            queue: StepQueue::default(),
            stop: stop.clone(),
        };
        Ok(batches?.into_iter().map(instance).collect())
    }

    /// The encoder's input for up to 30 seconds of sound.
    pub fn features(&self, samples: &[f32]) -> Vec<f32> {
        spectrogram(&self.mel, samples)
    }

    /// Encodes up to 30 seconds of sound into a slot, for the decoder steps that follow.
    pub fn encode(&self, index: usize, samples: &[f32]) -> Result<Slot<'_>> {
        self.batch.borrow_mut().encode(index, self.features(samples), &self.stop)?;
        Ok(Slot { whisper: self, index })
    }

    pub(super) fn decode(&self) -> Result<()> {
        self.queue.answer(|steps| self.batch.borrow_mut().decode(steps, &self.stop))
    }
}

/// A batch slot that holds some encoded sound.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    whisper: &'a Whisper,
    index: usize,
}

impl<'a> Slot<'a> {
    pub fn tokens(self) -> &'a Tokens {
        &self.whisper.tokens
    }

    pub async fn step(self, step: DecoderInput) -> DecoderOutput {
        self.whisper.queue.ask(self.index, step).await
    }
}
