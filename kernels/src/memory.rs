//! Packs an attention "memory": the keys and values of all the audio frames, quantised to int8 and laid out in the
//! order in which attention reads them. A panel is 64 columns of one of its two matrix products.
//!
//! Both are centred on their mean over the frames. That changes no probability. When rounding takes weight from
//! unlikely frames, the output then moves towards the mean value instead of towards zero.

use bytemuck::{Pod, Zeroable, cast_mut, cast_slice, cast_slice_mut};

use crate::quantise;
use crate::simd::{LANES, Simd};
use crate::tile::{self, COLUMNS, FloatRow, IntRow, VECTORS};

/// The number of channels in an attention head, which is the same in every Whisper.
pub const HEAD_SIZE: usize = 64;
/// The number of 32-bit words in a head's key. A word holds four channels of a key, or four frames of a value.
pub const STEPS: usize = HEAD_SIZE / 4;
/// Attention reads the frames a block at a time. A block has this many panels of keys.
pub const BLOCK_PANELS: usize = 4;
pub const BLOCK_FRAMES: usize = BLOCK_PANELS * COLUMNS;
/// The number of rows in a panel of values, each of which holds four frames.
pub const BLOCK_STEPS: usize = BLOCK_FRAMES / 4;
/// A panel of 64 frames' keys opens with a row that cancels the quantised queries' zero point, and a row of scales.
pub const KEY_HEADER_ROWS: usize = 2;

/// The size of some packed keys and values. They are stored as a [`ChannelScales`] for each 64 channels, then a block
/// for each 256 frames: four panels of keys, then a panel of values for each 64 channels.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub frames: usize,
    /// A multiple of [`HEAD_SIZE`].
    pub width: usize,
}

/// The means and scales of 64 channels, which are the same for every frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ChannelScales {
    /// Keys are divided by this and queries multiplied, which evens out their channels.
    pub query_gain: FloatRow,
    pub value_mean: FloatRow,
    pub value_scales: FloatRow,
}

impl Memory {
    /// The size of the packed form, in 32-bit words.
    pub fn words(self) -> usize {
        self.summary_words() + self.frames.div_ceil(BLOCK_FRAMES) * self.block_rows() * COLUMNS
    }

    #[inline(always)]
    pub(crate) fn parts(self) -> usize {
        self.width / HEAD_SIZE
    }

    #[inline(always)]
    pub(crate) fn key_rows(self) -> usize {
        KEY_HEADER_ROWS + self.parts() * STEPS
    }

    #[inline(always)]
    pub(crate) fn block_rows(self) -> usize {
        BLOCK_PANELS * self.key_rows() + self.parts() * BLOCK_STEPS
    }

    #[inline(always)]
    fn summary_words(self) -> usize {
        self.parts() * size_of::<ChannelScales>() / 4
    }

    /// Splits the packed form into its [`ChannelScales`] (the "summaries") and its blocks' rows.
    #[inline(always)]
    pub(crate) fn split(self, packed: &[i32]) -> (&[ChannelScales], &[IntRow]) {
        assert_eq!(packed.len(), self.words());
        let (summaries, blocks) = packed.split_at(self.summary_words());
        (cast_slice(summaries), cast_slice(blocks))
    }
}

/// `keys` and `values` have a row of `memory.width` for each frame.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, memory: Memory, keys: &[FloatRow], values: &[FloatRow], packed: &mut [i32]) {
    let parts = memory.parts();
    assert_eq!((keys.len(), values.len(), packed.len()), (memory.frames * parts, keys.len(), memory.words()));
    let (summaries, blocks) = packed.split_at_mut(memory.summary_words());
    let summaries: &mut [ChannelScales] = cast_slice_mut(summaries);
    let (mut key_scalers, mut value_scalers) = (Vec::new(), Vec::new());
    for (part, summary) in summaries.iter_mut().enumerate() {
        let (key_mean, key_reach) = mean_and_reach(simd, &keys[part..], parts);
        let (value_mean, value_reach) = mean_and_reach(simd, &values[part..], parts);
        let (query_gain, value_scales) =
            (key_reach.map(|reach| reach.map(f32::sqrt)), value_reach.map(|reach| reach.map(|reach| reach / 127.0)));
        *summary = ChannelScales { query_gain, value_mean, value_scales };
        key_scalers.push(Scaler::new(key_mean, query_gain));
        value_scalers.push(Scaler::new(value_mean, value_scales));
    }

    let blocks = cast_slice_mut::<_, IntRow>(blocks).chunks_mut(memory.block_rows());
    for ((block, keys), values) in
        blocks.zip(keys.chunks(BLOCK_FRAMES * parts)).zip(values.chunks(BLOCK_FRAMES * parts))
    {
        block.fill(Zeroable::zeroed());
        let (key_panels, value_panels) = block.split_at_mut(BLOCK_PANELS * memory.key_rows());
        for (panel, keys) in key_panels.chunks_mut(memory.key_rows()).zip(keys.chunks(COLUMNS * parts)) {
            pack_keys(simd, keys, &key_scalers, panel);
        }
        for (part, panel) in value_panels.chunks_mut(BLOCK_STEPS).enumerate() {
            for (frame, value) in values[part..].iter().step_by(parts).enumerate() {
                for (words, value) in panel[frame / 4].iter_mut().zip(value_scalers[part].apply(simd, value)) {
                    let bytes = simd.bytes(simd.add(simd.load(&value), simd.splat(128.0)));
                    for (word, byte) in words.iter_mut().zip(bytes) {
                        *word |= i32::from(byte ^ 0x80) << (8 * (frame % 4));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn pack_keys<S: Simd>(simd: S, keys: &[FloatRow], scalers: &[Scaler], panel: &mut [IntRow]) {
    let ([start, scales], body) = panel.split_first_chunk_mut().expect("a panel has a header");
    let (mut centred, mut bytes) = (vec![FloatRow::zeroed(); scalers.len()], vec![[0; LANES]; scalers.len() * VECTORS]);
    for (column, key) in keys.chunks(scalers.len()).enumerate() {
        for ((centred, key), scaler) in centred.iter_mut().zip(key).zip(scalers) {
            *centred = scaler.apply(simd, key);
        }
        cast_mut::<_, FloatRow>(scales).as_flattened_mut()[column] =
            quantise::to_bytes(simd, centred.as_flattened(), 128, &mut bytes);
        start.as_flattened_mut()[column] = -S::ZERO_BYTE * tile::set_column(body, column, &bytes);
    }
}

/// Subtracts its mean from each of 64 channels, and divides it by its scale.
struct Scaler {
    mean: FloatRow,
    gain: FloatRow,
}

impl Scaler {
    fn new(mean: FloatRow, units: FloatRow) -> Self {
        Self { mean, gain: units.map(|units| units.map(f32::recip)) }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, row: &FloatRow) -> FloatRow {
        let mut scaled = *row;
        for v in 0..VECTORS {
            scaled[v] =
                simd.floats(simd.mul(simd.sub(simd.load(&row[v]), simd.load(&self.mean[v])), simd.load(&self.gain[v])));
        }
        scaled
    }
}

/// Each channel's mean over every `stride`th row, and its greatest distance from it.
#[inline(always)]
fn mean_and_reach<S: Simd>(simd: S, rows: &[FloatRow], stride: usize) -> (FloatRow, FloatRow) {
    let [mut sum, mut low, mut high] =
        [[simd.splat(0.0); VECTORS], [simd.splat(f32::MAX); VECTORS], [simd.splat(f32::MIN); VECTORS]];
    for row in rows.iter().step_by(stride) {
        for v in 0..VECTORS {
            let value = simd.load(&row[v]);
            (sum[v], low[v], high[v]) = (simd.add(sum[v], value), simd.min(low[v], value), simd.max(high[v], value));
        }
    }
    let (mut means, mut reaches): (FloatRow, FloatRow) = Zeroable::zeroed();
    for v in 0..VECTORS {
        let mean = simd.div(sum[v], simd.splat(rows.len().div_ceil(stride) as f32));
        means[v] = simd.floats(mean);
        reaches[v] =
            simd.floats(simd.max(simd.max(simd.sub(high[v], mean), simd.sub(mean, low[v])), simd.splat(1e-12)));
    }
    (means, reaches)
}
