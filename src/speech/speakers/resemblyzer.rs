//! Resemblyzer's voice encoder (Apache-2.0): three LSTM layers that turn a second or two of speech into a speaker
//! embedding, by which speakers are told apart. Its PyTorch weights are converted to an ONNX graph on first use.

use std::ops::Range;
use std::path::Path;

use ort::session::RunOptions;
use ort::value::Tensor;

use crate::error::Result;
use crate::inference::Attribute::{Int, Ints};
use crate::inference::{Graph, Runtime, StoredGraph, StoredSession};
use crate::models::{Cache, VOICE_ENCODER};
use crate::progress::Progress;
use crate::speech::mel::{Mel, SLICE_SAMPLES, Spectrum};
use crate::speech::vector::direction;

const BANDS: usize = 40;
const WIDTH: usize = 256;
/// A sound is encoded in pieces of this many 10 ms spectrogram rows, whose embeddings are averaged. The encoder was
/// trained on 160 at a time.
const PIECE_ROWS: usize = 128;
/// -30 dBFS, the level that it was trained at.
const MEAN_SQUARE: f32 = 1e-3;

/// The byte offsets of the LSTM's tensors in the PyTorch file, which is pinned by its hash. For each layer: the input's
/// weights, the state's weights, and their two biases.
const LAYERS: [[usize; 4]; 3] = [
    [269_883, 433_723, 5_676_603, 5_680_699],
    [1_482_299, 2_530_875, 5_684_795, 5_688_891],
    [3_579_451, 4_628_027, 5_692_987, 5_697_083],
];
/// The byte offsets of the final linear layer's weights and of its bias.
const PROJECTION: [usize; 2] = [7731, 6699];

pub struct Resemblyzer {
    session: StoredSession,
    mel: Mel,
}

impl Resemblyzer {
    /// One for each of `count` threads.
    pub fn load(count: usize, runtime: &Runtime, cache: &Cache, progress: &Progress) -> Result<Vec<Self>> {
        let folder = cache.entry("graphs/resemblyzer-2", progress, |folder| {
            write(&std::fs::read(VOICE_ENCODER.fetch(cache, progress)?)?, folder)
        })?;
        let graph = StoredGraph::open(&folder, "voice")?;
        (0..count)
            .map(|_| {
                Ok(Self { session: graph.session(runtime, None)?, mel: Mel::new(BANDS, Spectrum::new(SLICE_SAMPLES)) })
            })
            .collect()
    }

    /// A vector of length 1 for each of the sounds, none of which is empty.
    pub fn encode(&mut self, sounds: &[Vec<f32>], stop: &RunOptions) -> Result<Vec<Vec<f32>>> {
        let (mut rows, mut lengths, mut owned): (Vec<f32>, Vec<i32>, Vec<Range<usize>>) = Default::default();
        for sound in sounds {
            let gain =
                MEAN_SQUARE * sound.len() as f32 / sound.iter().map(|sample| sample * sample).sum::<f32>().max(1e-12);
            let powers = self.mel.powers(sound);
            let (count, first) = (powers.len() / BANDS, lengths.len());
            let (pieces, length) = (((count + PIECE_ROWS / 2) / PIECE_ROWS).max(1), count.min(PIECE_ROWS));
            for piece in 0..pieces {
                let start = (count * (2 * piece + 1) / (2 * pieces)).saturating_sub(length / 2).min(count - length);
                rows.extend(powers[start * BANDS..][..length * BANDS].iter().map(|power| power * gain));
                lengths.push(length as i32);
                rows.resize(lengths.len() * PIECE_ROWS * BANDS, 0.0);
            }
            owned.push(first..lengths.len());
        }
        if lengths.is_empty() {
            return Ok(Vec::new());
        }
        let inputs = ort::inputs![
            Tensor::from_array(([lengths.len(), PIECE_ROWS, BANDS], rows))?,
            Tensor::from_array(([lengths.len()], lengths))?
        ];
        let outputs = self.session.run(&inputs, stop)?;
        let points: Vec<&[f32]> = outputs["voice"].try_extract_tensor()?.1.chunks(WIDTH).collect();
        Ok(owned
            .into_iter()
            .map(|own| {
                direction(
                    &(0..WIDTH).map(|i| points[own.clone()].iter().map(|point| point[i]).sum()).collect::<Vec<f32>>(),
                )
            })
            .collect())
    }
}

fn write(checkpoint: &[u8], folder: &Path) -> Result<()> {
    let floats = |offset: usize, count: usize| -> Vec<f32> {
        checkpoint[offset..][..4 * count].as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
    };
    // PyTorch's gates are input, forget, cell, output; ONNX's are input, output, forget, cell.
    let gates = |offset: usize, inputs: usize| {
        [0, 3, 1, 2].map(|gate| floats(offset + 4 * gate * WIDTH * inputs, WIDTH * inputs)).concat()
    };

    std::fs::create_dir_all(folder)?;
    let mut graph = Graph::create(folder, "voice")?;
    let (mel, lengths) =
        (graph.input::<f32>("mel", &[Graph::BATCH, PIECE_ROWS, BANDS]), graph.input::<i32>("lengths", &[Graph::BATCH]));
    let mut x = graph.node("Transpose", &[&mel], &[Ints("perm", &[1, 0, 2])]);
    let mut last = String::new();
    for ([weights, recurrent, bias, recurrent_bias], inputs) in LAYERS.into_iter().zip([BANDS, WIDTH, WIDTH]) {
        let (weights, recurrent) = (gates(weights, inputs), gates(recurrent, WIDTH));
        let bias = graph.constant(&[1, 8 * WIDTH], &[gates(bias, 1), gates(recurrent_bias, 1)].concat())?;
        let size = [Int("hidden_size", WIDTH as i64)];
        // The spectrogram's powers range too widely for int8. The states, which the later layers read, do not.
        [x, last] = if inputs == BANDS {
            let weights = graph.constant(&[1, 4 * WIDTH, inputs], &weights)?;
            let recurrent = graph.constant(&[1, 4 * WIDTH, WIDTH], &recurrent)?;
            graph.node_with_outputs("LSTM", &[&x, &weights, &recurrent, &bias, &lengths], &size)
        } else {
            let [weights, weight_scales] = graph.int8_matrix(&[1], &weights, inputs)?;
            let [recurrent, recurrent_scales] = graph.int8_matrix(&[1], &recurrent, WIDTH)?;
            // Without VNNI the runtime rewrites each matrix's zeros, so they cannot be shared.
            let mut zeros = || graph.constant(&[1, 4 * WIDTH], &[0i8; 4 * WIDTH]);
            let (weight_zeros, recurrent_zeros) = (zeros()?, zeros()?);
            let floats = [&x, &weights, &recurrent, &bias, &lengths, "", "", ""];
            let inputs = [&floats[..], &[&weight_scales, &weight_zeros, &recurrent_scales, &recurrent_zeros]].concat();
            graph.node_with_outputs("com.microsoft.DynamicQuantizeLSTM", &inputs, &size)
        };
        x = graph.reshape(&x, &[0, -1, WIDTH as i64])?;
    }
    let last = graph.reshape(&last, &[-1, WIDTH as i64])?;
    let (weights, bias) = (
        graph.constant(&[WIDTH; 2], &floats(PROJECTION[0], WIDTH * WIDTH))?,
        graph.vector(&floats(PROJECTION[1], WIDTH))?,
    );
    let projected = graph.node("Gemm", &[&last, &weights, &bias], &[Int("transB", 1)]);
    let positive = graph.node("Relu", &[&projected], &[]);
    let voice = graph.node("LpNormalization", &[&positive], &[]);
    graph.output::<f32>(&voice, "voice", &[Graph::BATCH, WIDTH]);
    graph.finish()
}
