//! Implements the kernels' vector operations with AVX-512 VNNI, which Intel has since Cascade Lake and AMD since Zen 4.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::simd::{Floats, Ints, LANES, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni");
        present.then_some(Self(()))
    }
}

/// Defines methods whose bodies are intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident $(<const $constant:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<const $constant: usize>)? (self, $($argument: $type),*) -> $result {
            // SAFETY: `self` exists only if `detect` found the instructions, and none of them touches memory.
            unsafe { $body }
        }
    )*};
}
pub(crate) use intrinsics;

impl Simd for Avx512 {
    type F = __m512;
    type I = __m512i;

    const MAX_BYTE: i32 = 255;
    const HOLDS_A_TILE: bool = true;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these instructions.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, from: &Floats) -> __m512 {
        cast(*from)
    }

    #[inline(always)]
    fn load_int(self, from: &Ints) -> __m512i {
        cast(*from)
    }

    #[inline(always)]
    fn floats(self, v: __m512) -> Floats {
        cast(v)
    }

    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    intrinsics! {
        fn splat(value: f32) -> __m512 { _mm512_set1_ps(value) }
        fn add(a: __m512, b: __m512) -> __m512 { _mm512_add_ps(a, b) }
        fn sub(a: __m512, b: __m512) -> __m512 { _mm512_sub_ps(a, b) }
        fn mul(a: __m512, b: __m512) -> __m512 { _mm512_mul_ps(a, b) }
        fn div(a: __m512, b: __m512) -> __m512 { _mm512_div_ps(a, b) }
        fn max(a: __m512, b: __m512) -> __m512 { _mm512_max_ps(a, b) }
        fn min(a: __m512, b: __m512) -> __m512 { _mm512_min_ps(a, b) }
        fn mul_add(a: __m512, b: __m512, c: __m512) -> __m512 { _mm512_fmadd_ps(a, b, c) }
        fn abs(v: __m512) -> __m512 { _mm512_abs_ps(v) }
        fn fraction(v: __m512) -> __m512 { _mm512_reduce_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(v) }
        fn scale(v: __m512, power: __m512) -> __m512 { _mm512_scalef_ps(v, _mm512_max_ps(power, _mm512_set1_ps(-100.0))) }
        fn swap<const DISTANCE>(v: __m512) -> __m512 {
            match DISTANCE {
                1 => _mm512_permute_ps::<0b10_11_00_01>(v),
                2 => _mm512_permute_ps::<0b01_00_11_10>(v),
                4 => _mm512_shuffle_f32x4::<0b10_11_00_01>(v, v),
                _ => _mm512_shuffle_f32x4::<0b01_00_11_10>(v, v),
            }
        }
        fn bytes(v: __m512) -> [u8; LANES] { cast(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(v))) }
        fn splat_int(value: i32) -> __m512i { _mm512_set1_epi32(value) }
        fn to_float(v: __m512i) -> __m512 { _mm512_cvtepi32_ps(v) }
        fn dot(sum: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i { _mm512_dpbusd_epi32(sum, unsigned, signed) }
    }
}
