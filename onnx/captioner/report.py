"""Prints a model's scores on the held-out text, and what its genre tags have learnt."""

import argparse
import statistics
from dataclasses import replace
from pathlib import Path

from common import command

from . import export, marks, sources, variations
from .labels import GENERIC, GENRES, Document
from .model import Model
from .scores import evaluate

MEASURES = {
    "trees": ["heads", "relations", "classes", "filler F1", "restart F1"],
    "edits": ["span F1", "span loss"],
    "breaks": ["break label loss"],
}
# This many passages of each genre are scored under every genre's tag, which is enough to compare the tags.
TAG_PASSAGES = 50


def report(model: Model, held_out: dict[str, list[Document]]) -> None:
    rows = []
    for kind, names in MEASURES.items():
        scores = evaluate(model, variations.passages(held_out[kind]))
        rows += [[name, f"{scores[name]:.3f}"] for name in names]
    command.table(["held out", "score"], rows)

    passages, rows = variations.passages(held_out["edits"]), []
    for genre in sorted({passage.genre for passage in passages if passage.genre}):
        own = [passage for passage in passages if passage.genre == genre][:TAG_PASSAGES]
        tags = [tag for tag in GENRES if tag != GENERIC]
        losses = {tag: evaluate(model, [replace(passage, genre=tag) for passage in own])["span loss"] for tag in tags}
        right = losses.pop(genre)
        beaten = sum(right < loss for loss in losses.values())
        rows.append([genre, f"{right:.4f}", f"{statistics.mean(losses.values()):.4f}", f"{beaten} of {len(losses)}"])
    command.table(["genre", "span loss, right tag", "wrong tags", "wrong tags beaten"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/, subtitles/open/ and condensing/")
    parser.add_argument("--model", type=Path, default=export.SHIPPED, metavar="FOLDER")
    arguments = parser.parse_args()
    model, held_out = export.load(arguments.model), sources.read(arguments.data).held_out
    marks.label_replacements(held_out["edits"], model.phrases)
    report(model, held_out)


if __name__ == "__main__":
    command.run(main)
