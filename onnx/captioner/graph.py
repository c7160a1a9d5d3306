"""Writes the caption model's network as an ONNX graph, which is the form that Cartouche runs.

The graph takes one passage: `tags` (strategy, genre), `pieces`, and each word's `first` and `last` piece.
It gives probabilities, a row for each word. Matrices are int8 with a scale for each output, under the network's names.
"""

import itertools

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .labels import ACTIONS, BREAKS, LONGEST_SPAN, ROLES
from .network import ARC_REACH, EDGE_LABELS, MAX_PIECES, SPAN_PARTS, SPAN_WIDTH, Network
from .style import GAINS, HASHES, OWNER_HASH, SLOTS, Style

INPUTS = ["tags", "pieces", "first", "last"]
FLOAT_TABLES = ("tags.weight", "positions.weight", "span_lengths.weight")
RUNTIME = "com.microsoft"


class Graph:
    def __init__(self, network: Network) -> None:
        self.shape = network.shape
        self.nodes: list[onnx.NodeProto] = []
        self.stored: dict[str, np.ndarray] = {}
        for name, weight in network.state_dict().items():
            array = weight.numpy()
            if array.ndim == 2 and name not in FLOAT_TABLES:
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
        return self.op("LayerNormalization", x, f"{name}.weight", f"{name}.bias", epsilon=self.shape.norm_epsilon)

    def columns(self, x: str, start: int, end: int) -> str:
        return self.op("Slice", x, [start], [end], [-1])

    def places(self, x: str) -> str:
        return self.op("Range", 0, self.op("Gather", self.op("Shape", x), 0), 1)


def _encoder(g: Graph) -> str:
    pieces = g.op("Cast", g.op("Gather", "pieces.weight", "pieces"), to=TensorProto.FLOAT)
    pieces = g.op("Mul", pieces, g.op("Gather", "pieces.weight.scale", "pieces"))
    x = g.op("Concat", g.op("Gather", "tags.weight", "tags"), pieces, axis=0)
    x = g.op("Unsqueeze", g.norm("norm", x, g.op("Gather", "positions.weight", g.places(x))), [0])
    for layer in (f"layers.{index}" for index in range(g.shape.layers)):
        qkv = g.linear(f"{layer}.qkv", x)
        parts = [g.columns(qkv, part * g.shape.width, (part + 1) * g.shape.width) for part in range(3)]
        attended = g.op(f"{RUNTIME}:MultiHeadAttention", *parts, num_heads=g.shape.attention_heads)
        x = g.norm(f"{layer}.mix_norm", x, g.linear(f"{layer}.mix", attended))
        x = g.norm(f"{layer}.down_norm", x, g.linear(f"{layer}.down", g.hidden(f"{layer}.up", x)))
    return g.op("Slice", g.op("Squeeze", x, [0]), g.op("Shape", "tags"), [MAX_PIECES], [0])


def _span_ends(g: Graph, beyond: int = 0) -> str:
    places = g.places("first")
    ends = g.op("Add", g.op("Unsqueeze", places, [1]), list(range(beyond, LONGEST_SPAN + beyond)))
    return g.op("Min", ends, g.op("ReduceMax", places))


def _span_means(g: Graph, values: str) -> str:
    g.stored["span_sizes"] = np.arange(1, LONGEST_SPAN + 1, dtype=np.float32)[:, None]
    return g.op("Div", g.op("CumSum", g.op("Gather", values, _span_ends(g)), 1), "span_sizes")


def _span_vectors(g: Graph, words: str) -> str:
    parts = g.linear("span_parts", words)
    opening, closing, before, after, inside = (
        g.columns(parts, part * SPAN_WIDTH, (part + 1) * SPAN_WIDTH) for part in range(SPAN_PARTS)
    )
    before = g.op("Gather", before, g.op("Max", g.op("Sub", g.places("first"), 1), 0))
    starts = g.op("Unsqueeze", g.op("Add", opening, before), [1])
    ends = g.op("Gather", closing, _span_ends(g)), g.op("Gather", after, _span_ends(g, 1))
    summed = g.op("Sum", starts, *ends, _span_means(g, inside), "span_lengths.weight")
    return g.hidden("span_hidden", g.op("Gelu", summed))


def _style(g: Graph, style: Style, logits: dict[str, str], syntax: str, words: str, following: str) -> dict[str, str]:
    """Adds the style, a layer learnt from a broadcaster's archive. It mirrors style.py's `forward` and `shifted`."""
    g.stored |= {f"style.{name}": weight.numpy() for name, weight in style.state_dict().items()}
    g.stored |= {"style.hashes": np.array(HASHES, np.int64), "style.gains": np.array(GAINS, np.float32)}
    owners = g.op("Concat", [0], g.op("Add", "tags", 1), axis=0)
    indexes = [g.op("Unsqueeze", index, [1]) for index in ("first", "last", g.op("Gather", "first", following))]
    keys = g.op("MatMul", g.op("Gather", "pieces", g.op("Concat", *indexes, axis=1)), "style.hashes")
    slots = g.op("Mod", g.op("Add", keys, g.op("Unsqueeze", g.op("Mul", owners, OWNER_HASH), [1, 2])), SLOTS)
    by_words = g.op("ReduceSum", g.op("Gather", "style.words", slots), [0, 2], keepdims=0)
    around = g.op("Concat", syntax, words, g.op("Gather", words, following), axis=-1)
    hidden = g.op("Gelu", g.op("Gemm", around, "style.hidden.weight", "style.hidden.bias", transB=1))
    weights = g.op("ReduceSum", g.op("Gather", "style.features", owners), [0], keepdims=0)
    by_features = g.op("MatMul", g.op("Concat", syntax, hidden, axis=-1), weights)
    shifts = g.op("Mul", g.op("Add", by_words, by_features), "style.gains")

    def split(x: str, count: int) -> list[str]:
        return [g.columns(x, index, index + 1) for index in range(count)]

    def share(one: str, other: str, shift: str) -> list[str]:
        either = g.op("ReduceLogSumExp", g.op("Concat", one, other, axis=-1), [-1])
        odds = g.op("Add", g.op("Sub", other, one), shift)
        return [g.op("Sub", either, g.op("Softplus", against)) for against in (odds, g.op("Neg", odds))]

    for_break, for_cue, for_optional = split(shifts, len(GAINS))
    none, line, cue = split(logits["breaks"], len(BREAKS))
    keep, filler, restart, optional = split(logits["roles"], len(ROLES))
    keep, optional = share(keep, optional, for_optional)
    moved = {
        "breaks": g.op("Concat", g.op("Sub", none, for_break), *share(line, cue, for_cue), axis=-1),
        "roles": g.op("Concat", keep, filler, restart, optional, axis=-1),
    }
    if "spans" in logits:
        keep_span, *edits = split(logits["spans"], len(ACTIONS))
        moved["spans"] = g.op("Concat", g.op("Sub", keep_span, _span_means(g, for_optional)), *edits, axis=-1)
    return logits | moved


def write(network: Network, style: Style | None) -> onnx.ModelProto:
    """Builds the graph. It mirrors `Network.forward` step for step, so the two must change together."""
    g = Graph(network)
    x = _encoder(g)
    words = g.hidden("word", g.op("Gather", x, "first"), g.op("Gather", x, "last"))
    places = g.places("first")
    distances = g.op("Clip", g.op("Sub", places, g.op("Unsqueeze", places, [1])), -ARC_REACH, ARC_REACH)
    arcs = g.op("MatMul", g.linear("dependant", words), g.op("Transpose", g.linear("governor", words)))
    arcs = g.op("Add", arcs, g.op("Gather", "distances", g.op("Add", distances, ARC_REACH)))
    attached = g.hidden("attached", words, g.op("MatMul", g.op("Softmax", arcs, name="heads"), words))
    following = g.op("Min", g.op("Add", places, 1), g.op("ReduceMax", places))
    gaps = g.hidden("gap", attached, g.op("Gather", attached, following))
    sources = {"relations": attached, "classes": words}
    for name, source in sources.items():
        g.op("Softmax", g.linear(name, source), name=name)

    grammar, edges = g.op("Concat", "relations", "classes", axis=-1), g.linear("edges", gaps)
    bounds = itertools.pairwise(itertools.accumulate(EDGE_LABELS, initial=0))
    phrases = [g.op("Softmax", g.columns(edges, start, end)) for start, end in bounds]
    syntax = g.op("Concat", grammar, g.op("Gather", grammar, following), *phrases, axis=-1)
    logits = {"breaks": g.linear("breaks", gaps), "roles": g.linear("roles", attached)}
    if network.shape.scores_spans:
        hidden = _span_vectors(g, g.op("Concat", words, attached, axis=-1))
        logits |= {name: g.linear(name, hidden) for name in ("spans", "levels")}
    else:
        logits["breaks"] = g.op("Mean", logits["breaks"], g.linear("syntax_breaks", g.hidden("syntax", syntax)))
    if style:
        logits = _style(g, style, logits, syntax, attached, following)
    for name, values in logits.items():
        g.op("Flatten", g.op("Softmax", values), name=name)
    outputs = ["heads", *sources, *logits]
    graph = helper.make_graph(
        g.nodes,
        "caption",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [None]) for name in INPUTS],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in g.stored.items()],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)
