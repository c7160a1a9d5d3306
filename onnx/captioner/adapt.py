"""Adapts the caption model to a corpus: where its subtitlers break, and what they drop, by genre and strategy."""

import argparse
import hashlib
import math
import shutil
import sys
from collections import Counter
from pathlib import Path

from common import command, corpus
from common.corpus import Pair

from . import comparison, export, styling
from .model import Model

# A small corpus is read several times, and one of more words than this once.
MOST_EPOCHS, WORDS_TO_READ = 4, 2_000_000
BUILT = export.SHIPPED.parent.parent / "target/release"


def main() -> None:
    parser = command.parser(__doc__)
    parser.prog = "onnx/python -m captioner.adapt"
    parser.add_argument(
        "--epochs", type=command.positive, help=f"default: from {MOST_EPOCHS} for a small corpus to 1 for a large one"
    )
    parser.add_argument("--line-width", type=command.positive, default=36, help="of the profile in use; default: 36")
    parser.add_argument("--cartouche", metavar="PROGRAM", help="to measure Sigma; default: found on the PATH")
    parser.set_defaults(start=export.SHIPPED)
    arguments = command.parse(parser)
    cartouche = _program(arguments.cartouche)
    model = export.load(arguments.start)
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
    arguments.out.mkdir(parents=True, exist_ok=True)
    styling.fit(model.open_style(genres), model, taught, arguments.line_width, epochs, _checkpoint(arguments))
    export.save(model, arguments.out)
    for checkpoint in arguments.out.glob("checkpoint-*"):
        checkpoint.unlink()
    comparison.show(arguments.start, arguments.out, held_out, arguments.line_width, cartouche)


def _program(named: str | None) -> str | None:
    found = shutil.which(named) if named else shutil.which("cartouche") or shutil.which("cartouche", path=BUILT)
    if named and not found:
        raise command.Refusal(f"--cartouche: {named} is not a program")
    if not found:
        print(
            "`cartouche` is not on the PATH, so Sigma will not be measured: name it with --cartouche", file=sys.stderr
        )
    return found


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
    digest = hashlib.sha256(repr((arguments.genre, arguments.epochs, arguments.line_width, arguments.seed)).encode())
    for path in (arguments.corpus, arguments.start / "model.onnx"):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return arguments.out / f"checkpoint-{digest.hexdigest()[:12]}.pt"


if __name__ == "__main__":
    command.run(main)
