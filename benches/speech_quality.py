"""Measures what word errors do not show: speakers' ids, word times, and the help of a script and of a list of names.

Prints the table of docs/performance.md. It needs numpy, num2words, a release build and the public data.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from recognition import (
    RATE,
    SPONTANEOUS,
    Recording,
    decode,
    errors,
    joined,
    rows,
    save,
    spoken_words,
    unpack_debian,
    with_music,
)

Word = dict[str, Any]
Turn = tuple[float, float, str]

LISTED_NAMES = 1000
MOST_TURNS_A_VOICE = 8
# The lines of each character of the drama, by the letters in its files' names.
CAST = {"m": 26, "v": 20, "hs": 8, "pap": 4, "c": 4}


def transcribe(options: argparse.Namespace, model: str, path: Path, *arguments: str | Path) -> list[Word]:
    command = [options.binary, "transcribe", path, "--asr-model", model, *arguments]
    words: list[Word] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["words"]
    return words


def text_of(words: list[Word]) -> str:
    return " ".join(word["text"] for word in words).replace("’", "'")


def phrases(samples: np.ndarray, longest: float) -> list[np.ndarray]:
    """Cuts the sound at its quietest tenth of a second, away from its ends, until no piece is too long."""
    if len(samples) <= longest * RATE:
        return [samples]
    tenths = np.square(samples[: len(samples) // 1600 * 1600]).reshape(-1, 1600).mean(axis=1)
    margin = len(tenths) // 3
    cut = (margin + int(tenths[margin:-margin].argmin())) * 1600 + 800
    return phrases(samples[:cut], longest) + phrases(samples[cut:], longest)


def dialogue(options: argparse.Namespace, longest: float) -> tuple[Path, list[Turn]]:
    """The phrases of SPPAS's speakers and of two other voices."""
    speech, voices = options.data / "speech", dict[str, list[np.ndarray]]()
    speakers = {row["file"]: row["speaker"] for row in rows(speech / "sppas-fr/transcripts.tsv")}
    clips = [
        (speakers[row["file"]], ["-i", speech / "sppas-fr" / row["file"], "-ss", row["start"], "-to", row["end"]])
        for row in rows(speech / "sppas-fr/segments.tsv")
    ]
    for name in ("readalongs-fr", "asterisk-fr"):
        clips += [(name, ["-i", speech / name / row["file"]]) for row in rows(speech / name / "transcripts.tsv")[:4]]
    for speaker, source in clips:
        voices.setdefault(speaker, []).extend(phrases(np.frombuffer(decode(*source), np.int16).astype(float), longest))
    order = [(speaker, phrase) for speaker, own in voices.items() for phrase in own[:MOST_TURNS_A_VOICE]]
    return in_turn(order, options.work / f"dialogue-{longest:g}.wav")


def drama(options: argparse.Namespace) -> tuple[Path, list[Turn]]:
    """Acted lines from Debian's Czech dubbing of the game Fish Fillets (GPL). Two leads have most of them."""
    folder, rng, order = options.work / "fillets", random.Random(0), []
    if not folder.exists():
        unpack_debian("fillets-ng-data-cs", folder)
    for character, count in CAST.items():
        lines = rng.sample(sorted(folder.rglob(f"cs/*-{character}-*.ogg")), count)
        order += [(character, np.frombuffer(decode("-i", line, "-t", "6"), np.int16).astype(float)) for line in lines]
    return in_turn(order, options.work / "drama.wav")


def in_turn(order: list[tuple[str, np.ndarray]], path: Path) -> tuple[Path, list[Turn]]:
    """Each speaker's phrase, brought to one level, shuffled and joined."""
    random.Random(0).shuffle(order)
    turns, sound, start = [], [], 0.0
    for speaker, phrase in order:
        turns.append((start, start + len(phrase) / RATE, speaker))
        sound += [phrase * 1500 / phrase.std(), np.zeros(RATE // 4)]
        start = turns[-1][1] + 0.25
    samples = np.concatenate(sound).clip(-32767, 32767).astype(np.int16)
    return save(path, samples.tobytes()), turns


def speaker_scores(words: list[Word], turns: list[Turn]) -> str:
    """A turn's id is that of most of its words. The F1 is over the pairs of turns that are given one id."""
    found = []
    for index, (start, end, _) in enumerate(turns):
        ids = Counter(word["speaker"] for word in words if start <= (word["start"] + word["end"]) / 2 < end)
        found.append(ids.most_common(1)[0][0] if ids else f"unheard {index}")
    pairs = itertools.combinations(zip(found, (speaker for *_, speaker in turns), strict=True), 2)
    counts = Counter((a[0] == b[0], a[1] == b[1]) for a, b in pairs)
    f1 = 2 * counts[True, True] / (2 * counts[True, True] + counts[True, False] + counts[False, True])
    return f"{f1:.2f}, with {len({word['speaker'] for word in words})} ids"


def speakers(options: argparse.Namespace, model: str) -> dict[str, str]:
    found = {}
    for name, language, has_music, (path, turns) in (
        ("phrases of up to 5 s", "fr", False, dialogue(options, 5.0)),
        ("fragments of up to 2.5 s", "fr", True, dialogue(options, 2.5)),
        ("acted lines", "cs", False, drama(options)),
        ("acted lines", "cs", True, drama(options)),
    ):
        if has_music:
            path = with_music(Recording(path.stem, path, ""), options.data, options.work).path
        label = f"speaker F1, {len(turns)} {name} by {len({turn[2] for turn in turns})} voices"
        words = transcribe(options, model, path, "--language", language)
        found[label + ", over music" * has_music] = speaker_scores(words, turns)
    return found


def word_times(options: argparse.Namespace, model: str) -> dict[str, str]:
    """The distance from each utterance's start, as SPPAS's authors timed it, to the nearest start of a word."""
    folders = [options.data / "speech" / name for name in SPONTANEOUS]
    words = transcribe(options, model, joined("spontaneous", folders, options.work).path)
    utterances, distances, offset = rows(folders[0] / "segments.tsv"), [], 0.0
    for clip in rows(folders[0] / "transcripts.tsv"):
        starts = [offset + float(row["start"]) for row in utterances if row["file"] == clip["file"]]
        # The files of one utterance are cut from conversations, and give no time for the voice's onset.
        if len(starts) > 1:
            distances += [1000 * min(abs(word["start"] - start) for word in words) for start in starts]
        offset += (len(decode("-i", folders[0] / clip["file"])) + RATE) / (2 * RATE)
    median, most = np.percentile(distances, [50, 95])
    return {f"error of {len(distances)} utterances' starts: median; 95th centile": f"{median:.0f} ms; {most:.0f} ms"}


def aids(options: argparse.Namespace, model: str) -> dict[str, str]:
    """On *voices*. Its names are its capitalised words that open no sentence. The list's others are a treebank's."""
    programme = options.data / "programmes/voices.flac"
    sentences = [row["text"].replace("’", "'") for row in rows(programme.with_suffix(".tsv"))]
    said = " ".join(sentences)
    names = {name for text in sentences for name in re.findall(r"(?<=[\w,][ '])[A-ZÉ][\w-]+", text)}
    treebank = "".join(path.read_text() for path in sorted(options.data.glob("treebanks/gsd/*.conllu")))
    others = sorted(set(re.findall(r"^\d+\t([A-ZÉ]\w{3,})\t\S+\tPROPN", treebank, re.MULTILINE)) - names)
    script, vocabulary = options.work / "script.txt", options.work / "names.txt"
    script.write_text("\n".join(sentences))
    vocabulary.write_text("\n".join(sorted([*names, *random.Random(0).sample(others, LISTED_NAMES - len(names))])))

    plain, scripted, listed = (
        text_of(transcribe(options, model, programme, *arguments))
        for arguments in ([], ["--script", script], ["--vocabulary", vocabulary])
    )
    wrong = [sum(name not in text for name in names) for text in (plain, listed)]
    return {
        "WER on voices with its script": f"{100 * errors(said, scripted) / len(spoken_words(said)):.1f}",
        f"of its {len(names)} names, those misspelt without and with a list of 1,000": f"{wrong[0]}, then {wrong[1]}",
    }


def main() -> None:
    measures = {"speakers": speakers, "times": word_times, "aids": aids}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/cartouche"))
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CARTOUCHE_TEST_DATA", "../shared/data")))
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--model", default="cascade")
    parser.add_argument("--measures", nargs="+", choices=measures, default=list(measures))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print(f"| measure | `{options.model}` |\n|---|---|")
    for name in options.measures:
        for label, figure in measures[name](options, options.model).items():
            print(f"| {label} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
