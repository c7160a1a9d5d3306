//! The int8 matrix product, attention and convolutions behind Cartouche's custom ONNX Runtime operators, which speed up
//! the speech recognisers on a CPU.
//!
//! Each kernel is written once over [`simd::Simd`], and compiled for AVX-512 VNNI and for AVX2. Work is
//! split with rayon, so a thread of the caller's pool that has nothing else to do helps.
#![cfg_attr(not(target_arch = "x86_64"), allow(unused, unreachable_code, reason = "no instruction set to compile for"))]

mod activation;
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod convolution;
mod kv_cache;
mod linear;
mod memory;
mod quantise;
mod relative;
mod simd;
mod tile;

pub use activation::Activation;
pub use attention::Lookup;
pub use convolution::Subsampling;
pub use linear::Linear;
pub use memory::{HEAD_SIZE, Memory};
pub use quantise::sign;
pub use relative::{COLUMNS as CHANNEL_MULTIPLE, POSITION_MARGIN, RelativePositions, position_keys};

use simd::Simd;

/// The entry point to the kernels of one instruction set. A value exists only if this processor has those instructions.
#[derive(Clone, Copy, Debug)]
pub struct Kernels(InstructionSet);

#[derive(Clone, Copy, Debug)]
enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

macro_rules! dispatch {
    ($kernels:expr, $simd:ident => $call:expr) => {
        match $kernels.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512($simd) => $call,
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2($simd) => $call,
        }
    };
}

impl Kernels {
    pub fn avx512() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return avx512::Avx512::detect().map(|simd| Self(InstructionSet::Avx512(simd)));
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    pub fn avx2() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return avx2::Avx2::detect().map(|simd| Self(InstructionSet::Avx2(simd)));
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    /// Quantises and lays out a layer for [`Self::linear`]. Every instruction set reads the result.
    ///
    /// `weights` has a row of `layer.inputs` for each output of each group. The layer computes
    /// `(input × gain) · weights + bias`.
    pub fn pack_linear(self, layer: Linear, gain: &[f32], weights: &[f32], bias: &[f32]) -> Vec<i32> {
        dispatch!(self, simd => linear::pack(simd, layer, gain, weights, bias))
    }

    /// Applies a layer to each row of `input`, and adds `residual`.
    pub fn linear(self, layer: Linear, packed: &[i32], input: &[f32], residual: Option<&[f32]>, output: &mut [f32]) {
        dispatch!(self, simd => linear::apply(simd, layer, packed, input, residual, output))
    }

    /// Attention of every frame over every frame. A row of `input` is a frame's queries, keys, then values.
    pub fn self_attention(self, heads: usize, input: &[f32], output: &mut [f32]) {
        dispatch!(self, simd => attention::over_self(simd, heads, input, output))
    }

    /// Attention of every frame over every frame, by content and by distance. `input` is as for [`Self::self_attention`].
    pub fn relative_attention(self, positions: &RelativePositions, input: &[f32], output: &mut [f32]) {
        dispatch!(self, simd => relative::attend(simd, positions, input, output))
    }

    /// Halves a spectrogram's frames and bands. `weights` has a row of channels for each tap, then a row of biases.
    pub fn subsample(self, layer: Subsampling, weights: &[f32], input: &[f32], output: &mut [f32]) {
        dispatch!(self, simd => convolution::subsample(simd, layer, weights, input, output))
    }

    /// A gated linear unit, a depthwise convolution over frames, then SiLU. `weights` is as for [`Self::subsample`].
    pub fn gate_and_convolve(self, channels: usize, weights: &[f32], input: &[f32], output: &mut [f32]) {
        dispatch!(self, simd => simd.enable(#[inline(always)] || convolution::gate_and_convolve(simd, channels, weights, input, output)))
    }

    /// Adds a token's keys and values to the KV cache at `position`, and attends to it and to the tokens before it.
    /// `input` is its queries, keys, then values. `cache` has [`HEAD_SIZE`] words for each position of each head.
    pub fn cached_attention(self, input: &[f32], position: usize, cache: &mut [i32], output: &mut [f32]) {
        dispatch!(self, simd => kv_cache::attend(simd, input, position, cache, output))
    }

    /// Quantises frames, each of which is its own key and value, into what [`Self::cross_attention`] reads.
    pub fn pack_memory(self, memory: Memory, frames: &[f32], packed: &mut [i32]) {
        let frames = bytemuck::cast_slice(frames);
        dispatch!(self, simd => simd.enable(#[inline(always)] || memory::pack(simd, memory, frames, frames, packed)))
    }

    /// Attention of one token's queries over a packed memory.
    /// `probabilities` gets a row of the memory's frames for each of `lookup.watched_heads`.
    pub fn cross_attention(self, lookup: &Lookup, output: &mut [f32], probabilities: &mut [f32]) {
        dispatch!(self, simd => simd.enable(#[inline(always)] || attention::over_memory(simd, lookup, output, probabilities)))
    }
}
