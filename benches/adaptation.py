"""Measures what adapting the caption model gains, and prints the tables of docs/quality.md. It keeps no weights.

onnx/python benches/adaptation.py DATA [--only briefings|marked] [--third 1|2|3] [--cartouche BINARY]
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from caption_condensing import BREATHLESS, cells, measure, speech
from caption_quality import matignon, table
from captioner.marks import at_level
from captioner.sources import OWN_DATA

# The genre whose marked files stand for a house's archive, and how many of them do.
HOUSE, HOUSE_FILES = "fiction", 8
# Characters a second: too fast to be read in full.
SPEECH_RATE = 18


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary.absolute(), scratch
        self.model = scratch / "model"

    def write(self, name: str, text: str) -> Path:
        (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (self.scratch / name).write_text(text, encoding="utf-8")
        return self.scratch / name

    def run(self, *arguments: str | Path) -> str:
        settings = os.environ | {"CARTOUCHE_DATA_DIR": "data", "CARTOUCHE_GENRES_DIR": "genres"}
        settings.pop("DATABASE_URL", None)
        (self.scratch / "genres").mkdir(exist_ok=True)
        return subprocess.check_output([self.binary, *arguments], encoding="utf-8", env=settings, cwd=self.scratch)

    def adapt(self) -> None:
        self.run("corpus", "add", "archive")
        self.run("corpus", "export", "-o", "corpus.jsonl")
        options: list[str | Path] = ["--out", self.model, "--threads", "1", "--cartouche", self.binary]
        subprocess.run([sys.executable, "-m", "captioner.adapt", self.scratch / "corpus.jsonl", *options], check=True)

    def segment(self, text: str, *options: str | Path) -> str:
        return self.run("segment", self.write("text", text), *options)

    def sigma(self, ours: str, theirs: str) -> str:
        files = [self.write("ours.tagged", ours), "--reference", self.write("theirs.tagged", theirs)]
        return f"{json.loads(self.run('score', *map(str, files), '--json'))['sigma']:.1f}"


def briefings(bench: Bench, taught: list[Path], held_out: list[Path]) -> None:
    for split, paths in {"train": taught, "test": held_out}.items():
        for path in paths:
            bench.write(f"archive/{split}/{path.name}", path.read_text(encoding="utf-8"))
    bench.adapt()
    theirs = [matignon([path]) for path in held_out]
    columns = []
    for options in ([], ["--caption-model", str(bench.model)]):
        ours = [bench.segment(text, *options) for text in theirs]
        columns.append([*map(bench.sigma, ours, theirs), bench.sigma("".join(ours), "".join(theirs))])
    names = [path.stem for path in held_out] + ["all three"]
    table(["Sigma", "shipped", "adapted"], [list(row) for row in zip(names, *columns, strict=True)])


def marked(bench: Bench) -> None:
    """The house's subtitlers make every marked edit. The held-out file shows what the model has learnt from them."""
    for number, path in enumerate(sorted((OWN_DATA / "edits").glob(f"{HOUSE}-*.txt"))[:HOUSE_FILES]):
        name = f"archive/{HOUSE}/{'train' if number else 'test'}/{path.stem}"
        lines = [at_level(line.partition("\t")[2], 3) for line in path.read_text(encoding="utf-8").splitlines()]
        bench.write(f"{name}.tagged", bench.segment("\n".join(lines)))
        bench.write(f"{name}.json", json.dumps({"words": speech(path, SPEECH_RATE)[0]}))
    bench.adapt()
    held_out, rows = sorted((OWN_DATA / "held-out").glob(f"{HOUSE}-*.txt")), []
    for name, options in {"shipped": [], "adapted": ["--caption-model", str(bench.model)]}.items():
        rows.append([name, *cells(measure(bench.binary, held_out, BREATHLESS, ["--genre", HOUSE, *options]))])
    table(["model", "characters saved", "inside marks"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["briefings", "marked"])
    parser.add_argument("--third", type=int, choices=[1, 2, 3], default=3, help="of the briefings, to hold out")
    parser.add_argument("--cartouche", type=Path, default=Path("target/release/cartouche"))
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "subtitles/evaluation-only/matignon").glob("*.vtt"))
    held_out = paths[arguments.third - 1 :: 3]
    taught = [path for path in paths if path not in held_out]
    experiments: dict[str, Callable[[Bench], None]] = {
        "briefings": functools.partial(briefings, taught=taught, held_out=held_out),
        "marked": marked,
    }
    for name in [arguments.only] if arguments.only else experiments:
        with tempfile.TemporaryDirectory() as scratch:
            experiments[name](Bench(arguments.cartouche, Path(scratch)))


if __name__ == "__main__":
    main()
