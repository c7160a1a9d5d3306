"""Loads and saves a rewriter, the Transformer that rewrites speech as subtitles. See `docs/training.md` for its files.

A reverse model goes the other way, from subtitles to speech.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from common.command import Refusal
from common.corpus import GENERIC
from safetensors import SafetensorError
from safetensors import torch as stored

from . import export
from .batches import MAX_SYMBOLS
from .network import Network, Shape
from .vocabulary import Vocabulary, read

FORMAT_VERSION = 1
DESCRIPTION, TOKENIZER, WEIGHTS = "rewriter.json", "tokenizer.json", "weights.safetensors"


@dataclass
class Model:
    network: Network
    vocabulary: Vocabulary
    reverse: bool
    # The highest learning rate of its first training.
    rate: float


def network_for(shape: Shape, vocabulary: Vocabulary, dropout: float) -> Network:
    return Network(shape, vocabulary.size, vocabulary.outputs, vocabulary.end, dropout)


def load(folder: Path, genres: list[str], dropout: float = 0.0) -> Model:
    """Loads a model. Each of `genres` that it has no tag for gets one, which starts as a copy of the generic tag."""
    if not (folder / DESCRIPTION).is_file():
        raise Refusal(f"--from: {folder} holds no {DESCRIPTION}: name a folder that rewriter.train wrote")
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["version"] != FORMAT_VERSION:
            raise ValueError(f"version {description['version']} is unknown")
        all_genres = dict.fromkeys([*description["genres"], *genres])
        vocabulary = Vocabulary(read(folder / TOKENIZER), description["strategies"], all_genres)
        network = network_for(Shape(**description["shape"]), vocabulary, dropout)
        weights = stored.load_file(folder / WEIGHTS)
        known = weights["symbols"]
        added = known[vocabulary.genres[GENERIC]].expand(vocabulary.size - len(known), -1)
        network.load_state_dict(weights | {"symbols": torch.cat([known, added])})
        return Model(network, vocabulary, description["reverse"], description["rate"])
    except (ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise Refusal(f"--from: {folder} is damaged: {error}") from error


def save(model: Model, folder: Path, languages: list[str], ratio: float, phrases: list[tuple[str, str, int]]) -> None:
    """Writes the model's folder. `ratio` is the number of characters that the model writes for each that it reads."""
    vocabulary = model.vocabulary
    # safetensors' `save_file` is not used, since it makes a file that only its owner can read.
    (folder / WEIGHTS).write_bytes(stored.save(model.network.cpu().state_dict()))
    vocabulary.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    if not model.reverse:
        rows = "".join(f"{said}\t{shown}\t{uses}\n" for said, shown, uses in phrases)
        (folder / "rephrasings.tsv").write_text(rows, encoding="utf-8")
    description = {
        "version": FORMAT_VERSION,
        "reverse": model.reverse,
        "languages": languages,
        "shape": asdict(model.network.shape),
        "rate": model.rate,
        "ratio": round(ratio, 4),
        "max_symbols": MAX_SYMBOLS,
        "end": vocabulary.end,
        "line": vocabulary.breaks["<eol>"],
        "cue": vocabulary.breaks["<eob>"],
        "strategies": vocabulary.strategies,
        "genres": vocabulary.genres,
    }
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    export.write(model.network, folder)
