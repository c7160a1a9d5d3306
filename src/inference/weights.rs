//! Quantises and transposes a layer's weights for the runtime's own operators. Checkpoints have a row for each output.

use rayon::prelude::*;

use super::Graph;
use crate::error::Result;

/// Quantises the rows to int8, and returns them with each row's scale.
pub fn to_int8(rows: &[f32], width: usize) -> (Vec<i8>, Vec<f32>) {
    let scale = |row: &[f32]| row.iter().fold(1e-20, |peak: f32, value| peak.max(value.abs())) / 127.0;
    let scales: Vec<f32> = rows.par_chunks(width).map(scale).collect();
    (rows.par_iter().enumerate().map(|(i, value)| (value / scales[i / width]).round() as i8).collect(), scales)
}

pub fn transposed<T: Copy + Send + Sync>(rows: &[T], width: usize) -> Vec<T> {
    let height = rows.len() / width;
    (0..rows.len()).into_par_iter().map(|i| rows[i % height * width + i / height]).collect()
}

impl Graph {
    /// Adds two constants: the int8 weights with a row for each input, and each output's scale. `outer` gives the
    /// leading dimensions of both.
    pub fn int8_matrix(&mut self, outer: &[usize], rows: &[f32], inputs: usize) -> Result<[String; 2]> {
        let (bytes, scales) = to_int8(rows, inputs);
        let matrix = self.constant(&[outer, &[inputs, scales.len()]].concat(), &transposed(&bytes, inputs))?;
        Ok([matrix, self.constant(&[outer, &[scales.len()]].concat(), &scales)?])
    }
}
