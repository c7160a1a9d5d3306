"""Compares `cartouche score` with sacrebleu, segeval, jiwer and subtitle-edit-rate, on seeded damage to real subtitles.

Usage: against_scorers.py CARTOUCHE DATA
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import jiwer
import sacrebleu
import segeval
from suber.file_readers import read_input_file
from suber.metrics.suber import calculate_SubER

CARTOUCHE, DATA = sys.argv[1], Path(sys.argv[2])
TAGS = ("<eol>", "<eob>")


def score(hypothesis, reference):
    command = [CARTOUCHE, "score", hypothesis, "--reference", reference, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def text_scores(hypothesis, reference):
    def both(word, tags):
        spell = lambda line: " ".join(tags.get(w, "") if w in TAGS else word(w) for w in line.split())
        return [spell(line) for line in hypothesis], [spell(line) for line in reference]

    one_token = {"<eol>": "µ", "<eob>": "§"}
    plain, tagged, masked = (both(str, {}), both(str, one_token), both(lambda _: "x", one_token))
    lax = both(lambda word: re.sub(r"[\W_]", " ", word.lower()), {})
    return {
        "bleu_nb": sacrebleu.corpus_bleu(plain[0], [plain[1]]).score,
        "bleu_br": sacrebleu.corpus_bleu(tagged[0], [tagged[1]]).score,
        "ter_br": sacrebleu.corpus_ter(masked[0], [masked[1]]).score,
        "wer_strict": 100 * jiwer.wer(plain[1], plain[0]),
        "wer": 100 * jiwer.wer(lax[1], lax[0]),
    }


def break_scores(hypothesis, reference):
    def sets(lines):
        pairs = pairwise(" ".join(lines).split())
        return [{TAGS.index(after) + 1} if after in TAGS else set() for word, after in pairs if word not in TAGS][:-1]

    def masses(lines):
        return [len(line.split()) for line in re.split("<eo[lb]>", " ".join(lines)) if line.strip()]

    as_sets = {"boundary_format": segeval.BoundaryFormat.sets}
    return {
        "pk": segeval.pk(masses(hypothesis), masses(reference)),
        "window_diff": segeval.window_diff(masses(hypothesis), masses(reference)),
        "seg_sim": segeval.segmentation_similarity(sets(hypothesis), sets(reference), **as_sets),
        "bound_sim": segeval.boundary_similarity(sets(hypothesis), sets(reference), **as_sets),
    }


def broken_again(line, rng, rate):
    words = [word for word in line.split() if word not in TAGS]
    return " ".join(
        [w + (f" {rng.choice(TAGS)}" if rng.random() < rate else "") for w in words[:-1]] + [words[-1], "<eob>"]
    )


def damaged(cues, rng, shift):
    """Words dropped, changed and swapped, lines broken elsewhere, and times moved."""
    out = []
    for cue in (cue for cue in cues if rng.random() > 0.05):
        words = " ".join(span["text"] for line in cue["lines"] for span in line["spans"]).split()
        words = [word if rng.random() > 0.1 else rng.choice(words).upper() for word in words if rng.random() > 0.1]
        turn, cut = rng.choice([0, 0, 0, 2]), rng.randrange(len(words) + 1)
        words = words[turn:] + words[:turn]
        lines = [{"spans": [{"text": " ".join(part)}]} for part in (words[:cut], words[cut:])]
        out.append({"start": cue["start"] + shift, "end": cue["end"] + shift, "lines": lines})
    return out


def comparisons(folder):
    rng = random.Random(1)
    lines = {path.stem: path.read_text().splitlines() for path in (DATA / "metrics").glob("*.tagged")}
    long = {name: [" ".join(text[at : at + 5]) for at in range(0, 40, 5)] for name, text in lines.items()}
    odd = ["1.000,5 km, a.b..c 3-4 (x) R&amp;D l'eau... <eob>", "<eol> a <eol> <eob> b", "", "5. .5 a,1 --x/y <eob>"]
    pairs = [
        (lines["e2e_pt"][:60], lines["nmt"][:60]),
        (long["nmt"], long["cascade"]),
        (odd, [f"{line} z" for line in odd]),
    ]
    rebroken = [([broken_again(line, rng, rate) for line in lines["nmt"]], lines["nmt"]) for rate in (0.1, 0.3, 0.8)]
    for scorer, cases in ((text_scores, pairs), (break_scores, rebroken + [pair[::-1] for pair in rebroken])):
        for hypothesis, reference in cases:
            (folder / "h.tagged").write_text("\n".join(hypothesis))
            (folder / "r.tagged").write_text("\n".join(reference))
            yield (score(folder / "h.tagged", folder / "r.tagged"), scorer(hypothesis, reference))

    source = DATA / "subtitles/evaluation-only/matignon/1MHphyCtLLE.vtt"
    subprocess.run([CARTOUCHE, "convert", source, "-o", folder / "all.json"], check=True)
    cues = json.loads((folder / "all.json").read_text())["cues"]
    for count, shift in ((400, 0), (400, 0.1), (12, 0.7), (60, 1.3)):
        for name, content in (("h", damaged(cues[:count], rng, shift)), ("r", cues[:count])):
            plain = [
                {
                    **cue,
                    "lines": [
                        {"spans": [{"text": "".join(s["text"] for s in line["spans"])}]} for line in cue["lines"]
                    ],
                }
                for cue in content
            ]
            (folder / "in.json").write_text(json.dumps({"cues": plain}))
            subprocess.run([CARTOUCHE, "convert", folder / "in.json", "-o", folder / f"{name}.srt"], check=True)
        read = [read_input_file(f"{folder}/{name}.srt", file_format="SRT") for name in "hr"]
        yield (score(folder / "h.srt", folder / "r.srt"), {"suber": calculate_SubER(*read)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        figures = [
            (name, ours[name], float(value))
            for ours, theirs in comparisons(Path(scratch))
            for name, value in theirs.items()
        ]
    # subtitle-edit-rate rounds to three decimals.
    faults = [figure for figure in figures if abs(figure[1] - figure[2]) > (0.0006 if figure[0] == "suber" else 1e-6)]
    print(f"{len(figures) - len(faults)} of {len(figures)} figures match the outside scorers")
    sys.exit("\n".join(map(str, faults)) or None)
