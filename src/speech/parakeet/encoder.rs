//! The graph of Parakeet's encoder, a FastConformer (Rekesh et al., 2023).
//!
//! It takes `mel`, and gives `frames`: the encoder's output, projected to the joint network's width.

use cartouche_kernels::{Activation, POSITION_MARGIN, position_keys};

use super::settings::{MAX_FRAMES, ParakeetSettings, SUBSAMPLING};
use crate::error::Result;
use crate::inference::Attribute::{Int, Ints};
use crate::inference::weights::transposed;
use crate::inference::{Dense, Graph, Layers, Tensors, activation_flags, operators};
use crate::progress::{Progress, Stage};

/// The position keys cover distances from `-REACH` to `REACH - 1` frames.
const REACH: usize = MAX_FRAMES + POSITION_MARGIN;
const BATCH_NORM_EPSILON: f32 = 1e-5;

pub struct Encoder<'a> {
    pub settings: &'a ParakeetSettings,
    pub tensors: &'a Tensors,
    pub layers: Layers,
}

impl Encoder<'_> {
    pub fn write(mut self, progress: &Progress) -> Result<()> {
        let sizes = &self.settings.encoder;
        let mel = self.layers.graph.input::<f32>("mel", &[Graph::ANY, sizes.mel_bands, 1]);
        let mut x = self.subsample(&mel)?;
        for layer in 0..sizes.layers {
            let name = format!("encoder.layers.{layer}");
            x = self.feed_forward(&x, &name, "feed_forward1")?;
            x = self.attention(&x, &name)?;
            x = self.convolution(&x, &name)?;
            x = self.feed_forward(&x, &name, "feed_forward2")?;
            x = self.layers.normalise(&x, &self.tensors.norm(&format!("{name}.norm_out"))?)?;
            progress.report(Stage::Converting, (layer + 1) as f32 / sizes.layers as f32);
            progress.check()?;
        }
        let frames = self.layers.dense(&x, self.tensors.dense(&["encoder_projector"], None)?, None)?;
        self.layers.graph.output::<f32>(&frames, "frames", &[1, Graph::ANY, self.settings.decoder_width]);
        self.layers.graph.finish()
    }

    /// Three strided convolutions, then a linear layer: from `[rows, bands, 1]` to `[1, frames, width]`.
    fn subsample(&mut self, mel: &str) -> Result<String> {
        let sizes = &self.settings.encoder;
        let name = |layer: usize| format!("encoder.subsampling.layers.{layer}");
        let mut x = mel.to_owned();
        if self.layers.arithmetic.kernels().is_some() {
            x = self.strided_kernel(&x, &name(0), Activation::Relu)?;
            for depthwise in [2, 5] {
                x = self.strided_kernel(&x, &name(depthwise), Activation::Identity)?;
                let pointwise = self.tensors.dense(&[name(depthwise + 1)], None)?;
                x = self.layers.dense(&x, Dense { activation: Activation::Relu, ..pointwise }, None)?;
            }
        } else {
            x = self.layers.graph.reshape(&x, &[1, 1, -1, sizes.mel_bands as i64])?;
            for (layer, side, groups) in
                [(0, 3, 1), (2, 3, sizes.channels), (3, 1, 1), (5, 3, sizes.channels), (6, 1, 1)]
            {
                let Dense { weights, bias, .. } = self.tensors.dense(&[name(layer)], None)?;
                let (graph, shape) =
                    (&mut self.layers.graph, [bias.len(), weights.len() / bias.len() / side / side, side, side]);
                let (weights, bias, padding) =
                    (graph.constant(&shape, &weights)?, graph.vector(&bias)?, side as i64 / 2);
                let attributes =
                    [Int("group", groups as i64), Ints("pads", &[padding; 4]), Ints("strides", &[padding + 1; 2])];
                x = graph.node("Conv", &[&x, &weights, &bias], &attributes);
                x = self.layers.activate(x, if groups == 1 { Activation::Relu } else { Activation::Identity });
            }
            x = self.layers.graph.node("Transpose", &[&x], &[Ints("perm", &[0, 2, 3, 1])]);
        }

        // The checkpoint's layer reads a frame channel by channel, and `x` holds it band by band.
        let bands = sizes.mel_bands / SUBSAMPLING;
        let mut dense = self.tensors.dense(&["encoder.subsampling.linear"], None)?;
        dense.weights = dense.weights.chunks(sizes.channels * bands).flat_map(|row| transposed(row, bands)).collect();
        let x = self.layers.graph.reshape(&x, &[1, -1, (sizes.channels * bands) as i64])?;
        self.layers.dense(&x, scaled(dense, if sizes.scale_input { (sizes.width as f32).sqrt() } else { 1.0 }), None)
    }

    fn strided_kernel(&mut self, x: &str, name: &str, activation: Activation) -> Result<String> {
        let taps = self.taps_and_bias(self.tensors.dense(&[name], None)?)?;
        Ok(self.layers.graph.node(operators::SUBSAMPLE, &[x, &taps], &activation_flags(activation)))
    }

    /// A depthwise convolution as our kernels take it: a row of channels for each tap, then the biases.
    fn taps_and_bias(&mut self, depthwise: Dense) -> Result<String> {
        let shape = [depthwise.inputs() + 1, depthwise.bias.len()];
        self.layers.graph.constant(&shape, &[depthwise.transposed(), depthwise.bias].concat())
    }

    /// A Conformer adds half of each of its two feed-forward modules.
    fn feed_forward(&mut self, x: &str, layer: &str, module: &str) -> Result<String> {
        let widen =
            self.tensors.dense(&[format!("{layer}.{module}.linear1")], Some(&format!("{layer}.norm_{module}")))?;
        let wide = self.layers.dense(x, Dense { activation: Activation::Silu, ..widen }, None)?;
        let narrow = self.tensors.dense(&[format!("{layer}.{module}.linear2")], None)?;
        self.layers.dense(&wide, scaled(narrow, 0.5), Some(x))
    }

    fn attention(&mut self, x: &str, layer: &str) -> Result<String> {
        let (sizes, tensors) = (&self.settings.encoder, self.tensors);
        let name = |part: &str| format!("{layer}.self_attn.{part}");
        let mut project =
            tensors.dense(&["q_proj", "k_proj", "v_proj"].map(name), Some(&format!("{layer}.norm_self_att")))?;
        // Queries add `bias_u` for their content scores. Adding a shift gives `bias_v`, for their position scores.
        let (content, position) = (tensors.tensor(&name("bias_u"))?, tensors.tensor(&name("bias_v"))?);
        project.bias.iter_mut().zip(&content).for_each(|(bias, content)| *bias += content);
        let shift: Vec<f32> = position.iter().zip(&content).map(|(position, content)| position - content).collect();
        let keys = position_keys(&tensors.tensor(&name("relative_k_proj.weight"))?, REACH);

        let projected = self.layers.dense(x, project, None)?;
        let graph = &mut self.layers.graph;
        let (shift, keys) =
            (graph.vector(&shift)?, graph.constant(&[sizes.heads, sizes.width / sizes.heads, 2 * REACH], &keys)?);
        let attended = match self.layers.arithmetic.kernels() {
            Some(_) => graph.node(operators::RELATIVE_ATTENTION, &[&projected, &shift, &keys], &[]),
            None => portable_attention(graph, &projected, &shift, &keys, [sizes.heads, sizes.width / sizes.heads])?,
        };
        self.layers.dense(&attended, tensors.dense(&[name("o_proj")], None)?, Some(x))
    }

    fn convolution(&mut self, x: &str, layer: &str) -> Result<String> {
        let (tensors, name) = (self.tensors, |part: &str| format!("{layer}.conv.{part}"));
        let widen = tensors.dense(&[name("pointwise_conv1")], Some(&format!("{layer}.norm_conv")))?;
        let wide = self.layers.dense(x, widen, None)?;

        // The batch normalisation is folded into the convolution before it.
        let (mut depthwise, norm) = (tensors.dense(&[name("depthwise_conv")], None)?, tensors.norm(&name("norm"))?);
        let (means, variances) =
            (tensors.tensor(&name("norm.running_mean"))?, tensors.tensor(&name("norm.running_var"))?);
        let (taps, width) = (depthwise.inputs(), depthwise.bias.len());
        for (channel, (weights, bias)) in depthwise.weights.chunks_mut(taps).zip(&mut depthwise.bias).enumerate() {
            let scale = norm.scale[channel] / (variances[channel] + BATCH_NORM_EPSILON).sqrt();
            weights.iter_mut().for_each(|weight| *weight *= scale);
            *bias = (*bias - means[channel]) * scale + norm.shift[channel];
        }

        let convolved = if self.layers.arithmetic.kernels().is_some() {
            let taps = self.taps_and_bias(depthwise)?;
            self.layers.graph.node(operators::GATE_AND_CONVOLVE, &[&wide, &taps], &[])
        } else {
            let [values, gates] = self.layers.graph.split(&wide);
            let (gated, graph) = (self.layers.gate(&values, &gates), &mut self.layers.graph);
            let (weights, bias) =
                (graph.constant(&[width, 1, taps], &depthwise.weights)?, graph.vector(&depthwise.bias)?);
            let by_channel = graph.node("Transpose", &[&gated], &[Ints("perm", &[0, 2, 1])]);
            let attributes = [Int("group", width as i64), Ints("pads", &[taps as i64 / 2; 2])];
            let convolved = graph.node("Conv", &[&by_channel, &weights, &bias], &attributes);
            let by_frame = graph.node("Transpose", &[&convolved], &[Ints("perm", &[0, 2, 1])]);
            self.layers.activate(by_frame, Activation::Silu)
        };
        self.layers.dense(&convolved, tensors.dense(&[name("pointwise_conv2")], None)?, Some(x))
    }
}

fn scaled(mut dense: Dense, factor: f32) -> Dense {
    dense.weights.iter_mut().chain(&mut dense.bias).for_each(|value| *value *= factor);
    dense
}

/// What [`operators::RELATIVE_ATTENTION`] does, in the runtime's own operators.
fn portable_attention(
    graph: &mut Graph,
    projected: &str,
    shift: &str,
    keys: &str,
    [heads, size]: [usize; 2],
) -> Result<String> {
    let [queries, content_keys, values] = graph.split(projected);
    let frames = graph.node("Shape", &[projected], &[Int("start", 1), Int("end", 2)]);
    let (reach, zero, one, minus_one) =
        (graph.vector(&[REACH as i64])?, graph.vector(&[0i64])?, graph.vector(&[1i64])?, graph.vector(&[-1i64])?);
    let last_axis = &minus_one;

    let (shifted, scale) = (graph.node("Add", &[&queries, shift], &[]), graph.vector(&[(size as f32).sqrt().recip()])?);
    let shifted = graph.node("Mul", &[&shifted, &scale], &[]);
    let shifted = graph.reshape(&shifted, &[1, -1, heads as i64, size as i64])?;
    let by_head = graph.node("Transpose", &[&shifted], &[Ints("perm", &[0, 2, 1, 3])]);
    let [first, end] = ["Sub", "Add"].map(|operator| graph.node(operator, &[&reach, &frames], &[]));
    let keys = graph.node("Slice", &[keys, &first, &end, last_axis], &[]);
    let by_distance = graph.node("MatMul", &[&by_head, &keys], &[]);

    // Row i needs its columns from frames - 1 - i on. Read as rows that are one shorter, they line up.
    let flat = graph.reshape(&by_distance, &[0, 0, -1])?;
    let start = graph.node("Sub", &[&frames, &one], &[]);
    let flat = graph.node("Slice", &[&flat, &start, &minus_one, last_axis], &[]);
    let shape = graph.node("Concat", &[&zero, &zero, &frames, &minus_one], &[Int("axis", 0)]);
    let skewed = graph.node("Reshape", &[&flat, &shape], &[]);
    let bias = graph.node("Slice", &[&skewed, &zero, &frames, last_axis], &[]);
    let inputs = [&queries, &content_keys, &values, "", "", &bias];
    Ok(graph.node("com.microsoft.MultiHeadAttention", &inputs, &[Int("num_heads", heads as i64)]))
}
