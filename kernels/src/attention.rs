//! Attention with both of its products in int8.
//!
//! Frames are taken a block at a time, and a block's probabilities are rounded against its own peak,
//! so one sharp peak costs the other blocks no precision.

use std::f32::consts::LOG2_E;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::memory::{self, HEAD_SIZE, Head, STEPS, memory_len};
use crate::quantise;
use crate::simd::{Floats, LANES, Simd};
use crate::tile::{self, COLUMNS, FloatRow, IntRow, SharedOutput, TILE_ROWS, VECTORS};

const BLOCK_PANELS: usize = 4;
const BLOCK_FRAMES: usize = BLOCK_PANELS * COLUMNS;
/// The score of a place past the last frame. Finite, so that arithmetic on it stays a number.
const MASKED: f32 = -1e20;

/// One token's look at a packed memory.
pub struct Lookup<'a> {
    /// One query for each head.
    pub queries: &'a [f32],
    pub memory: &'a [i32],
    pub frames: usize,
    pub watched_heads: &'a [usize],
}

pub fn over_self<S: Simd>(simd: S, heads: usize, input: &[f32], output: &mut [f32]) {
    assert_eq!(input.len(), 3 * output.len());
    let input: &[FloatRow] = cast_slice(input);
    let frames = input.len() / (3 * heads);
    let output = SharedOutput::new(output);
    (0..heads).into_par_iter().for_each(|head| {
        simd.enable(
            #[inline(always)]
            || {
                // Whole vectors, so that no load straddles two cache lines.
                let mut storage = vec![0; memory_len(1, frames) + LANES];
                let skipped = storage.as_ptr().align_offset(size_of::<Floats>());
                let packed = &mut storage[skipped..][..memory_len(1, frames)];
                let keys = memory::gather(simd, input, heads + head, 3 * heads);
                memory::pack_head(simd, &keys, &memory::gather(simd, input, 2 * heads + head, 3 * heads), packed);
                let packed = Head::new(packed, frames);
                for (t, queries) in memory::gather(simd, input, head, 3 * heads).chunks(TILE_ROWS).enumerate() {
                    let results = attend::<S, TILE_ROWS>(simd, &packed, queries, frames, None);
                    for (r, result) in results.iter().enumerate().take(queries.len()) {
                        // SAFETY: each task has its own head's columns.
                        unsafe { output.write(((t * TILE_ROWS + r) * heads + head) * HEAD_SIZE, result.as_flattened()) }
                    }
                }
            },
        );
    });
}

pub fn over_memory<S: Simd>(simd: S, lookup: &Lookup, output: &mut [f32], probabilities: &mut [f32]) {
    let Lookup { frames, watched_heads, .. } = *lookup;
    let queries: &[FloatRow] = cast_slice(lookup.queries);
    assert_eq!((lookup.memory.len(), output.len()), (memory_len(queries.len(), frames), lookup.queries.len()));
    assert_eq!(probabilities.len(), watched_heads.len() * frames);
    let mut rows: Vec<Option<&mut [f32]>> = queries.iter().map(|_| None).collect();
    for (&head, row) in watched_heads.iter().zip(probabilities.chunks_mut(frames)) {
        rows[head] = Some(row);
    }
    let heads = lookup.memory.par_chunks(memory_len(1, frames)).zip(queries);
    heads.zip(cast_slice_mut::<_, FloatRow>(output)).zip(rows).for_each(|(((memory, query), output), row)| {
        [*output] = simd.enable(
            #[inline(always)]
            || attend::<S, 1>(simd, &Head::new(memory, frames), &[*query], frames, row),
        );
    });
}

/// Softmax so far, for one query. Scores are in powers of two.
#[derive(Clone, Copy)]
struct Running<S: Simd> {
    peak: f32,
    total: S::F,
    weighted: [S::F; VECTORS],
}

/// Attention of up to `ROWS` queries. `probabilities` gets those of the first.
#[expect(clippy::needless_range_loop, reason = "one index runs over several arrays of registers")]
#[inline(always)]
fn attend<S: Simd, const ROWS: usize>(
    simd: S,
    head: &Head,
    queries: &[FloatRow],
    frames: usize,
    mut probabilities: Option<&mut [f32]>,
) -> [FloatRow; ROWS] {
    let (query_rows, query_steps) = quantise_queries::<S, ROWS>(simd, head, queries);
    let zero = simd.splat(0.0);
    let mut running = [Running::<S> { peak: f32::MIN, total: zero, weighted: [zero; VECTORS] }; ROWS];
    let mut scores = [[FloatRow::zeroed(); BLOCK_PANELS]; ROWS];
    let mut weights = [[[0u8; LANES]; BLOCK_PANELS * VECTORS]; ROWS];
    let fetch = |row: &IntRow| {
        if ROWS == 1 {
            tile::stream(simd, row);
        }
    };
    let top = (S::MAX_BYTE as f32).log2();

    for (block, panels) in head.keys.chunks(BLOCK_PANELS).enumerate() {
        let first = block * BLOCK_FRAMES;
        for (p, panel) in panels.iter().enumerate() {
            let products = tile::product(simd, &panel.start, query_rows.iter().copied(), &panel.body, fetch);
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    scores[r][p][v] = simd.floats(simd.mul(simd.to_float(products[r][v]), simd.load(&panel.steps[v])));
                }
            }
        }

        let mut peaks = [0.0; ROWS];
        for r in 0..ROWS {
            let scores = scores[r].as_flattened_mut();
            if frames - first < BLOCK_FRAMES {
                scores.as_flattened_mut()[frames - first..].fill(MASKED);
            }
            let mut peak = [simd.splat(MASKED); VECTORS];
            for (i, scores) in scores.iter().enumerate() {
                peak[i % VECTORS] = simd.max(peak[i % VECTORS], simd.load(scores));
            }
            peaks[r] = simd.max_lane(simd.max(simd.max(peak[0], peak[1]), simd.max(peak[2], peak[3]))) * query_steps[r];
        }
        if let Some(probabilities) = &mut probabilities {
            for (kept, score) in probabilities[first..].iter_mut().zip(scores[0].as_flattened().as_flattened()) {
                *kept = score * query_steps[0];
            }
        }

        let mut totals = [zero; ROWS];
        for r in 0..ROWS {
            for (bytes, scores) in weights[r].iter_mut().zip(scores[r].as_flattened()) {
                let weight =
                    simd.exp2(simd.mul_add(simd.load(scores), simd.splat(query_steps[r]), simd.splat(top - peaks[r])));
                totals[r] = simd.add(totals[r], weight);
                *bytes = simd.bytes(weight);
            }
        }

        let values = &head.values[first / 4..][..panels.len() * STEPS];
        let word = |r: usize, step: usize| i32::from_ne_bytes(weights[r].as_flattened().as_chunks().0[step]);
        let rows = (0..BLOCK_PANELS * STEPS).map(|step| std::array::from_fn::<_, ROWS, _>(|r| word(r, step)));
        let products = tile::product(simd, &IntRow::zeroed(), rows, values, fetch);
        for r in 0..ROWS {
            let running = &mut running[r];
            let peak = running.peak.max(peaks[r]);
            let (old, new) =
                (simd.exp2(simd.splat((running.peak - peak).max(MASKED))), simd.exp2(simd.splat(peaks[r] - peak)));
            running.peak = peak;
            running.total = simd.mul_add(totals[r], new, simd.mul(running.total, old));
            for v in 0..VECTORS {
                running.weighted[v] =
                    simd.mul_add(simd.to_float(products[r][v]), new, simd.mul(running.weighted[v], old));
            }
        }
    }

    if let Some(probabilities) = probabilities {
        let shift = top - running[0].peak - simd.sum_lanes(running[0].total).log2();
        probabilities.iter_mut().for_each(|score| *score = (*score + shift).exp2());
    }
    let mut results = [FloatRow::zeroed(); ROWS];
    for (result, running) in results.iter_mut().zip(&running) {
        let share = simd.splat(simd.sum_lanes(running.total).recip());
        for v in 0..VECTORS {
            let step = simd.mul(simd.load(&head.summary.value_steps[v]), share);
            result[v] = simd.floats(simd.mul_add(running.weighted[v], step, simd.load(&head.summary.value_mean[v])));
        }
    }
    results
}

/// The queries as a tile's rows, and the factor that turns each one's products into scores.
#[inline(always)]
fn quantise_queries<S: Simd, const ROWS: usize>(
    simd: S,
    head: &Head,
    queries: &[FloatRow],
) -> ([[i32; ROWS]; STEPS], [f32; ROWS]) {
    let (mut rows, mut steps) = ([[0; ROWS]; STEPS], [0.0; ROWS]);
    for r in 0..ROWS {
        let mut query = queries[r.min(queries.len() - 1)];
        for (query, gain) in query.iter_mut().zip(&head.summary.query_gain) {
            *query = simd.floats(simd.mul(simd.load(query), simd.load(gain)));
        }
        let mut bytes = [[0; LANES]; VECTORS];
        steps[r] = quantise::to_bytes(simd, &query, S::ZERO_BYTE, &mut bytes) * LOG2_E / (HEAD_SIZE as f32).sqrt();
        tile::set_row(&mut rows, r, &bytes);
    }
    (rows, steps)
}
