"""Prints the old and the adapted caption model's scores side by side, so that a user can tell whether adapting helped.

They are scored on each genre's held-out pairs of speech and subtitles. Sigma measures breaks: see docs/scoring.md.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import command
from common.corpus import Pair

from . import export, styling
from .model import Model
from .scores import evaluate

# At most this many pairs of each genre are scored, since more would not change a score.
MOST_PAIRS = 3_000
# The measures to print, each with its number of decimals.
MEASURES = {"Sigma": 1, "break F1": 3, "break loss": 3, "drop F1": 3}


def show(old: Path, new: Path, held_out: list[Pair], line_width: int, cartouche: str | None) -> None:
    """Sigma and the breaks' F1 are those of the product itself, so they need the `cartouche` program."""
    models = [(folder, export.load(folder)) for folder in (old, new)]
    rows, worse = [], []
    for genre in sorted({pair.genre for pair in held_out}):
        pairs = [pair for pair in held_out if pair.genre == genre]
        pairs = pairs[:: math.ceil(len(pairs) / MOST_PAIRS)]
        before, after = (
            evaluate(model, styling.passages(pairs, line_width))
            | (_segment(cartouche, folder, model, pairs, line_width) if cartouche else {})
            for folder, model in models
        )
        for name, decimals in MEASURES.items():
            if name in before or name in after:
                rows.append([genre, name, *(f"{scores.get(name, 0):.{decimals}f}" for scores in (before, after))])
        if after.get("Sigma", 0) < before.get("Sigma", 0):
            worse.append(genre)
    command.table(["genre", "held out", "old", "new"], rows)
    if worse:
        print(f"Sigma fell for {', '.join(worse)}: add programmes before you use the new model there.", file=sys.stderr)


def _segment(cartouche: str, folder: Path, model: Model, pairs: list[Pair], line_width: int) -> dict[str, float]:
    """Has `cartouche segment` break the subtitlers' own words, and scores its breaks against theirs. The genre's other
    settings are left out, so that only its tag affects the result.
    """

    with tempfile.TemporaryDirectory() as scratch:

        def write(name: str, text: str) -> Path:
            Path(scratch, name).write_text(text, encoding="utf-8")
            return Path(scratch, name)

        def run(*arguments: str | Path) -> str:
            settings = os.environ | {"CARTOUCHE_GENRES_DIR": scratch}
            done = subprocess.run([cartouche, *arguments], capture_output=True, encoding="utf-8", env=settings)
            if done.returncode:
                raise command.Refusal(f"the model is written, but `cartouche {arguments[0]}` failed: {done.stderr}")
            return done.stdout

        write("scored.toml", f"tag = {json.dumps(model.tags[model.genre_tag(pairs[0].genre)], ensure_ascii=False)}")
        profile = write("profile.toml", f"line_width = {line_width}")
        options: list[str | Path] = ["--caption-model", folder.absolute(), "--genre", "scored", "--profile", profile]
        theirs, ours = "", ""
        for strategy, language in sorted({(pair.strategy, pair.language) for pair in pairs}):
            text = "".join(f"{p.target}\n" for p in pairs if (p.strategy, p.language) == (strategy, language))
            theirs += text
            ours += run("segment", write("text", text), "--strategy", strategy, "--language", language, *options)
        scores = json.loads(
            run("score", write("ours.tagged", ours), "--reference", write("theirs.tagged", theirs), "--json")
        )
    return {"Sigma": scores["sigma"], "break F1": scores["f1"]}
