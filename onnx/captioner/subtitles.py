"""Text with breaks: SRT files, and the examples written for this project."""

import re
from pathlib import Path

from .labels import Passage, Word

SENTENCE_END = re.compile(r"[.?!…]\W*$")
MARKS = {"[": "optional", "{": "filler", "<": "restart"}
BREAK_MARKS = {"/": "line", "//": "cue"}


def split(line: str) -> list[str]:
    """Splits at spaces, but leaves a mark with its word."""
    return re.sub(r"(?<=«)\s+|\s+(?=[?!:;»%€])|(?<=\d)\s(?=\d{3}\b)", "", line).split()


def read_srt(path: Path, genre: str, lines_are_chosen: bool) -> list[Passage]:
    """Where the author did not choose the lines, only the cue breaks are labels."""
    words = []
    for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8-sig").strip()):
        lines = [split(re.sub(r"<[^>]*>", "", line)) for line in block.splitlines()[2:]]
        for number, line in enumerate(lines, 1):
            if not line:
                continue
            words += [Word(text, after=("none",) if lines_are_chosen else ("none", "line")) for text in line]
            if number == len(lines):
                words[-1].after = ("cue",)
            elif lines_are_chosen:
                words[-1].after = ("line",)
    return [Passage(sentence, genre, "stock") for sentence in _sentences(words)]


def read_examples(path: Path) -> list[Passage]:
    """The file is named for its genre. `examples/README.md` gives the notation."""
    passages = []
    strategy = None
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# strategy:"):
            strategy = line.split()[-1]
        if line.startswith("#"):
            continue
        words: list[Word] = []
        role = "keep"
        for token in split(line):
            if token in BREAK_MARKS:
                words[-1].after = (BREAK_MARKS[token],)
                continue
            role = MARKS.get(token[0], role)
            words.append(Word(re.sub(r"[][{}<>]", "", token), (role,), ("none",)))
            if re.search(r"[]}>]", token):
                role = "keep"
        if words:
            words[-1].after = ("cue",)
            passages.append(Passage(words, path.stem.split(".")[0], strategy))
    return passages


def _sentences(words: list[Word]) -> list[list[Word]]:
    sentences: list[list[Word]] = [[]]
    for word in words:
        sentences[-1].append(word)
        if SENTENCE_END.search(word.text) or (len(sentences[-1]) > 50 and word.after == ("cue",)):
            sentences.append([])
    return [sentence for sentence in sentences if sentence]
