//! ONNX Runtime: its environment and sessions, the builder that writes graphs, and our custom operators.

mod arithmetic;
mod buffer;
mod graph;
mod layers;
mod onnx;
pub mod operators;
mod runtime;
mod stored;
mod tensors;
pub mod weights;

pub use arithmetic::Arithmetic;
pub use buffer::Buffer;
pub use graph::{Attribute, Graph};
pub use layers::{Dense, Layers, Norm, activation_flags};
pub use runtime::Runtime;
pub use stored::{StoredGraph, StoredSession};
pub use tensors::{Tensors, read_json};

use crate::error::Error;

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        Error::internal(format_args!("ONNX Runtime: {error}"))
    }
}
