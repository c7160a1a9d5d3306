"""Rebuilds the shipped model: first syntax, mostly from treebanks, then subtitling, mostly from subtitles."""

import argparse
import random
from pathlib import Path

import torch
from common import command

from . import export, subtitles, treebanks
from .labels import Passage
from .model import from_base
from .scores import evaluate
from .training import train

HOME = Path(__file__).parent.parent
HELD_OUT = "fr_rhapsodie-ud-dev.conllu"
MEASURES = ["heads", "relations", "classes", "filler F1", "restart F1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/ and subtitles/open/")
    parser.add_argument("--checkpoints", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=export.SHIPPED)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    data = arguments.data
    for needed in (data / "treebanks/rhapsodie" / HELD_OUT, data / "subtitles/open"):
        if not needed.exists():
            raise command.Refusal(f"{needed} is missing: onnx/README.md lists the data")

    def srt(pattern: str, genre: str, lines_are_chosen: bool) -> list[Passage]:
        paths = sorted((data / "subtitles/open").glob(f"{pattern}.srt"))
        return [passage for path in paths for passage in subtitles.read_srt(path, genre, lines_are_chosen)]

    trees = [
        p for path in sorted(data.glob("treebanks/*/*.conllu")) if path.name != HELD_OUT for p in treebanks.read(path)
    ]
    lines = srt("ai4t-*/*", "vulgarisation", True)
    cues = srt("morevna-fr/course*", "vulgarisation", False) + srt("morevna-fr/*-ep*", "dessin-anime", False)
    cues += srt("ada-zangemann-en/*", "dessin-anime", False)
    plain = srt("hf-course-fr/*", "vulgarisation", False)
    model = from_base(word.text for passage in trees + lines + cues + plain for word in passage.words)

    def syntax(rng: random.Random) -> list[Passage]:
        return trees + [passage for passage in lines + cues if rng.random() < 0.25]

    examples = [passage for path in sorted(HOME.glob("examples/*.txt")) for passage in subtitles.read_examples(path)]

    def subtitling(rng: random.Random) -> list[Passage]:
        return examples + lines + [passage for passage in trees + cues if rng.random() < 0.25]

    arguments.checkpoints.mkdir(parents=True, exist_ok=True)
    train(model, [syntax] * 12, 2.5e-4, arguments.checkpoints / "syntax.pt")
    train(model, [subtitling] * 6, 6e-5, arguments.checkpoints / "subtitling.pt")
    export.save(model, arguments.out)
    held_out = treebanks.read(data / "treebanks/rhapsodie" / HELD_OUT)
    scores = evaluate(export.load(arguments.out), held_out)
    command.table([HELD_OUT, "score"], [[name, f"{scores[name]:.3f}"] for name in MEASURES])


if __name__ == "__main__":
    command.run(main)
