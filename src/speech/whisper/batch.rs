//! One thread's encoder and decoder, and what the decoder remembers for each row of its batch.

use std::sync::Arc;

use ort::session::{IoBinding, RunOptions};
use ort::value::{Outlet, Tensor, ValueType};

use super::tokens::Token;
use super::{FRAMES, MAX_TOKENS};
use crate::error::{Error, Result};
use crate::inference::{Buffer, StoredSession};

/// The most rows in a batch. One that is never used costs nothing.
pub const ROWS: usize = 10;
/// The token of a row that has no step.
const IDLE: i32 = -1;

/// A token for one row to read.
#[derive(Clone)]
pub struct Step {
    pub token: Token,
    /// Going back to an earlier position forgets what followed it.
    pub position: usize,
}

/// What a row expects next, and where in the window it is listening.
pub struct Prediction {
    pub logits: Vec<f32>,
    pub alignment: Vec<f32>,
}

pub struct Batch {
    /// The decoder's binding, and the rows that it covers. Before the buffers, so that it is dropped first.
    bound: Option<(IoBinding, usize)>,
    encoder: StoredSession,
    decoder: StoredSession,
    memory: Buffer,
    pasts: Vec<(String, Buffer)>,
}

impl Batch {
    pub fn new(encoder: StoredSession, decoder: StoredSession) -> Result<Self> {
        let buffer = |input: &Outlet| match input.dtype() {
            ValueType::Tensor { ty, shape, .. } => Buffer::new(*ty, ROWS, &shape[1..]),
            _ => unreachable!("our graphs take only tensors"),
        };
        let memory = buffer(&encoder.session.outputs()[0])?;
        let pasts = decoder.session.inputs().iter().filter(|input| input.name().starts_with("past"));
        let pasts = pasts.map(|input| Ok((input.name().to_owned(), buffer(input)?))).collect::<Result<_>>()?;
        Ok(Self { bound: None, encoder, decoder, memory, pasts })
    }

    /// Makes a spectrogram the one that `row` attends to.
    pub fn encode(&mut self, row: usize, mel: Vec<f32>, stop: &Arc<RunOptions>) -> Result<()> {
        let mut binding = self.encoder.session.create_binding()?;
        binding.bind_input("mel", &Tensor::from_array(([1, 2 * FRAMES, mel.len() / (2 * FRAMES)], mel))?)?;
        // SAFETY: the binding, which holds the tensor, ends with this function.
        binding.bind_output("memory", unsafe { self.memory.tensor(row..row + 1)? })?;
        self.encoder.session.run_binding_with_options(&binding, stop)?;
        Ok(())
    }

    /// Runs the decoder on the first rows. A row without a step loses its past.
    pub fn decode(&mut self, steps: &[Option<Step>], stop: &Arc<RunOptions>) -> Result<Vec<Prediction>> {
        let rows = steps.len();
        if steps.iter().flatten().any(|step| step.position >= MAX_TOKENS) {
            return Err(Error::internal("a decoder step is out of range"));
        }
        let mut binding = match self.bound.take() {
            Some((binding, bound_rows)) if bound_rows == rows => binding,
            _ => self.bind(rows)?,
        };
        let column = |idle: i32, value: fn(&Step) -> i32| {
            Tensor::from_array(([rows], steps.iter().map(|step| step.as_ref().map_or(idle, value)).collect::<Vec<_>>()))
        };
        binding.bind_input("tokens", &column(IDLE, |step| step.token as i32)?)?;
        binding.bind_input("positions", &column(0, |step| step.position as i32)?)?;

        let outputs = self.decoder.session.run_binding_with_options(&binding, stop)?;
        let (logits, alignment) =
            (outputs["logits"].try_extract_tensor::<f32>()?.1, outputs["alignment"].try_extract_tensor::<f32>()?.1);
        let predictions = logits.chunks(logits.len() / rows).zip(alignment.chunks(FRAMES));
        let predictions = predictions
            .map(|(logits, alignment)| Prediction { logits: logits.into(), alignment: alignment.into() })
            .collect();
        drop(outputs);
        self.bound = Some((binding, rows));
        Ok(predictions)
    }

    fn bind(&mut self, rows: usize) -> Result<IoBinding> {
        let mut binding = self.decoder.session.create_binding()?;
        // SAFETY: the binding, which holds the tensors, is kept in a field that is dropped before the buffers.
        unsafe {
            binding.bind_input("memory", &self.memory.tensor(0..rows)?)?;
            for (name, buffer) in &mut self.pasts {
                binding.bind_input(name.as_str(), &buffer.tensor(0..rows)?)?;
                binding.bind_output(name.replace("past", "present"), buffer.tensor(0..rows)?)?;
            }
        }
        for name in ["logits", "alignment"] {
            binding.bind_output_to_device(name, &Default::default())?;
        }
        Ok(binding)
    }
}
