"""Turns pairs of speech and subtitles into token ids, in batches of similar length, to train the rewriter."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from common.corpus import GENERIC, Pair
from torch import Tensor

from .vocabulary import Lines, Vocabulary, lines, untagged

# No model reads or writes more symbols than this at once.
MAX_SYMBOLS = 512
IGNORED = -100
# This share of the pairs is tagged as generic, since that tag stands in for every genre that the corpus lacks.
GENERIC_SHARE = 0.1
# Rows are padded to a multiple of this, since each new shape makes the CPU backend compile code, which takes as long as
# a step.
STRIDE = 8


@dataclass(slots=True)
class Example:
    # The source's tokens: the strategy, the genre, then the text (Buet's table 6.1).
    source: np.ndarray
    target: np.ndarray


class Batch(NamedTuple):
    source: Tensor
    # `written` holds the decoder's input tokens, `places` the number of characters written up to and including each,
    # and `lengths` the number to write in all. `expected` holds the token that follows each.
    written: Tensor
    places: Tensor
    lengths: Tensor
    expected: Tensor


def sides(pair: Pair, reverse: bool) -> tuple[str, Lines]:
    """What a model reads and what it writes. The reverse model goes from subtitles to speech (5.2.1.5)."""
    return (untagged(pair.target), [(pair.source, "")]) if reverse else (pair.source, lines(pair.target))


def examples(pairs: list[Pair], vocabulary: Vocabulary, reverse: bool) -> list[Example]:
    """Encodes the pairs, and leaves out those that are empty or too long."""
    found = []
    for pair in pairs:
        text, written = sides(pair, reverse)
        tags = [vocabulary.strategies[pair.strategy], vocabulary.genres.get(pair.genre, vocabulary.genres[GENERIC])]
        source, target = tags + vocabulary.pieces(text), vocabulary.symbols(written)
        if len(tags) < len(source) <= MAX_SYMBOLS and 0 < len(target) <= MAX_SYMBOLS:
            found.append(Example(np.array(source, np.int32), np.array(target, np.int32)))
    return found


def grouped(all_examples: list[Example], symbols: int, seed: int) -> list[list[Example]]:
    """Groups examples into batches, in random order. Each has up to `symbols` tokens on its longer side, padding
    included.
    """

    def sizes(example: Example) -> list[int]:
        both = [_rounded(len(example.source)), _rounded(len(example.target) + 1)]
        return [max(both), *both]

    chance = random.Random(seed)
    groups: list[list[Example]] = [[]]
    for example in sorted(chance.sample(all_examples, len(all_examples)), key=sizes):
        if groups[-1] and (len(groups[-1]) + 1) * sizes(example)[0] > symbols:
            groups.append([])
        groups[-1].append(example)
    chance.shuffle(groups)
    return groups


def batch(group: list[Example], vocabulary: Vocabulary, widths: Tensor, training: bool) -> Batch:
    """Pads a group into tensors. `widths` holds each token's length in characters, on the batch's device."""

    def padded(rows: list[np.ndarray], before: int, after: int) -> Tensor:
        table = np.full((len(rows), before + _rounded(max(map(len, rows)) + after)), vocabulary.end)
        for index, row in enumerate(rows):
            table[index, before : before + len(row)] = row
        return torch.from_numpy(table)

    source = padded([example.source for example in group], 0, 0)
    if training:
        source[torch.rand(len(group)) < GENERIC_SHARE, 1] = vocabulary.genres[GENERIC]
    target = padded([example.target for example in group], 1, 1).to(widths.device)
    written, following = target[:, :-1], target[:, 1:]
    is_padding = (written == vocabulary.end) & (following == vocabulary.end)
    places = widths[written].cumsum(1)
    return Batch(source.to(widths.device), written, places, places[:, -1], following.masked_fill(is_padding, IGNORED))


def _rounded(length: int) -> int:
    return math.ceil(length / STRIDE) * STRIDE
