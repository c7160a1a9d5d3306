//! Implements the kernels' vector operations with AVX2 and FMA, for processors without AVX-512 VNNI. A vector of
//! sixteen lanes is a pair of registers.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::avx512::intrinsics;
use crate::simd::{Floats, Ints, LANES, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

type F = [__m256; 2];
type I = [__m256i; 2];

/// Evaluates an expression on the low halves of the named vectors, then on the high halves.
macro_rules! halves {
    ($($vector:ident),* => $half:expr) => {
        [{ $(let $vector = $vector[0];)* $half }, { $(let $vector = $vector[1];)* $half }]
    };
}

impl Simd for Avx2 {
    type F = F;
    type I = I;

    /// `vpmaddubsw` adds two products in 16 bits, which 8-bit operands would saturate.
    const MAX_BYTE: i32 = 127;
    const HOLDS_A_TILE: bool = false;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these instructions.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, from: &Floats) -> F {
        cast(*from)
    }

    #[inline(always)]
    fn load_int(self, from: &Ints) -> I {
        cast(*from)
    }

    #[inline(always)]
    fn floats(self, v: F) -> Floats {
        cast(v)
    }

    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: a prefetch never faults, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    intrinsics! {
        fn splat(value: f32) -> F { [_mm256_set1_ps(value); 2] }
        fn add(a: F, b: F) -> F { halves!(a, b => _mm256_add_ps(a, b)) }
        fn sub(a: F, b: F) -> F { halves!(a, b => _mm256_sub_ps(a, b)) }
        fn mul(a: F, b: F) -> F { halves!(a, b => _mm256_mul_ps(a, b)) }
        fn div(a: F, b: F) -> F { halves!(a, b => _mm256_div_ps(a, b)) }
        fn max(a: F, b: F) -> F { halves!(a, b => _mm256_max_ps(a, b)) }
        fn min(a: F, b: F) -> F { halves!(a, b => _mm256_min_ps(a, b)) }
        fn mul_add(a: F, b: F, c: F) -> F { halves!(a, b, c => _mm256_fmadd_ps(a, b, c)) }
        fn abs(v: F) -> F { halves!(v => _mm256_andnot_ps(_mm256_set1_ps(-0.0), v)) }
        fn fraction(v: F) -> F { halves!(v => _mm256_sub_ps(v, _mm256_floor_ps(v))) }
        fn scale(v: F, power: F) -> F {
            halves!(v, power => {
                let power = _mm256_cvtps_epi32(_mm256_max_ps(_mm256_floor_ps(power), _mm256_set1_ps(-100.0)));
                let exponent = _mm256_slli_epi32::<23>(_mm256_add_epi32(power, _mm256_set1_epi32(127)));
                _mm256_mul_ps(v, _mm256_castsi256_ps(exponent))
            })
        }
        fn swap<const DISTANCE>(v: F) -> F {
            match DISTANCE {
                1 => halves!(v => _mm256_permute_ps::<0b10_11_00_01>(v)),
                2 => halves!(v => _mm256_permute_ps::<0b01_00_11_10>(v)),
                4 => halves!(v => _mm256_permute2f128_ps::<1>(v, v)),
                _ => [v[1], v[0]],
            }
        }
        fn bytes(v: F) -> [u8; LANES] {
            let [low, high] = halves!(v => _mm256_cvtps_epi32(v));
            let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(low, high));
            cast(_mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words)))
        }
        fn splat_int(value: i32) -> I { [_mm256_set1_epi32(value); 2] }
        fn to_float(v: I) -> F { halves!(v => _mm256_cvtepi32_ps(v)) }
        fn dot(sum: I, unsigned: I, signed: I) -> I {
            halves!(sum, unsigned, signed => {
                _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1)))
            })
        }
    }
}
