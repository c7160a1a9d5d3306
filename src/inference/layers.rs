//! Adds the layers that Whisper and Parakeet share (linear, embedding, normalisation) to an ONNX graph, so that each
//! network is described once. [`Arithmetic`] chooses their nodes: our custom operators, or ONNX Runtime's own in int8
//! or in floats.

use cartouche_kernels::{Activation, HEAD_SIZE, Kernels, Linear, sign};
use rayon::prelude::*;

use super::Attribute::{self, Int};
use super::{Arithmetic, Graph, operators, weights};
use crate::error::Result;

/// This many channels are rotated together before quantising. Every layer's input width must be a multiple of it.
const ROTATION: usize = HEAD_SIZE;

/// A linear layer, with the layer normalisation before it and the activation after it.
pub struct Dense {
    /// The weights, with a row for each output.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    /// Each group of outputs reads only its own share of the inputs.
    pub groups: usize,
    pub norm: Option<Norm>,
    pub activation: Activation,
}

pub struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
}

impl Dense {
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.bias.len()
    }

    /// Moves the normalisation's shift into the bias, where it is not rounded, and gives each input's scale.
    fn fold_shift(&mut self) -> Vec<f32> {
        let inputs = self.inputs();
        let Some(Norm { scale, shift }) = &self.norm else { return vec![1.0; inputs] };
        self.weights.par_chunks(inputs).zip(&mut self.bias).for_each(|(row, bias)| {
            *bias += row.iter().zip(shift).map(|(weight, shift)| weight * shift).sum::<f32>();
        });
        scale.clone()
    }

    /// Makes the layer take inputs that [`Layers::rotate`] has rotated.
    pub fn rotate(&mut self) {
        self.weights.par_chunks_mut(ROTATION).for_each(hadamard);
    }

    /// Each group's weights with a row for each input, as ONNX has them.
    pub fn transposed(&self) -> Vec<f32> {
        let groups = self.weights.chunks(self.weights.len() / self.groups);
        groups.flat_map(|group| weights::transposed(group, self.inputs())).collect()
    }
}

/// A graph that is being written. The methods add nodes to it, and take and return the names of its values.
pub struct Layers {
    pub graph: Graph,
    pub arithmetic: Arithmetic,
}

impl Layers {
    /// An embedding layer: looks up each token's row of `table`.
    pub fn embed(&mut self, tokens: &str, table: Vec<f32>, width: usize) -> Result<String> {
        let (graph, shape) = (&mut self.graph, [table.len() / width, 1, width]);
        if let Arithmetic::Float = self.arithmetic {
            let table = graph.constant(&shape, &table)?;
            return Ok(graph.node("Gather", &[&table, tokens], &[]));
        }
        let (bytes, scales) = weights::to_int8(&table, width);
        let (bytes, scales) = (graph.constant(&shape, &bytes)?, graph.constant(&[scales.len(), 1, 1], &scales)?);
        let [row, scale] = [bytes, scales].map(|table| graph.node("Gather", &[&table, tokens], &[]));
        let row = graph.cast::<f32>(&row);
        Ok(graph.node("Mul", &[&row, &scale], &[]))
    }

    pub fn dense(&mut self, x: &str, dense: Dense, residual: Option<&str>) -> Result<String> {
        match self.arithmetic {
            Arithmetic::Kernels(kernels) => self.kernel_dense(kernels, x, dense, residual),
            Arithmetic::Portable => self.int8_dense(x, dense, residual),
            Arithmetic::Float => self.float_dense(x, dense, residual),
        }
    }

    pub fn kernel_dense(
        &mut self,
        kernels: Kernels,
        x: &str,
        mut dense: Dense,
        residual: Option<&str>,
    ) -> Result<String> {
        let layer = Linear {
            groups: dense.groups,
            inputs: dense.inputs(),
            outputs: dense.bias.len() / dense.groups,
            normalise: dense.norm.is_some(),
            activation: dense.activation,
        };
        let gain = dense.fold_shift();
        let packed = self.graph.vector(&kernels.pack_linear(layer, &gain, &dense.weights, &dense.bias))?;
        let sizes = [
            Int("groups", dense.groups as i64),
            Int("outputs", dense.bias.len() as i64),
            Int("normalise", layer.normalise.into()),
        ];
        let attributes = [sizes, activation_flags(layer.activation)].concat();
        Ok(match residual {
            Some(residual) => self.graph.node(operators::LINEAR_ADD, &[x, &packed, residual], &attributes),
            None => self.graph.node(operators::LINEAR, &[x, &packed], &attributes),
        })
    }

    fn int8_dense(&mut self, x: &str, mut dense: Dense, residual: Option<&str>) -> Result<String> {
        let mut x = x.to_owned();
        if dense.norm.is_some() {
            let gain = dense.fold_shift();
            let gain = self.graph.vector(&gain)?;
            x = self.graph.node("LayerNormalization", &[&x, &gain], &[]);
        }
        let x = self.rotate(&x)?;
        dense.rotate();
        let [weights, scales] = self.graph.int8_matrix(&[], &dense.weights, dense.inputs())?;
        let bias = self.graph.vector(&dense.bias)?;
        let y = self.graph.node("com.microsoft.DynamicQuantizeMatMul", &[&x, &weights, &scales, "", &bias], &[]);
        Ok(self.finish_dense(y, dense.activation, residual))
    }

    /// Rotates `x` by an orthogonal matrix, as the kernels do and for the same reason:
    /// a few outsize channels would otherwise take all of int8's range.
    pub fn rotate(&mut self, x: &str) -> Result<String> {
        let mut matrix = vec![0.0; ROTATION * ROTATION];
        matrix.iter_mut().step_by(ROTATION + 1).for_each(|diagonal| *diagonal = 1.0);
        matrix.chunks_mut(ROTATION).for_each(hadamard);
        let (blocks, matrix) =
            (self.graph.reshape(x, &[-1, ROTATION as i64])?, self.graph.constant(&[ROTATION; 2], &matrix)?);
        let (turned, shape) =
            (self.graph.node("MatMul", &[&blocks, &matrix], &[]), self.graph.node("Shape", &[x], &[]));
        Ok(self.graph.node("Reshape", &[&turned, &shape], &[]))
    }

    pub fn normalise(&mut self, x: &str, norm: &Norm) -> Result<String> {
        let (scale, shift) = (self.graph.vector(&norm.scale)?, self.graph.vector(&norm.shift)?);
        Ok(self.graph.node("LayerNormalization", &[x, &scale, &shift], &[]))
    }

    pub fn float_dense(&mut self, x: &str, dense: Dense, residual: Option<&str>) -> Result<String> {
        let x = dense.norm.as_ref().map_or(Ok(x.to_owned()), |norm| self.normalise(x, norm))?;
        let weights = self.graph.constant(&[dense.inputs(), dense.bias.len()], &dense.transposed())?;
        let (product, bias) = (self.graph.node("MatMul", &[&x, &weights], &[]), self.graph.vector(&dense.bias)?);
        let y = self.graph.node("Add", &[&product, &bias], &[]);
        Ok(self.finish_dense(y, dense.activation, residual))
    }

    /// Applies an activation with the runtime's own operators.
    pub fn activate(&mut self, x: String, activation: Activation) -> String {
        match activation {
            Activation::Identity => x,
            Activation::Gelu => self.graph.node("com.microsoft.Gelu", &[&x], &[]),
            Activation::Relu => self.graph.node("Relu", &[&x], &[]),
            Activation::Silu => self.gate(&x, &x),
        }
    }

    /// `value × sigmoid(gate)`.
    pub fn gate(&mut self, value: &str, gate: &str) -> String {
        let share = self.graph.node("Sigmoid", &[gate], &[]);
        self.graph.node("Mul", &[value, &share], &[])
    }

    fn finish_dense(&mut self, y: String, activation: Activation, residual: Option<&str>) -> String {
        let y = self.activate(y, activation);
        match residual {
            Some(residual) => self.graph.node("Add", &[&y, residual], &[]),
            None => y,
        }
    }
}

/// The attributes that give one of our operators its activation.
pub fn activation_flags(activation: Activation) -> [Attribute<'static>; 3] {
    operators::ACTIVATIONS.map(|(name, flagged)| Int(name, (flagged == activation).into()))
}

/// The orthonormal Walsh-Hadamard transform of a block, after each channel's fixed sign.
fn hadamard(block: &mut [f32]) {
    let scale = (block.len() as f32).sqrt().recip();
    block.iter_mut().enumerate().for_each(|(channel, value)| *value *= sign(channel) * scale);
    for half in (0..block.len().ilog2()).map(|stage| 1 << stage) {
        for pair in block.chunks_mut(2 * half) {
            let (low, high) = pair.split_at_mut(half);
            low.iter_mut().zip(high).for_each(|(low, high)| (*low, *high) = (*low + *high, *low - *high));
        }
    }
}
