"""Measures condensing against the held-out marked speech, and prints that table of docs/quality.md.

onnx/python benches/caption_condensing.py [--cartouche BINARY] [-- OPTIONS FOR `subtitle`]
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from captioner.marks import EDIT, at_level
from captioner.sources import OWN_DATA
from captioner.subtitles import WORD
from common import command

# Characters a second: too fast to keep anything optional, and the pace of a lively debate.
BREATHLESS, LIVELY = 40, 20
SETS = {
    "debate": "politique-*",
    "radio": "magazine-*",
    "debate and radio": "[pm]*",
    "model-written genres": "*-written-*",
}


def speech(path: Path, speed: float) -> tuple[list[dict[str, Any]], list[bool]]:
    """A marked file as a Transcript's words, said with no pause, and whether each lies inside a mark."""
    words, is_marked, at = [], [], 1.0
    for speaker, _, line in (line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines()):
        starts = [(len(at_level(line[: edit.start()], 0)), len(edit[2])) for edit in EDIT.finditer(line)]
        for word in WORD.finditer(at_level(line, 0)):
            start, at = at, at + (len(word[0]) + 1) / speed
            words.append({"text": re.sub(r"\s", "\u00a0", word[0]), "start": start, "end": at, "speaker": speaker})
            is_marked.append(any(first < word.end() and word.start() < first + length for first, length in starts))
    return words, is_marked


def measure(cartouche: str | Path, paths: Sequence[Path], speed: float, options: Sequence[str | Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in paths:
        words, is_marked = speech(path, speed)
        with tempfile.TemporaryDirectory() as scratch:
            said, shown = Path(scratch, "said.json"), Path(scratch, "shown.json")
            said.write_text(json.dumps({"words": words}), encoding="utf-8")
            subprocess.run([cartouche, "subtitle", said, "-o", shown, *options], check=True)
            cues = json.loads(shown.read_bytes())["cues"]
        lines = ["".join(span["text"] for span in line["spans"]) for cue in cues for line in cue["lines"]]
        dropped = [index for cue in cues for index in cue.get("dropped", [])]
        counts.update(
            said=sum(len(word["text"]) + 1 for word in words),
            shown=sum(len(line.removeprefix("-")) + 1 for line in lines),
            dropped=len(dropped),
            inside=sum(is_marked[index] for index in dropped),
        )
    return counts


def cells(counts: Counter[str]) -> list[str]:
    """The share of characters saved, and of dropped words that lie inside a mark."""
    return [f"{1 - counts['shown'] / counts['said']:.1%}", f"{counts['inside'] / max(counts['dropped'], 1):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cartouche", type=Path, default=Path("target/release/cartouche"))
    parser.add_argument("options", nargs="*")
    arguments = parser.parse_args()
    files = sorted((OWN_DATA / "held-out").glob("*.txt"))
    measured = [
        {path: measure(arguments.cartouche, [path], speed, arguments.options) for path in files}
        for speed in (BREATHLESS, LIVELY)
    ]
    rows = []
    for name, pattern in SETS.items():
        totals = [sum((counts for path, counts in at.items() if path.match(pattern)), Counter()) for at in measured]
        rows.append([name, *(cell for total in totals for cell in cells(total))])
    command.table(["", f"saved at {BREATHLESS}", "inside marks", f"saved at {LIVELY}", "inside marks"], rows)


if __name__ == "__main__":
    main()
