//! Converts a Whisper checkpoint into two ONNX graphs. The network is described once, and [`Layers`] decides which
//! operators (our int8 kernels, or ONNX Runtime's own) stand for each part.
//!
//! The encoder takes `mel` and gives `memory`, which each decoder layer attends to. The decoder takes one token for
//! each row of a batch, and gives `logits` and `alignment`, the cross-attention from which words are timed.

use std::path::Path;

use cartouche_kernels::Activation;

use super::attention::Transformer;
use super::settings::{FRAMES, MAX_TOKENS, WhisperSettings};
use crate::error::Result;
use crate::inference::Attribute::Int;
use crate::inference::{Arithmetic, Dense, Graph, Layers, Tensors};
use crate::progress::{Progress, Stage};

/// Writes `encoder.onnx`, `decoder.onnx` and their weights in `folder`, which holds the checkpoint's settings.
pub fn write(tensors: &Tensors, arithmetic: Arithmetic, folder: &Path, progress: &Progress) -> Result<()> {
    let settings = &WhisperSettings::read(folder)?;
    let sizes = &settings.dimensions;
    let layer_done = |layer: usize| {
        progress.report(Stage::Converting, (layer + 1) as f32 / (sizes.encoder_layers + sizes.decoder_layers) as f32);
        progress.check()
    };
    let network = |graph| {
        let transformer = Transformer { layers: Layers { graph, arithmetic }, heads: sizes.heads() };
        Network { settings, tensors, transformer }
    };
    network(Graph::create(folder, "encoder")?).encoder(&layer_done)?;
    network(Graph::create(folder, "decoder")?).decoder(&|layer| layer_done(sizes.encoder_layers + layer))
}

struct Network<'a> {
    settings: &'a WhisperSettings,
    tensors: &'a Tensors,
    transformer: Transformer,
}

impl Network<'_> {
    fn encoder(mut self, layer_done: &dyn Fn(usize) -> Result<()>) -> Result<()> {
        let sizes = &self.settings.dimensions;
        let mel = self.transformer.layers.graph.input::<f32>("mel", &[1, 2 * FRAMES, sizes.mel_bands]);
        let (taps, first) = self.convolution(&mel, "encoder.conv1", 1)?;
        let x = self.transformer.layers.float_dense(&taps, first, None)?;
        let (taps, second) = self.convolution(&x, "encoder.conv2", 2)?;
        let positions = self.tensors.tensor("encoder.embed_positions.weight")?;
        let positions = self.transformer.layers.graph.constant(&[1, FRAMES, sizes.width], &positions)?;
        let mut x = self.transformer.layers.dense(&taps, second, Some(&positions))?;

        for layer in 0..sizes.encoder_layers {
            let name = format!("encoder.layers.{layer}");
            let projected = self.project(&x, &format!("{name}.self_attn"), &["q", "k", "v"])?;
            let attended = self.transformer.self_attention(&projected);
            x = self.add_projected(&x, &attended, &format!("{name}.self_attn.out_proj"))?;
            x = self.feed_forward(&x, &name)?;
            layer_done(layer)?;
        }

        let encoded = self.transformer.layers.normalise(&x, &self.tensors.norm("encoder.layer_norm")?)?;
        self.transformer.output_memory(&encoded)?;
        self.transformer.layers.graph.finish()
    }

    fn decoder(mut self, layer_done: &dyn Fn(usize) -> Result<()>) -> Result<()> {
        let sizes = &self.settings.dimensions;
        let graph = &mut self.transformer.layers.graph;
        let tokens = graph.input::<i32>("tokens", &[Graph::BATCH]);
        let positions = graph.input::<i32>("positions", &[Graph::BATCH]);

        let embeddings = self.tensors.tensor("decoder.embed_tokens.weight")?;
        let vocabulary = embeddings.len() / sizes.width;
        let embedded = self.transformer.layers.embed(&tokens, embeddings, sizes.width)?;
        let graph = &mut self.transformer.layers.graph;
        let places =
            graph.constant(&[MAX_TOKENS, 1, sizes.width], &self.tensors.tensor("decoder.embed_positions.weight")?)?;
        let placed = graph.node("Gather", &[&places, &positions], &[]);
        let mut x = graph.node("Add", &[&embedded, &placed], &[]);

        let (memory, mut alignments) = (self.transformer.input_memory(), Vec::new());
        for layer in 0..sizes.decoder_layers {
            let name = format!("decoder.layers.{layer}");
            let projected = self.project(&x, &format!("{name}.self_attn"), &["q", "k", "v"])?;
            let attended = self.transformer.cached_attention(&projected, layer, &positions)?;
            x = self.add_projected(&x, &attended, &format!("{name}.self_attn.out_proj"))?;

            let heads = self.settings.generation.alignment_heads.iter();
            let watched: Vec<i64> = heads.filter(|head| head.0 == layer).map(|head| head.1 as i64).collect();
            let queries = self.project(&x, &format!("{name}.encoder_attn"), &["q"])?;
            let [keys, values] =
                ["k", "v"].map(|part| self.tensors.dense(&[format!("{name}.encoder_attn.{part}_proj")], None));
            let queries = self.transformer.widen_queries(&queries, keys?)?;
            let (attended, probabilities) = self.transformer.cross_attention(&queries, &memory, &tokens, &watched)?;
            let attended = self.transformer.narrow_values(&attended, values?)?;
            alignments.extend(probabilities);
            x = self.add_projected(&x, &attended, &format!("{name}.encoder_attn.out_proj"))?;
            x = self.feed_forward(&x, &name)?;
            layer_done(layer)?;
        }

        let unembedding = if self.tensors.has("proj_out.weight") { "proj_out" } else { "decoder.embed_tokens" };
        let logits =
            self.transformer.layers.dense(&x, self.tensors.dense(&[unembedding], Some("decoder.layer_norm"))?, None)?;
        let graph = &mut self.transformer.layers.graph;
        graph.output::<f32>(&logits, "logits", &[Graph::BATCH, 1, vocabulary]);
        let heads = graph.node("Concat", &alignments.iter().map(String::as_str).collect::<Vec<_>>(), &[Int("axis", 1)]);
        let axis = graph.vector(&[1i64])?;
        let alignment = graph.node("ReduceMean", &[&heads, &axis], &[Int("keepdims", 0)]);
        graph.output::<f32>(&alignment, "alignment", &[Graph::BATCH, FRAMES]);
        self.transformer.layers.graph.finish()
    }

    /// A convolution three frames wide as a matrix product, which is several times quicker:
    /// gives each output frame's three input frames side by side, and the layer to apply to them.
    fn convolution(&mut self, x: &str, name: &str, stride: usize) -> Result<(String, Dense)> {
        let graph = &mut self.transformer.layers.graph;
        let padding = graph.vector(&[0i64, 1, 0, 0, 1, 0])?;
        let padded = graph.node("Pad", &[x, &padding], &[]);
        let frames: Vec<i32> = (0..2 * FRAMES as i32).step_by(stride).flat_map(|first| first..first + 3).collect();
        let indices = graph.vector(&frames)?;
        let taps = graph.node("Gather", &[&padded, &indices], &[Int("axis", 1)]);
        let taps = graph.reshape(&taps, &[1, frames.len() as i64 / 3, -1])?;

        let mut dense = Dense { activation: Activation::Gelu, ..self.tensors.dense(&[name], None)? };
        let inputs = dense.inputs();
        for row in dense.weights.chunks_mut(inputs) {
            let by_tap: Vec<f32> = (0..3).flat_map(|tap| row.iter().skip(tap).step_by(3).copied()).collect();
            row.copy_from_slice(&by_tap);
        }
        Ok((taps, dense))
    }

    /// Normalises `x`, and gives the named `parts` of an attention side by side.
    fn project(&mut self, x: &str, attention: &str, parts: &[&str]) -> Result<String> {
        let names: Vec<String> = parts.iter().map(|part| format!("{attention}.{part}_proj")).collect();
        self.transformer.layers.dense(x, self.tensors.dense(&names, Some(&format!("{attention}_layer_norm")))?, None)
    }

    fn add_projected(&mut self, x: &str, value: &str, name: &str) -> Result<String> {
        self.transformer.layers.dense(value, self.tensors.dense(&[name], None)?, Some(x))
    }

    fn feed_forward(&mut self, x: &str, layer: &str) -> Result<String> {
        let widen = self.tensors.dense(&[format!("{layer}.fc1")], Some(&format!("{layer}.final_layer_norm")))?;
        let wide = self.transformer.layers.dense(x, Dense { activation: Activation::Gelu, ..widen }, None)?;
        self.add_projected(x, &wide, &format!("{layer}.fc2"))
    }
}
