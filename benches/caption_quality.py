"""Measures captioning on public data, beside the thesis's baseline, and prints the tables of docs/quality.md.

python3 benches/caption_quality.py DATA [TRANSCRIPT]... [--cartouche BINARY]
"""

import argparse
import difflib
import html
import itertools
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SYSTEMS = {"`rules`": ["--caption-model", "rules"], "model": []}
NEGATIONS = {"ne", "pas", "jamais", "rien", "aucun", "ni", "guère", "sans", "non"}
Json = dict[str, Any]


@dataclass
class Node:
    """A treebank token. `word` is the Transcript word that holds it."""

    form: str
    word_class: str
    relation: str
    letters: str
    is_negation: bool
    head: "Node | None" = None
    word: int = -1

    def is_broken_off(self) -> bool:
        return "~" in self.form or self.in_restart()

    def in_restart(self) -> bool:
        return self.relation == "reparandum" or (self.head is not None and self.head.in_restart())


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def recordings(treebank: Path) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for path in sorted(treebank.glob("*.conllu")):
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
            # "du" is two tokens: the first takes its letters.
            forms: dict[str, str] = {}
            for row in rows:
                if "-" in row[0]:
                    forms |= dict(zip(row[0].split("-"), (row[1], ""), strict=True))
            rows = [row for row in rows if row[0].isdigit()]
            nodes = [
                Node(r[1], r[3], r[7], letters(forms.get(r[0], r[1])), "Polarity=Neg" in r[5] or r[2] in NEGATIONS)
                for r in rows
            ]
            for node, row in zip(nodes, rows, strict=True):
                node.head = nodes[int(row[6]) - 1] if row[6] != "0" else None
            name = block.split("sent_id = ")[1].split("-")[0]
            found.setdefault(name, []).extend(node for node in nodes if node.word_class != "PUNCT")
    return found


def locate(nodes: list[Node], words: list[Json]) -> None:
    """Pairs tokens with words by their letters. Overlapping speech is in another order, and is left unpaired."""
    parts = [(index, letters(part)) for index, word in enumerate(words) for part in re.split(r"['-]", word["text"])]
    parts = [part for part in parts if part[1]]
    spelt = [node for node in nodes if node.letters]
    matcher = difflib.SequenceMatcher(None, [n.letters for n in spelt], [part[1] for part in parts], autojunk=False)
    for kind, first, end, their_first, their_end in matcher.get_opcodes():
        same = "".join(n.letters for n in spelt[first:end]) == "".join(p[1] for p in parts[their_first:their_end])
        if kind == "equal" or same:
            owners = [index for index, part in parts[their_first:their_end] for _ in part]
            ends = itertools.accumulate(len(node.letters) for node in spelt[first:end])
            for node, last in zip(spelt[first:end], ends, strict=True):
                node.word = owners[last - 1]


def tally(words: list[Json], cues: list[Json], nodes: list[Node]) -> Counter[str]:
    """Each measure `name` is the share that `counts[name]` is of `counts[name + "/"]`."""
    counts: Counter[str] = Counter()

    def add(name: str, amount: float, out_of: int = 1) -> None:
        counts.update({name: amount, f"{name}/": out_of})

    for cue in (cue for cue in cues if "words" in cue):
        characters = sum(len(span["text"]) for line in cue["lines"] for span in line["spans"])
        for limit in (15, 18, 21, 25):
            add(f"cues over {limit} a second", characters > limit * (cue["end"] - cue["start"]) + 1e-6)
        add("cues that start over 0.5 s from their speech", abs(cue["start"] - words[cue["words"][0]]["start"]) > 0.5)
        add("cues flagged `out_of_sync`", "out_of_sync" in cue["flags"])
        counts.update(characters=characters, lines=len(cue["lines"]), cues=1)
    nodes = [node for node in nodes if node.word >= 0]
    dropped = {index for cue in cues for index in cue.get("dropped", [])}
    add("words kept", len(words) - len(dropped), len(words))
    add("characters kept", counts["characters"] + counts["lines"], sum(len(word["text"]) + 1 for word in words))
    for node in (node for node in nodes if not node.in_restart()):
        if node.word_class in ("NOUN", "VERB", "PROPN"):
            add("nouns, verbs and names kept", node.word not in dropped)
        if node.is_negation or node.word_class == "NUM":
            add("negations and numbers kept", node.word not in dropped)
    orphans = [node for node in nodes if node.head and node.word not in dropped and node.head.word in dropped]
    needed = {node.head.word for node in orphans if node.head}
    shown = {(node.letters, node.word) for node in nodes if node.word not in dropped}
    lost = {
        head.word
        for head in (node.head for node in orphans)
        if head
        and not head.is_broken_off()
        and all((head.letters, head.word + step) not in shown for step in range(-4, 5))
    }
    for is_cut, group in itertools.groupby(range(len(words)), dropped.__contains__):
        run = list(group)
        if is_cut:
            add("cuts that leave a word without its head", not needed.isdisjoint(run))
            add("the same, unless the head is a restart, a broken word or shown once", not lost.isdisjoint(run))
    return counts


def matignon(paths: Iterable[Path]) -> str:
    """The briefings' own breaks, one sentence a line."""
    text = ""
    for path in paths:
        for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8-sig")):
            lines = block.partition("-->")[2].splitlines()[1:]
            lines = [" ".join(html.unescape(re.sub(r"<[^>]*>", "", line)).split()) for line in lines]
            if cue := " <eol> ".join(filter(None, lines)):
                text += f"{cue} <eob>" + ("\n" if re.search(r"[.?!…]\W*$", cue) else " ")
        text = text.rstrip() + "\n"
    return text


class Bench:
    def __init__(self, binary: Path, data: Path, scratch: Path) -> None:
        self.binary, self.data, self.scratch = binary, data, scratch
        self.trees = recordings(data / "treebanks/rhapsodie")

    def run(self, *arguments: str | Path) -> str:
        return subprocess.run([self.binary, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def sigma(self, reference: str, options: list[str]) -> float:
        theirs, ours = self.scratch / "reference.tagged", self.scratch / "ours.tagged"
        theirs.write_text(reference, encoding="utf-8")
        self.run("segment", theirs, "-o", ours, *options)
        return float(json.loads(self.run("score", ours, "--reference", theirs, "--json"))["sigma"])

    def subtitle(self, paths: Iterable[Path], options: list[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for path in paths:
            words, nodes = json.loads(path.read_bytes())["words"], self.trees.get(path.stem.partition("-")[2], [])
            locate(nodes, words)
            out = self.scratch / "out.json"
            self.run("subtitle", path, "-o", out, *options)
            counts.update(tally(words, json.loads(out.read_bytes())["cues"], nodes))
            checked = subprocess.run([self.binary, "check", out], check=False, capture_output=True)
            counts.update(
                {"files that break a hard limit": checked.returncode != 0, "files that break a hard limit/": 1}
            )
        return counts

    def seconds_an_hour(self, options: list[str]) -> float:
        """The processor time of `subtitle` on the Transcripts, end to end and repeated to an hour."""
        words: list[Json] = []
        paths = itertools.cycle(sorted((self.data / "transcripts").glob("*.json")))
        while (offset := words[-1]["end"] + 1 if words else 0) < 3600:
            said = json.loads(next(paths).read_bytes())["words"]
            words += [word | {"start": word["start"] + offset, "end": word["end"] + offset} for word in said]
        hour = self.scratch / "hour.json"
        hour.write_text(json.dumps({"words": [word for word in words if word["end"] < 3600]}), encoding="utf-8")
        before = os.times()
        self.run("subtitle", hour, *options)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system


def percent(counts: Counter[str], name: str) -> float:
    return 100 * counts[name] / max(counts[f"{name}/"], 1)


def table(header: list[str], rows: list[list[str]]) -> None:
    print("".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("recognised", type=Path, nargs="*", help="Transcripts of recognised speech, to measure too")
    parser.add_argument("--cartouche", type=Path, default=Path("target/release/cartouche"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.cartouche, arguments.data, Path(scratch))
        briefings = sorted((arguments.data / "subtitles/evaluation-only/matignon").glob("*.vtt"))
        texts = {
            "three briefings kept out of all tuning": (matignon(briefings[2::3]), []),
            "all nine briefings": (matignon(briefings), []),
            "TED talks in English, `ted`": (
                (arguments.data / "metrics/english.tagged").read_text(encoding="utf-8"),
                ["--profile", "ted", "--language", "en"],
            ),
        }
        sigmas = {
            name: [bench.sigma(text, own + system) for system in SYSTEMS.values()]
            for name, (text, own) in texts.items()
        }
        table(["Sigma", *SYSTEMS], [[name, *(f"{sigma:.1f}" for sigma in row)] for name, row in sigmas.items()])

        transcripts = sorted((arguments.data / "transcripts").glob("*.json"))
        columns = {name: bench.subtitle(transcripts, options) for name, options in SYSTEMS.items()}
        columns["model, `verbatim`"] = bench.subtitle(transcripts, ["--condense", "verbatim"])
        columns["model, two files not trained on"] = bench.subtitle((arguments.data / "transcripts").glob("dev-*"), [])
        if arguments.recognised:
            columns["model, recognised speech"] = bench.subtitle(arguments.recognised, [])
        measures = [name.removesuffix("/") for name in columns["model"] if name.endswith("/")]
        table(["", *columns], [[name, *(f"{percent(c, name):.1f}%" for c in columns.values())] for name in measures])

        rows = []
        for genre in ("journal", "jeu", "dessin-anime"):
            counts = bench.subtitle(transcripts, ["--genre", genre])
            rows.append(
                [f"`{genre}`", f"{percent(counts, 'words kept'):.1f}%", f"{counts['characters'] / counts['cues']:.1f}"]
            )
        table(["genre", "words kept", "characters a cue"], rows)
        table(["", *SYSTEMS], [["an hour of speech", *(f"{bench.seconds_an_hour(o):.2f} s" for o in SYSTEMS.values())]])


if __name__ == "__main__":
    main()
