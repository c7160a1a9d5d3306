//! The timbre model, a small network of our own that describes a voice by the statistics of its spectrum. To tell
//! speakers apart, its embedding is joined to that of Resemblyzer, a pretrained voice encoder: the two make different
//! mistakes, and this one makes fewer over music. `onnx/timbre` trains it.

use ort::session::{RunOptions, Session};
use ort::value::Tensor;

use crate::error::Result;
use crate::inference::Runtime;
use crate::speech::mel::Spectrum;
use crate::speech::vector::direction;

static GRAPH: &[u8] = include_bytes!("../../../onnx/timbre/timbre.onnx");
const SLICE_SAMPLES: usize = 512;
const HOP_SAMPLES: usize = 256;
const BINS: usize = SLICE_SAMPLES / 2 + 1;
/// The model divides by the mean power, which this keeps above zero in digital silence.
const LEAST_POWER: f32 = 1e-20;

pub struct TimbreModel {
    session: Session,
    spectrum: Spectrum,
}

impl TimbreModel {
    pub fn load(runtime: &Runtime) -> Result<Self> {
        Ok(Self { session: runtime.session(GRAPH)?, spectrum: Spectrum::new(SLICE_SAMPLES) })
    }

    /// A vector of length 1 for at least 32 ms of sound.
    pub fn encode(&mut self, sound: &[f32], stop: &RunOptions) -> Result<Vec<f32>> {
        let mut powers = Vec::new();
        for slice in sound.windows(SLICE_SAMPLES).step_by(HOP_SAMPLES) {
            powers.extend(self.spectrum.powers(slice).iter().map(|power| power.max(LEAST_POWER)));
        }
        let inputs = ort::inputs![Tensor::from_array(([powers.len() / BINS, BINS], powers))?];
        Ok(direction(self.session.run_with_options(inputs, stop)?["timbre"].try_extract_tensor()?.1))
    }
}
