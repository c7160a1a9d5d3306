//! Self-attention with relative positions (Dai et al., Transformer-XL, 2019), in floats.
//!
//! The Conformer's windows have about a hundred frames, so this is a small share of its work, and int8 would gain little.

use std::f32::consts::LOG2_E;

use rayon::prelude::*;

use crate::simd::{LANES, Simd};
use crate::tile::SharedOutput;

/// This many queries are scored together.
const ROWS: usize = 6;
/// Rows of a product are padded to a multiple of this, and a head's size must be one.
pub const COLUMNS: usize = 2 * LANES;
/// A table of positions must reach this many frames further than the input is long, because of that padding.
pub const POSITION_MARGIN: usize = 2 * COLUMNS;

/// One attention layer's learned parameters for relative positions.
pub struct RelativePositions<'a> {
    pub heads: usize,
    /// This is added to a frame's queries before they are multiplied by the position keys.
    pub query_shift: &'a [f32],
    /// A row for each channel. With `2 × reach` columns, column `p` is the key for a query that comes
    /// `reach - 1 - p` frames after the frame that it attends to.
    pub keys: &'a [f32],
}

pub fn attend<S: Simd>(simd: S, positions: &RelativePositions, input: &[f32], output: &mut [f32]) {
    let width = positions.query_shift.len();
    let (frames, size, reach) = (output.len() / width, width / positions.heads, positions.keys.len() / width / 2);
    assert!(input.len() == 3 * output.len() && size.is_multiple_of(COLUMNS) && frames + POSITION_MARGIN <= reach);
    let (output, padded) = (SharedOutput::new(output), frames.next_multiple_of(COLUMNS));
    (0..positions.heads).into_par_iter().for_each(|head| {
        simd.enable(
            #[inline(always)]
            || {
                let part = |frame: usize, part: usize| &input[(3 * frame + part) * width + head * size..][..size];
                let (mut keys, mut values) = (vec![0.0; size * padded], Vec::with_capacity(frames * size));
                for frame in 0..frames {
                    keys[frame..].iter_mut().step_by(padded).zip(part(frame, 1)).for_each(|(to, key)| *to = *key);
                    values.extend_from_slice(part(frame, 2));
                }
                let shift = &positions.query_shift[head * size..][..size];
                let position_keys = &positions.keys[head * size * 2 * reach..][..size * 2 * reach];
                let (mut queries, mut weights) = (vec![[0.0; ROWS]; size], vec![[0.0; ROWS]; frames]);
                let [mut scores, mut by_position, mut results] =
                    [padded, padded + COLUMNS, size].map(|columns| vec![0.0; ROWS * columns]);

                for first in (0..frames).step_by(ROWS) {
                    let rows = ROWS.min(frames - first);
                    for r in 0..rows {
                        queries.iter_mut().zip(part(first + r, 0)).for_each(|(to, query)| to[r] = *query);
                    }
                    product(simd, &queries, &keys, padded, &mut scores);
                    queries.iter_mut().zip(shift).for_each(|(queries, shift)| *queries = queries.map(|q| q + shift));
                    product(simd, &queries, &position_keys[reach - first - ROWS..], 2 * reach, &mut by_position);
                    for (r, scores) in scores.chunks_exact_mut(padded).enumerate().take(rows) {
                        let by_position = &by_position[r * (padded + COLUMNS) + ROWS - 1 - r..];
                        scores.iter_mut().zip(by_position).for_each(|(score, other)| *score += other);
                        scores[frames..].fill(-1e20);
                        let share = exponentiate(simd, scores, LOG2_E / (size as f32).sqrt()).recip();
                        weights.iter_mut().zip(&*scores).for_each(|(weights, score)| weights[r] = score * share);
                    }
                    product(simd, &weights, &values, size, &mut results);
                    for (r, result) in results.chunks_exact(size).enumerate().take(rows) {
                        // SAFETY: each task has its own head's columns.
                        unsafe { output.write((first + r) * width + head * size, result) }
                    }
                }
            },
        );
    });
}

/// Replaces each score by `2^(scale × (score - highest))`, and gives their sum.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [f32], scale: f32) -> f32 {
    let (scores, mut highest, mut sum) = (scores.as_chunks_mut().0, simd.splat(f32::MIN), simd.splat(0.0));
    for scores in scores.iter() {
        highest = simd.max(highest, simd.load(scores));
    }
    let highest = simd.splat(simd.max_lane(highest));
    for scores in scores {
        let weights = simd.exp2(simd.mul(simd.sub(simd.load(scores), highest), simd.splat(scale)));
        (*scores, sum) = (simd.floats(weights), simd.add(sum, weights));
    }
    simd.sum_lanes(sum)
}

/// Six interleaved rows times a matrix whose rows start `stride` apart. `output` gets six rows end to end.
#[inline(always)]
fn product<S: Simd>(simd: S, rows: &[[f32; ROWS]], matrix: &[f32], stride: usize, output: &mut [f32]) {
    if S::HOLDS_A_TILE {
        product_by::<S, 2>(simd, rows, matrix, stride, output);
    } else {
        product_by::<S, 1>(simd, rows, matrix, stride, output);
    }
}

/// Computes that product `VECTORS` vectors of columns at a time, so that their sums stay in registers.
#[inline(always)]
fn product_by<S: Simd, const VECTORS: usize>(
    simd: S,
    rows: &[[f32; ROWS]],
    matrix: &[f32],
    stride: usize,
    output: &mut [f32],
) {
    let columns = output.len() / ROWS;
    for first in (0..columns).step_by(VECTORS * LANES) {
        let mut sums = [[simd.splat(0.0); VECTORS]; ROWS];
        for (step, factors) in rows.iter().enumerate() {
            let row = matrix[step * stride + first..][..VECTORS * LANES].as_chunks().0;
            for (sums, &factor) in sums.iter_mut().zip(factors) {
                for (sum, row) in sums.iter_mut().zip(row) {
                    *sum = simd.mul_add(simd.splat(factor), simd.load(row), *sum);
                }
            }
        }
        for (r, sums) in sums.iter().enumerate() {
            for (v, &sum) in sums.iter().enumerate() {
                output[r * columns + first + v * LANES..][..LANES].copy_from_slice(&simd.floats(sum));
            }
        }
    }
}

/// The position keys of [`RelativePositions`]: `projection`, a square matrix, times each distance's sinusoids.
pub fn position_keys(projection: &[f32], reach: usize) -> Vec<f32> {
    let width = projection.len().isqrt();
    let sinusoid = |index: usize| {
        let (channel, distance) = (index / (2 * reach), reach as f32 - 1.0 - (index % (2 * reach)) as f32);
        let angle = distance / 10_000f32.powf((channel - channel % 2) as f32 / width as f32);
        if channel % 2 == 0 { angle.sin() } else { angle.cos() }
    };
    let sinusoids: Vec<f32> = (0..width * 2 * reach).into_par_iter().map(sinusoid).collect();
    let mut keys = vec![0.0; sinusoids.len()];
    keys.par_chunks_mut(2 * reach).zip(projection.par_chunks(width)).for_each(|(keys, weights)| {
        for (weight, sinusoids) in weights.iter().zip(sinusoids.chunks_exact(2 * reach)) {
            keys.iter_mut().zip(sinusoids).for_each(|(key, sinusoid)| *key += weight * sinusoid);
        }
    });
    keys
}
