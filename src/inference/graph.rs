//! Writes an ONNX graph node by node, streaming its weights to a file beside it. This is how a downloaded checkpoint is
//! converted into a model that ONNX Runtime can run.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use prost::Message;

use super::onnx::{self, TensorElement};
use super::operators;
use crate::error::Result;

const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 3] = [("", 20), ("com.microsoft", 1), (operators::DOMAIN, 1)];
/// Smaller constants stay in the graph, where the runtime's shape inference can read them.
const EXTERNAL_BYTES: usize = 1024;
/// Weights are aligned to a cache line, so that no vector load straddles two.
const ALIGNMENT: usize = 64;

#[derive(Clone, Copy)]
pub enum Attribute<'a> {
    Int(&'a str, i64),
    Ints(&'a str, &'a [i64]),
    Text(&'a str, &'a str),
}

/// A graph that is being written. Values are named by strings, and an empty name is an optional input left out.
pub struct Graph {
    graph: onnx::GraphProto,
    path: PathBuf,
    weights: File,
    weights_name: String,
    weights_len: usize,
    values: usize,
}

impl Graph {
    /// The size of the batch, which is known only when the graph is run and is the same wherever it stands.
    pub const BATCH: usize = usize::MAX;
    /// Any other size that is known only when the graph is run.
    pub const ANY: usize = usize::MAX - 1;

    /// Starts `NAME.onnx` and `NAME.weights` in `folder`.
    pub fn create(folder: &Path, name: &str) -> Result<Self> {
        let weights_name = format!("{name}.weights");
        Ok(Self {
            graph: onnx::GraphProto { name: name.into(), ..Default::default() },
            path: folder.join(format!("{name}.onnx")),
            weights: File::create(folder.join(&weights_name))?,
            weights_name,
            weights_len: 0,
            values: 0,
        })
    }

    pub fn input<T: TensorElement>(&mut self, name: &str, shape: &[usize]) -> String {
        self.graph.input.push(describe::<T>(name, shape));
        name.into()
    }

    /// Makes `value`, which a node produced, an output of the graph called `name`.
    pub fn output<T: TensorElement>(&mut self, value: &str, name: &str, shape: &[usize]) {
        let uses = self.graph.node.iter_mut().flat_map(|node| node.input.iter_mut().chain(&mut node.output));
        uses.filter(|used| *used == value).for_each(|used| *used = name.into());
        self.graph.output.push(describe::<T>(name, shape));
    }

    pub fn constant<T: TensorElement>(&mut self, shape: &[usize], data: &[T]) -> Result<String> {
        assert_eq!(shape.iter().product::<usize>(), data.len());
        let (name, bytes) = (self.new_value(), bytemuck::cast_slice::<T, u8>(data));
        let dims = shape.iter().map(|&size| size as i64).collect();
        let mut tensor = onnx::Tensor { dims, data_type: T::DATA_TYPE, name: name.clone(), ..Default::default() };
        if bytes.len() < EXTERNAL_BYTES {
            tensor.raw_data = Some(bytes.into());
        } else {
            let place = [
                ("location", self.weights_name.clone()),
                ("offset", self.weights_len.to_string()),
                ("length", bytes.len().to_string()),
            ];
            tensor.external_data = place.map(|(key, value)| onnx::EntryProto { key: key.into(), value }).into();
            tensor.data_location = onnx::LOCATION_EXTERNAL;
            let padded = bytes.len().next_multiple_of(ALIGNMENT);
            self.weights.write_all(bytes)?;
            self.weights.write_all(&[0; ALIGNMENT][..padded - bytes.len()])?;
            self.weights_len += padded;
        }
        self.graph.initializer.push(tensor);
        Ok(name)
    }

    pub fn vector<T: TensorElement>(&mut self, data: &[T]) -> Result<String> {
        self.constant(&[data.len()], data)
    }

    /// Adds a node with one output. `operator` is `Name`, or `domain.Name`.
    pub fn node(&mut self, operator: &str, inputs: &[&str], attributes: &[Attribute]) -> String {
        let [output] = self.node_with_outputs(operator, inputs, attributes);
        output
    }

    pub fn node_with_outputs<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: &[Attribute],
    ) -> [String; N] {
        let (domain, op_type) = operator.rsplit_once('.').unwrap_or(("", operator));
        let outputs = std::array::from_fn(|_| self.new_value());
        let named = |name: &str, kind| onnx::AttributeProto { name: name.into(), kind, ..Default::default() };
        let attribute = attributes.iter().map(|&attribute| match attribute {
            Attribute::Int(name, int) => onnx::AttributeProto { int: Some(int), ..named(name, onnx::ATTRIBUTE_INT) },
            Attribute::Ints(name, ints) => {
                onnx::AttributeProto { ints: ints.into(), ..named(name, onnx::ATTRIBUTE_INTS) }
            }
            Attribute::Text(name, text) => {
                onnx::AttributeProto { text: Some(text.into()), ..named(name, onnx::ATTRIBUTE_STRING) }
            }
        });
        self.graph.node.push(onnx::NodeProto {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: outputs.to_vec(),
            op_type: op_type.into(),
            attribute: attribute.collect(),
            domain: domain.into(),
        });
        outputs
    }

    /// In `shape`, 0 keeps the input's size in that dimension, and -1 is inferred from the others.
    pub fn reshape(&mut self, value: &str, shape: &[i64]) -> Result<String> {
        let shape = self.vector(shape)?;
        Ok(self.node("Reshape", &[value, &shape], &[]))
    }

    /// `value` cut into `N` equal parts along its last dimension.
    pub fn split<const N: usize>(&mut self, value: &str) -> [String; N] {
        self.node_with_outputs(
            "Split",
            &[value],
            &[Attribute::Int("axis", -1), Attribute::Int("num_outputs", N as i64)],
        )
    }

    pub fn cast<T: TensorElement>(&mut self, value: &str) -> String {
        self.node("Cast", &[value], &[Attribute::Int("to", T::DATA_TYPE.into())])
    }

    pub fn finish(self) -> Result<()> {
        let used = OPERATOR_SETS.iter().filter(|(domain, _)| self.graph.node.iter().any(|node| node.domain == *domain));
        let opset_import =
            used.map(|&(domain, version)| onnx::OperatorSet { domain: domain.into(), version }).collect();
        let model = onnx::ModelProto {
            ir_version: IR_VERSION,
            producer_name: "cartouche".into(),
            graph: self.graph,
            opset_import,
        };
        Ok(fs::write(self.path, model.encode_to_vec())?)
    }

    fn new_value(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }
}

fn describe<T: TensorElement>(name: &str, shape: &[usize]) -> onnx::ValueInfo {
    let dim = shape.iter().map(|&size| match size {
        Graph::BATCH => onnx::Dimension { value: None, parameter: Some("batch".into()) },
        Graph::ANY => onnx::Dimension { value: None, parameter: None },
        size => onnx::Dimension { value: Some(size as i64), parameter: None },
    });
    let tensor = onnx::TensorType { element: T::DATA_TYPE, shape: onnx::ShapeProto { dim: dim.collect() } };
    onnx::ValueInfo { name: name.into(), kind: onnx::Type { tensor } }
}
