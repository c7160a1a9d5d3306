//! Whisper's network, described once. [`Layers`] decides which operators stand for each part.
//!
//! The encoder takes `mel` and gives `memory`, which each decoder layer attends to.
//! The decoder takes one token for each row of a batch, and gives `logits` and `alignment`.

use std::path::Path;

use super::checkpoint::Checkpoint;
use super::layers::{Dense, Layers, Norm};
use super::{Arithmetic, FRAMES, MAX_TOKENS};
use crate::error::Result;
use crate::inference::Attribute::Int;
use crate::inference::Graph;
use crate::progress::{Progress, Stage};

/// Writes `encoder.onnx`, `decoder.onnx` and their weights.
pub fn write(checkpoint: &Checkpoint, arithmetic: Arithmetic, folder: &Path, progress: &Progress) -> Result<()> {
    let total = checkpoint.dimensions.encoder_layers + checkpoint.dimensions.decoder_layers;
    let layer_done = |layer: usize| {
        progress.report(Stage::Converting, (layer + 1) as f32 / total as f32);
        progress.check()
    };
    let network = |name| {
        Ok::<_, crate::error::Error>(Network {
            checkpoint,
            layers: Layers::new(Graph::create(folder, name)?, arithmetic, checkpoint.dimensions.heads()),
        })
    };
    network("encoder")?.encoder(&layer_done)?;
    network("decoder")?.decoder(&|layer| layer_done(checkpoint.dimensions.encoder_layers + layer))
}

struct Network<'a> {
    checkpoint: &'a Checkpoint,
    layers: Layers,
}

impl Network<'_> {
    fn encoder(mut self, layer_done: &dyn Fn(usize) -> Result<()>) -> Result<()> {
        let sizes = &self.checkpoint.dimensions;
        let mel = self.layers.graph.input::<f32>("mel", &[1, 2 * FRAMES, sizes.mel_bands]);
        let (taps, first) = self.convolution(&mel, "encoder.conv1", 1)?;
        let x = self.layers.float_dense(&taps, first, None)?;
        let (taps, second) = self.convolution(&x, "encoder.conv2", 2)?;
        let positions = self.checkpoint.tensor("encoder.embed_positions.weight")?;
        let positions = self.layers.graph.constant(&[1, FRAMES, sizes.width], &positions)?;
        let mut x = self.layers.dense(&taps, second, Some(&positions))?;

        for layer in 0..sizes.encoder_layers {
            let name = format!("encoder.layers.{layer}");
            let projected = self.project(&x, &format!("{name}.self_attn"), &["q", "k", "v"])?;
            let attended = self.layers.self_attention(&projected);
            x = self.add_projected(&x, &attended, &format!("{name}.self_attn.out_proj"))?;
            x = self.feed_forward(&x, &name)?;
            layer_done(layer)?;
        }

        let encoded = self.layers.normalise(&x, &self.norm("encoder.layer_norm")?)?;
        self.layers.output_memory(&encoded)?;
        self.layers.graph.finish()
    }

    fn decoder(mut self, layer_done: &dyn Fn(usize) -> Result<()>) -> Result<()> {
        let sizes = &self.checkpoint.dimensions;
        let graph = &mut self.layers.graph;
        let tokens = graph.input::<i32>("tokens", &[Graph::BATCH]);
        let positions = graph.input::<i32>("positions", &[Graph::BATCH]);

        let embeddings = self.checkpoint.tensor("decoder.embed_tokens.weight")?;
        let vocabulary = embeddings.len() / sizes.width;
        let embedded = self.layers.embed(&tokens, embeddings, sizes.width)?;
        let graph = &mut self.layers.graph;
        let places = graph
            .constant(&[MAX_TOKENS, 1, sizes.width], &self.checkpoint.tensor("decoder.embed_positions.weight")?)?;
        let placed = graph.node("Gather", &[&places, &positions], &[]);
        let mut x = graph.node("Add", &[&embedded, &placed], &[]);

        let (memory, mut alignments) = (self.layers.input_memory(), Vec::new());
        for layer in 0..sizes.decoder_layers {
            let name = format!("decoder.layers.{layer}");
            let projected = self.project(&x, &format!("{name}.self_attn"), &["q", "k", "v"])?;
            let attended = self.layers.past_attention(&projected, layer, &positions)?;
            x = self.add_projected(&x, &attended, &format!("{name}.self_attn.out_proj"))?;

            let heads = self.checkpoint.generation.alignment_heads.iter();
            let watched: Vec<i64> = heads.filter(|head| head.0 == layer).map(|head| head.1 as i64).collect();
            let queries = self.project(&x, &format!("{name}.encoder_attn"), &["q"])?;
            let [keys, values] = ["k", "v"].map(|part| self.dense(&[format!("{name}.encoder_attn.{part}_proj")], None));
            let queries = self.layers.widen_queries(&queries, keys?)?;
            let (attended, probabilities) = self.layers.cross_attention(&queries, &memory, &tokens, &watched)?;
            let attended = self.layers.narrow_values(&attended, values?)?;
            alignments.extend(probabilities);
            x = self.add_projected(&x, &attended, &format!("{name}.encoder_attn.out_proj"))?;
            x = self.feed_forward(&x, &name)?;
            layer_done(layer)?;
        }

        let unembedding = if self.checkpoint.has("proj_out.weight") { "proj_out" } else { "decoder.embed_tokens" };
        let logits = self.layers.dense(&x, self.dense(&[unembedding.into()], Some("decoder.layer_norm"))?, None)?;
        let graph = &mut self.layers.graph;
        graph.output::<f32>(&logits, "logits", &[Graph::BATCH, 1, vocabulary]);
        let heads = graph.node("Concat", &alignments.iter().map(String::as_str).collect::<Vec<_>>(), &[Int("axis", 1)]);
        let axis = graph.vector(&[1i64])?;
        let alignment = graph.node("ReduceMean", &[&heads, &axis], &[Int("keepdims", 0)]);
        graph.output::<f32>(&alignment, "alignment", &[Graph::BATCH, FRAMES]);
        self.layers.graph.finish()
    }

    /// A convolution three frames wide as a matrix product, which is several times quicker:
    /// gives each output frame's three input frames side by side, and the layer to apply to them.
    fn convolution(&mut self, x: &str, name: &str, stride: usize) -> Result<(String, Dense)> {
        let graph = &mut self.layers.graph;
        let padding = graph.vector(&[0i64, 1, 0, 0, 1, 0])?;
        let padded = graph.node("Pad", &[x, &padding], &[]);
        let frames: Vec<i32> = (0..2 * FRAMES as i32).step_by(stride).flat_map(|first| first..first + 3).collect();
        let indices = graph.vector(&frames)?;
        let taps = graph.node("Gather", &[&padded, &indices], &[Int("axis", 1)]);
        let taps = graph.reshape(&taps, &[1, frames.len() as i64 / 3, -1])?;

        let mut dense = Dense { gelu: true, ..self.dense(&[name.into()], None)? };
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
        self.layers.dense(x, self.dense(&names, Some(&format!("{attention}_layer_norm")))?, None)
    }

    fn add_projected(&mut self, x: &str, value: &str, name: &str) -> Result<String> {
        self.layers.dense(value, self.dense(&[name.into()], None)?, Some(x))
    }

    fn feed_forward(&mut self, x: &str, layer: &str) -> Result<String> {
        let widen = self.dense(&[format!("{layer}.fc1")], Some(&format!("{layer}.final_layer_norm")))?;
        let wide = self.layers.dense(x, Dense { gelu: true, ..widen }, None)?;
        self.add_projected(x, &wide, &format!("{layer}.fc2"))
    }

    /// The named layers as one, their outputs side by side.
    fn dense(&self, names: &[String], norm: Option<&str>) -> Result<Dense> {
        let tensor = |name: &str, part: &str| self.checkpoint.tensor(&format!("{name}.{part}"));
        let mut dense = Dense { weights: Vec::new(), bias: Vec::new(), groups: 1, norm: None, gelu: false };
        for name in names {
            let mut weights = tensor(name, "weight")?;
            if self.checkpoint.has(&format!("{name}.bias")) {
                dense.bias.extend(tensor(name, "bias")?);
            } else {
                dense.bias.resize(dense.bias.len() + weights.len() / self.checkpoint.dimensions.width, 0.0);
            }
            weights.splice(..0, dense.weights);
            dense.weights = weights;
        }
        dense.norm = norm.map(|name| self.norm(name)).transpose()?;
        Ok(dense)
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let [scale, shift] = ["weight", "bias"].map(|part| self.checkpoint.tensor(&format!("{name}.{part}")));
        Ok(Norm { scale: scale?, shift: shift? })
    }
}
