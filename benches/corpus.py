"""Times `cartouche corpus add` on a two-hour programme, and judges its pairs where subtitles stray from the speech.

    python3 benches/corpus.py DATA --cartouche target/release/cartouche

No French programme with both its sound and its professional subtitles is public. So the subtitles are two hours of
the Matignon briefings, and the speech is made from them: spontaneous phrases from Rhapsodie are put in, for the
subtitler to have dropped, and one word in twenty is misheard. The fate of every word is thus known.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SECONDS = 7200
SHOWN_WORDS = 18_000
MISHEARD = 0.05
# Putting in phrases of one to five words at this rate makes the subtitles a quarter shorter than the speech.
QUARTER_SHORTER = 1 / 9

Cue = list[list[str]]


@dataclass
class Said:
    text: str
    # None for a word that the subtitler dropped.
    after: str | None


@dataclass
class Case:
    name: str
    late: float = 0
    dropping: float = 0
    skips: bool = False
    wrong: bool = False


CASES = [
    Case("in step"),
    Case("10 s late", late=10),
    Case("from 10:00:00:00", late=36_000),
    Case("a fifth skipped", skips=True),
    Case("a quarter shorter", dropping=QUARTER_SHORTER),
    Case("all at once", late=36_010, dropping=QUARTER_SHORTER, skips=True),
    Case("another programme's", wrong=True),
]


def briefings(data: Path, cartouche: str, work: Path) -> list[Cue]:
    """Cartouche splits the words, so that the truth has the same ones as the pairs."""
    corpus = [cartouche, "corpus", "--data-dir", str(work / "briefings")]
    subprocess.run([*corpus, "add", data / "subtitles/evaluation-only/matignon"], check=True, capture_output=True)
    records = subprocess.run([*corpus, "export"], check=True, capture_output=True).stdout.splitlines()
    cues = [cue for record in records for cue in json.loads(record)["target"].split("<eob>")[:-1]]
    return [[line.strip(" ").split(" ") for line in cue.split("<eol>")] for cue in cues]


def first_words(cues: list[Cue], count: int) -> list[Cue]:
    taken = []
    for cue in cues:
        count -= sum(map(len, cue))
        if count < 0:
            break
        taken.append(cue)
    return taken


def speech(cues: list[Cue], spare: list[str], case: Case) -> tuple[list[Said], list[tuple[int, int, Cue]]]:
    """What was said, and the cues that were shown, each after the range of its words."""
    rng = random.Random(1)
    said: list[Said] = []
    shown = []
    for number, cue in enumerate(cues):
        first, skipped = len(said), case.skips and number % 250 >= 200
        for line in cue:
            for place, word in enumerate(line, 1):
                if rng.random() < case.dropping:
                    start = rng.randrange(len(spare))
                    said += [Said(text, None) for text in spare[start : start + rng.randint(1, 5)]]
                after = "none" if place < len(line) else "cue" if line is cue[-1] else "line"
                heard = re.sub(r"^[^\W\d]+", rng.choice(spare), word) if rng.random() < MISHEARD else word
                said.append(Said(heard, None if skipped else after))
        if not skipped:
            shown.append((first, len(said), cue))
    return said, shown


def clock(seconds: float) -> str:
    seconds = round(seconds, 3)
    return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"


def run(case: Case, cues: list[Cue], spare: list[str], cartouche: str, folder: Path) -> str:
    said, shown = speech(first_words(cues, SHOWN_WORDS), spare, case)
    if case.wrong:
        shown = speech(first_words(cues[::-1], SHOWN_WORDS)[::-1], spare, case)[1]
    pace = SECONDS / len(said)
    words = [{"text": word.text, "start": n * pace, "end": (n + 1) * pace} for n, word in enumerate(said)]
    blocks = [
        "\n".join([f"{clock(first * pace + case.late)} --> {clock(end * pace + case.late)}", *map(" ".join, cue)])
        for first, end, cue in shown
    ]
    folder.mkdir()
    (folder / "programme.json").write_text(json.dumps({"words": words}), encoding="utf-8")
    (folder / "programme.vtt").write_text("\n\n".join(["WEBVTT", *blocks]), encoding="utf-8")

    corpus = [cartouche, "corpus", "--data-dir", str(folder / "data")]
    started = time.perf_counter()
    child = subprocess.Popen([*corpus, "add", folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    cost = f"| {case.name} | {time.perf_counter() - started:.2f} s | {usage.ru_maxrss / 1024:.0f} MB |"
    if case.wrong and status != 0:
        return f"{cost} refused | | |"

    records = subprocess.run([*corpus, "export"], check=True, capture_output=True).stdout.splitlines()
    labelled: list[dict[str, Any]] = [word for record in records for word in json.loads(record)["words"]]
    judged = [(word, said[round(word["start"] / pace)].after) for word in labelled]
    paired = sum(truth is not None for _, truth in judged) / sum(word.after is not None for word in said)
    kept = [word["kept"] == (truth is not None) for word, truth in judged if word["kept"] is not None]
    breaks = [word["break"] == truth for word, truth in judged if word["break"] is not None and truth is not None]
    return f"{cost} {paired:.1%} | {sum(kept) / len(kept):.1%} | {sum(breaks) / len(breaks):.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cartouche", default="target/release/cartouche")
    arguments = parser.parse_args()
    transcripts = [json.loads(path.read_bytes()) for path in sorted((arguments.data / "transcripts").glob("*.json"))]
    spare = [word["text"] for transcript in transcripts for word in transcript["words"] if word["text"].isalpha()]
    print("| subtitles | time | memory | words paired | `kept` right | `break` right |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        cues = briefings(arguments.data, arguments.cartouche, Path(work))
        for number, case in enumerate(CASES):
            print(run(case, cues, spare, arguments.cartouche, Path(work) / str(number)), flush=True)


if __name__ == "__main__":
    main()
