"""Reads all that the shipped model learns from, and all that is held out to measure it."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from common.command import Refusal

from . import marks, subtitles, treebanks
from .labels import Document, Passage, Word

OWN_DATA = Path(__file__).parent.parent / "data"
HELD_OUT_TREES = "fr_rhapsodie-ud-dev.conllu"
HELD_OUT_DEBATE = "Autain_Attal_Bardella--*"
# A training sentence of more letters than this is removed if the held-out debate has it too. A shorter one may recur
# by chance.
TELLING_LETTERS = 25


@dataclass
class Sources:
    # These three are labelled with condensing edits, with dependency trees, and with line and cue breaks.
    edits: list[Document]
    trees: list[Document]
    breaks: list[Document]
    # Text with no labels. Only the teacher's scores make use of it.
    plain: list[Document]
    held_out: dict[str, list[Document]]

    def labelled(self) -> list[Document]:
        """One round of training. There are fewer trees and breaks than edits, so they come twice."""
        return self.edits + 2 * (self.trees + self.breaks)

    def with_plain(self, rng: random.Random) -> list[Document]:
        """One round of training under the teacher."""
        return self.edits + self.trees + self.breaks + rng.sample(self.plain, len(self.plain) // 2)

    def words(self) -> set[str]:
        documents = self.edits + self.trees + self.breaks + self.plain
        return {word.text for document in documents for passage in document for word in passage.words}


def read(data: Path) -> Sources:
    for needed in (
        "treebanks/rhapsodie/" + HELD_OUT_TREES,
        "subtitles/open",
        "condensing/marked",
        "condensing/debates",
    ):
        if not (data / needed).exists():
            raise Refusal(f"{data / needed} is missing: onnx/README.md lists the data")

    def srt(pattern: str, genre: str, lines_are_chosen: bool) -> list[Document]:
        paths = sorted((data / "subtitles/open").glob(f"{pattern}.srt"))
        return [subtitles.read_srt(path, genre, lines_are_chosen) for path in paths]

    def own_edits(folder: Path) -> list[Document]:
        return [document for path in sorted(folder.glob("*.txt")) for document in marks.read(path)]

    def own_breaks(folder: Path) -> list[Document]:
        return [document for path in sorted(folder.glob("*.txt")) for document in subtitles.read_breaks(path)]

    debate = _letters("".join(path.read_text("utf-8") for path in data.glob(f"condensing/debates/{HELD_OUT_DEBATE}")))

    def without_held_out(documents: list[Document]) -> list[Document]:
        def is_held_out(passage: Passage) -> bool:
            letters = _letters("".join(word.text for word in passage.words))
            return len(letters) > TELLING_LETTERS and letters in debate

        return [[passage for passage in document if not is_held_out(passage)] for document in documents]

    edits = without_held_out(own_edits(data / "condensing/marked")) + own_edits(OWN_DATA / "edits")
    marks.note_common_drops(edits)
    trees = [treebanks.read(path) for path in sorted(data.glob("treebanks/*/*.conllu")) if path.name != HELD_OUT_TREES]
    breaks = without_held_out(own_breaks(OWN_DATA / "breaks")) + srt("ai4t-*/*", "vulgarisation", True)
    breaks += srt("morevna-fr/*-ep*", "dessin-anime", False) + srt("ada-zangemann-en/*", "dessin-anime", False)
    plain = [
        [replace(passage, words=[Word(word.text) for word in passage.words]) for passage in document]
        for document in srt("hf-course-fr/*", "vulgarisation", False)
        + srt("morevna-fr/course*", "vulgarisation", False)
    ]
    held_out = {
        "trees": [treebanks.read(data / "treebanks/rhapsodie" / HELD_OUT_TREES)],
        "edits": own_edits(OWN_DATA / "held-out"),
        "breaks": own_breaks(OWN_DATA / "held-out/breaks"),
    }
    return Sources(edits, trees, breaks, plain, held_out)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
