//! ONNX Runtime: its environment and sessions, the builder that writes graphs, and our custom operators.

mod buffer;
mod graph;
mod onnx;
pub mod operators;
mod runtime;
mod stored;
pub mod weights;

pub use buffer::Buffer;
pub use graph::{Attribute, Graph};
pub use runtime::Runtime;
pub use stored::{StoredGraph, StoredSession};

use crate::error::Error;

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        Error::internal(format_args!("ONNX Runtime: {error}"))
    }
}
