//! Rewrites the face detector's TensorFlow Lite model as an ONNX graph, so that ONNX Runtime can run it, on a picture
//! of any size.
//!
//! It knows only the operators of that model, whose file is pinned by its hash. Field numbers are those of TensorFlow
//! Lite's `schema.fbs`.

use std::collections::HashMap;

use half::f16;

use crate::error::{Error, Result};
use crate::inference::Attribute::{Int, Ints, Text};
use crate::inference::Graph;

// These are the codes of TensorFlow Lite's built-in operators.
const ADD: u8 = 0;
const CONV_2D: u8 = 3;
const DEPTHWISE_CONV_2D: u8 = 4;
const DEPTH_TO_SPACE: u8 = 5;
const DEQUANTIZE: u8 = 6;
const RESHAPE: u8 = 22;
const RESIZE_BILINEAR: u8 = 23;
const PAD: u8 = 34;
const DENSIFY: u8 = 124;
/// The code of ReLU as an operator's fused activation function.
const RELU: u8 = 1;

/// Writes the model's operators into `graph`, channels first, and gives the values of its outputs.
pub fn write(model: &[u8], input: String, graph: &mut Graph) -> Result<Vec<String>> {
    let root = Table::pointed_to(model, 0);
    let (codes, network, buffers) = (root.tables(1), root.tables(2)[0], root.tables(4));
    let tensors = network.tables(0);
    let mut values = HashMap::from([(network.numbers(1, 4)[0], input)]);
    // `stored` maps the output of a DENSIFY or DEQUANTIZE to the stored tensor that it unpacks. `padding` gives the
    // pixels that a PAD adds around a value, which the next convolution applies.
    let (mut stored, mut padding) = (HashMap::new(), HashMap::new());
    for operator in network.tables(3) {
        let (inputs, output) = (operator.numbers(1, 4), operator.numbers(2, 4)[0]);
        let code = codes[operator.number(0, 4)].number(0, 1) as u8;
        if matches!(code, DENSIFY | DEQUANTIZE) {
            stored.insert(output, *stored.get(&inputs[0]).unwrap_or(&inputs[0]));
            continue;
        }
        let x = values[&inputs[0]].as_str();
        let option = |field, bytes| operator.table(4).map_or(0, |options| options.number(field, bytes));
        let (value, activation) = match code {
            CONV_2D | DEPTHWISE_CONV_2D => {
                let [kernel, bias] = [1, 2].map(|input| tensors[stored[&inputs[input]]]);
                let (shape, weights) = (kernel.numbers(0, 4), floats(kernel, &buffers));
                // From [outputs, height, width, inputs]. A depthwise kernel has one output and a filter for each input.
                let (taps, channels) = (shape[1] * shape[2], shape[3]);
                let source =
                    |at: usize| at / (taps * channels) * taps * channels + at % taps * channels + at / taps % channels;
                let weights: Vec<f32> = (0..weights.len()).map(|at| weights[source(at)]).collect();
                let groups = if code == CONV_2D { 1 } else { channels };
                let kernel = graph.constant(&[shape[0] * groups, channels / groups, shape[1], shape[2]], &weights)?;
                let bias = graph.vector(&floats(bias, &buffers))?;
                let (strides, pads) = ([option(1, 4) as i64; 2], [*padding.get(&inputs[0]).unwrap_or(&0); 4]);
                let attributes = [Ints("strides", &strides), Ints("pads", &pads), Int("group", groups as i64)];
                (graph.node("Conv", &[x, &kernel, &bias], &attributes), option(if code == CONV_2D { 3 } else { 4 }, 1))
            }
            ADD => (graph.node("Add", &[x, &values[&inputs[1]]], &[]), option(0, 1)),
            RESIZE_BILINEAR => {
                let scales = graph.vector(&[1.0_f32, 1.0, 2.0, 2.0])?;
                (graph.node("Resize", &[x, "", &scales], &[Text("mode", "linear")]), 0)
            }
            DEPTH_TO_SPACE => (graph.node("DepthToSpace", &[x], &[Int("blocksize", option(0, 4) as i64)]), 0),
            PAD => {
                padding.insert(output, 1);
                (x.into(), 0)
            }
            // The outputs stay grids, where the model makes lists of them.
            RESHAPE => (x.into(), 0),
            _ => return Err(Error::internal(format_args!("the face detector has the unknown operator {code}"))),
        };
        values.insert(output, if activation as u8 == RELU { graph.node("Relu", &[&value], &[]) } else { value });
    }
    Ok(network.numbers(2, 4).iter().map(|output| values[output].clone()).collect())
}

/// A stored tensor of half floats. A sparse one lists, row by row, the columns that are not zero.
fn floats(tensor: Table, buffers: &[Table]) -> Vec<f32> {
    let halves = buffers[tensor.number(2, 4)].numbers(0, 1);
    let values = halves.chunks_exact(2).map(|pair| f16::from_le_bytes([pair[0] as u8, pair[1] as u8]).to_f32());
    let Some(sparsity) = tensor.table(6) else { return values.collect() };
    let (shape, last) = (tensor.numbers(0, 4), sparsity.tables(2)[3]);
    // A union's type comes in the field before it: 1 for numbers of 32 bits, 2 for 16 and 3 for 8.
    let [starts, columns] = [3, 5]
        .map(|field| last.table(field).map_or(Vec::new(), |list| list.numbers(0, 8 >> last.number(field - 1, 1))));
    let mut dense = vec![0.0; shape.iter().product()];
    for (index, value) in values.enumerate() {
        let row = starts.partition_point(|&start| start <= index) - 1;
        dense[row * shape[3] + columns[index]] = value;
    }
    dense
}

/// A FlatBuffers table. A field that is absent reads as zero, or as empty.
#[derive(Clone, Copy)]
struct Table<'a> {
    file: &'a [u8],
    at: usize,
}

impl<'a> Table<'a> {
    fn pointed_to(file: &'a [u8], pointer: usize) -> Self {
        Self { file, at: pointer + Self { file, at: 0 }.read(pointer, 4) }
    }

    fn read(self, at: usize, bytes: usize) -> usize {
        self.file[at..at + bytes].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn field(self, field: usize) -> Option<usize> {
        let offsets = self.at.wrapping_add_signed(-(self.read(self.at, 4) as i32 as isize));
        let entry = Some(4 + 2 * field).filter(|&entry| entry < self.read(offsets, 2))?;
        Some(self.read(offsets + entry, 2)).filter(|&offset| offset > 0).map(|offset| self.at + offset)
    }

    fn number(self, field: usize, bytes: usize) -> usize {
        self.field(field).map_or(0, |at| self.read(at, bytes))
    }

    fn table(self, field: usize) -> Option<Self> {
        self.field(field).map(|pointer| Self::pointed_to(self.file, pointer))
    }

    /// Where each element of a vector is.
    fn elements(self, field: usize, bytes: usize) -> impl Iterator<Item = usize> {
        let (start, length) = self.table(field).map_or((0, 0), |vector| (vector.at + 4, self.read(vector.at, 4)));
        (0..length).map(move |index| start + index * bytes)
    }

    fn numbers(self, field: usize, bytes: usize) -> Vec<usize> {
        self.elements(field, bytes).map(|at| self.read(at, bytes)).collect()
    }

    fn tables(self, field: usize) -> Vec<Self> {
        self.elements(field, 4).map(|pointer| Self::pointed_to(self.file, pointer)).collect()
    }
}
