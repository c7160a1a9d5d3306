//! Tensors over memory that we own, which the runtime reads and writes in place.

use std::ptr::{self, NonNull};

use memmap2::MmapMut;
use ort::AsPointer;
use ort::memory::{Allocator, MemoryInfo};
use ort::value::{DynValue, TensorElementType};

use crate::error::{Error, Result};

/// Rows of four-byte values that last from one run of a graph to the next. A page costs nothing until it is written.
pub struct Buffer {
    memory: MmapMut,
    element: TensorElementType,
    row_shape: Vec<i64>,
}

impl Buffer {
    pub fn new(element: TensorElementType, rows: usize, row_shape: &[i64]) -> Result<Self> {
        assert!(matches!(element, TensorElementType::Float32 | TensorElementType::Int32));
        let memory = MmapMut::map_anon(rows * Self::row_bytes(row_shape))?;
        Ok(Self { memory, element, row_shape: row_shape.into() })
    }

    fn row_bytes(row_shape: &[i64]) -> usize {
        4 * row_shape.iter().product::<i64>() as usize
    }

    /// A tensor over some of the rows.
    ///
    /// # Safety
    /// The tensor must be dropped before the buffer.
    pub unsafe fn tensor(&mut self, rows: std::ops::Range<usize>) -> Result<DynValue> {
        let row_bytes = Self::row_bytes(&self.row_shape);
        let memory = &mut self.memory[rows.start * row_bytes..rows.end * row_bytes];
        let shape = [&[rows.len() as i64], &self.row_shape[..]].concat();
        // SAFETY: the caller keeps the buffer alive.
        unsafe { tensor_over(ptr::from_mut(memory), self.element, &shape) }
    }
}

/// `ort`'s own views are copied when they are bound, and cannot be outputs or initializers.
///
/// # Safety
/// `memory` must outlive the tensor, be aligned for `element`, and be writable if the tensor is made an output.
pub(super) unsafe fn tensor_over(memory: *mut [u8], element: TensorElementType, shape: &[i64]) -> Result<DynValue> {
    let (place, mut value) = (MemoryInfo::default(), ptr::null_mut());
    // SAFETY: each pointer is valid for the length given with it, and the runtime checks the shape against the length.
    unsafe {
        let create = ort::api().CreateTensorWithDataAsOrtValue;
        let status =
            create(place.ptr(), memory.cast(), memory.len(), shape.as_ptr(), shape.len(), element.into(), &mut value);
        ort::Error::result_from_status(status)?;
        Ok(DynValue::from_ptr(
            NonNull::new(value).ok_or_else(|| Error::internal("ONNX Runtime made no tensor"))?,
            Some(&Allocator::default()),
        ))
    }
}
