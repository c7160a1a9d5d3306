//! One thread's encoder and decoder, with the encoder's output and the KV cache of each batch slot.

use std::sync::Arc;

use ort::session::{IoBinding, RunOptions};
use ort::value::{Outlet, Tensor, ValueType};

use super::settings::{FRAMES, MAX_TOKENS};
use super::tokens::TokenId;
use crate::error::{Error, Result};
use crate::inference::{Buffer, StoredSession};
use crate::speech::engine::MAX_SLOTS;

/// The token of a slot that has no step.
const IDLE: i32 = -1;

/// A token for one slot to read.
#[derive(Clone)]
pub struct DecoderInput {
    pub token: TokenId,
    /// Going back to an earlier position forgets what followed it.
    pub position: usize,
}

/// A slot's logits for the next token, and its cross-attention over the window.
pub struct DecoderOutput {
    pub logits: Vec<f32>,
    pub alignment: Vec<f32>,
}

pub struct Batch {
    /// The decoder's binding, and the slots that it covers. Before the buffers, so that it is dropped first.
    bound: Option<(IoBinding, usize)>,
    encoder: StoredSession,
    decoder: StoredSession,
    memory: Buffer,
    kv_cache: Vec<(String, Buffer)>,
}

impl Batch {
    pub fn new(encoder: StoredSession, decoder: StoredSession) -> Result<Self> {
        let buffer = |input: &Outlet| match input.dtype() {
            ValueType::Tensor { ty, shape, .. } => Buffer::new(*ty, MAX_SLOTS, &shape[1..]),
            _ => unreachable!("our graphs take only tensors"),
        };
        let memory = buffer(&encoder.outputs()[0])?;
        let kv_cache = decoder.inputs().iter().filter(|input| input.name().starts_with("past"));
        let kv_cache = kv_cache.map(|input| Ok((input.name().to_owned(), buffer(input)?))).collect::<Result<_>>()?;
        Ok(Self { bound: None, encoder, decoder, memory, kv_cache })
    }

    /// Makes a spectrogram the one that `slot` attends to.
    pub fn encode(&mut self, slot: usize, mel: Vec<f32>, stop: &Arc<RunOptions>) -> Result<()> {
        let mut binding = self.encoder.create_binding()?;
        binding.bind_input("mel", &Tensor::from_array(([1, 2 * FRAMES, mel.len() / (2 * FRAMES)], mel))?)?;
        // SAFETY: the binding, which holds the tensor, ends with this function.
        binding.bind_output("memory", unsafe { self.memory.tensor(slot..slot + 1)? })?;
        self.encoder.run_binding(&binding, stop)?;
        Ok(())
    }

    /// Runs the decoder on the first slots. A slot that skips a step has the start of its KV cache overwritten.
    pub fn decode(&mut self, steps: &[Option<DecoderInput>], stop: &Arc<RunOptions>) -> Result<Vec<DecoderOutput>> {
        let slots = steps.len();
        if steps.iter().flatten().any(|step| step.position >= MAX_TOKENS) {
            return Err(Error::internal("a decoder step is out of range"));
        }
        let mut binding = match self.bound.take() {
            Some((binding, bound_rows)) if bound_rows == slots => binding,
            _ => self.bind(slots)?,
        };
        let column = |idle: i32, value: fn(&DecoderInput) -> i32| {
            Tensor::from_array((
                [slots],
                steps.iter().map(|step| step.as_ref().map_or(idle, value)).collect::<Vec<_>>(),
            ))
        };
        binding.bind_input("tokens", &column(IDLE, |step| step.token as i32)?)?;
        binding.bind_input("positions", &column(0, |step| step.position as i32)?)?;

        let outputs = self.decoder.run_binding(&binding, stop)?;
        let (logits, alignment) =
            (outputs["logits"].try_extract_tensor::<f32>()?.1, outputs["alignment"].try_extract_tensor::<f32>()?.1);
        let predictions = logits.chunks(logits.len() / slots).zip(alignment.chunks(FRAMES));
        let predictions = predictions
            .map(|(logits, alignment)| DecoderOutput { logits: logits.into(), alignment: alignment.into() })
            .collect();
        drop(outputs);
        self.bound = Some((binding, slots));
        Ok(predictions)
    }

    fn bind(&mut self, slots: usize) -> Result<IoBinding> {
        let mut binding = self.decoder.create_binding()?;
        // SAFETY: the binding, which holds the tensors, is kept in a field that is dropped before the buffers.
        unsafe {
            binding.bind_input("memory", &self.memory.tensor(0..slots)?)?;
            for (name, buffer) in &mut self.kv_cache {
                binding.bind_input(name.as_str(), &buffer.tensor(0..slots)?)?;
                binding.bind_output(name.replace("past", "present"), buffer.tensor(0..slots)?)?;
            }
        }
        for name in ["logits", "alignment"] {
            binding.bind_output_to_device(name, &Default::default())?;
        }
        Ok(binding)
    }
}
