//! Adds Whisper's three kinds of attention to an ONNX graph: the encoder's self-attention, the decoder's over its KV
//! cache, and cross-attention.
//!
//! Cross-attention never computes keys or values. A head's keys and values are linear maps of the encoder's frames, so
//! its query is taken back through the keys' map, attends to the frames themselves, and the result goes through the
//! values' map. That takes more arithmetic, but all layers and heads then read one "memory" (the encoder's output), a
//! tenth the size of their keys and values, and the decoder is bound by memory bandwidth.

use cartouche_kernels::{HEAD_SIZE, Memory};

use super::settings::{FRAMES, MAX_TOKENS};
use crate::error::Result;
use crate::inference::Attribute::{Int, Ints};
use crate::inference::{Arithmetic, Dense, Graph, Layers, operators};

/// Adds attention to a graph, for a model with `heads` heads.
pub struct Transformer {
    pub layers: Layers,
    pub heads: usize,
}

impl Transformer {
    /// The encoder's attention, from queries, keys and values side by side.
    pub fn self_attention(&mut self, projected: &str) -> String {
        if let Arithmetic::Kernels(_) = self.layers.arithmetic {
            return self.layers.graph.node(operators::SELF_ATTENTION, &[projected], &[]);
        }
        let [queries, keys, values] = self.layers.graph.split(projected);
        self.layers.graph.node(
            "com.microsoft.MultiHeadAttention",
            &[&queries, &keys, &values],
            &[Int("num_heads", self.heads as i64)],
        )
    }

    /// The decoder's self-attention over its KV cache. Each `past_*` must be bound to the same buffer as its `present_*`.
    pub fn cached_attention(&mut self, projected: &str, layer: usize, positions: &str) -> Result<String> {
        let (graph, shape) = (&mut self.layers.graph, [Graph::BATCH, self.heads, MAX_TOKENS, HEAD_SIZE]);
        if let Arithmetic::Kernels(_) = self.layers.arithmetic {
            let past = graph.input::<i32>(&format!("past_{layer}"), &shape);
            let [attended, present] =
                graph.node_with_outputs(operators::CACHED_ATTENTION, &[projected, positions, &past], &[]);
            graph.output::<i32>(&present, &format!("present_{layer}"), &shape);
            return Ok(attended);
        }
        let (last, one) = (graph.node("ReduceMax", &[positions], &[Int("keepdims", 0)]), graph.constant(&[], &[1i32])?);
        let longest = graph.node("Add", &[&last, &one], &[]);
        let [keys, values] = ["keys", "values"].map(|part| graph.input::<f32>(&format!("past_{layer}_{part}"), &shape));
        let [attended, new_keys, new_values] = graph.node_with_outputs(
            "com.microsoft.GroupQueryAttention",
            &[projected, "", "", &keys, &values, positions, &longest],
            &[Int("num_heads", self.heads as i64), Int("kv_num_heads", self.heads as i64)],
        );
        graph.output::<f32>(&new_keys, &format!("present_{layer}_keys"), &shape);
        graph.output::<f32>(&new_values, &format!("present_{layer}_values"), &shape);
        Ok(attended)
    }

    fn memory(&self) -> Memory {
        Memory { frames: FRAMES, width: self.heads * HEAD_SIZE }
    }

    /// Makes the encoder's frames its graph's output, in the form that [`Self::input_memory`] reads.
    pub fn output_memory(&mut self, encoded: &str) -> Result<()> {
        let memory = self.memory();
        if let Arithmetic::Kernels(_) = self.layers.arithmetic {
            let turned = self.layers.rotate(encoded)?;
            let packed = self.layers.graph.node(operators::PACK_MEMORY, &[&turned], &[]);
            self.layers.graph.output::<i32>(&packed, "memory", &[1, memory.words()]);
        } else {
            self.layers.graph.output::<f32>(encoded, "memory", &[1, FRAMES, memory.width]);
        }
        Ok(())
    }

    pub fn input_memory(&mut self) -> String {
        let memory = self.memory();
        match self.layers.arithmetic {
            Arithmetic::Kernels(_) => self.layers.graph.input::<i32>("memory", &[Graph::BATCH, memory.words()]),
            _ => self.layers.graph.input::<f32>("memory", &[Graph::BATCH, FRAMES, memory.width]),
        }
    }

    /// Makes each head's query as wide as a frame. The keys' bias is left out: it changes no probability.
    pub fn widen_queries(&mut self, queries: &str, keys: Dense) -> Result<String> {
        let keys = self.by_head(keys);
        let (weights, bias) = (keys.transposed(), vec![0.0; self.heads * keys.inputs()]);
        self.grouped_dense(queries, Dense { weights, bias, ..keys })
    }

    /// Applies the value projection to each head's weighted mean of the frames.
    pub fn narrow_values(&mut self, attended: &str, values: Dense) -> Result<String> {
        self.grouped_dense(attended, self.by_head(values))
    }

    /// Each head's weighted mean of the frames, and the probabilities of the `watched` heads, if any.
    pub fn cross_attention(
        &mut self,
        queries: &str,
        memory: &str,
        tokens: &str,
        watched: &[i64],
    ) -> Result<(String, Option<String>)> {
        let (width, graph) = (self.memory().width as i64, &mut self.layers.graph);
        if let Arithmetic::Kernels(_) = self.layers.arithmetic {
            let attributes = [Int("frames", FRAMES as i64), Int("width", width), Ints("watched", watched)];
            let attributes = &attributes[..2 + usize::from(!watched.is_empty())];
            let [attended, probabilities] =
                graph.node_with_outputs(operators::CROSS_ATTENTION, &[queries, memory, tokens], attributes);
            return Ok((attended, (!watched.is_empty()).then_some(probabilities)));
        }
        let scale = graph.vector(&[(HEAD_SIZE as f32).sqrt().recip()])?;
        let queries = graph.node("Mul", &[queries, &scale], &[]);
        let queries = graph.reshape(&queries, &[0, -1, width])?;
        let scores = graph.node("com.microsoft.FusedMatMul", &[&queries, memory], &[Int("transB", 1)]);
        let probabilities = graph.node("Softmax", &[&scores], &[]);
        let attended = graph.node("MatMul", &[&probabilities, memory], &[]);
        if watched.is_empty() {
            return Ok((attended, None));
        }
        let watched = graph.vector(watched)?;
        Ok((attended, Some(graph.node("Gather", &[&probabilities, &watched], &[Int("axis", 1)]))))
    }

    /// Splits a key or value projection into a group for each head, and adapts it to the form in which frames are stored.
    fn by_head(&self, mut dense: Dense) -> Dense {
        if let Arithmetic::Kernels(_) = self.layers.arithmetic {
            dense.rotate();
        }
        Dense { groups: self.heads, ..dense }
    }

    /// Applies a grouped layer. The runtime's own operators do so in floats: it has no int8 product for batched weights.
    fn grouped_dense(&mut self, x: &str, dense: Dense) -> Result<String> {
        if let Arithmetic::Kernels(kernels) = self.layers.arithmetic {
            return self.layers.kernel_dense(kernels, x, dense, None);
        }
        let (graph, swap) = (&mut self.layers.graph, [Ints("perm", &[1, 0, 2])]);
        let shape = [dense.groups, dense.inputs(), dense.bias.len() / dense.groups];
        let (weights, bias) = (graph.constant(&shape, &dense.transposed())?, graph.vector(&dense.bias)?);
        let by_row = graph.reshape(x, &[0, dense.groups as i64, -1])?;
        let by_group = graph.node("Transpose", &[&by_row], &swap);
        let product = graph.node("MatMul", &[&by_group, &weights], &[]);
        let by_row = graph.node("Transpose", &[&product], &swap);
        let joined = graph.reshape(&by_row, &[0, 1, -1])?;
        Ok(graph.node("Add", &[&joined, &bias], &[]))
    }
}
