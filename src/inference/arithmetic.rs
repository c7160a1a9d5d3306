//! Chooses how a converted model computes: with our own int8 kernels, or with ONNX Runtime's operators in int8 or in
//! floats. The choice follows the `kernels` setting and the processor, and is built into the model's ONNX graph.

use cartouche_kernels::Kernels;

use crate::error::{Error, Result};
use crate::settings;

#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    /// Our custom operators, in int8.
    Kernels(Kernels),
    /// ONNX Runtime's own operators, with int8 matrix products.
    Portable,
    /// ONNX Runtime's own operators, on unquantised weights.
    Float,
}

impl Arithmetic {
    pub fn choose(setting: settings::KernelChoice) -> Result<Self> {
        match setting {
            settings::KernelChoice::Auto => {
                Ok(Kernels::avx512().or_else(Kernels::avx2).map_or(Self::Portable, Self::Kernels))
            }
            settings::KernelChoice::Avx2 => Kernels::avx2()
                .map(Self::Kernels)
                .ok_or_else(|| Error::unsupported("kernels: this processor has no AVX2")),
            settings::KernelChoice::Portable => Ok(Self::Portable),
            settings::KernelChoice::Float => Ok(Self::Float),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Kernels(_) => "kernels",
            Self::Portable => "portable",
            Self::Float => "float",
        }
    }

    pub fn kernels(self) -> Option<Kernels> {
        if let Self::Kernels(kernels) = self { Some(kernels) } else { None }
    }
}
