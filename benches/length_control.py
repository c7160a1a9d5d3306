"""Length control on the thesis's artificial compression task (4.2.3), beside its table 4.3.

    onnx/python benches/length_control.py DATA

Builds the task from DATA/treebanks, trains a model with each encoding, and decodes held-out sentences in Rust.
Models are kept in --work: delete that folder to train again.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
import unicodedata
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from common.command import table

ROOT = Path(__file__).resolve().parent.parent
FEWEST_WORDS, MOST_WORDS = 5, 10
CONTEXT = 3
RATIOS = (0.5, 1.5)
HELD_OUT_EVERY, DRAWS = 4, 4
PAIRS = 60_000
TRAINING = "--width 128 --hidden 256 --heads 4 --layers 2 --pieces 1 --epochs 2 --batch 1024 --warmup 300 --rate 0.003"
TRAINING += " --dropout 0 --smoothing 0 --threads 1"
THESIS = {"lrpe": ["7.7%", "0.105", "21.4%", "68%", "58.3%"], "ldpe": ["3.4%", "0.037", "40.3%", "100%", "46.2%"]}


def normalised(text: str) -> list[str]:
    """Words with no accents, capitals or marks (note 5), then the mark that ends the sentence."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("œ", "oe"))
    words = re.findall("[a-z0-9]+", "".join(c for c in plain if not unicodedata.combining(c)))
    return [*words, text[-1] if text[-1] in "?!" else "."]


def sentences(data: Path) -> tuple[list[str], list[str]]:
    """Those to train on, and whole short sentences held out.

    The treebanks have too few short sentences, so training also takes runs of words from the longer ones.
    """
    files = sorted(path for path in data.glob("treebanks/*/*.conllu") if path.name != "fr_rhapsodie-ud-dev.conllu")
    texts = [text for path in files for text in re.findall("^# text = (.+)", path.read_text("utf-8"), re.MULTILINE)]
    if not texts:
        sys.exit(f"error: {data}/treebanks holds no treebank")
    train, held_out = set(), set()
    for *words, mark in map(normalised, texts):
        whole = " ".join([*words, mark])
        if any(word.isdigit() for word in words):
            continue
        if FEWEST_WORDS <= len(words) <= MOST_WORDS and zlib.crc32(whole.encode()) % HELD_OUT_EVERY == 0:
            held_out.add(whole)
            continue
        for length in range(FEWEST_WORDS, MOST_WORDS + 1):
            train |= {" ".join([*words[at : at + length], mark]) for at in range(len(words) - length + 1)}
    unseen = re.compile("|".join(sentence[:-2] for sentence in held_out))
    return [sentence for sentence in sorted(train) if not unseen.search(sentence)], sorted(held_out)


class Transducer:
    """Drops predictable characters, or doubles unpredictable ones (4.9, 4.10). Its 4-gram model is one of counts."""

    def __init__(self, texts: list[str]) -> None:
        self.following: dict[str, Counter[str]] = defaultdict(Counter)
        for text in texts:
            for at in range(CONTEXT, len(text)):
                self.following[text[at - CONTEXT : at]][text[at]] += 1
        self.totals = Counter({context: seen.total() for context, seen in self.following.items()})
        squares = (n * n / self.totals[context] for context, seen in self.following.items() for n in seen.values())
        self.mean = sum(squares) / self.totals.total()

    def __call__(self, text: str, ratio: float, chance: random.Random) -> str:
        written = text[:CONTEXT]
        for at in range(CONTEXT, len(text)):
            context = text[at - CONTEXT : at]
            likely = self.following[context][text[at]] / max(self.totals[context], 1)
            if ratio < 1:
                written += text[at] * (chance.random() >= (1 - ratio) / self.mean * likely)
            else:
                written += text[at] * (1 + (chance.random() < (ratio - 1) / (1 - self.mean) * (1 - likely)))
        return written.strip()


def faults(source: str, written: str, ratio: float) -> int:
    """The edits from `written` to the nearest text that the transducer could make of `source` (4.3.1.2)."""
    row = list(range(len(written) + 1))
    for character in source:
        choices: list[list[int]] = []
        for _ in range(1 if ratio < 1 else 2):
            last = choices[-1] if choices else row
            step = [last[0] + 1]
            for at, other in enumerate(written):
                step.append(min(last[at] + (character != other), last[at + 1] + 1, step[at] + 1))
            choices.append(step)
        row = list(map(min, choices[0], row if ratio < 1 else choices[1]))
    return row[-1]


def scores(cases: list[tuple[str, float]], outputs: list[str]) -> list[str]:
    rows = [(source, ratio, written) for (source, ratio), written in zip(cases, outputs, strict=True)]
    errors = [abs(len(written) / len(source) - ratio) for source, ratio, written in rows]
    wrong = [faults(source, written, ratio) for source, ratio, written in rows]
    return [
        f"{sum(errors) / len(rows):.1%}",
        f"{math.sqrt(sum(error**2 for error in errors) / len(rows)):.3f}",
        f"{sum(len(written) == round(ratio * len(source)) for source, ratio, written in rows) / len(rows):.1%}",
        f"{sum(error < 0.1 for error in errors) / len(rows):.0%}",
        f"{wrong.count(0) / len(rows):.1%}",
        f"{sum(wrong) / sum(map(len, outputs)):.1%}",
    ]


def write_corpus(path: Path, splits: dict[str, list[str]], transduce: Transducer, chance: random.Random) -> None:
    shared = {"version": 1, "source_kind": "speech", "language": "fr", "genre": "generic", "strategy": "stock"}
    with path.open("w", encoding="utf-8") as file:
        for split, sources in splits.items():
            for source in sources:
                pair = {"source": source, "target": transduce(source, chance.uniform(*RATIOS), chance), "words": []}
                print(json.dumps(shared | pair | {"programme": split, "split": split, "start": 0, "end": 0}), file=file)


def decode(decoder: list[str], folder: Path, cases: list[tuple[str, float]]) -> list[str]:
    """A model that does not stop by itself is counted as having written nothing."""
    requests = (json.dumps({"text": source, "characters": round(ratio * len(source))}) for source, ratio in cases)
    done = subprocess.run([*decoder, folder], input="\n".join(requests), stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line)["text"] or "" for line in done.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=ROOT / "target/length-control")
    parser.add_argument("--decoder", help="examples/rewrite.rs, built; default: Cargo builds it")
    parser.add_argument("--encodings", nargs="+", default=list(THESIS), choices=[*THESIS, "none"])
    arguments = parser.parse_args()
    cargo = ["cargo", "run", "--quiet", "--manifest-path", str(ROOT / "Cargo.toml"), "--example", "rewrite", "--"]

    chance = random.Random(0)
    train, held_out = sentences(arguments.data)
    train = chance.sample(train, min(PAIRS, len(train)))
    transduce = Transducer(train)
    cases = [(source, chance.uniform(*RATIOS)) for source in held_out for _ in range(DRAWS)]
    rows = [["the transducer", *scores(cases, [transduce(source, ratio, chance) for source, ratio in cases])]]
    arguments.work.mkdir(parents=True, exist_ok=True)
    corpus = arguments.work / "pairs.jsonl"
    write_corpus(corpus, {"train": train, "test": held_out}, transduce, chance)
    print(f"{len(train)} pairs to train on; {len(held_out)} sentences held out, at {DRAWS} ratios each\n", flush=True)

    for encoding in arguments.encodings:
        folder = arguments.work / encoding
        if not (folder / "decoder.onnx").exists():
            options = [str(corpus), "--out", str(folder), "--length-control", encoding, *TRAINING.split()]
            subprocess.run([sys.executable, "-m", "rewriter.train", *options], check=True, stdout=sys.stderr)
        outputs = decode([arguments.decoder] if arguments.decoder else cargo, folder, cases)
        for (source, ratio), written in list(zip(cases, outputs, strict=True))[:: len(cases) // 6]:
            print(f"{encoding} {ratio:.2f}  {source}  >  {written}", file=sys.stderr)
        rows.append([encoding, *scores(cases, outputs)])
        if encoding in THESIS:
            rows.append([f"{encoding}, table 4.3", *THESIS[encoding], ""])
    table(["", "mean error", "RMS error", "exact", "within 10%", "valid", "wrong characters"], rows)


if __name__ == "__main__":
    main()
