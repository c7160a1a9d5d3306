//! A layer's weights, which checkpoints give with a row for each output, as the runtime's operators take them.

use rayon::prelude::*;

use super::Graph;
use crate::error::Result;

/// The rows in int8, and what a step is worth in each.
pub fn to_int8(rows: &[f32], width: usize) -> (Vec<i8>, Vec<f32>) {
    let step = |row: &[f32]| row.iter().fold(1e-20, |peak: f32, value| peak.max(value.abs())) / 127.0;
    let steps: Vec<f32> = rows.par_chunks(width).map(step).collect();
    (rows.par_iter().enumerate().map(|(i, value)| (value / steps[i / width]).round() as i8).collect(), steps)
}

pub fn transposed<T: Copy + Send + Sync>(rows: &[T], width: usize) -> Vec<T> {
    let height = rows.len() / width;
    (0..rows.len()).into_par_iter().map(|i| rows[i % height * width + i / height]).collect()
}

impl Graph {
    /// Two constants, whose shapes open with `outer`: the weights with a row for each input, and each output's step.
    pub fn int8_matrix(&mut self, outer: &[usize], rows: &[f32], inputs: usize) -> Result<[String; 2]> {
        let (bytes, steps) = to_int8(rows, inputs);
        let matrix = self.constant(&[outer, &[inputs, steps.len()]].concat(), &transposed(&bytes, inputs))?;
        Ok([matrix, self.constant(&[outer, &[steps.len()]].concat(), &steps)?])
    }
}
