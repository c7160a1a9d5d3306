"""Writes a model's folder, and reads one back, so that training can go on from what ships.

The graph takes one passage: `tags` (strategy, genre), `pieces`, and each word's `first` and `last` piece.
It gives probabilities, a row for each word. Matrices are int8 with a scale for each output, under the network's names.
"""

import itertools
import json
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from .labels import BREAKS, CLASSES, RELATIONS, ROLES
from .model import MAX_WORD_PIECES, Model
from .network import ARC_REACH, ATTENTION_HEADS, EDGE_LABELS, MAX_PIECES, NORM_EPSILON, WIDTH, Network

FORMAT_VERSION = 1
INPUTS = ["tags", "pieces", "first", "last"]
OUTPUTS = ["breaks", "roles", "heads", "relations", "classes"]
RUNTIME = "com.microsoft"


def save(model: Model, folder: Path, languages: dict[str, list[str]]) -> None:
    """`languages` lists those whose `breaks` the model has learnt, and those whose `syntax` it has."""
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(_graph(model.network), folder / "model.onnx")
    model.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    description = {
        "version": FORMAT_VERSION,
        "languages": languages,
        "tags": model.tags,
        "max_pieces": MAX_PIECES,
        "max_word_pieces": MAX_WORD_PIECES,
        "breaks": BREAKS,
        "roles": ROLES,
        "relations": RELATIONS,
        "classes": CLASSES,
    }
    rows = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in description.items())
    (folder / "model.json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


def load(folder: Path) -> Model:
    stored = {
        tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(folder / "model.onnx").graph.initializer
    }
    tags = json.loads((folder / "model.json").read_bytes())["tags"]
    layers = sum(name.endswith("qkv.bias") for name in stored)
    network = Network(len(stored["pieces.weight"]), len(tags), layers)
    weights = {}
    for name in network.state_dict():
        array = stored[name]
        if array.dtype == np.int8:
            array = (array if name == "pieces.weight" else array.T) * stored[f"{name}.scale"].reshape(-1, 1)
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights)
    return Model(network, Tokenizer.from_file(str(folder / "tokenizer.json")), tags)


class Graph:
    def __init__(self, network: Network) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.stored: dict[str, np.ndarray] = {}
        for name, weight in network.state_dict().items():
            array = weight.numpy()
            if array.ndim == 2 and name not in ("tags.weight", "positions.weight"):
                scale = np.abs(array).max(1, keepdims=True).clip(min=1e-8) / 127
                rounded = np.round(array / scale).astype(np.int8)
                is_table = name == "pieces.weight"
                self.stored[f"{name}.scale"] = scale if is_table else scale[:, 0]
                array = rounded if is_table else rounded.T
            self.stored[name] = array

    def op(self, kind: str, *inputs: str | int | list[int], name: str = "", **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"v{len(self.nodes)}"
        domain, _, kind = kind.rpartition(":")
        node = helper.make_node(kind, names, [name], domain=domain)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return name

    def _constant(self, value: int | list[int]) -> str:
        self.stored[str(value)] = np.array(value, dtype=np.int64)
        return str(value)

    def linear(self, name: str, x: str) -> str:
        return self.op(
            f"{RUNTIME}:DynamicQuantizeMatMul", x, f"{name}.weight", f"{name}.weight.scale", "", f"{name}.bias"
        )

    def hidden(self, name: str, *parts: str) -> str:
        return self.op("Gelu", self.linear(name, self.op("Concat", *parts, axis=-1) if len(parts) > 1 else parts[0]))

    def norm(self, name: str, x: str, added: str) -> str:
        x = self.op("Add", x, added)
        return self.op("LayerNormalization", x, f"{name}.weight", f"{name}.bias", epsilon=NORM_EPSILON)

    def places(self, x: str) -> str:
        return self.op("Range", 0, self.op("Gather", self.op("Shape", x), 0), 1)


def _encoder(g: Graph, layers: int) -> str:
    pieces = g.op("Cast", g.op("Gather", "pieces.weight", "pieces"), to=TensorProto.FLOAT)
    pieces = g.op("Mul", pieces, g.op("Gather", "pieces.weight.scale", "pieces"))
    x = g.op("Concat", g.op("Gather", "tags.weight", "tags"), pieces, axis=0)
    x = g.op("Unsqueeze", g.norm("norm", x, g.op("Gather", "positions.weight", g.places(x))), [0])
    for layer in (f"layers.{index}" for index in range(layers)):
        qkv = g.linear(f"{layer}.qkv", x)
        parts = [g.op("Slice", qkv, [part * WIDTH], [(part + 1) * WIDTH], [2]) for part in range(3)]
        attended = g.op(f"{RUNTIME}:MultiHeadAttention", *parts, num_heads=ATTENTION_HEADS)
        x = g.norm(f"{layer}.mix_norm", x, g.linear(f"{layer}.mix", attended))
        x = g.norm(f"{layer}.down_norm", x, g.linear(f"{layer}.down", g.hidden(f"{layer}.up", x)))
    return g.op("Slice", g.op("Squeeze", x, [0]), g.op("Shape", "tags"), [MAX_PIECES], [0])


def _graph(network: Network) -> onnx.ModelProto:
    """`Network.forward`, step for step."""
    g = Graph(network)
    x = _encoder(g, len(network.layers))
    words = g.hidden("word", g.op("Gather", x, "first"), g.op("Gather", x, "last"))
    places = g.places("first")
    distances = g.op("Clip", g.op("Sub", places, g.op("Unsqueeze", places, [1])), -ARC_REACH, ARC_REACH)
    arcs = g.op("MatMul", g.linear("dependant", words), g.op("Transpose", g.linear("governor", words)))
    arcs = g.op("Add", arcs, g.op("Gather", "distances", g.op("Add", distances, ARC_REACH)))
    attached = g.hidden("attached", words, g.op("MatMul", g.op("Softmax", arcs, name="heads"), words))
    following = g.op("Min", g.op("Add", places, 1), g.op("ReduceMax", places))
    gaps = g.hidden("gap", attached, g.op("Gather", attached, following))
    sources = {"roles": attached, "relations": attached, "classes": words}
    for name, source in sources.items():
        g.op("Softmax", g.linear(name, source), name=name)

    grammar, edges = g.op("Concat", "relations", "classes", axis=-1), g.linear("edges", gaps)
    bounds = itertools.pairwise(itertools.accumulate(EDGE_LABELS, initial=0))
    phrases = [g.op("Softmax", g.op("Slice", edges, [start], [end], [1])) for start, end in bounds]
    by_syntax = g.linear("syntax_breaks", g.hidden("syntax", grammar, g.op("Gather", grammar, following), *phrases))
    g.op("Softmax", g.op("Mean", g.linear("breaks", gaps), by_syntax), name="breaks")
    graph = helper.make_graph(
        g.nodes,
        "caption",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [None]) for name in INPUTS],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in OUTPUTS],
        [numpy_helper.from_array(array, name) for name, array in g.stored.items()],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)
