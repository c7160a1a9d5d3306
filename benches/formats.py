"""Times convert, check and score on a 2-hour programme and on ten times that, beside ttconv and sacrebleu.

Usage: formats.py CARTOUCHE DATA [--ours]    (needs ttconv and sacrebleu, unless --ours)
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Cue = dict[str, Any]

CARTOUCHE, DATA = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
WITH_PEERS = "--ours" not in sys.argv

SACREBLEU = """
import re, sys, sacrebleu
texts = [open(name).read().replace("<eol>", "µ").replace("<eob>", "§") for name in sys.argv[1:]]
for metric, pattern, to in (("bleu", "[µ§]", ""), ("bleu", "^$", ""), ("ter", r"[^\\sµ§]+", "x")):
    found, wanted = (re.sub(pattern, to, text).splitlines() for text in texts)
    print(getattr(sacrebleu, "corpus_" + metric)(found, [wanted]))
"""


def milliseconds(command: list[str | Path], folder: Path, runs: int = 9) -> float:
    """The median, from the start of the process to its end."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        status = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        times.append(1000 * (time.perf_counter() - start))
        assert status.returncode == 0 or (status.returncode == 1 and "check" in command), command
    return statistics.median(times)


def programme(hours: int, folder: Path) -> list[Cue]:
    """Government briefings, end to end and over again."""
    briefings = []
    for path in sorted((DATA / "subtitles/evaluation-only/matignon").glob("*.vtt")):
        subprocess.run([CARTOUCHE, "convert", path, "-o", folder / "one.json"], check=True)
        briefings.append(json.loads((folder / "one.json").read_text())["cues"])
    cues: list[Cue] = []
    while not cues or cues[-1]["end"] < hours * 3600:
        for briefing in briefings:
            offset = cues[-1]["end"] + 1 if cues else 0
            cues += [cue | {"start": cue["start"] + offset, "end": cue["end"] + offset} for cue in briefing]
    return [cue for cue in cues if cue["end"] < hours * 3600]


def misheard(text: str) -> str:
    """A quarter of the words dropped or changed, with the same lines."""
    rng, words = random.Random(1), [word for word in text.split() if word.isalpha()]

    def hear(word: str) -> str:
        return rng.choice(["", rng.choice(words)]) if word.isalpha() and rng.random() < 0.25 else word

    return "\n".join(" ".join(map(hear, line.split())) for line in text.split("\n"))


def measure(hours: int, folder: Path) -> None:
    cues = programme(hours, folder)
    (folder / "in.json").write_text(json.dumps({"cues": cues}))
    outputs = [f"-oin.{extension}" for extension in ("ttml", "stl", "vtt", "srt", "tagged")]
    subprocess.run([CARTOUCHE, "convert", "in.json", *outputs], cwd=folder, check=True, capture_output=True)
    for extension in ("tagged", "srt"):
        (folder / f"heard.{extension}").write_text(misheard((folder / f"in.{extension}").read_text()))

    print(f"{hours} hours, {len(cues)} cues")
    ttconv: list[str | Path] = [Path(sys.executable).with_name("tt"), "convert"]
    pairs = [("srt", "ttml"), ("ttml", "srt"), ("stl", "vtt"), ("vtt", "ttml")]
    rows: list[tuple[str, list[str | Path]]] = [
        *((f"convert in.{a} -o out.{b}", [*ttconv, "-i", f"in.{a}", "-o", f"out.{b}"]) for a, b in pairs),
        *((arguments, []) for arguments in ("convert in.ttml -o out.stl", "check in.ttml", "check in.srt --json")),
        ("score heard.tagged --reference in.tagged", [sys.executable, "-c", SACREBLEU, "heard.tagged", "in.tagged"]),
        ("score heard.srt --reference in.srt --source in.tagged", []),
    ]
    for arguments, peer in rows:
        ours = milliseconds([CARTOUCHE, *arguments.split()], folder)
        theirs = milliseconds(peer, folder, runs=1) if peer and WITH_PEERS and hours == 2 else None
        print(f"  {arguments:56}{ours:7.1f} ms" + (f"   peer {theirs:7.0f} ms, {theirs / ours:.0f}x" if theirs else ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for length in (2, 20):
            measure(length, Path(scratch))
