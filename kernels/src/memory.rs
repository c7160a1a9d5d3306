//! The keys and values that attention reads, in int8.
//!
//! Both are centred on their mean over the frames. That changes no probability, and the weight that
//! rounding takes from unlikely frames then falls on the mean value instead of on zero.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::quantise;
use crate::simd::{LANES, Simd};
use crate::tile::{self, COLUMNS, FloatRow, IntRow, VECTORS};

/// The same in every Whisper.
pub const HEAD_SIZE: usize = 64;
/// A word holds four channels of a key, or four frames of a value.
pub const STEPS: usize = HEAD_SIZE / 4;

/// What a head's frames share.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    /// Keys are divided by this and queries multiplied, which evens out their channels.
    pub query_gain: FloatRow,
    pub value_mean: FloatRow,
    pub value_steps: FloatRow,
}

/// The keys of 64 frames.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KeyPanel {
    /// Cancels the queries' zero byte.
    pub start: IntRow,
    pub steps: FloatRow,
    pub body: [IntRow; STEPS],
}

pub struct Head<'a> {
    pub summary: &'a Summary,
    pub keys: &'a [KeyPanel],
    pub values: &'a [IntRow],
}

const SUMMARY_LEN: usize = size_of::<Summary>() / 4;

fn keys_len(frames: usize) -> usize {
    frames.div_ceil(COLUMNS) * size_of::<KeyPanel>() / 4
}

/// The words that the keys and values of `frames` frames take.
pub fn memory_len(heads: usize, frames: usize) -> usize {
    heads * (SUMMARY_LEN + keys_len(frames) + frames.div_ceil(COLUMNS) * STEPS * COLUMNS)
}

impl<'a> Head<'a> {
    pub fn new(memory: &'a [i32], frames: usize) -> Self {
        let (summary, rest) = memory.split_at(SUMMARY_LEN);
        let (keys, values) = rest.split_at(keys_len(frames));
        Self { summary: &cast_slice(summary)[0], keys: cast_slice(keys), values: cast_slice(values) }
    }
}

pub fn pack<S: Simd>(simd: S, heads: usize, input: &[f32], memory: &mut [i32]) {
    let input: &[FloatRow] = cast_slice(input);
    let frames = input.len() / (2 * heads);
    assert_eq!(memory.len(), memory_len(heads, frames));
    memory.par_chunks_mut(memory_len(1, frames)).enumerate().for_each(|(head, memory)| {
        simd.enable(
            #[inline(always)]
            || {
                pack_head(
                    simd,
                    &gather(simd, input, head, 2 * heads),
                    &gather(simd, input, heads + head, 2 * heads),
                    memory,
                )
            },
        );
    });
}

/// Copies one head's part of each frame. The parts lie too far apart for the processor to foresee.
#[inline(always)]
pub fn gather<S: Simd>(simd: S, input: &[FloatRow], first: usize, stride: usize) -> Vec<FloatRow> {
    const AHEAD: usize = 8;
    let mut rows = Vec::with_capacity(input.len() / stride);
    for row in input[first..].iter().step_by(stride) {
        for v in 0..VECTORS {
            simd.prefetch(row.as_ptr().wrapping_add(AHEAD * stride * VECTORS + v));
        }
        rows.push(*row);
    }
    rows
}

#[inline(always)]
pub fn pack_head<S: Simd>(simd: S, keys: &[FloatRow], values: &[FloatRow], memory: &mut [i32]) {
    let (summary, rest) = memory.split_at_mut(SUMMARY_LEN);
    let (key_panels, value_panel) = rest.split_at_mut(keys_len(keys.len()));
    let summary: &mut Summary = &mut cast_slice_mut(summary)[0];
    let mut bytes = [[0; LANES]; VECTORS];

    let (key_mean, key_reach) = mean_and_reach(simd, keys);
    summary.query_gain = key_reach.map(|reach| reach.map(f32::sqrt));
    let key_gain = summary.query_gain.map(|gain| gain.map(f32::recip));
    for (panel, keys) in cast_slice_mut::<_, KeyPanel>(key_panels).iter_mut().zip(keys.chunks(COLUMNS)) {
        for (column, key) in keys.iter().enumerate() {
            let mut centred = *key;
            for v in 0..VECTORS {
                centred[v] = simd
                    .floats(simd.mul(simd.sub(simd.load(&key[v]), simd.load(&key_mean[v])), simd.load(&key_gain[v])));
            }
            panel.steps.as_flattened_mut()[column] = quantise::to_bytes(simd, &centred, 128, &mut bytes);
            panel.start.as_flattened_mut()[column] = -S::ZERO_BYTE * tile::set_column(&mut panel.body, column, &bytes);
        }
    }

    let (value_mean, value_reach) = mean_and_reach(simd, values);
    summary.value_mean = value_mean;
    summary.value_steps = value_reach.map(|reach| reach.map(|reach| reach / 127.0));
    let value_gain = summary.value_steps.map(|steps| steps.map(f32::recip));
    for (step, values) in cast_slice_mut::<_, IntRow>(value_panel).iter_mut().zip(values.chunks(4)) {
        *step = Zeroable::zeroed();
        for (place, value) in values.iter().enumerate() {
            for v in 0..VECTORS {
                let centred = simd.sub(simd.load(&value[v]), simd.load(&value_mean[v]));
                let bytes = simd.bytes(simd.mul_add(centred, simd.load(&value_gain[v]), simd.splat(128.0)));
                for (word, byte) in step[v].iter_mut().zip(bytes) {
                    *word |= i32::from(byte ^ 0x80) << (8 * place);
                }
            }
        }
    }
}

/// Each channel's mean, and its greatest distance from it.
#[inline(always)]
fn mean_and_reach<S: Simd>(simd: S, rows: &[FloatRow]) -> (FloatRow, FloatRow) {
    let [mut sum, mut low, mut high] =
        [[simd.splat(0.0); VECTORS], [simd.splat(f32::MAX); VECTORS], [simd.splat(f32::MIN); VECTORS]];
    for row in rows {
        for v in 0..VECTORS {
            let value = simd.load(&row[v]);
            (sum[v], low[v], high[v]) = (simd.add(sum[v], value), simd.min(low[v], value), simd.max(high[v], value));
        }
    }
    let (mut means, mut reaches): (FloatRow, FloatRow) = Zeroable::zeroed();
    for v in 0..VECTORS {
        let mean = simd.div(sum[v], simd.splat(rows.len() as f32));
        means[v] = simd.floats(mean);
        reaches[v] =
            simd.floats(simd.max(simd.max(simd.sub(high[v], mean), simd.sub(mean, low[v])), simd.splat(1e-12)));
    }
    (means, reaches)
}
