"""Passages to tensors, varied so that they look like what recognisers write."""

import random
import re
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .labels import BREAKS, CLASSES, GENERIC, RELATIONS, ROLES, STRATEGIES, Passage, Word
from .model import UNKNOWN, Model
from .network import MAX_PIECES, PHRASE_SIZES

BATCH_PIECES = 512
UNLABELLED = -100
MARKS = tuple(",;:.…)»")
HESITATION = re.compile(r"(euh|heu|hum|mh|ben|bah|hein),?")


@dataclass
class Batch:
    inputs: list[Tensor]
    # For each word, the labels that it may have.
    breaks: Tensor
    roles: Tensor
    # For each word: its head, relation and class, then the four labels of the edges after it.
    tree: Tensor
    # For each word: what it takes of a line, and whether it ends in punctuation.
    lengths: Tensor
    marks: Tensor


def vary(passages: list[Passage], rng: random.Random) -> list[Passage]:
    """Runs some sentences together, and takes out some hesitations, commas and capitals."""
    varied: list[Passage] = []
    for passage in passages:
        words = [replace(word) for word in passage.words]
        if rng.random() < 0.5:
            words = _without_hesitations(words)
        last = varied[-1] if varied else None
        if last and last.genre == passage.genre and len(last.words) + len(words) < 45 and rng.random() < 0.15:
            last.words[-1].text = last.words[-1].text.rstrip(".") + rng.choice([",", ",", ""])
            if words[0].word_class not in (None, "PROPN"):
                words[0].text = words[0].text.lower()
            offset = len(last.words)
            last.words += [word if word.head is None else replace(word, head=word.head + offset) for word in words]
        else:
            words[0].text = words[0].text[0].upper() + words[0].text[1:]
            varied.append(replace(passage, words=words))
    for passage in varied:
        draw = rng.random()
        for word in passage.words:
            if draw < 0.05:
                word.text = word.text.lower().strip(',.?!:;…«»"') or word.text
            elif draw < 0.3 and rng.random() < 0.6:
                word.text = word.text.removesuffix(",") or word.text
    return varied


def _without_hesitations(words: list[Word]) -> list[Word]:
    heads = {word.head for word in words}
    gone = {i for i, word in enumerate(words) if word.head is not None and HESITATION.fullmatch(word.text)} - heads
    place = {old: new for new, old in enumerate(i for i in range(len(words)) if i not in gone)}
    return [w if w.head is None else replace(w, head=place[w.head]) for i, w in enumerate(words) if i not in gone]


def batches(
    passages: list[Passage], model: Model, rng: random.Random | None, pieces: int = BATCH_PIECES
) -> list[Batch]:
    """Passages of like length go together. With `rng`, for training: shuffled, with some tags and pieces hidden."""
    known = {text: model.pieces(text) for text in {word.text for passage in passages for word in passage.words}}
    sized = [(sum(len(known[word.text]) for word in passage.words) + 2, passage) for passage in passages]
    groups: list[list[Passage]] = [[]]
    for size, passage in sorted(sized, key=lambda pair: pair[0] + (rng.random() * 3 if rng else 0)):
        if size <= MAX_PIECES:
            if size * (len(groups[-1]) + 1) > pieces and groups[-1]:
                groups.append([])
            groups[-1].append(passage)
    if rng:
        rng.shuffle(groups)
    return [_batch(group, known, model, rng) for group in groups if group]


def _batch(passages: list[Passage], known: dict[str, list[int]], model: Model, rng: random.Random | None) -> Batch:
    def padded(rows: list[Tensor], value: int) -> Tensor:
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    def allowed(labels: list[tuple[str, ...]], names: list[str]) -> Tensor:
        return torch.tensor([[name in label for name in names] for label in labels])

    pieces = padded([torch.tensor([i for word in p.words for i in known[word.text]]) for p in passages], -1)
    if rng:
        # Subtitles are few, so more of their words are hidden: their breaks are not to be learnt by heart.
        hidden = torch.tensor([[0.1 if passage.genre else 0.02] for passage in passages])
        pieces[(torch.rand(pieces.shape) < hidden) & (pieces >= 0)] = UNKNOWN
    sizes = [torch.tensor([len(known[word.text]) for word in passage.words]) for passage in passages]
    first = padded([size.cumsum(0) - size for size in sizes], -1)
    last = padded([size.cumsum(0) - 1 for size in sizes], -1)
    return Batch(
        [torch.tensor([_tags(passage, model, rng) for passage in passages]), pieces, first, last],
        # What follows the last word is not in sight, so the break there is not the model's to score.
        padded([allowed([word.after for word in p.words[:-1]] + [()], BREAKS) for p in passages], 0),
        padded([allowed([word.role for word in p.words], ROLES) for p in passages], 0),
        padded([torch.tensor(_tree(passage.words)) for passage in passages], UNLABELLED),
        padded([torch.tensor([word.length for word in p.words], dtype=torch.float) for p in passages], 0),
        padded([torch.tensor([word.text.endswith(MARKS) for word in p.words]) for p in passages], 0),
    )


def _tags(passage: Passage, model: Model, rng: random.Random | None) -> list[int]:
    strategy, genre = passage.strategy or STRATEGIES[0], passage.genre or GENERIC
    if rng:
        if rng.random() < 0.5:
            strategy, genre = rng.choice(STRATEGIES), GENERIC
        elif passage.genre is None:
            strategy, genre = rng.choice(STRATEGIES), rng.choice(model.tags[len(STRATEGIES) :])
    return [model.tags.index(strategy), model.genre_tag(genre)]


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
