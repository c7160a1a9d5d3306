//! The activation functions that follow a layer.

use std::f32::consts::LOG2_E;

use crate::simd::Simd;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activation {
    #[default]
    Identity,
    Gelu,
    Relu,
    Silu,
}

impl Activation {
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(self, simd: S, x: S::F) -> S::F {
        match self {
            Self::Identity => x,
            Self::Gelu => gelu(simd, x),
            Self::Relu => simd.max(x, simd.splat(0.0)),
            Self::Silu => gated(simd, x, x),
        }
    }
}

/// `value × sigmoid(gate)`.
#[inline(always)]
pub fn gated<S: Simd>(simd: S, value: S::F, gate: S::F) -> S::F {
    let power = simd.min(simd.mul(gate, simd.splat(-LOG2_E)), simd.splat(100.0));
    simd.div(value, simd.add(simd.splat(1.0), simd.exp2(power)))
}

/// `x × Φ(x)` to within 0.0001, with the normal distribution's Φ as the logistic function of an odd quintic.
#[inline(always)]
fn gelu<S: Simd>(simd: S, x: S::F) -> S::F {
    let bounded = simd.min(simd.max(x, simd.splat(-7.0)), simd.splat(7.0));
    let square = simd.mul(bounded, bounded);
    let factor = simd.mul_add(square, simd.splat(0.000_703_03 * LOG2_E), simd.splat(-0.074_011_3 * LOG2_E));
    let factor = simd.mul_add(square, factor, simd.splat(-1.595_015_8 * LOG2_E));
    simd.div(x, simd.add(simd.splat(1.0), simd.exp2(simd.mul(bounded, factor))))
}
