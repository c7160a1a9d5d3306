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

from common.command import Refusal

from .labels import BREAKS, CLASSES, RELATIONS, ROLES
from .model import MAX_WORD_PIECES, Model
from .network import (
    ARC_REACH,
    ATTENTION_HEADS,
    DROP_WIDTH,
    EDGE_LABELS,
    MAX_PIECES,
    NORM_EPSILON,
    STYLE_LAYERS,
    WIDTH,
    Network,
    Style,
)

SHIPPED = Path(__file__).parent.parent / "model"
FORMAT_VERSION = 1
INPUTS = ["tags", "pieces", "first", "last"]
OUTPUTS = ["breaks", "roles", "heads", "relations", "classes"]
RUNTIME = "com.microsoft"


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    description = {
        "version": FORMAT_VERSION,
        "languages": model.languages,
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
    onnx.save(_graph(model.network), folder / "model.onnx")


def load(folder: Path) -> Model:
    try:
        return _load(folder)
    # The tokenizer's library raises nothing narrower.
    except Exception as error:
        raise Refusal(f"{folder} is not a caption model's folder: {error}") from error


def _load(folder: Path) -> Model:
    description = json.loads((folder / "model.json").read_bytes())
    stored = {
        tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(folder / "model.onnx").graph.initializer
    }
    layers = sum(name.startswith("layers") and name.endswith("qkv.bias") for name in stored)
    network = Network(len(stored["pieces.weight"]), len(description["tags"]), layers)
    if "style.tags.weight" in stored:
        network.style = Style(network)
    weights = {}
    for name in network.state_dict():
        array = stored[name]
        if array.dtype == np.int8:
            array = (array if name == "pieces.weight" else array.T) * stored[f"{name}.scale"].reshape(-1, 1)
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return Model(network, tokenizer, description["tags"], description["languages"])


class Graph:
    def __init__(self, network: Network) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.stored: dict[str, np.ndarray] = {}
        for name, weight in network.state_dict().items():
            array = weight.numpy()
            if array.ndim == 2 and not name.endswith(("tags.weight", "positions.weight")):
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

    def columns(self, x: str, start: int, end: int) -> str:
        return self.op("Slice", x, [start], [end], [-1])

    def places(self, x: str) -> str:
        return self.op("Range", 0, self.op("Gather", self.op("Shape", x), 0), 1)


def _embed(g: Graph) -> str:
    pieces = g.op("Cast", g.op("Gather", "pieces.weight", "pieces"), to=TensorProto.FLOAT)
    pieces = g.op("Mul", pieces, g.op("Gather", "pieces.weight.scale", "pieces"))
    x = g.op("Concat", g.op("Gather", "tags.weight", "tags"), pieces, axis=0)
    return g.op("Unsqueeze", g.norm("norm", x, g.op("Gather", "positions.weight", g.places(x))), [0])


def _layers(g: Graph, top: str, indexes: range, x: str) -> str:
    for layer in (f"{top}layers.{index}" for index in indexes):
        qkv = g.linear(f"{layer}.qkv", x)
        parts = [g.columns(qkv, part * WIDTH, (part + 1) * WIDTH) for part in range(3)]
        attended = g.op(f"{RUNTIME}:MultiHeadAttention", *parts, num_heads=ATTENTION_HEADS)
        x = g.norm(f"{layer}.mix_norm", x, g.linear(f"{layer}.mix", attended))
        x = g.norm(f"{layer}.down_norm", x, g.linear(f"{layer}.down", g.hidden(f"{layer}.up", x)))
    return x


def _words(g: Graph, top: str, layers: range, x: str) -> str:
    x = g.op("Slice", g.op("Squeeze", _layers(g, top, layers, x), [0]), g.op("Shape", "tags"), [MAX_PIECES], [0])
    return g.hidden(f"{top}word", g.op("Gather", x, "first"), g.op("Gather", x, "last"))


def _attach(g: Graph, top: str, words: str, following: str) -> tuple[str, str]:
    attached = g.hidden(f"{top}attached", words, g.op("MatMul", "heads", words))
    return attached, g.hidden(f"{top}gap", attached, g.op("Gather", attached, following))


def _styled_roles(g: Graph, roles: str, words: str, shift: str) -> None:
    keep, optional = (g.columns(roles, index, index + 1) for index in (0, 3))
    learnt = g.linear("style.optional", g.op("Gelu", g.op("Add", g.linear("style.drop", words), shift)))
    share = g.op("Sigmoid", g.op("Sum", optional, g.op("Neg", keep), learnt))
    before = g.op("Softmax", roles)
    either = g.op("Add", g.columns(before, 0, 1), g.columns(before, 3, 4))
    optional = g.op("Mul", either, share)
    g.op("Concat", g.op("Sub", either, optional), g.columns(before, 1, 3), optional, axis=-1, name="roles")


def _graph(network: Network) -> onnx.ModelProto:
    """`Network.forward`, step for step."""
    g = Graph(network)
    shared = len(network.layers) - STYLE_LAYERS
    x = _layers(g, "", range(shared), _embed(g))
    places = g.places("first")
    following = g.op("Min", g.op("Add", places, 1), g.op("ReduceMax", places))

    words = _words(g, "", range(shared, len(network.layers)), x)
    distances = g.op("Clip", g.op("Sub", places, g.op("Unsqueeze", places, [1])), -ARC_REACH, ARC_REACH)
    arcs = g.op("MatMul", g.linear("dependant", words), g.op("Transpose", g.linear("governor", words)))
    g.op("Softmax", g.op("Add", arcs, g.op("Gather", "distances", g.op("Add", distances, ARC_REACH))), name="heads")
    attached, gaps = _attach(g, "", words, following)
    g.op("Softmax", g.linear("relations", attached), name="relations")
    g.op("Softmax", g.linear("classes", words), name="classes")
    roles, edges = g.linear("roles", attached), g.linear("edges", gaps)
    if network.style:
        shifts = g.op("ReduceSum", g.op("Gather", "style.tags.weight", "tags"), [0])
        x = g.op("Add", x, g.columns(shifts, 0, WIDTH))
        _, gaps = _attach(g, "style.", _words(g, "style.", range(STYLE_LAYERS), x), following)
        _styled_roles(g, roles, g.op("Concat", words, attached, axis=-1), g.columns(shifts, WIDTH, WIDTH + DROP_WIDTH))
    else:
        g.op("Softmax", roles, name="roles")

    grammar = g.op("Concat", "relations", "classes", axis=-1)
    bounds = itertools.pairwise(itertools.accumulate(EDGE_LABELS, initial=0))
    phrases = [g.op("Softmax", g.columns(edges, start, end)) for start, end in bounds]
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
