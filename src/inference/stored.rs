//! Opens an ONNX graph that [`super::Graph`] wrote. Its weights are memory-mapped once and shared by all its sessions,
//! so that each thread can have a session without its own copy of them.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

use cartouche_kernels::Kernels;
use memmap2::Mmap;
use ort::session::builder::PrepackedWeights;
use ort::session::{IoBinding, RunOptions, Session, SessionInputValue, SessionOutputs};
use ort::value::TensorElementType;
use prost::Message;

use super::onnx::{self, TensorElement};
use super::{Runtime, buffer, operators};
use crate::error::{Error, Result};

pub struct StoredGraph {
    path: PathBuf,
    tensors: Vec<onnx::Tensor>,
    weights: Arc<Mmap>,
    /// The runtime's own operators lay weights out again, and keep the result here for all sessions.
    prepacked: PrepackedWeights,
}

/// A session, and the weights that it points into. It lends the session only by shared reference, so that nobody can
/// move the session out and keep it after the weights are unmapped.
pub struct StoredSession {
    session: Session,
    _weights: Arc<Mmap>,
}

impl Deref for StoredSession {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl StoredSession {
    /// Terminating `stop` makes the run fail within milliseconds.
    pub fn run<'a>(&'a mut self, inputs: &[SessionInputValue], stop: &'a RunOptions) -> Result<SessionOutputs<'a>> {
        Ok(self.session.run_with_options(inputs, stop)?)
    }

    pub fn run_binding<'a>(
        &'a mut self,
        binding: &'a IoBinding,
        stop: &'a Arc<RunOptions>,
    ) -> Result<SessionOutputs<'a>> {
        Ok(self.session.run_binding_with_options(binding, stop)?)
    }
}

impl StoredGraph {
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(format!("{name}.onnx"));
        let mut tensors = onnx::ModelProto::decode(&*fs::read(&path)?).map_err(|_| damaged())?.graph.initializer;
        tensors.retain(|tensor| tensor.data_location == onnx::LOCATION_EXTERNAL);
        // SAFETY: an entry of the cache is never written once it has its name.
        let weights = Arc::new(unsafe { Mmap::map(&File::open(path.with_extension("weights"))?)? });
        Ok(Self { path, tensors, weights, prepacked: PrepackedWeights::new() })
    }

    /// `kernels` run the graph's custom operators, if it has any.
    pub fn session(&self, runtime: &Runtime, kernels: Option<Kernels>) -> Result<StoredSession> {
        let mut builder = runtime.builder()?.with_prepacked_weights(&self.prepacked)?;
        if let Some(kernels) = kernels {
            builder = builder.with_operators(operators::domain(kernels)?)?;
        }
        for tensor in &self.tensors {
            let number = |key| tensor.external_data.iter().find(|entry| entry.key == key)?.value.parse::<usize>().ok();
            let bytes = (|| self.weights.get(number("offset")?..)?.get(..number("length")?))().ok_or_else(damaged)?;
            let element = match tensor.data_type {
                f32::DATA_TYPE => TensorElementType::Float32,
                i8::DATA_TYPE => TensorElementType::Int8,
                i32::DATA_TYPE => TensorElementType::Int32,
                _ => TensorElementType::Int64,
            };
            // SAFETY: the session is dropped before its hold on the mapping, offsets are aligned, and initializers are only read.
            let value = unsafe { buffer::tensor_over(ptr::from_ref(bytes).cast_mut(), element, &tensor.dims)? };
            builder = builder.with_initializer(&tensor.name, value)?;
        }
        Ok(StoredSession { session: builder.commit_from_file(&self.path)?, _weights: self.weights.clone() })
    }
}

fn damaged() -> Error {
    Error::invalid("a converted model is damaged: delete the `graphs` folder in the cache folder")
}
