//! A loaded Parakeet: its features, its encoder, and its decoder's batched step.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use ort::session::RunOptions;
use ort::value::Tensor;

use super::settings::{ENCODER_FRAME_SAMPLES, MAX_FRAMES, ParakeetSettings};
use super::tokens::Tokens;
use crate::error::{Error, Result};
use crate::inference::{Arithmetic, Runtime, StoredGraph, StoredSession};
use crate::speech::engine::StepQueue;
use crate::speech::mel::{HOP_SAMPLES, Mel, SLICE_SAMPLES, Spectrum};

/// These four are those of `ParakeetFeatureExtractor` in the `transformers` library.
const FFT_SAMPLES: usize = 512;
const PREEMPHASIS: f32 = 0.97;
const LOG_GUARD: f32 = 1.0 / (1 << 24) as f32;
const DEVIATION_GUARD: f32 = 1e-5;

/// One slot's input to the decoder.
pub struct TransducerInput {
    pub token: u32,
    /// The prediction network's state before `token`.
    pub state: Vec<f32>,
    pub frame: Vec<f32>,
}

pub struct TransducerOutput {
    /// The tokens' logits, then the durations'.
    pub logits: Vec<f32>,
    /// The prediction network's state after the step's token.
    pub state: Vec<f32>,
}

/// One thread's Parakeet. The weights and the tokenizer are shared with the other threads'.
pub struct Parakeet {
    pub(super) settings: ParakeetSettings,
    pub(super) tokens: Arc<Tokens>,
    pub(super) queue: StepQueue<TransducerInput, TransducerOutput>,
    mel: Mel,
    encoder: RefCell<StoredSession>,
    decoder: RefCell<StoredSession>,
    stop: Arc<RunOptions>,
}

impl Parakeet {
    /// Loads a converted checkpoint for each of `threads`. Terminating `stop` makes a run fail within milliseconds.
    pub fn load(
        folder: &Path,
        arithmetic: Arithmetic,
        runtime: &Runtime,
        threads: usize,
        stop: &Arc<RunOptions>,
    ) -> Result<Vec<Self>> {
        let (settings, tokens) = (ParakeetSettings::read(folder)?, Arc::new(Tokens::read(folder)?));
        let (encoder, decoder) = (StoredGraph::open(folder, "encoder")?, StoredGraph::open(folder, "decoder")?);
        let instance = |_| {
            Ok(Self {
                settings: settings.clone(),
                tokens: tokens.clone(),
                queue: StepQueue::default(),
                mel: Mel::new(
                    settings.encoder.mel_bands,
                    Spectrum::padded(SLICE_SAMPLES, FFT_SAMPLES, SLICE_SAMPLES - 1),
                ),
                encoder: encoder.session(runtime, arithmetic.kernels())?.into(),
                decoder: decoder.session(runtime, arithmetic.kernels())?.into(),
                stop: stop.clone(),
            })
        };
        (0..threads).map(instance).collect()
    }

    /// The encoder's output for at least 20 ms of sound: a row of the decoder's width for each 80 ms.
    pub fn encode(&self, samples: &[f32]) -> Result<Vec<f32>> {
        if !(2 * HOP_SAMPLES..=MAX_FRAMES * ENCODER_FRAME_SAMPLES).contains(&samples.len()) {
            return Err(Error::internal("a window's length is out of Parakeet's range"));
        }
        let (features, bands) = (self.features(samples), self.mel.bands());
        let inputs = ort::inputs![Tensor::from_array(([features.len() / bands, bands, 1], features))?];
        let mut encoder = self.encoder.borrow_mut();
        Ok(encoder.run(&inputs, &self.stop)?["frames"].try_extract_tensor::<f32>()?.1.into())
    }

    /// A row of log-mel levels for each 10 ms, with each band scaled to a mean of 0 and a variance of 1.
    fn features(&self, samples: &[f32]) -> Vec<f32> {
        let (rows, bands) = (samples.len() / HOP_SAMPLES, self.mel.bands());
        let mut padded = vec![0.0; SLICE_SAMPLES / 2];
        padded.extend(
            samples.iter().zip([&0.0].into_iter().chain(samples)).map(|(now, before)| now - PREEMPHASIS * before),
        );
        padded.resize((rows - 1) * HOP_SAMPLES + SLICE_SAMPLES, 0.0);
        let mut levels = self.mel.powers(&padded);
        levels.iter_mut().for_each(|level| *level = (*level + LOG_GUARD).ln());
        for band in 0..bands {
            let column = || levels[band..].iter().step_by(bands);
            let mean = column().sum::<f32>() / rows as f32;
            let deviation =
                (column().map(|level| (level - mean) * (level - mean)).sum::<f32>() / (rows - 1) as f32).sqrt();
            let scale = (deviation + DEVIATION_GUARD).recip();
            levels[band..].iter_mut().step_by(bands).for_each(|level| *level = (*level - mean) * scale);
        }
        levels
    }

    /// Runs the steps that are waiting. An idle slot is given zeros.
    pub(super) fn decode(&self) -> Result<()> {
        self.queue.answer(|steps| {
            let (slots, state_len) = (steps.len(), self.settings.state_len());
            let rows = |len: usize, part: fn(&TransducerInput) -> &[f32]| {
                let mut all = vec![0.0; slots * len];
                for (row, step) in all.chunks_mut(len).zip(steps) {
                    step.iter().for_each(|step| row.copy_from_slice(part(step)));
                }
                Tensor::from_array(([slots, 1, len], all))
            };
            let tokens: Vec<i32> = steps.iter().map(|step| step.as_ref().map_or(0, |step| step.token as i32)).collect();
            let inputs = ort::inputs![
                Tensor::from_array(([slots], tokens))?,
                rows(state_len, |step| &step.state)?,
                rows(self.settings.decoder_width, |step| &step.frame)?
            ];
            let mut decoder = self.decoder.borrow_mut();
            let outputs = decoder.run(&inputs, &self.stop)?;
            let logits = outputs["logits"].try_extract_tensor::<f32>()?.1;
            let states = outputs["next_state"].try_extract_tensor::<f32>()?.1;
            let rows = logits.chunks(logits.len() / slots).zip(states.chunks(state_len));
            Ok(rows.map(|(logits, state)| TransducerOutput { logits: logits.into(), state: state.into() }).collect())
        })
    }
}
