"""Trains a style, the small layer that adapts the caption model to a broadcaster, on pairs of speech and subtitles."""

import functools
import math
import random
import sys
import time
from pathlib import Path

import torch
from common.corpus import Pair
from torch import Tensor

from . import layouts
from .batches import UNLABELLED, Batch, batches
from .labels import ACTIONS, ROLES, Mark, Passage, Word
from .losses import cross_entropy, negative_log_likelihood
from .model import Model
from .network import Scores
from .style import Style, shifted
from .training import read, resume, save

# A round trains on about this many words, and ends with a checkpoint. This also bounds the memory used.
ROUND_WORDS = 100_000
BATCH_PIECES = 1100
# For each group of weights: the peak learning rate, and Adam's epsilon for gradients summed over a batch. A large
# epsilon moves a weight in step with the evidence for it, so that a word seen once is not learnt by heart.
RATES = {"words": (0.02, 2.0), "features": (0.0015, 0.01), "hidden": (0.002, 0.001)}
# Subtitlers keep an optional word whenever there is time, so keeping a word says less of it than dropping it.
KEPT_WEIGHT = 1 / 3
ROLE_OF = {True: ("keep",), False: ("filler", "restart", "optional"), None: ()}
# A run of words that the subtitler dropped is one span to drop.
DROPPED = Mark("drop")


def passages(pairs: list[Pair], line_width: int) -> list[Passage]:
    """A passage for each sentence."""
    found = []
    for pair in pairs:
        words: list[Word] = []
        for number, word in enumerate(pair.words, 1):
            length = 0 if word.kept is False else (len(word.text) + 1) / (line_width + 1)
            after, mark = (word.after,) if word.after else (), DROPPED if word.kept is False else None
            words.append(Word(word.text, ROLE_OF[word.kept], after, length=length, mark=mark))
            if word.ends_sentence or number == len(pair.words):
                found.append(Passage(words, pair.genre, pair.strategy, is_marked=True))
                words = []
    return found


def fit(style: Style, model: Model, pairs: list[Pair], line_width: int, epochs: int, checkpoint: Path) -> None:
    """The run resumes from `checkpoint`, which it writes after each round."""
    pairs = random.Random(torch.initial_seed()).sample(pairs, len(pairs))
    shares = math.ceil(sum(len(pair.words) for pair in pairs) / ROUND_WORDS)
    groups = [
        {"params": [weight], **dict(zip(("peak", "eps"), RATES[name.partition(".")[0]], strict=True))}
        for name, weight in style.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)

    # The network does not change, so a corpus of one share is read only once.
    @functools.lru_cache(1)
    def readings(share: int) -> list[tuple[Batch, Scores]]:
        work = batches(passages(pairs[share::shares], line_width), model, None, BATCH_PIECES)
        return [(batch, read(model, batch)) for batch in work]

    style.train()
    rounds, seed = epochs * shares, torch.initial_seed()
    for number in range(resume(checkpoint, style, optimiser), rounds):
        rng = random.Random(f"{seed} {number}")
        torch.manual_seed(rng.getrandbits(32))
        started, total, words = time.monotonic(), 0.0, 0
        work = readings(number % shares)
        for step, (batch, scores) in enumerate(rng.sample(work, len(work))):
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * (1 - (number + step / len(work)) / rounds)
            loss = _loss(scores, style(scores, *batch.inputs), batch)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            total, words = total + loss.item(), words + int((batch.inputs[2] >= 0).sum())
        save(checkpoint, number + 1, style, optimiser)
        seconds = time.monotonic() - started
        print(f"round {number + 1} of {rounds}: loss {total / max(words, 1):.3f}, {seconds:.0f} s", file=sys.stderr)


def _loss(scores: Scores, shifts: Tensor, batch: Batch) -> Tensor:
    styled = shifted(scores, shifts, batch.inputs[2])
    kept = batch.roles[..., ROLES.index("keep"), None]
    drops = KEPT_WEIGHT * negative_log_likelihood(styled.roles, batch.roles & kept) + negative_log_likelihood(
        styled.roles, batch.roles & ~kept
    )
    if styled.spans is not None:
        actions = batch.spans[..., 0]
        is_kept = actions == ACTIONS.index("keep")
        drops += KEPT_WEIGHT * cross_entropy(styled.spans, actions.masked_fill(~is_kept, UNLABELLED))
        drops += cross_entropy(styled.spans, actions.masked_fill(is_kept, UNLABELLED))
    return drops + layouts.negative_log_likelihood(scores.break_odds(), shifts[..., :2], batch)
