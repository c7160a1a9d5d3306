"""Measures `cartouche conform` beside ffsubsync and alass: the share of cues that land within 0.5 s of their true start.

Usage: conform.py CARTOUCHE DATA [--ours] [--seed N]    (needs `ffsubsync` and `alass-cli` on the PATH, unless --ours)

Each case takes subtitles that are right, drops a fifth of their words, rewords a tenth, and spoils their times.
The other tools align by voice activity. They are given the Transcript's own, as a reference subtitle file.
Each runs with two settings, and the better result counts.
"""

import json
import math
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

CARTOUCHE, DATA = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
SEED = int(sys.argv[sys.argv.index("--seed") + 1]) if "--seed" in sys.argv else 1
TOOLS = {"cartouche": [[str(CARTOUCHE), "conform", "in.srt", "speech.json", "-o", "out.srt"]]}
if "--ours" not in sys.argv:
    TOOLS["ffsubsync"] = [
        f"ffsubsync voice.srt -i in.srt -o out.srt {more}".split() for more in ("", "--split-penalty")
    ]
    TOOLS["alass"] = [f"alass-cli voice.srt in.srt out.srt {more}".split() for more in ("", "--disable-fps-guessing")]
TOLERANCE = 0.5

Word = dict[str, Any]


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str
    # Where it belongs in the programme. None if its scene is not there.
    true_start: float | None


def read_srt(path: Path) -> list[Cue]:
    clock = r"(\d+):(\d+):(\d+)[,.](\d+)"
    cues = []
    for *fields, text in re.findall(rf"{clock} --> {clock}.*\n((?:.+\n?)+)", path.read_text()):
        start, end = (int(h) * 3600 + int(m) * 60 + int(s) + int(ms) / 1000 for h, m, s, ms in (fields[:4], fields[4:]))
        cues.append(Cue(start, end, " ".join(re.sub("<[^>]*>", "", text).split()), start))
    return cues


def write_srt(path: Path, cues: list[Cue]) -> None:
    def clock(seconds: float) -> str:
        ms = round(1000 * max(seconds, 0))
        return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    ordered = enumerate(sorted(cues, key=lambda cue: cue.start), 1)
    path.write_text("".join(f"{n}\n{clock(cue.start)} --> {clock(cue.end)}\n{cue.text}\n\n" for n, cue in ordered))


def moved(cues: list[Cue], place: Callable[[float], float]) -> list[Cue]:
    return [replace(cue, start=place(cue.start), end=place(cue.end)) for cue in cues]


def broadcasts(folder: Path) -> tuple[list[Word], list[Cue]]:
    """Radio with real word times, end to end, and the subtitles that Cartouche makes of it."""
    words: list[Word] = []
    for path in sorted((DATA / "transcripts").glob("*.json")):
        offset = words[-1]["end"] + 2 if words else 2
        own = json.loads(path.read_text())["words"]
        words += [word | {"start": word["start"] + offset, "end": word["end"] + offset} for word in own]
    (folder / "all.json").write_text(json.dumps({"words": words}))
    subprocess.run([CARTOUCHE, "subtitle", "all.json", "-o", "all.srt"], cwd=folder, check=True)
    return words, read_srt(folder / "all.srt")


def briefings(folder: Path, rng: random.Random) -> tuple[list[Word], list[Cue]]:
    """Two hours of professional subtitles. They come with no sound, so their words are spread over each cue's time."""
    cues: list[Cue] = []
    for path in sorted((DATA / "subtitles/evaluation-only/matignon").glob("*.vtt")):
        subprocess.run([CARTOUCHE, "convert", path, "-o", folder / "one.srt"], check=True)
        offset = cues[-1].end + 2 if cues else 2
        cues += [Cue(c.start + offset, c.end + offset, c.text, c.start + offset) for c in read_srt(folder / "one.srt")]
    cues = [cue for cue in cues if cue.start < cue.end < 7200]
    words: list[Word] = []
    for cue in cues:
        start = max(cue.start + rng.gauss(0.05, 0.12), words[-1]["end"] if words else 0)
        length = max(0.1, min(cue.end - start - rng.uniform(0, 0.3), len(cue.text) / 13))
        for text in cue.text.split():
            end = start + length * (len(text) + 1) / (len(cue.text) + 1)
            words.append({"text": text, "start": start, "end": end})
            start = end
    return words, cues


def reworded(cues: list[Cue], rng: random.Random) -> list[Cue]:
    others = [word for cue in cues for word in cue.text.split() if word.isalpha()]

    def reword(text: str) -> str:
        draws = [(word, rng.random()) for word in text.split()]
        return " ".join(rng.choice(others) if draw < 0.3 else word for word, draw in draws if draw >= 0.2) or text

    return [replace(cue, text=reword(cue.text)) for cue in cues]


def translated(cues: list[Cue], rng: random.Random) -> list[Cue]:
    """The same times, with English text that has nothing to do with the speech."""
    english = " ".join(cue.text for cue in read_srt(DATA / "subtitles/open/ada-zangemann-en/en.srt")).split()
    starts = [rng.randrange(len(english) - 20) for _ in cues]
    return [
        replace(c, text=" ".join(english[at : at + len(c.text.split())])) for c, at in zip(cues, starts, strict=True)
    ]


def recut(words: list[Word], cues: list[Cue], change: str, rng: random.Random) -> tuple[list[Word], list[Cue]]:
    """Cuts both into scenes of about 20 cues. One scene in eight is added to the programme, removed from it or moved."""
    cuts = [0.0, *(cue.start - 0.05 for cue in cues[10::] if rng.random() < 0.05), words[-1]["end"] + 2]
    scenes = list(range(len(cuts) - 1))
    chosen = rng.sample(scenes, len(scenes) // 8)
    in_file = [scene for scene in scenes if change != "added" or scene not in chosen]
    in_programme = [scene for scene in scenes if change == "added" or scene not in chosen]
    for scene in chosen if change == "moved" else []:
        in_programme.insert(rng.randrange(len(in_programme)), scene)

    def shifts(order: list[int]) -> dict[int, float]:
        lengths = [cuts[scene + 1] - cuts[scene] for scene in order]
        return {scene: sum(lengths[:at]) - cuts[scene] for at, scene in enumerate(order)}

    heard, shown = shifts(in_programme), shifts(in_file)
    new_words = [
        word | {"start": word["start"] + shift, "end": word["end"] + shift}
        for scene, shift in heard.items()
        for word in words
        if cuts[scene] <= word["start"] < cuts[scene + 1]
    ]
    new_cues = [
        Cue(cue.start + shift, cue.end + shift, cue.text, cue.start + heard[scene] if scene in heard else None)
        for scene, shift in shown.items()
        for cue in cues
        if cuts[scene] <= cue.start < cuts[scene + 1]
    ]
    return new_words, new_cues


def live(cues: list[Cue], rng: random.Random) -> list[Cue]:
    """The lag takes a random step at each cue, between 3 and 12 s. The cues stay in order."""
    lag, late = 6.0, list[Cue]()
    for cue in cues:
        lag = min(12, max(3, lag + rng.gauss(0, 0.8), late[-1].start + 0.5 - cue.start if late else 0))
        late.append(replace(cue, start=cue.start + lag, end=cue.end + lag))
    return late


def cases(words: list[Word], cues: list[Cue], rng: random.Random) -> dict[str, tuple[list[Word], list[Cue]]]:
    own, english = reworded(cues, rng), translated(cues, rng)
    return {
        "offset": (words, moved(own, lambda time: time + 6.3)),
        "speed 25:23.976": (words, moved(own, lambda time: time * 25 / 23.976 + 1.5)),
        "speed 24:23.976": (words, moved(own, lambda time: time * 1.001)),
        **{f"scenes {change}": recut(words, own, change, rng) for change in ("added", "removed", "moved")},
        "live, smooth lag": (words, moved(own, lambda time: time + 7.5 + 4.5 * math.sin(time / 40))),
        "live, random lag": (words, live(own, rng)),
        "English, offset": (words, moved(english, lambda time: time + 6.3)),
        "English, speed": (words, moved(english, lambda time: time * 25 / 24 + 3)),
        "English, removed": recut(words, english, "removed", rng),
    }


def voice_activity(words: list[Word]) -> list[Cue]:
    runs: list[Cue] = []
    for word in words:
        if runs and word["start"] - runs[-1].end < 0.15:
            runs[-1] = replace(runs[-1], end=max(runs[-1].end, word["end"]))
        else:
            runs.append(Cue(word["start"], word["end"], "voix", None))
    return runs


def measure(command: list[str], cues: list[Cue], folder: Path) -> tuple[float, int, float]:
    """The percentage of cues in place, the cues of removed scenes that were kept, and the CPU seconds.

    Cues are known by their text, so one whose text recurs is not counted.
    """
    (folder / "out.srt").write_text("")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    found = {cue.text: cue.start for cue in read_srt(folder / "out.srt")}
    counts = Counter(cue.text for cue in cues)
    unique = [cue for cue in cues if counts[cue.text] == 1]
    errors = [abs(found.get(cue.text, math.inf) - cue.true_start) for cue in unique if cue.true_start is not None]
    stale = sum(cue.text in found for cue in unique if cue.true_start is None)
    return 100 * sum(error <= TOLERANCE for error in errors) / len(errors), stale, seconds


def best(tool: str, cues: list[Cue], folder: Path) -> str:
    percent, stale, seconds = max((measure(command, cues, folder) for command in TOOLS[tool]), key=lambda run: run[0])
    return f"{tool} {percent:5.1f}% {stale:3} stale {seconds:5.2f} s"


def main(folder: Path) -> None:
    programmes = {"radio": broadcasts(folder), "briefings": briefings(folder, random.Random(SEED))}
    for name, (all_words, all_cues) in programmes.items():
        print(f"{name}: {all_words[-1]['end'] / 60:.0f} minutes, {len(all_cues)} cues")
        for case, (words, cues) in cases(all_words, all_cues, random.Random(SEED)).items():
            (folder / "speech.json").write_text(json.dumps({"words": words}))
            write_srt(folder / "voice.srt", voice_activity(words))
            write_srt(folder / "in.srt", cues)
            print(f"  {case:18}", " | ".join(best(tool, cues, folder) for tool in TOOLS), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
