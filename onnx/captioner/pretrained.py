"""Builds the caption model's starting point from XLM-RoBERTa, keeping only part of its vocabulary and layers."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, cat

from .labels import GENRES, STRATEGIES
from .model import UNKNOWN, Model
from .network import MAX_PIECES, Network, Shape

LANGUAGES = {"breaks": ["fr", "en"], "syntax": ["fr"]}
TAGS = STRATEGIES + GENRES
VOCABULARY = 20_000
LATIN = re.compile(r"▁?[a-zA-Z0-9àâçéèêëîïôùûüœÀÂÇÉÈÊÎÔŒ]*|▁?[ -ſ‐-‧€]")
# XLM-RoBERTa's own numbers for its control pieces, and for the first position of a text.
BASE_START, BASE_SEPARATOR, BASE_UNKNOWN, BASE_FIRST_POSITION = 0, 2, 3, 2


@dataclass(frozen=True)
class Encoder:
    name: str
    revision: str
    # Only the lower layers are kept, if there are more.
    shape: Shape

    def fetch(self, file: str) -> Path:
        return Path(hf_hub_download(self.name, file, revision=self.revision))


# The student is the model that ships, and is distilled from the teacher. The two have the same word pieces.
STUDENT = Encoder("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", Shape(768, 8, 12))
TEACHER = Encoder("FacebookAI/xlm-roberta-large", "c23d21b0620b635a76227c604d44e43a9f0ee389", Shape(1024, 24, 16))


@dataclass
class Vocabulary:
    tokenizer: Tokenizer
    # The encoder's number for each of the tokenizer's pieces, and last for the piece that opens a turn.
    kept: list[int]


def vocabulary(words: Iterable[str]) -> Vocabulary:
    """Keeps the pieces that `words` use, and the commonest other Latin pieces."""
    listed = json.loads(STUDENT.fetch("tokenizer.json").read_bytes())["model"]["vocab"]
    scored = [(text, score) for text, score in listed]
    whole = _tokenizer(scored, BASE_UNKNOWN)
    used = {piece for word in set(words) for piece in whole.encode(word).ids}
    latin = [index for index, (text, _) in enumerate(scored) if index > BASE_UNKNOWN and LATIN.fullmatch(text)]
    latin.sort(key=lambda index: (index not in used and len(scored[index][0]) > 1, -scored[index][1]))
    kept = [BASE_UNKNOWN, *latin[: VOCABULARY - 1]]
    return Vocabulary(_tokenizer([scored[index] for index in kept], UNKNOWN), [*kept, BASE_SEPARATOR])


def model(encoder: Encoder, pieces: Vocabulary, phrases: dict[str, str]) -> Model:
    network = Network(len(pieces.kept), len(TAGS), encoder.shape)
    network.load_state_dict(weights(encoder, pieces.kept), strict=False)
    return Model(network, pieces.tokenizer, TAGS, LANGUAGES, len(pieces.kept) - 1, phrases)


def _tokenizer(scored: list[tuple[str, float]], unknown: int) -> Tokenizer:
    """For one word at a time. It has no control tokens, so no text can pass for a tag."""
    tokenizer = Tokenizer(models.Unigram(scored, unknown, False))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Replace("’", "'"), normalizers.Replace(" ", "")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def weights(encoder: Encoder, kept: list[int]) -> dict[str, Tensor]:
    """The encoder's weights, under the network's names."""
    stored = load_file(encoder.fetch("model.safetensors"))
    base = {name.removeprefix("roberta."): weight for name, weight in stored.items()}
    pieces = base["embeddings.word_embeddings.weight"]
    positions = base["embeddings.position_embeddings.weight"] + base["embeddings.token_type_embeddings.weight"][0]
    found = {
        "pieces.weight": pieces[kept],
        "tags.weight": pieces[BASE_START].repeat(len(TAGS), 1),
        "positions.weight": positions[BASE_FIRST_POSITION:][:MAX_PIECES],
    }
    names = {
        "mix": "attention.output.dense",
        "mix_norm": "attention.output.LayerNorm",
        "up": "intermediate.dense",
        "down": "output.dense",
        "down_norm": "output.LayerNorm",
    }
    for kind in ("weight", "bias"):
        found[f"norm.{kind}"] = base[f"embeddings.LayerNorm.{kind}"]
        for layer in range(encoder.shape.layers):
            theirs = f"encoder.layer.{layer}"
            parts = [base[f"{theirs}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            found[f"layers.{layer}.qkv.{kind}"] = cat(parts)
            found |= {f"layers.{layer}.{ours}.{kind}": base[f"{theirs}.{name}.{kind}"] for ours, name in names.items()}
    return found
