//! Quantises a row of floats to bytes.
//!
//! A few of a Transformer's channels are a hundred times larger than the rest, and would leave the others
//! no precision. So both sides of a matrix product are first rotated by the same Hadamard matrix, which
//! spreads each channel over its block and leaves the product as it was (Ashkboos et al., QuaRot, 2024).
//! Unlike SmoothQuant, this needs no calibration data, so it suits any checkpoint.

use crate::simd::{Floats, LANES, Simd};

/// This many channels are rotated together. The rotation is not normalised, so it multiplies the product by this.
pub const BLOCK: usize = 128;
/// The block size for a row as narrow as one head, which a whole block would pad to twice its size.
pub const NARROW_BLOCK: usize = 64;

const NORM_EPSILON: f32 = 1e-5;

/// A fixed pseudo-random sign for each channel, so that a row's mean does not gather in one channel when rotated.
pub fn sign(channel: usize) -> f32 {
    let mixed = (channel as u32 + 1).wrapping_mul(0x9E37_79B9);
    if (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 31 == 0 { 1.0 } else { -1.0 }
}

/// Gives the first `len` values a mean of 0 and a variance of 1. The rest must be 0, and are overwritten.
#[inline(always)]
pub fn normalise<S: Simd>(simd: S, row: &mut [Floats], len: usize) {
    let mut sum = simd.splat(0.0);
    for v in row.iter() {
        sum = simd.add(sum, simd.load(v));
    }
    let mean = simd.sum_lanes(sum) / len as f32;
    row.as_flattened_mut()[len..].fill(mean);
    let mut squares = simd.splat(0.0);
    for v in row.iter() {
        let centred = simd.sub(simd.load(v), simd.splat(mean));
        squares = simd.mul_add(centred, centred, squares);
    }
    let factor = (simd.sum_lanes(squares) / len as f32 + NORM_EPSILON).sqrt().recip();
    for v in row {
        *v = simd.floats(simd.mul(simd.sub(simd.load(v), simd.splat(mean)), simd.splat(factor)));
    }
}

/// Multiplies `row` by `gain`, then each block by the Hadamard matrix. It also prefetches a row from `upcoming`.
#[inline(always)]
pub fn rotate<S: Simd>(simd: S, row: &mut [Floats], gain: &[Floats], upcoming: *const f32) {
    if row.len() == NARROW_BLOCK / LANES {
        rotate_blocks::<S, { NARROW_BLOCK / LANES }>(simd, row, gain, upcoming);
    } else {
        rotate_blocks::<S, { BLOCK / LANES }>(simd, row, gain, upcoming);
    }
}

#[inline(always)]
fn rotate_blocks<S: Simd, const BLOCK_VECTORS: usize>(
    simd: S,
    row: &mut [Floats],
    gain: &[Floats],
    mut upcoming: *const f32,
) {
    for (block, gain) in row.as_chunks_mut::<BLOCK_VECTORS>().0.iter_mut().zip(gain.as_chunks::<BLOCK_VECTORS>().0) {
        let mut vectors = [simd.splat(0.0); BLOCK_VECTORS];
        for i in 0..BLOCK_VECTORS {
            simd.prefetch(upcoming);
            upcoming = upcoming.wrapping_add(LANES);
            let v = simd.mul(simd.load(&block[i]), simd.load(&gain[i]));
            vectors[i] =
                butterfly::<S, 8>(simd, butterfly::<S, 4>(simd, butterfly::<S, 2>(simd, butterfly::<S, 1>(simd, v))));
        }
        for stage in 0..BLOCK_VECTORS.ilog2() {
            let before = vectors;
            for i in 0..BLOCK_VECTORS {
                let other = before[i ^ (1 << stage)];
                vectors[i] =
                    if i & (1 << stage) == 0 { simd.add(before[i], other) } else { simd.sub(other, before[i]) };
            }
        }
        for i in 0..BLOCK_VECTORS {
            block[i] = simd.floats(vectors[i]);
        }
    }
}

/// Replaces each pair of lanes `DISTANCE` apart by their sum and their difference.
#[inline(always)]
fn butterfly<S: Simd, const DISTANCE: usize>(simd: S, v: S::F) -> S::F {
    let signs = const {
        let (mut signs, mut lane) = ([1.0; LANES], 0);
        while lane < LANES {
            signs[lane] = if lane & DISTANCE == 0 { 1.0 } else { -1.0 };
            lane += 1;
        }
        signs
    };
    simd.mul_add(v, simd.load(&signs), simd.swap::<DISTANCE>(v))
}

/// Quantises `row` symmetrically around the zero point `zero`, and returns the scale.
#[inline(always)]
pub fn to_bytes<S: Simd>(simd: S, row: &[Floats], zero: i32, bytes: &mut [[u8; LANES]]) -> f32 {
    let mut peak = simd.splat(1e-20);
    for v in row {
        peak = simd.max(peak, simd.abs(simd.load(v)));
    }
    let scale = simd.max_lane(peak) / (zero - 1) as f32;
    let (factor, zero) = (simd.splat(scale.recip()), simd.splat(zero as f32));
    for (bytes, v) in bytes.iter_mut().zip(row) {
        *bytes = simd.bytes(simd.mul_add(simd.load(v), factor, zero));
    }
    scale
}
