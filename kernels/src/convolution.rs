//! The Conformer's depthwise convolutions, in floats. In every tensor here the channel is the last dimension.

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::activation::{Activation, gated};
use crate::simd::{Floats, LANES, Simd};

/// The rows of output in one task.
const TASK_ROWS: usize = 16;

/// A depthwise convolution of 3 by 3 with a stride of 2 and a padding of 1, over frames and frequency bands.
#[derive(Clone, Copy, Debug)]
pub struct Subsampling {
    /// The input's size. Its channels are 1, which every output channel then reads, or else `channels`.
    pub input: [usize; 3],
    pub channels: usize,
    pub activation: Activation,
}

/// `weights` has a row of channels for each of the nine taps, then a row of biases.
pub fn subsample<S: Simd>(simd: S, layer: Subsampling, weights: &[f32], input: &[f32], output: &mut [f32]) {
    let ([frames, bands, input_channels], vectors) = (layer.input, layer.channels / LANES);
    let row_len = bands.div_ceil(2) * vectors;
    assert_eq!((weights.len(), output.len()), (10 * layer.channels, frames.div_ceil(2) * row_len * LANES));
    let (taps, bias) = cast_slice::<_, Floats>(weights).split_at(9 * vectors);
    cast_slice_mut::<_, Floats>(output).par_chunks_mut(row_len).with_min_len(TASK_ROWS).enumerate().for_each(
        |(frame, row)| {
            simd.enable(
                #[inline(always)]
                || {
                    for (band, sums) in row.chunks_exact_mut(vectors).enumerate() {
                        sums.copy_from_slice(bias);
                        for (tap, weights) in taps.chunks_exact(vectors).enumerate() {
                            let (y, x) = ((2 * frame + tap / 3).wrapping_sub(1), (2 * band + tap % 3).wrapping_sub(1));
                            if y < frames && x < bands {
                                let values = &input[(y * bands + x) * input_channels..][..input_channels];
                                add_products(simd, sums, weights, values);
                            }
                        }
                        for sum in sums {
                            *sum = simd.floats(layer.activation.apply(simd, simd.load(sum)));
                        }
                    }
                },
            );
        },
    );
}

/// The middle of a Conformer's convolution module: a gated linear unit, a depthwise convolution over frames, and SiLU.
/// A row of `input` is a frame's values, then its gates. `weights` has a row for each tap, then a row of biases.
#[inline(always)]
pub fn gate_and_convolve<S: Simd>(simd: S, channels: usize, weights: &[f32], input: &[f32], output: &mut [f32]) {
    assert_eq!(input.len(), 2 * output.len());
    let vectors = channels / LANES;
    let (taps, bias) = cast_slice::<_, Floats>(weights).split_at(weights.len() / LANES - vectors);
    let mut values: Vec<Floats> = Vec::with_capacity(output.len() / LANES);
    for row in cast_slice::<_, Floats>(input).chunks_exact(2 * vectors) {
        for (value, gate) in row.iter().zip(&row[vectors..]) {
            values.push(simd.floats(gated(simd, simd.load(value), simd.load(gate))));
        }
    }
    let (frames, padding) = (values.len() / vectors, taps.len() / vectors / 2);
    for (frame, sums) in cast_slice_mut::<_, Floats>(output).chunks_exact_mut(vectors).enumerate() {
        sums.copy_from_slice(bias);
        for (tap, weights) in taps.chunks_exact(vectors).enumerate() {
            let source = (frame + tap).wrapping_sub(padding);
            if source < frames {
                add_products(simd, sums, weights, values[source * vectors..][..vectors].as_flattened());
            }
        }
        for sum in sums {
            *sum = simd.floats(Activation::Silu.apply(simd, simd.load(sum)));
        }
    }
}

/// Adds `weights × values` to `sums`, channel by channel. A single value serves for every channel.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [Floats], weights: &[Floats], values: &[f32]) {
    if let &[value] = values {
        for (sum, weight) in sums.iter_mut().zip(weights) {
            *sum = simd.floats(simd.mul_add(simd.load(weight), simd.splat(value), simd.load(sum)));
        }
    } else {
        for ((sum, weight), value) in sums.iter_mut().zip(weights).zip(values.as_chunks().0) {
            *sum = simd.floats(simd.mul_add(simd.load(weight), simd.load(value), simd.load(sum)));
        }
    }
}
