"""Writes a model's folder, and reads one back, so that training can go on from what ships."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
from common.command import Refusal
from onnx import numpy_helper
from tokenizers import Tokenizer

from . import graph
from .labels import ACTIONS, BREAKS, CLASSES, LONGEST_SPAN, RELATIONS, ROLES
from .model import MAX_WORD_PIECES, Model
from .network import MAX_PIECES, Network, Shape
from .style import Style

SHIPPED = Path(__file__).parent.parent / "model"
# A folder of version 1 does not state its shape.
VERSION_1_SHAPE = Shape(width=384, layers=8, attention_heads=12, norm_epsilon=1e-12, scores_spans=False)


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    shape = model.network.shape
    description: dict[str, object] = {
        "version": 2 if shape.scores_spans else 1,
        "languages": model.languages,
        "tags": model.tags,
        "max_pieces": MAX_PIECES,
        "max_word_pieces": MAX_WORD_PIECES,
        "breaks": BREAKS,
        "roles": ROLES,
        "relations": RELATIONS,
        "classes": CLASSES,
    }
    if shape.scores_spans:
        description |= {"shape": asdict(shape), "turn_piece": model.turn_piece}
        description |= {"longest_span": LONGEST_SPAN, "actions": ACTIONS, "phrases": model.phrases}
    rows = ",\n".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in description.items())
    (folder / "model.json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")
    onnx.save(graph.write(model.network, model.style), folder / "model.part", "protobuf")
    (folder / "model.part").replace(folder / "model.onnx")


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
    tags = description["tags"]
    shape = VERSION_1_SHAPE if description["version"] == 1 else Shape(**description["shape"])
    network = Network(len(stored["pieces.weight"]), len(tags), shape)
    weights = {}
    for name in network.state_dict():
        array = stored[name]
        if array.dtype == np.int8:
            array = (array if name == "pieces.weight" else array.T) * stored[f"{name}.scale"].reshape(-1, 1)
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    turn_piece, phrases = description.get("turn_piece"), description.get("phrases", {})
    model = Model(network, tokenizer, tags, description["languages"], turn_piece, phrases)
    if "style.words" in stored:
        model.style = Style(len(tags))
        model.style.load_state_dict({name: torch.tensor(stored[f"style.{name}"]) for name in model.style.state_dict()})
    return model
