"""A network with its tokenizer and tags, and how the first one is cut out of a pretrained encoder."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import nn
from torch.nn import functional

from .labels import GENERIC, GENRES, STRATEGIES
from .network import MAX_PIECES, Network
from .style import Style

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
BASE_START, BASE_UNKNOWN = 0, 3
LANGUAGES = {"breaks": ["fr", "en"], "syntax": ["fr"]}
LAYERS = 8
VOCABULARY = 20_000
UNKNOWN = 0
# A longer word keeps its first pieces and its last, which holds its punctuation.
MAX_WORD_PIECES = 8
LATIN = re.compile(r"▁?[a-zA-Z0-9àâçéèêëîïôùûüœÀÂÇÉÈÊÎÔŒ]*|▁?[ -ſ‐-‧€]")


@dataclass
class Model:
    network: Network
    tokenizer: Tokenizer
    # The strategies, then the genres.
    tags: list[str]
    # Those whose `breaks` it has learnt, and those whose `syntax` it has.
    languages: dict[str, list[str]]
    style: Style | None = None

    def genre_tag(self, genre: str) -> int:
        """The generic tag stands in for one that the model lacks."""
        return self.tags.index(genre if genre in self.tags[len(STRATEGIES) :] else GENERIC, len(STRATEGIES))

    def open_style(self, genres: set[str]) -> Style:
        """The model's style, with a tag for each of `genres`. The network reads a new one as it reads the generic."""
        self.style = self.style or Style(len(self.tags))
        new = sorted(genres - set(self.tags[len(STRATEGIES) :]))
        rows = [*range(len(self.tags)), *map(self.genre_tag, new)]
        self.network.tags = nn.Embedding.from_pretrained(self.network.tags.weight[rows])
        self.style.features = nn.Parameter(functional.pad(self.style.features, (0, 0, 0, 0, 0, len(new))))
        self.tags = self.tags + new
        return self.style

    def pieces(self, word: str) -> list[int]:
        ids = self.tokenizer.encode(word).ids or [UNKNOWN]
        return ids[:-1][: MAX_WORD_PIECES - 1] + ids[-1:]


def from_base(words: Iterable[str]) -> Model:
    """Keeps the lower layers, the pieces that `words` use, and the commonest other Latin pieces."""

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(BASE, name, revision=BASE_REVISION))

    scored = [(text, score) for text, score in json.loads(fetch("tokenizer.json").read_bytes())["model"]["vocab"]]
    whole = _tokenizer(scored, BASE_UNKNOWN)
    used = {piece for word in set(words) for piece in whole.encode(word).ids}
    latin = [index for index, (text, _) in enumerate(scored) if index > BASE_UNKNOWN and LATIN.fullmatch(text)]
    latin.sort(key=lambda index: (index not in used and len(scored[index][0]) > 1, -scored[index][1]))
    kept = [BASE_UNKNOWN, *latin[: VOCABULARY - 1]]
    tags = STRATEGIES + GENRES
    network = Network(len(kept), len(tags), LAYERS)
    network.load_state_dict(_weights(load_file(fetch("model.safetensors")), kept, len(tags)), strict=False)
    return Model(network, _tokenizer([scored[index] for index in kept], UNKNOWN), tags, LANGUAGES)


def _tokenizer(scored: list[tuple[str, float]], unknown: int) -> Tokenizer:
    """For one word at a time. It has no control tokens, so no text can pass for a tag."""
    tokenizer = Tokenizer(models.Unigram(scored, unknown, False))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Replace("’", "'"), normalizers.Replace(" ", "")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def _weights(base: dict[str, torch.Tensor], kept: list[int], tags: int) -> dict[str, torch.Tensor]:
    pieces = base["embeddings.word_embeddings.weight"]
    positions = base["embeddings.position_embeddings.weight"] + base["embeddings.token_type_embeddings.weight"][0]
    weights = {
        "pieces.weight": pieces[kept],
        "tags.weight": pieces[BASE_START].repeat(tags, 1),
        "positions.weight": positions[:MAX_PIECES],
    }
    names = {
        "mix": "attention.output.dense",
        "mix_norm": "attention.output.LayerNorm",
        "up": "intermediate.dense",
        "down": "output.dense",
        "down_norm": "output.LayerNorm",
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = base[f"embeddings.LayerNorm.{kind}"]
        for layer in range(LAYERS):
            theirs = f"encoder.layer.{layer}"
            parts = [base[f"{theirs}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            weights[f"layers.{layer}.qkv.{kind}"] = torch.cat(parts)
            weights |= {
                f"layers.{layer}.{ours}.{kind}": base[f"{theirs}.{name}.{kind}"] for ours, name in names.items()
            }
    return weights
