"""Fits the weights of src/check/doubt.toml on real recognition errors, and measures them on held-out speakers.

Only the sets that may be trained on shape the weights: Common Voice and the Asterisk prompts, clean and over music
that this script composes. Recorded music and spontaneous speech only measure them.
"""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from recognition import RATE, decode, rows, save, words

NAMES = ["bias", "unsure", "unsure_neighbour", "retried", "disputed", "length", "drawl", "cut", "speed"]
NUMBER_WORDS = words(
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
    "vingt trente quarante cinquante soixante cent mille"
)
FOLDS = 5
RIDGE = 1.0
REVIEWED_SHARE = 0.2
MUSIC_BELOW_DB = 10


@dataclass
class Cue:
    """One row of features, one count of errors and one confidence for each word."""

    features: np.ndarray
    errors: np.ndarray
    confidences: np.ndarray
    speakers: set[str]
    recording: str


def composed_music(length: int) -> np.ndarray:
    """Plucked chords of a pentatonic scale, over a noisy beat."""
    random, music, beat = np.random.default_rng(1), np.zeros(length + RATE), RATE // 4
    time = np.arange(RATE) / RATE
    for start in range(0, length, beat):
        for note in random.choice([0, 3, 5, 7, 10], 2) + 12 * random.integers(0, 4, 2):
            tone = sum(np.sin(2 * np.pi * 82 * 2 ** (note / 12) * k * time) / k for k in range(1, 8))
            music[start : start + RATE] += tone * np.exp(-4 * time)
        music[start : start + RATE] += random.normal(size=RATE) * np.exp(-30 * time)
    return music[:length]


def misheard(said: list[str], heard: list[str]) -> tuple[list[int], list[int]]:
    """For each word heard: its errors, the words missed just after it included, and the word said at that place."""
    cost = [list(range(len(heard) + 1))]
    for i, word in enumerate(said, 1):
        above, row = cost[-1], [i]
        for j, other in enumerate(heard, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != other)))
        cost.append(row)
    errors, places, i, j = [0] * len(heard), [0] * len(heard), len(said), len(heard)
    while j:
        places[j - 1] = max(i - 1, 0)
        if i and cost[i][j] == cost[i - 1][j - 1] + (said[i - 1] != heard[j - 1]):
            errors[j - 1] += said[i - 1] != heard[j - 1]
            i, j = i - 1, j - 1
        else:
            errors[j - 1] += 1
            i, j = (i, j - 1) if cost[i][j] == cost[i][j - 1] + 1 else (i - 1, j)
    errors[0] += i
    return errors, places


def features(cue: dict[str, Any], heard: list[dict[str, Any]]) -> np.ndarray:
    """As src/check/doubt.rs computes them, in the order of NAMES."""

    def unsure(index: int) -> float:
        confidence = np.clip(heard[index].get("confidence", 1) if 0 <= index < len(heard) else 1, 0.01, 0.999)
        return float(np.log((1 - confidence) / confidence))

    first, last = cue["words"]
    characters = sum(len(span["text"]) for line in cue["lines"] for span in line["spans"])
    shared = [len(cue.get("dropped", [])) / (last - first + 1), min(characters / (cue["end"] - cue["start"]), 30) / 10]
    table = []
    for index, word in enumerate(heard[first : last + 1], first):
        drawl = np.clip((word["end"] - word["start"]) / len(word["text"]), 0.01, 0.5)
        own = [unsure(index), max(unsure(index - 1), unsure(index + 1)), min(word.get("retries", 0), 1)]
        own.append("alternative" in word)
        table.append([1, *own, np.log(len(word["text"])), np.log(drawl), *shared])
    return np.array(table)


def cues_of(options: argparse.Namespace, sets: list[str], music: str, model: str) -> list[Cue]:
    """Joins the clips of these sets, subtitles them, and counts each word's errors."""
    folders = [options.data / "speech" / name for name in sets]
    clips = [(folder, row) for folder in folders for row in rows(folder / "transcripts.tsv")]
    stem = options.work / f"doubt-{sets[0]}-{music}-{model}"
    transcript, subtitles = stem.with_suffix(".words.json"), stem.with_suffix(".cues.json")
    if not transcript.exists():
        joined = bytes(RATE).join(decode("-i", folder / row["file"]) for folder, row in clips)
        mix = np.frombuffer(joined, np.int16).astype(np.float64)
        if music != "clean":
            pieces = (
                np.frombuffer(decode("-i", path), np.int16) for path in sorted(options.data.glob("sounds/music-*"))
            )
            bed = composed_music(len(mix)) if music == "composed" else np.concatenate([p / p.std() for p in pieces])
            mix += np.resize(bed, len(mix)) / bed.std() * mix.std() / 10 ** (MUSIC_BELOW_DB / 20)
        sound = save(stem.with_suffix(".wav"), (mix * 30_000 / np.abs(mix).max()).astype(np.int16).tobytes())
        subprocess.run([options.binary, "transcribe", sound, "--asr-model", model, "-o", transcript], check=True)
    if not subtitles.exists():
        subprocess.run([options.binary, "subtitle", transcript, "-o", subtitles], check=True)

    heard = json.loads(transcript.read_text())["words"]
    said = [(token, row["speaker"]) for _, row in clips for token in words(row["text"])]
    tokens = [(token, index) for index, word in enumerate(heard) for token in words(word["text"])]
    errors, speakers = np.zeros(len(heard)), {}
    counted = misheard([token for token, _ in said], [token for token, _ in tokens])
    for (token, index), count, place in zip(tokens, *counted, strict=True):
        # The references spell some numbers out, and "4" for "quatre" is no error.
        errors[index] += 0 if token.isdigit() and said[place][0] in NUMBER_WORDS else count
        speakers[index] = said[place][1]
    found = []
    for cue in json.loads(subtitles.read_text())["cues"]:
        if "words" in cue:
            own = range(cue["words"][0], cue["words"][1] + 1)
            confidences = np.array([heard[index].get("confidence", 1) for index in own])
            found.append(
                Cue(
                    features(cue, heard),
                    errors[own],
                    confidences,
                    {speakers[i] for i in own if i in speakers},
                    stem.name,
                )
            )
    return found


def fit(cues: list[Cue]) -> np.ndarray:
    """Logistic regression with a ridge, by Newton's method.

    Each recording has a bias of its own, or the reading speed would be used to tell the recordings apart.
    Their mean is the bias that ships.
    """
    table, wrong = np.vstack([cue.features for cue in cues]), np.concatenate([cue.errors for cue in cues]) > 0
    recordings = np.array([cue.recording for cue in cues for _ in cue.errors])
    table = np.hstack([table, recordings[:, None] == np.unique(recordings)])
    weights, ridge = np.zeros(table.shape[1]), np.diag([0] + [RIDGE] * (table.shape[1] - 1))
    for _ in range(25):
        probability = 1 / (1 + np.exp(-table @ weights))
        curvature = table.T * (probability * (1 - probability)) @ table + ridge
        weights -= np.linalg.solve(curvature, table.T @ (probability - wrong) + ridge @ weights)
    return weights[: len(NAMES)]


def doubt(cue: Cue, weights: np.ndarray) -> float:
    return float(1 - np.prod(1 / (1 + np.exp(cue.features @ weights))))


def print_row(name: str, cues: list[Cue], doubts: list[float]) -> None:
    errors = np.array([cue.errors.sum() for cue in cues])
    by_confidence = [[-rank(cue.confidences) for cue in cues] for rank in (np.mean, np.min)]
    held = [
        errors[np.argsort(ranking)[::-1][: round(REVIEWED_SHARE * len(cues))]].sum() / errors.sum()
        for ranking in (np.array(doubts), *map(np.array, by_confidence), errors)
    ]
    print(f"| {name} | {len(cues)} | {errors.sum():.0f} |" + "".join(f" {share:.0%} |" for share in held), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/cartouche"))
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CARTOUCHE_TEST_DATA", "../shared/data")))
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--models", nargs="+", default=["cascade"], help="the recognisers to measure on")
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)

    sets = [(name, music) for name in ("commonvoice-fr", "asterisk-fr") for music in ("clean", "composed")]
    training = [cue for name, music in sets for cue in cues_of(options, [name], music, "cascade")]
    weights = fit(training)
    if options.write:
        lines = [f"{name} = {weight:.4f}\n" for name, weight in zip(NAMES, weights, strict=True)]
        target = Path(__file__).parent.parent / "src/check/doubt.toml"
        target.write_text("".join(["# Written by benches/doubt.py.\n", *lines]))

    speakers = sorted({row["speaker"] for row in rows(options.data / "speech/commonvoice-fr/transcripts.tsv")})
    fold = {speaker: index % FOLDS for index, speaker in enumerate(speakers)}

    def held_out(cue: Cue) -> float:
        """By weights fitted without the folds of the cue's speakers."""
        folds = {fold[speaker] for speaker in cue.speakers}
        return doubt(cue, fit([other for other in training if not folds & {fold.get(s) for s in other.speakers}]))

    print("| held-out speakers | cues | errors | `doubt` | mean confidence | lowest confidence | best possible |")
    print("|---" * 7 + "|")
    for model in options.models:
        clean, mixed = (cues_of(options, ["commonvoice-fr"], music, model) for music in ("clean", "recorded"))
        for name, cues in (("clean", clean), ("over music", mixed), ("both", clean + mixed)):
            print_row(f"read, {name}, `{model}`", cues, [held_out(cue) for cue in cues])
        cues = cues_of(options, ["sppas-fr", "readalongs-fr", "france-inter-1998"], "clean", model)
        print_row(f"spontaneous, `{model}`", cues, [doubt(cue, weights) for cue in cues])


if __name__ == "__main__":
    main()
