"""Adapts the caption model to a corpus: where its subtitlers break, and what they drop, by genre and strategy."""

import argparse
import functools
import hashlib
import math
import random
import sys
from collections import Counter
from pathlib import Path

from common import command, corpus
from common.corpus import Pair

from . import export
from .labels import Passage, Word
from .model import Model
from .scores import evaluate
from .training import Draw, train

RATE = 2e-4
# A small corpus is read several times, and one of more words than this once.
MOST_EPOCHS, WORDS_TO_READ = 6, 5_000_000
# Between two checkpoints. It also bounds memory.
ROUND_WORDS = 200_000
# Of each genre's held-out pairs: more would not change a score.
MOST_SCORED = 5_000
ROLE_OF = {True: ("keep",), False: ("filler", "restart", "optional"), None: ()}
MEASURES = ["break F1", "cue break F1", "break loss", "drop F1", "drop loss"]


def main() -> None:
    parser = command.parser(__doc__)
    parser.prog = "onnx/python -m captioner.adapt"
    parser.add_argument(
        "--epochs", type=command.positive, help=f"default: from {MOST_EPOCHS} for a small corpus to 1 for a large one"
    )
    parser.set_defaults(start=export.SHIPPED)
    arguments = command.parse(parser)
    old, model = export.load(arguments.start), export.load(arguments.start)
    pairs = corpus.read(arguments.corpus, arguments.genre)
    taught, held_out = _readable(pairs.train, model, "train"), _readable(pairs.held_out, model, "test")

    words = sum(len(pair.words) for pair in taught)
    epochs = arguments.epochs or min(MOST_EPOCHS, math.ceil(WORDS_TO_READ / words))
    genres = {pair.genre for pair in taught}
    programmes = len({pair.programme for pair in taught})
    print(
        f"programmes: {programmes}, words: {words}, epochs: {epochs}, genres: {', '.join(sorted(genres))}",
        file=sys.stderr,
    )
    model.open_to_style(genres)
    random.Random(arguments.seed).shuffle(taught)
    shares = math.ceil(words / ROUND_WORDS)
    rounds: list[Draw] = [functools.partial(_draw, taught[share::shares]) for share in range(shares)]
    arguments.out.mkdir(parents=True, exist_ok=True)
    train(model, rounds * epochs, RATE, _checkpoint(arguments))
    export.save(model, arguments.out)
    for checkpoint in arguments.out.glob("checkpoint-*"):
        checkpoint.unlink()
    _compare(old, export.load(arguments.out), held_out)


def passages(pairs: list[Pair]) -> list[Passage]:
    """Cut where Cartouche cuts what it gives the model."""
    found = []
    for pair in pairs:
        words: list[Word] = []
        for number, word in enumerate(pair.words, 1):
            words.append(Word(word.text, ROLE_OF[word.kept], (word.after,) if word.after else ()))
            if word.ends_sentence or number == len(pair.words):
                found.append(Passage(words, pair.genre, pair.strategy))
                words = []
    return found


def _draw(pairs: list[Pair], _: random.Random) -> list[Passage]:
    return passages(pairs)


def _readable(pairs: list[Pair], model: Model, split: str) -> list[Pair]:
    known = model.languages["breaks"]
    left_out = Counter(pair.language for pair in pairs if _primary(pair.language) not in known)
    for language, count in left_out.items():
        print(f"`{split}` pairs in `{language}` left out: {count}", file=sys.stderr)
    pairs = [pair for pair in pairs if pair.language not in left_out and pair.words]
    if not pairs:
        raise command.Refusal(f"the `{split}` split has no words in the model's languages: {', '.join(known)}")
    return pairs


def _primary(language: str) -> str:
    return language.lower().partition("-")[0]


def _checkpoint(arguments: argparse.Namespace) -> Path:
    """Named for what is being trained, so that no other run resumes from it."""
    digest = hashlib.sha256(repr((arguments.genre, arguments.epochs, arguments.seed)).encode())
    for path in (arguments.corpus, arguments.start / "model.onnx"):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return arguments.out / f"checkpoint-{digest.hexdigest()[:12]}.pt"


def _compare(old: Model, new: Model, held_out: list[Pair]) -> None:
    rows, worse = [], []
    for genre in sorted({pair.genre for pair in held_out}):
        pairs = [pair for pair in held_out if pair.genre == genre]
        scored = passages(pairs[:: math.ceil(len(pairs) / MOST_SCORED)])
        before, after = evaluate(old, scored), evaluate(new, scored)
        for name in (name for name in MEASURES if name in before or name in after):
            rows.append([genre, name, *(f"{scores.get(name, 0):.3f}" for scores in (before, after))])
        if after.get("break loss", 0) > before.get("break loss", 0):
            worse.append(genre)
    command.table(["genre", "held out", "old", "new"], rows)
    if worse:
        print(f"The new model breaks worse in {', '.join(worse)}: add programmes before you put it in service.")


if __name__ == "__main__":
    command.run(main)
