"""Trains a rewriting Transformer on a corpus, and writes a folder that `caption_model` can name.

With --from, fine-tunes one. With --reverse, trains the model that back-translates subtitles. If it is interrupted, the
same command resumes.
"""

import argparse
import hashlib
import math
import os
import sys
import zlib
from dataclasses import fields

from common import command, corpus
from common.command import Refusal, positive
from common.corpus import GENERIC, STRATEGIES, Pair

from . import model, rephrasings, vocabulary
from .batches import MAX_SYMBOLS, examples, sides
from .model import Model
from .network import LENGTH_CONTROLS, Shape
from .training import Checkpoint, Schedule, Trainer

CHECKPOINT = "checkpoint.pt"
# The vocabulary's size, the steps of warm-up, and the divisor of the learning rate in fine-tuning. They come from
# Buet's thesis, 6.2.2 and 6.2.4.3.
PIECES = 16_000
WARMUP = 4000
FINE_TUNING_SLOWDOWN = 20
# One sentence in 20 is set aside for early stopping, and not trained on, up to about 2,000 pairs.
SET_ASIDE_EVERY, MOST_SET_ASIDE = 20, 2000


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not from 0 to under 1")
    return float(text)


def options() -> argparse.Namespace:
    parser = command.parser(__doc__)
    new = parser.add_argument_group("a new model (the defaults are the thesis's)").add_argument
    new("--reverse", action="store_true", default=None, help="from subtitles to speech")
    new("--length-control", choices=LENGTH_CONTROLS, help=f"default: {Shape.length_control}")
    for name in ("width", "hidden", "heads", "layers"):
        new(f"--{name}", type=positive, help=f"default: {getattr(Shape, name)}")
    new("--pieces", type=positive, help=f"the size of the vocabulary, or 1 for characters; default: {PIECES}")
    training = parser.add_argument_group("training").add_argument
    training("--epochs", type=positive, default=30, help="at the most; default: %(default)s")
    training("--batch", type=positive, default=4096, help="symbols in a step; default: %(default)s")
    training("--warmup", type=positive, default=WARMUP, help="steps, up to a quarter of all; default: %(default)s")
    training("--rate", type=share, help=f"the highest; default: 1/√({WARMUP} × width), or a twentieth of --from's")
    training("--dropout", type=share, default=0.1, help="default: %(default)s")
    training("--smoothing", type=share, default=0.1, help="of the labels; default: %(default)s")
    training("--least-uses", type=positive, default=3, help="of a rephrasing, for it to air; default: %(default)s")
    arguments = command.parse(parser)
    for name in ["reverse", "pieces", *(field.name for field in fields(Shape))]:
        if arguments.start and getattr(arguments, name) is not None:
            raise Refusal(f"--{name.replace('_', '-')}: the model of --from settles this")
    if arguments.genre and not arguments.start:
        raise Refusal("--genre fine-tunes a model: train one on all genres, then name it with --from")
    return arguments


def usable(pairs: list[Pair], kinds: list[str], split: str) -> list[Pair]:
    found = [pair for pair in pairs if pair.source_kind in kinds]
    if not found:
        raise Refusal(f"no pair of the `{split}` split has speech: add subtitles with their programme or transcript")
    return found


def new_model(arguments: argparse.Namespace, pairs: list[Pair], genres: list[str]) -> Model:
    given = {field.name: getattr(arguments, field.name) for field in fields(Shape)}
    shape = Shape(**{name: value for name, value in given.items() if value is not None})
    if shape.width % math.lcm(2, shape.heads):
        raise Refusal(f"--width: {shape.width} must be even, and a multiple of --heads, {shape.heads}")
    # Learning a vocabulary twice does not give the same one, so a run that resumes must find its own.
    kept = arguments.out / model.TOKENIZER
    if not (arguments.out / CHECKPOINT).exists():
        texts = [text for pair in pairs for text in (pair.source, vocabulary.untagged(pair.target))]
        vocabulary.learn(texts, arguments.pieces or PIECES).save(str(kept), pretty=False)
    symbols = vocabulary.Vocabulary(vocabulary.read(kept), STRATEGIES, dict.fromkeys([GENERIC, *genres]))
    rate = arguments.rate or (WARMUP * shape.width) ** -0.5
    return Model(model.network_for(shape, symbols, arguments.dropout), symbols, bool(arguments.reverse), rate)


def set_aside(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Splits the pairs into those to train on and those for early stopping. A sentence that recurs is always on one
    side.
    """
    keys = [zlib.crc32(pair.source.encode()) for pair in pairs]
    distinct = sorted(set(keys))
    if len(distinct) < 2:
        raise Refusal("the `train` split has a single sentence: a rewriter needs a large archive")
    last = distinct[min(len(distinct) // SET_ASIDE_EVERY, MOST_SET_ASIDE * len(distinct) // len(pairs))]
    keyed = list(zip(keys, pairs, strict=True))
    return [pair for key, pair in keyed if key > last], [pair for key, pair in keyed if key <= last]


def characters_ratio(pairs: list[Pair], reverse: bool) -> float:
    both = [sides(pair, reverse) for pair in pairs]
    return sum(len(line) + 1 for _, lines in both for line, _ in lines) / sum(len(text) + 1 for text, _ in both)


def run_name(arguments: argparse.Namespace) -> str:
    """Identifies a run by its corpus and settings, so that only the same run resumes from a checkpoint."""
    settings = {name: value for name, value in vars(arguments).items() if name not in ("corpus", "out", "threads")}
    with arguments.corpus.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {settings}"


def main() -> None:
    arguments = options()
    os.environ["RAYON_NUM_THREADS"] = str(arguments.threads)
    archive = corpus.read(arguments.corpus, arguments.genre)
    genres = sorted({pair.genre for pair in archive.train if pair.source_kind != "subtitles"})
    start = model.load(arguments.start, genres, arguments.dropout) if arguments.start else None
    # Only real speech is used here. Back-translated pairs teach a reverse model nothing, and are no evidence of what
    # subtitlers do.
    spoken, held_out = usable(archive.train, ["speech"], "train"), usable(archive.held_out, ["speech"], "test")
    learnt, stopping = set_aside(spoken)
    if not (start.reverse if start else arguments.reverse):
        learnt += [pair for pair in archive.train if pair.source_kind == "back-translated"]

    arguments.out.mkdir(parents=True, exist_ok=True)
    rewriter = start or new_model(arguments, learnt, genres)
    rate = arguments.rate or rewriter.rate / (FINE_TUNING_SLOWDOWN if start else 1)
    schedule = Schedule(arguments.epochs, arguments.batch, rate, arguments.warmup, arguments.smoothing, arguments.seed)
    trainer = Trainer(rewriter.network, rewriter.vocabulary, schedule)
    train, stop, test = (examples(part, rewriter.vocabulary, rewriter.reverse) for part in (learnt, stopping, held_out))
    if not (train and stop and test):
        raise Refusal(f"too few pairs are under {MAX_SYMBOLS} symbols long: raise --pieces")
    weights = sum(part.numel() for part in rewriter.network.parameters())
    print(f"{len(train)} pairs, {weights / 1e6:.1f} million weights, on the {trainer.device}", file=sys.stderr)

    losses = {str(arguments.start): trainer.measure(test)} if start else {}
    checkpoint = Checkpoint(arguments.out / CHECKPOINT, run_name(arguments))
    trainer.fit(train, stop, checkpoint)
    losses[str(arguments.out)] = trainer.measure(test)
    phrases = [] if rewriter.reverse else rephrasings.find(spoken, arguments.least_uses)
    languages = sorted({pair.language for pair in learnt})
    model.save(rewriter, arguments.out, languages, characters_ratio(spoken, rewriter.reverse), phrases)
    checkpoint.path.unlink(missing_ok=True)
    rows = [[name, f"{math.exp(loss):.3f}"] for name, loss in losses.items()]
    command.table(["model", f"perplexity on {len(test)} held-out pairs"], rows)


if __name__ == "__main__":
    command.run(main)
