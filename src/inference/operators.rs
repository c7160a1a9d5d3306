//! Registers the SIMD kernels of `cartouche_kernels` as custom ONNX Runtime operators, so that a graph can call them.
//! Each operator's name is documented with the shapes of its tensors, as `inputs → outputs`.

use cartouche_kernels::{Activation, HEAD_SIZE, Kernels, Linear, Lookup, Memory, RelativePositions, Subsampling};
use ort::operator::{
    BoxedKernel, ComputeContext, KernelContext, Operator, OperatorDomain, OperatorInput, OperatorOutput,
};
use ort::value::TensorElementType::{self, Float32, Int32};
use ort::value::{DynValueTypeMarker, ValueRef, ValueRefMut};
use ort::{Error, Result};
use rayon::prelude::*;

pub const DOMAIN: &str = "cartouche";

/// `(input [.., inputs], packed layer) → [.., outputs]`, with the attributes `groups`, `outputs` and `normalise`,
/// and a flag from [`ACTIVATIONS`].
pub const LINEAR: &str = "cartouche.Linear";
/// The same, with a third input that is added to the output.
pub const LINEAR_ADD: &str = "cartouche.LinearAdd";
/// `queries, keys and values [1, frames, 3 × width] → [1, frames, width]`.
pub const SELF_ATTENTION: &str = "cartouche.SelfAttention";
/// `(queries, keys and values [batch, 1, 3 × width], positions [batch], past) → ([batch, 1, width], present)`.
/// `past` and `present` are the KV cache, `[batch, heads, positions, 64]`, and must be bound to one buffer.
pub const CACHED_ATTENTION: &str = "cartouche.PastAttention";
/// `[1, frames, width] → memory [1, words]`. Packs the output of Whisper's encoder into 32-bit words, for
/// [`CROSS_ATTENTION`] to read.
pub const PACK_MEMORY: &str = "cartouche.PackMemory";
/// `(queries [batch, 1, heads × width], memory [batch, words], tokens [batch]) → ([batch, 1, heads × width],
/// probabilities [batch, watched, frames])`, with the attributes `frames`, `width` and `watched`, a list of heads.
/// A row whose token is negative is idle, and gets zeros.
pub const CROSS_ATTENTION: &str = "cartouche.CrossAttention";

/// `(queries, keys and values [1, frames, 3 × width], query shift [width], position keys [heads, size, 2 × reach])
/// → [1, frames, width]`.
pub const RELATIVE_ATTENTION: &str = "cartouche.RelativeAttention";
/// `([frames, bands, channels or 1], taps and bias [10, channels]) → [frames / 2, bands / 2, channels]`, with a flag
/// from [`ACTIVATIONS`].
pub const SUBSAMPLE: &str = "cartouche.Subsample";
/// `(values and gates [1, frames, 2 × width], taps and bias [taps + 1, width]) → [1, frames, width]`.
pub const GATE_AND_CONVOLVE: &str = "cartouche.GateAndConvolve";

/// A node has the activation whose attribute is 1, if any.
pub const ACTIVATIONS: [(&str, Activation); 3] =
    [("gelu", Activation::Gelu), ("relu", Activation::Relu), ("silu", Activation::Silu)];

struct Definition {
    name: &'static str,
    inputs: &'static [TensorElementType],
    outputs: &'static [TensorElementType],
    kernels: Kernels,
    create: for<'a> fn(Kernels, &KernelContext<'a>) -> Result<BoxedKernel<'a>>,
}

impl Operator for Definition {
    type Kernel<'a> = BoxedKernel<'a>;

    fn name(&self) -> &str {
        &self.name[DOMAIN.len() + 1..]
    }

    fn inputs(&self) -> impl IntoIterator<Item = OperatorInput> {
        self.inputs.iter().map(|&element| OperatorInput::required(element))
    }

    fn outputs(&self) -> impl IntoIterator<Item = OperatorOutput> {
        self.outputs.iter().map(|&element| OperatorOutput::required(element))
    }

    fn create_kernel<'a>(&self, node: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
        (self.create)(self.kernels, node)
    }
}

pub(super) fn domain(kernels: Kernels) -> Result<OperatorDomain> {
    let define = |name, inputs, outputs, create| Definition { name, inputs, outputs, kernels, create };
    OperatorDomain::new(DOMAIN)?
        .add(define(LINEAR, &[Float32, Int32], &[Float32], linear))?
        .add(define(LINEAR_ADD, &[Float32, Int32, Float32], &[Float32], linear))?
        .add(define(SELF_ATTENTION, &[Float32], &[Float32], self_attention))?
        .add(define(CACHED_ATTENTION, &[Float32, Int32, Int32], &[Float32, Int32], cached_attention))?
        .add(define(RELATIVE_ATTENTION, &[Float32, Float32, Float32], &[Float32], relative_attention))?
        .add(define(SUBSAMPLE, &[Float32, Float32], &[Float32], subsample))?
        .add(define(GATE_AND_CONVOLVE, &[Float32, Float32], &[Float32], gate_and_convolve))?
        .add(define(PACK_MEMORY, &[Float32], &[Int32], pack_memory))?
        .add(define(CROSS_ATTENTION, &[Float32, Int32, Int32], &[Float32, Float32], cross_attention))
}

fn linear<'a>(kernels: Kernels, node: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    let (groups, outputs) = (number(node, "groups")?, number(node, "outputs")?);
    let (normalise, activation) = (number(node, "normalise")? != 0, activation(node));
    let (packed, adds) = (node.constant_input::<DynValueTypeMarker>(1)?, node.inputs()?.len() > 2);
    Ok(Box::new(move |run: &ComputeContext| {
        let (input, residual) = (input(run, 0)?, adds.then(|| input(run, 2)).transpose()?);
        let (shape, input) = input.try_extract_tensor()?;
        let residual = residual.as_ref().map(|residual| residual.try_extract_tensor()).transpose()?;
        let layer =
            Linear { groups, inputs: shape[2] as usize / groups, outputs: outputs / groups, normalise, activation };
        let mut output = output(run, 0, &[shape[0] as usize, shape[1] as usize, outputs])?;
        let packed = packed.try_extract_tensor()?.1;
        kernels.linear(layer, packed, input, residual.map(|(_, data)| data), output.try_extract_tensor_mut()?.1);
        Ok(())
    }))
}

fn self_attention<'a>(kernels: Kernels, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    Ok(Box::new(move |run: &ComputeContext| {
        let input = input(run, 0)?;
        let (shape, input) = input.try_extract_tensor()?;
        let (frames, width) = (shape[1] as usize, shape[2] as usize / 3);
        kernels.self_attention(
            width / HEAD_SIZE,
            input,
            output(run, 0, &[1, frames, width])?.try_extract_tensor_mut()?.1,
        );
        Ok(())
    }))
}

fn cached_attention<'a>(kernels: Kernels, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    Ok(Box::new(move |run: &ComputeContext| {
        let (projected, positions) = (input(run, 0)?, input(run, 1)?);
        let (shape, projected) = projected.try_extract_tensor()?;
        let (batch, width) = (shape[0] as usize, shape[2] as usize / 3);
        let cache_shape: Vec<usize> = input(run, 2)?.shape().iter().map(|&size| size as usize).collect();
        let (mut results, mut present) = (output(run, 0, &[batch, 1, width])?, output(run, 1, &cache_shape)?);
        let (results, present) = (results.try_extract_tensor_mut()?.1, present.try_extract_tensor_mut::<i32>()?.1);
        let rows =
            projected.chunks(3 * width).zip(present.chunks_mut(present.len() / batch)).zip(results.chunks_mut(width));
        for (((projected, kv_cache), result), &position) in rows.zip(positions.try_extract_tensor::<i32>()?.1) {
            kernels.cached_attention(projected, position as usize, kv_cache, result);
        }
        Ok(())
    }))
}

fn relative_attention<'a>(kernels: Kernels, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    Ok(Box::new(move |run: &ComputeContext| {
        let (projected, shift, keys) = (input(run, 0)?, input(run, 1)?, input(run, 2)?);
        let ((shape, projected), (table, keys)) = (projected.try_extract_tensor()?, keys.try_extract_tensor()?);
        let positions =
            RelativePositions { heads: table[0] as usize, query_shift: shift.try_extract_tensor()?.1, keys };
        let mut output = output(run, 0, &[1, shape[1] as usize, shape[2] as usize / 3])?;
        kernels.relative_attention(&positions, projected, output.try_extract_tensor_mut()?.1);
        Ok(())
    }))
}

fn subsample<'a>(kernels: Kernels, node: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    let activation = activation(node);
    Ok(Box::new(move |run: &ComputeContext| {
        let (values, weights) = (input(run, 0)?, input(run, 1)?);
        let ((shape, values), (taps, weights)) = (values.try_extract_tensor()?, weights.try_extract_tensor()?);
        let (input, channels) = ([0, 1, 2].map(|axis| shape[axis] as usize), taps[1] as usize);
        let mut output = output(run, 0, &[input[0].div_ceil(2), input[1].div_ceil(2), channels])?;
        let layer = Subsampling { input, channels, activation };
        kernels.subsample(layer, weights, values, output.try_extract_tensor_mut()?.1);
        Ok(())
    }))
}

fn gate_and_convolve<'a>(kernels: Kernels, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    Ok(Box::new(move |run: &ComputeContext| {
        let (values, weights) = (input(run, 0)?, input(run, 1)?);
        let ((shape, values), weights) = (values.try_extract_tensor()?, weights.try_extract_tensor()?.1);
        let (frames, width) = (shape[1] as usize, shape[2] as usize / 2);
        let mut output = output(run, 0, &[1, frames, width])?;
        kernels.gate_and_convolve(width, weights, values, output.try_extract_tensor_mut()?.1);
        Ok(())
    }))
}

fn pack_memory<'a>(kernels: Kernels, _: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    Ok(Box::new(move |run: &ComputeContext| {
        let input = input(run, 0)?;
        let (shape, input) = input.try_extract_tensor()?;
        let memory = Memory { frames: shape[1] as usize, width: shape[2] as usize };
        kernels.pack_memory(memory, input, output(run, 0, &[1, memory.words()])?.try_extract_tensor_mut()?.1);
        Ok(())
    }))
}

fn cross_attention<'a>(kernels: Kernels, node: &KernelContext<'a>) -> Result<BoxedKernel<'a>> {
    let memory = Memory { frames: number(node, "frames")?, width: number(node, "width")? };
    let watched: Vec<usize> =
        node.get::<Vec<i64>>("watched").unwrap_or_default().iter().map(|&head| head as usize).collect();
    Ok(Box::new(move |run: &ComputeContext| {
        let (queries, packed, tokens) = (input(run, 0)?, input(run, 1)?, input(run, 2)?);
        let (shape, queries) = queries.try_extract_tensor()?;
        let (batch, width, watched_len) = (shape[0] as usize, shape[2] as usize, watched.len() * memory.frames);
        let (packed, tokens) = (packed.try_extract_tensor()?.1, tokens.try_extract_tensor::<i32>()?.1);
        let (mut results, mut probabilities) =
            (output(run, 0, &[batch, 1, width])?, output(run, 1, &[batch, watched.len(), memory.frames])?);
        let (results, probabilities) = (results.try_extract_tensor_mut()?.1, probabilities.try_extract_tensor_mut()?.1);
        let mut probabilities = probabilities.chunks_mut(watched_len.max(1));
        let rows: Vec<_> =
            results.chunks_mut(width).map(|result| (result, probabilities.next().unwrap_or_default())).collect();
        let inputs = queries.par_chunks(width).zip(packed.par_chunks(memory.words())).zip(tokens);
        inputs.zip(rows).for_each(|(((queries, packed), &token), (result, probabilities))| {
            if token < 0 {
                result.fill(0.0);
                probabilities.fill(0.0);
            } else {
                kernels.cross_attention(
                    &Lookup { memory, packed, queries, watched_heads: &watched },
                    result,
                    probabilities,
                );
            }
        });
        Ok(())
    }))
}

fn activation(node: &KernelContext) -> Activation {
    let set = ACTIVATIONS.iter().find(|(name, _)| node.get::<i64>(name) == Some(1));
    set.map_or(Activation::Identity, |&(_, activation)| activation)
}

fn number(node: &KernelContext, name: &str) -> Result<usize> {
    node.get::<i64>(name)
        .map(|value| value as usize)
        .ok_or_else(|| Error::new(format!("the attribute {name} is missing")))
}

fn input(run: &ComputeContext, index: usize) -> Result<ValueRef<'_>> {
    run.input(index)?.ok_or_else(|| Error::new("an input is missing"))
}

fn output<'a>(run: &'a ComputeContext, index: usize, shape: &[usize]) -> Result<ValueRefMut<'a>> {
    run.output(index, shape)?.ok_or_else(|| Error::new("an output is missing"))
}
