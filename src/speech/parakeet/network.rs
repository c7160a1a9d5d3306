//! Writes Parakeet's two graphs, and describes the decoder's.
//!
//! The decoder is one step of the prediction network, an LSTM, and of the joint network, for each slot of a batch.
//! It takes a `token`, the LSTM's `state` before that token, and an encoder `frame`. It gives the `logits` of the next
//! token and of its duration, and the `next_state`.

use std::path::Path;

use cartouche_kernels::Activation;

use super::encoder::Encoder;
use super::settings::ParakeetSettings;
use crate::error::Result;
use crate::inference::Attribute::Int;
use crate::inference::{Arithmetic, Dense, Graph, Layers, Tensors};
use crate::progress::Progress;

/// Writes `encoder.onnx`, `decoder.onnx` and their weights in `folder`, which holds the checkpoint's settings.
pub fn write(tensors: &Tensors, arithmetic: Arithmetic, folder: &Path, progress: &Progress) -> Result<()> {
    let settings = &ParakeetSettings::read(folder)?;
    Encoder { settings, tensors, layers: Layers { graph: Graph::create(folder, "encoder")?, arithmetic } }
        .write(progress)?;
    decoder(settings, tensors, Layers { graph: Graph::create(folder, "decoder")?, arithmetic })
}

fn decoder(settings: &ParakeetSettings, tensors: &Tensors, mut layers: Layers) -> Result<()> {
    let (width, state_shape) = (settings.decoder_width, [Graph::BATCH, 1, settings.state_len()]);
    let token = layers.graph.input::<i32>("token", &[Graph::BATCH]);
    let state = layers.graph.input::<f32>("state", &state_shape);
    let frame = layers.graph.input::<f32>("frame", &[Graph::BATCH, 1, width]);

    let mut x = layers.embed(&token, tensors.tensor("decoder.embedding.weight")?, width)?;
    let mut next_state = Vec::new();
    for layer in 0..settings.decoder_layers {
        let graph = &mut layers.graph;
        let [start, end, axis] =
            [2 * layer * width, 2 * (layer + 1) * width, 2].map(|value| graph.vector(&[value as i64]));
        let own = graph.node("Slice", &[&state, &start?, &end?, &axis?], &[]);
        let [hidden, cell] = graph.split(&own);
        let both = graph.node("Concat", &[&x, &hidden], &[Int("axis", -1)]);

        let gates = layers.dense(&both, lstm_gates(tensors, layer, width)?, None)?;
        let [input, forget, candidate, output] = layers.graph.split(&gates);
        let candidate = layers.graph.node("Tanh", &[&candidate], &[]);
        let (kept, added) = (layers.gate(&cell, &forget), layers.gate(&candidate, &input));
        let cell = layers.graph.node("Add", &[&kept, &added], &[]);
        let squashed = layers.graph.node("Tanh", &[&cell], &[]);
        x = layers.gate(&squashed, &output);
        next_state.extend([x.clone(), cell]);
    }
    let joined = layers.dense(&x, tensors.dense(&["decoder.decoder_projector"], None)?, Some(&frame))?;
    let joined = layers.activate(joined, Activation::Relu);
    let logits = layers.dense(&joined, tensors.dense(&["joint.head"], None)?, None)?;

    let mut graph = layers.graph;
    let next_state =
        graph.node("Concat", &next_state.iter().map(String::as_str).collect::<Vec<_>>(), &[Int("axis", -1)]);
    graph.output::<f32>(&logits, "logits", &[Graph::BATCH, 1, settings.vocabulary + settings.durations.len()]);
    graph.output::<f32>(&next_state, "next_state", &state_shape);
    graph.finish()
}

/// An LSTM layer's four gates as one linear layer, over its input and its hidden state side by side.
fn lstm_gates(tensors: &Tensors, layer: usize, width: usize) -> Result<Dense> {
    let tensor = |part: &str| tensors.tensor(&format!("decoder.lstm.{part}_l{layer}"));
    let (of_input, of_hidden) = (tensor("weight_ih")?, tensor("weight_hh")?);
    let weights = of_input.chunks(width).zip(of_hidden.chunks(width)).flat_map(|(a, b)| [a, b].concat()).collect();
    let bias = tensor("bias_ih")?.iter().zip(tensor("bias_hh")?).map(|(a, b)| a + b).collect();
    Ok(Dense { weights, bias, groups: 1, norm: None, activation: Activation::Identity })
}
