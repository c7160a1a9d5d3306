//! The decoder's attention over the tokens so far, whose keys and values are kept in bfloat16.

use std::f32::consts::LOG2_E;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::memory::HEAD_SIZE;
use crate::simd::{Floats, Ints, Simd};
use crate::tile::{FloatRow, IntRow, Prefetcher, VECTORS};

/// A token's row of `cache` has a word for each channel: the key in its low half, and the value in its high half.
pub fn attend<S: Simd>(simd: S, input: &[f32], position: usize, cache: &mut [i32], output: &mut [f32]) {
    assert_eq!(input.len(), 3 * output.len());
    let (input, cache): (&[FloatRow], &mut [IntRow]) = (cast_slice(input), cast_slice_mut(cache));
    let heads = input.len() / 3;
    let caches = cache.par_chunks_mut(cache.len() / heads);
    caches.zip(cast_slice_mut::<_, FloatRow>(output)).enumerate().for_each(|(head, (cache, output))| {
        let new = input[heads + head].as_flattened().iter().zip(input[2 * heads + head].as_flattened());
        for (word, (&key, &value)) in cache[position].as_flattened_mut().iter_mut().zip(new) {
            *word = (bfloat(key) | bfloat(value) << 16) as i32;
        }
        *output = simd.enable(
            #[inline(always)]
            || attend_head(simd, &input[head], &cache[..=position]),
        );
    });
}

#[inline(always)]
fn attend_head<S: Simd>(simd: S, query: &FloatRow, cache: &[IntRow]) -> FloatRow {
    let zero = simd.splat(0.0);
    let mut scores = Vec::with_capacity(cache.len());
    let mut prefetcher = Prefetcher::new(cache.as_ptr(), cache.len(), 1);
    for token in cache {
        prefetcher.step(simd);
        let mut sum = zero;
        for v in 0..VECTORS {
            sum = simd.mul_add(simd.load(&query[v]), simd.load(&widen(&token[v], 16)), sum);
        }
        scores.push(simd.sum_lanes(sum) * LOG2_E / (HEAD_SIZE as f32).sqrt());
    }
    let peak = scores.iter().copied().fold(f32::MIN, f32::max);
    let (mut total, mut weighted) = (zero, [zero; VECTORS]);
    for (token, score) in cache.iter().zip(scores) {
        let weight = simd.exp2(simd.splat(score - peak));
        total = simd.add(total, weight);
        for v in 0..VECTORS {
            weighted[v] = simd.mul_add(weight, simd.load(&widen(&token[v], 0)), weighted[v]);
        }
    }
    let mut output = *query;
    for v in 0..VECTORS {
        output[v] = simd.floats(simd.div(weighted[v], total));
    }
    output
}

/// The high half of a float, rounded.
fn bfloat(value: f32) -> u32 {
    value.to_bits().wrapping_add(0x8000) >> 16
}

/// The half of each word that `shift` brings to the top, as a float.
#[inline(always)]
fn widen(words: &Ints, shift: u32) -> Floats {
    let mut bits = *words;
    for bits in &mut bits {
        *bits = (*bits << shift) & !0xFFFF;
    }
    cast(bits)
}
