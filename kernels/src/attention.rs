//! Whisper's self-attention and cross-attention over audio frames, with both matrix products in int8 for speed.
//!
//! A "memory" is the keys and values, quantised and packed by `memory.rs`. A tile is up to six queries that are
//! processed together, and a panel is 64 columns of the matrix that they are multiplied by.
//!
//! Frames are taken a block at a time, as in FlashAttention. Each block's probabilities are quantised against that
//! block's own maximum, so one sharp peak costs the other blocks no precision.

use std::f32::consts::LOG2_E;

use bytemuck::{Zeroable, cast_ref, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::memory::{
    self, BLOCK_FRAMES, BLOCK_PANELS, BLOCK_STEPS, ChannelScales, HEAD_SIZE, KEY_HEADER_ROWS, Memory, STEPS,
};
use crate::quantise;
use crate::simd::{Floats, LANES, Simd};
use crate::tile::{self, FloatRow, IntRow, Prefetcher, SharedOutput, TILE_ROWS, VECTORS};

/// The score given to the padding after the last frame. It is finite, so that arithmetic on it gives no NaN.
const MASKED: f32 = -1e20;

/// The inputs of one token's cross-attention. All its heads read the same packed encoder output, `packed`.
pub struct Lookup<'a> {
    pub memory: Memory,
    pub packed: &'a [i32],
    /// One query for each head, each of `memory.width` values.
    pub queries: &'a [f32],
    /// The heads whose attention probabilities are returned, for timing words.
    pub watched_heads: &'a [usize],
}

/// Self-attention of every frame over every frame. A row of `input` is a frame's queries, keys, then values.
pub fn over_self<S: Simd>(simd: S, heads: usize, input: &[f32], output: &mut [f32]) {
    assert_eq!(input.len(), 3 * output.len());
    let input: &[FloatRow] = cast_slice(input);
    let output = SharedOutput::new(output);
    (0..heads).into_par_iter().for_each(|head| {
        simd.enable(
            #[inline(always)]
            || {
                let memory = Memory { frames: input.len() / (3 * heads), width: HEAD_SIZE };
                // Align the buffer to a vector, so that no load straddles two cache lines.
                let mut storage = vec![0; memory.words() + LANES];
                let skipped = storage.as_ptr().align_offset(size_of::<Floats>());
                let packed = &mut storage[skipped..][..memory.words()];
                let keys = gather(simd, input, heads + head, 3 * heads);
                memory::pack(simd, memory, &keys, &gather(simd, input, 2 * heads + head, 3 * heads), packed);
                let (mut tile, mut results) = ([QueryTile::new(simd, memory)], [FloatRow::zeroed(); TILE_ROWS]);
                for (t, queries) in gather(simd, input, head, 3 * heads).chunks(TILE_ROWS).enumerate() {
                    let results = &mut results[..queries.len()];
                    attend(simd, memory, packed, queries, &mut tile, results, None, |_, _| ());
                    for (r, result) in results.iter().enumerate() {
                        // SAFETY: each task has its own head's columns.
                        unsafe { output.write(((t * TILE_ROWS + r) * heads + head) * HEAD_SIZE, result.as_flattened()) }
                    }
                }
            },
        );
    });
}

/// Copies one head's part of each frame. They are too far apart for the hardware prefetcher, so we prefetch them.
#[inline(always)]
fn gather<S: Simd>(simd: S, input: &[FloatRow], first: usize, stride: usize) -> Vec<FloatRow> {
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

/// Cross-attention of one token over the encoder's output. `probabilities` gets a row for each watched head.
#[inline(always)]
pub fn over_memory<S: Simd>(simd: S, lookup: &Lookup, output: &mut [f32], probabilities: &mut [f32]) {
    let Lookup { memory, packed, queries, watched_heads } = *lookup;
    assert_eq!((output.len(), probabilities.len()), (queries.len(), watched_heads.len() * memory.frames));
    let mut tiles = vec![QueryTile::new(simd, memory); (queries.len() / memory.width).div_ceil(TILE_ROWS)];
    let prefetcher = Prefetcher::new(memory.split(packed).1.as_ptr(), memory.key_rows(), tiles.len());
    let watch = |first: usize, tiles: &[QueryTile<S>]| {
        for (head, row) in watched_heads.iter().zip(probabilities.chunks_mut(memory.frames)) {
            let (tile, r) = (&tiles[head / TILE_ROWS], head % TILE_ROWS);
            for (kept, score) in row[first..].iter_mut().zip(tile.scores[r].as_flattened().as_flattened()) {
                *kept = score * tile.scales[r];
            }
        }
    };
    attend(simd, memory, packed, cast_slice(queries), &mut tiles, cast_slice_mut(output), Some(prefetcher), watch);

    for (head, row) in watched_heads.iter().zip(probabilities.chunks_mut(memory.frames)) {
        let (tile, r) = (&tiles[head / TILE_ROWS], head % TILE_ROWS);
        let shift = top::<S>() - tile.peaks[r] - simd.sum_lanes(tile.totals[r]).log2();
        row.iter_mut().for_each(|score| *score = (*score + shift).exp2());
    }
}

/// Computes a row of `results` for each of `queries`, with one tile for every six queries.
/// `watch` is called with each block's first frame, once the tiles hold that block's scores.
#[expect(clippy::too_many_arguments, reason = "all are constants or closures to be inlined")]
#[inline(always)]
fn attend<S: Simd>(
    simd: S,
    memory: Memory,
    packed: &[i32],
    queries: &[FloatRow],
    tiles: &mut [QueryTile<S>],
    results: &mut [FloatRow],
    mut prefetcher: Option<Prefetcher>,
    mut watch: impl FnMut(usize, &[QueryTile<S>]),
) {
    let ((summaries, blocks), parts) = (memory.split(packed), memory.parts());
    for (tile, queries) in tiles.iter_mut().zip(queries.chunks(TILE_ROWS * parts)) {
        tile.start(simd, summaries, queries);
    }
    for (index, block) in blocks.chunks_exact(memory.block_rows()).enumerate() {
        let (keys, values) = block.split_at(BLOCK_PANELS * memory.key_rows());
        for (p, panel) in keys.chunks_exact(memory.key_rows()).enumerate() {
            prefetcher.iter_mut().for_each(|prefetcher| prefetcher.skip(simd, KEY_HEADER_ROWS));
            for tile in tiles.iter_mut() {
                tile.score(simd, p, panel, || prefetcher.iter_mut().for_each(|prefetcher| prefetcher.step(simd)));
            }
        }
        watch(index * BLOCK_FRAMES, tiles);
        for tile in tiles.iter_mut() {
            tile.weigh(simd, memory.frames - index * BLOCK_FRAMES);
        }
        for (part, panel) in values.as_chunks().0.iter().enumerate() {
            for tile in tiles.iter_mut() {
                tile.add_values(simd, part, panel, || {
                    prefetcher.iter_mut().for_each(|prefetcher| prefetcher.step(simd))
                });
            }
        }
    }
    for (tile, results) in tiles.iter().zip(results.chunks_mut(TILE_ROWS * parts)) {
        tile.finish(simd, summaries, results);
    }
}

/// The base-2 logarithm of the byte to which a block's highest probability is quantised.
#[inline(always)]
fn top<S: Simd>() -> f32 {
    (S::MAX_BYTE as f32).log2()
}

/// Up to six queries, and their running softmax. A score times its row's scale is a base-2 logarithm, and so is a peak.
#[derive(Clone)]
#[repr(C, align(64))]
struct QueryTile<S: Simd> {
    /// The current block's scores. `weights` holds their exponentials, quantised to bytes.
    scores: [[FloatRow; BLOCK_PANELS]; TILE_ROWS],
    weights: [[[u8; LANES]; BLOCK_PANELS * VECTORS]; TILE_ROWS],
    totals: [S::F; TILE_ROWS],
    /// The factors that bring the running sums, and this block's sums, to the new running maximum.
    factors: [(S::F, S::F); TILE_ROWS],
    peaks: [f32; TILE_ROWS],
    scales: [f32; TILE_ROWS],
    queries: Vec<[i32; TILE_ROWS]>,
    /// The weighted sums, for each 64 channels.
    sums: Vec<[[S::F; VECTORS]; TILE_ROWS]>,
    /// Scratch space for quantising a query.
    floats: Vec<FloatRow>,
    bytes: Vec<[u8; LANES]>,
}

#[expect(clippy::needless_range_loop, reason = "one index runs over several arrays of registers")]
impl<S: Simd> QueryTile<S> {
    #[inline(always)]
    fn new(simd: S, memory: Memory) -> Self {
        let (zero, parts) = (simd.splat(0.0), memory.parts());
        Self {
            scores: Zeroable::zeroed(),
            weights: Zeroable::zeroed(),
            totals: [zero; TILE_ROWS],
            factors: [(zero, zero); TILE_ROWS],
            peaks: [0.0; TILE_ROWS],
            scales: [0.0; TILE_ROWS],
            queries: vec![[0; TILE_ROWS]; parts * STEPS],
            sums: vec![[[zero; VECTORS]; TILE_ROWS]; parts],
            floats: vec![Zeroable::zeroed(); parts],
            bytes: vec![[0; LANES]; parts * VECTORS],
        }
    }

    #[inline(always)]
    fn start(&mut self, simd: S, summaries: &[ChannelScales], queries: &[FloatRow]) {
        (self.peaks, self.totals) = ([f32::MIN; TILE_ROWS], [simd.splat(0.0); TILE_ROWS]);
        self.sums.fill([[simd.splat(0.0); VECTORS]; TILE_ROWS]);
        for (r, query) in queries.chunks(summaries.len()).enumerate() {
            for ((scaled, query), summary) in self.floats.iter_mut().zip(query).zip(summaries) {
                for v in 0..VECTORS {
                    scaled[v] = simd.floats(simd.mul(simd.load(&query[v]), simd.load(&summary.query_gain[v])));
                }
            }
            let scale = quantise::to_bytes(simd, self.floats.as_flattened(), S::ZERO_BYTE, &mut self.bytes);
            self.scales[r] = scale * LOG2_E / (HEAD_SIZE as f32).sqrt();
            tile::set_row(&mut self.queries, r, &self.bytes);
        }
    }

    #[inline(always)]
    fn score(&mut self, simd: S, p: usize, panel: &[IntRow], fetch: impl FnMut()) {
        let ([start, scales], body) = panel.split_first_chunk().expect("a panel has a header");
        let scales: &FloatRow = cast_ref(scales);
        let products = tile::product(simd, start, self.queries[..body.len()].iter().copied(), body, fetch);
        for r in 0..TILE_ROWS {
            for v in 0..VECTORS {
                self.scores[r][p][v] = simd.floats(simd.mul(simd.to_float(products[r][v]), simd.load(&scales[v])));
            }
        }
    }

    /// Computes the block's weights from its scores. All but its first `frames` frames are padding.
    #[inline(always)]
    fn weigh(&mut self, simd: S, frames: usize) {
        let mut peaks = [0.0; TILE_ROWS];
        for r in 0..TILE_ROWS {
            let scores = self.scores[r].as_flattened_mut();
            if frames < BLOCK_FRAMES {
                scores.as_flattened_mut()[frames..].fill(MASKED);
            }
            let mut peak = [simd.splat(MASKED); VECTORS];
            for (i, scores) in scores.iter().enumerate() {
                peak[i % VECTORS] = simd.max(peak[i % VECTORS], simd.load(scores));
            }
            peaks[r] = simd.max_lane(simd.max(simd.max(peak[0], peak[1]), simd.max(peak[2], peak[3]))) * self.scales[r];
        }
        for r in 0..TILE_ROWS {
            let (scale, shift, mut total) =
                (simd.splat(self.scales[r]), simd.splat(top::<S>() - peaks[r]), simd.splat(0.0));
            for (bytes, scores) in self.weights[r].iter_mut().zip(self.scores[r].as_flattened()) {
                let weight = simd.exp2(simd.mul_add(simd.load(scores), scale, shift));
                total = simd.add(total, weight);
                *bytes = simd.bytes(weight);
            }
            let peak = self.peaks[r].max(peaks[r]);
            let (old, new) =
                (simd.exp2(simd.splat((self.peaks[r] - peak).max(MASKED))), simd.exp2(simd.splat(peaks[r] - peak)));
            (self.peaks[r], self.factors[r]) = (peak, (old, new));
            self.totals[r] = simd.mul_add(total, new, simd.mul(self.totals[r], old));
        }
    }

    #[inline(always)]
    fn add_values(&mut self, simd: S, part: usize, panel: &[IntRow; BLOCK_STEPS], fetch: impl FnMut()) {
        let word = |r: usize, step: usize| i32::from_ne_bytes(self.weights[r].as_flattened().as_chunks().0[step]);
        let rows = (0..BLOCK_STEPS).map(|step| std::array::from_fn(|r| word(r, step)));
        let products = tile::product(simd, &IntRow::zeroed(), rows, panel, fetch);
        for ((sums, products), (old, new)) in self.sums[part].iter_mut().zip(products).zip(self.factors) {
            for v in 0..VECTORS {
                sums[v] = simd.mul_add(simd.to_float(products[v]), new, simd.mul(sums[v], old));
            }
        }
    }

    #[inline(always)]
    fn finish(&self, simd: S, summaries: &[ChannelScales], results: &mut [FloatRow]) {
        for (r, result) in results.chunks_mut(summaries.len()).enumerate() {
            let share = simd.splat(simd.sum_lanes(self.totals[r]).recip());
            for ((result, sums), summary) in result.iter_mut().zip(&self.sums).zip(summaries) {
                for v in 0..VECTORS {
                    let scale = simd.mul(simd.load(&summary.value_scales[v]), share);
                    result[v] = simd.floats(simd.mul_add(sums[r][v], scale, simd.load(&summary.value_mean[v])));
                }
            }
        }
    }
}
