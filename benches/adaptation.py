"""Measures what adapting the caption model gains, and prints the tables of docs/training.md. It keeps no weights.

onnx/python benches/adaptation.py DATA [--only briefings|tags] [--third 1|2|3] [--cartouche BINARY]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from caption_quality import matignon, table

ADVERBS = [
    "absolument",
    "actuellement",
    "clairement",
    "directement",
    "effectivement",
    "également",
    "essentiellement",
    "évidemment",
    "extrêmement",
    "finalement",
    "forcément",
    "fortement",
    "justement",
    "largement",
    "massivement",
    "notamment",
    "particulièrement",
    "pleinement",
    "précisément",
    "progressivement",
    "rapidement",
    "récemment",
    "régulièrement",
    "simplement",
    "totalement",
    "vraiment",
]
# The pace of the made-up speech, in characters a second. It is too fast to be read in full.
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

    def text(self, briefing: Path) -> str:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(briefing, folder)
            return matignon(Path(folder))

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
    theirs = [bench.text(path) for path in held_out]
    columns = []
    for options in ([], ["--caption-model", str(bench.model)]):
        ours = [bench.segment(text, *options) for text in theirs]
        columns.append([*map(bench.sigma, ours, theirs), bench.sigma("".join(ours), "".join(theirs))])
    names = [path.stem for path in held_out] + ["all three"]
    table(["Sigma", "shipped", "adapted"], [list(row) for row in zip(names, *columns, strict=True)])


def terse(text: str) -> str:
    """The same subtitles in cues of one line, and without `ADVERBS` inside a sentence."""
    text = re.sub(rf" ({'|'.join(ADVERBS)}),?(?= [^?!:;])", "", text.replace("<eol>", "<eob>"))
    return re.sub(r"<eob>( <eob>)+", "<eob>", text)


def spoken(text: str) -> str:
    """A Transcript of the subtitles' words."""
    words, at = [], 1.0
    for word in re.sub(r"<eo[lb]>|(?<!\S)-(\w\. \S+ :)?", "", text).split():
        start, at = at, at + (len(word) + 1) / SPEECH_RATE
        words.append({"text": word, "start": start, "end": at})
    return json.dumps({"words": words})


def tags(bench: Bench, taught: list[Path], held_out: list[Path]) -> None:
    """Both genres are briefings, so only the tag tells them apart."""
    styles = {"full": lambda text: text, "terse": terse}
    for number, (genre, style) in enumerate(styles.items()):
        bench.write(f"genres/{genre}.toml", f'tag = "{genre}"\ncaption_model = "../model"\n')
        for split, paths in {"train": taught[number::2], "test": held_out[:1]}.items():
            for path in paths:
                bench.write(f"archive/{genre}/{split}/{path.stem}.tagged", style(bench.text(path)))
                bench.write(f"archive/{genre}/{split}/{path.stem}.json", spoken(bench.text(path)))
    bench.adapt()
    text = "".join(map(bench.text, held_out))
    speech = bench.write("speech.json", spoken(text))
    rows = []
    for name, options in {"shipped": [], **{f"tag `{genre}`": ["--genre", genre] for genre in styles}}.items():
        sigmas = [bench.sigma(bench.segment(style(text), *options), style(text)) for style in styles.values()]
        bench.run("subtitle", speech, "-o", "out.tagged", *options)
        shown = (bench.scratch / "out.tagged").read_text(encoding="utf-8")
        one_line = 1 - shown.count("<eol>") / shown.count("<eob>")
        kept, said = (len(re.findall(rf"\b({'|'.join(ADVERBS)})\b", words.lower())) for words in (shown, text))
        rows.append([name, *sigmas, f"{one_line:.0%}", f"{1 - kept / said:.0%}"])
    table(["model", *(f"Sigma on `{genre}`" for genre in styles), "cues of one line", "adverbs dropped"], rows)


def main() -> None:
    experiments = {"briefings": briefings, "tags": tags}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=experiments)
    parser.add_argument("--third", type=int, choices=[1, 2, 3], default=3, help="of the briefings, to hold out")
    parser.add_argument("--cartouche", type=Path, default=Path("target/release/cartouche"))
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "subtitles/evaluation-only/matignon").glob("*.vtt"))
    held_out = paths[arguments.third - 1 :: 3]
    for name in [arguments.only] if arguments.only else experiments:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.cartouche, Path(scratch))
            experiments[name](bench, [path for path in paths if path not in held_out], held_out)


if __name__ == "__main__":
    main()
