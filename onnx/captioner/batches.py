"""Turns labelled passages of text into padded batches of tensors, to train and to score the caption model."""

import functools
import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .labels import (
    ACTIONS,
    BREAKS,
    CLASSES,
    GENERIC,
    LEVELS,
    LONGEST_SPAN,
    RELATIONS,
    ROLES,
    STRATEGIES,
    Passage,
    Word,
    bare,
)
from .model import UNKNOWN, Model
from .network import MAX_PIECES, PHRASE_SIZES

# The default size of a batch, in word pieces (sub-word tokens).
BATCH_PIECES = 512
UNLABELLED = -100
MARKS = tuple(",;:.…)»")
# In training, HIDDEN_GENRES is the share of passages tagged as generic, so that the model also suits a programme with
# no genre. HIDDEN_PIECES is the share of pieces replaced by the unknown one, so that labels are not learnt by heart.
HIDDEN_GENRES, HIDDEN_PIECES = 0.4, 0.025


@dataclass
class Batch:
    inputs: list[Tensor]
    # For each word, the labels that it may have.
    breaks: Tensor
    roles: Tensor
    # For each word: its head, relation and part of speech in the dependency tree, then the relation and the size of the
    # widest phrase that ends with it, and of the widest that starts after it.
    tree: Tensor
    # For each word and each length of the span that it opens: the edit's action, and its level (how much is lost).
    spans: Tensor
    # For each word, `lengths` holds the share of a line that it fills, and `marks` whether it ends in punctuation.
    lengths: Tensor
    marks: Tensor

    def to(self, device: torch.device) -> "Batch":
        inputs, *labels = vars(self).values()
        return Batch([tensor.to(device) for tensor in inputs], *(tensor.to(device) for tensor in labels))


def batches(
    passages: list[Passage], model: Model, rng: random.Random | None, pieces: int = BATCH_PIECES
) -> list[Batch]:
    """Passages of like length go together. With `rng`, for training: shuffled, with some tags and pieces hidden."""
    pieces_of = functools.cache(model.pieces)
    sized = [(sum(len(pieces_of(word.text)) + word.opens_turn for word in p.words) + 2, p) for p in passages]
    groups: list[list[Passage]] = [[]]
    for size, passage in sorted(sized, key=lambda pair: pair[0] + (rng.random() * 8 if rng else 0)):
        if size <= MAX_PIECES:
            if size * (len(groups[-1]) + 1) > pieces and groups[-1]:
                groups.append([])
            groups[-1].append(passage)
    if rng:
        rng.shuffle(groups)
    return [_batch(group, pieces_of, model, rng) for group in groups if group]


def _batch(
    passages: list[Passage], pieces_of: Callable[[str], list[int]], model: Model, rng: random.Random | None
) -> Batch:
    def padded(rows: list, value: float) -> Tensor:
        return torch.nn.utils.rnn.pad_sequence([torch.from_numpy(np.array(row)) for row in rows], True, value)

    def allowed(labels: list[tuple[str, ...]], names: list[str]) -> list[list[bool]]:
        return [[name in label for name in names] for label in labels]

    pieces, first, last = [], [], []
    for passage in passages:
        own: list[int] = []
        bounds = []
        for word in passage.words:
            if word.opens_turn and model.turn_piece is not None:
                own.append(model.turn_piece)
            ids = pieces_of(word.text)
            bounds.append((len(own), len(own) + len(ids) - 1))
            own += [UNKNOWN if rng and rng.random() < HIDDEN_PIECES else piece for piece in ids]
        pieces.append(own)
        first.append([bound[0] for bound in bounds])
        last.append([bound[1] for bound in bounds])
    tags = torch.tensor([_tags(passage, model, rng) for passage in passages])
    return Batch(
        [tags, padded(pieces, -1), padded(first, -1), padded(last, -1)],
        # What follows the last word is not in sight, so the break there is not the model's to score.
        padded([allowed([word.after for word in p.words[:-1]] + [()], BREAKS) for p in passages], 0),
        padded([allowed([word.role for word in p.words], ROLES) for p in passages], 0),
        padded([_tree(passage.words) for passage in passages], UNLABELLED),
        padded([_spans(passage) for passage in passages], UNLABELLED),
        padded([[float(word.length) for word in p.words] for p in passages], 0).float(),
        padded([[word.text.endswith(MARKS) for word in p.words] for p in passages], 0),
    )


def _tags(passage: Passage, model: Model, rng: random.Random | None) -> list[int]:
    strategy, genre = passage.strategy or STRATEGIES[0], passage.genre or GENERIC
    if rng:
        strategy = passage.strategy or rng.choice(STRATEGIES)
        genre = GENERIC if rng.random() < HIDDEN_GENRES else passage.genre or rng.choice(model.tags[len(STRATEGIES) :])
    return [model.tags.index(strategy), model.genre_tag(genre)]


def _spans(passage: Passage) -> np.ndarray:
    """Labels each span with an action and a level. Neighbouring drops may be made together, so each run of them is
    labelled as a drop too.
    """
    words = passage.words
    labels = np.full((len(words), LONGEST_SPAN, 2), UNLABELLED, np.int8)
    if not passage.is_marked:
        return labels
    # A span is one to keep if it stops short of the next word of which nothing is known.
    known = 0
    for index in reversed(range(len(words))):
        known = known + 1 if words[index].role else 0
        labels[index, :known, 0] = ACTIONS.index("keep")
    runs = [(mark, list(run)) for mark, run in itertools.groupby(range(len(words)), lambda index: words[index].mark)]
    for number, (opening, places) in enumerate(runs):
        if opening is None:
            continue
        start, action, level = places[0], opening.action, opening.level
        # A mark may hold smaller edits. An archive's run of dropped words, which has no level, may hold any.
        for first, last in itertools.combinations_with_replacement(places[:LONGEST_SPAN], 2):
            if level is None or " ".join(bare(word.text) for word in words[first : last + 1]) in passage.common_drops:
                labels[first, last - first] = UNLABELLED
        for mark, joined in runs[number:]:
            if mark is None or joined[-1] - start >= LONGEST_SPAN:
                break
            if mark is not opening:
                if (action, mark.action) not in (("drop", "drop"), ("to_elision", "drop"), ("drop", "to_stem")):
                    break
                action = mark.action if action == "drop" else action
                level = level and mark.level and max(level, mark.level)
            labels[start, joined[-1] - start] = ACTIONS.index(action), LEVELS.index(level) if level else UNLABELLED
    return labels


def _tree(words: list[Word]) -> list[list[int]]:
    heads = [word.head for word in words if word.head is not None]
    if len(heads) < len(words):
        return [[UNLABELLED] * 7 for _ in words]
    spans = [[index, index] for index in range(len(words))]
    for index in range(len(words)):
        above, seen = index, set()
        while above not in seen:
            seen.add(above)
            spans[above] = [min(spans[above][0], index), max(spans[above][1], index)]
            above = heads[above]
    relations = [RELATIONS.index(word.relation or "dep") for word in words]

    def widest(side: int, at: int) -> list[int]:
        """The relation and the size of the widest phrase that has its `side` edge at a word."""
        phrases = [(span[1] - span[0] + 1, relations[i]) for i, span in enumerate(spans) if span[side] == at]
        size, relation = max(phrases, default=(0, relations[at]))
        return [relation, min(size.bit_length(), PHRASE_SIZES - 1)]

    return [
        [heads[i], relations[i], CLASSES.index(word.word_class or "X")]
        + (widest(1, i) + widest(0, i + 1) if i + 1 < len(words) else [UNLABELLED] * 4)
        for i, word in enumerate(words)
    ]
