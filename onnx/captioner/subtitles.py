"""Reads the text that teaches the caption model its breaks: SRT files, and the files of `onnx/data/breaks`."""

import re
from collections.abc import Callable
from pathlib import Path

from .labels import GENERIC, GENRES, Document, Passage, Word

SENTENCE_END = re.compile(r"[.?!…]\W*$")
# A space after an opening quotation mark, before a closing mark or inside a number does not end a word.
WORD = re.compile(r"(?:\S|(?<=«)\s+|(?<=\S)\s+(?=[?!:;»%€])|(?<=\d)\s(?=\d{3}\b))+")
BREAK_MARKS = {"/": "line", "//": "cue"}


def split(line: str) -> list[str]:
    """Splits at spaces, but keeps a punctuation mark with its word."""
    return [re.sub(r"\s", "", word) for word in WORD.findall(line)]


def read_srt(path: Path, genre: str, lines_are_chosen: bool) -> Document:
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


def read_breaks(path: Path) -> list[Document]:
    """Reads a file of `data/breaks`, in which ` / ` is a line break and ` // ` a cue break."""

    def sentence(text: str) -> Passage:
        words: list[Word] = []
        for token in split(text):
            if token not in BREAK_MARKS:
                words.append(Word(token, after=("none",)))
            elif words:
                words[-1].after = (BREAK_MARKS[token],)
        # A sentence's end is always a break, so there is nothing to learn from it.
        words[-1].after = ()
        return Passage(words, genre_of(path))

    return read_dialogue(path, sentence)


def read_dialogue(path: Path, sentence: Callable[[str], Passage]) -> list[Document]:
    """Each line is a speaker, a tab and a sentence. A blank line ends a document."""
    documents = []
    for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip()):
        document, last_speaker = [], None
        for speaker, _, text in (line.partition("\t") for line in block.splitlines()):
            if re.search(r"\w", text):
                document.append(sentence(text))
                document[-1].words[0].opens_turn, last_speaker = speaker != last_speaker, speaker
        documents.append(document)
    return documents


def genre_of(path: Path) -> str:
    """The genre that a file's name starts with. Any other file, such as one of everyday conversation, is generic."""
    return next((genre for genre in GENRES if path.name.startswith(genre)), GENERIC)


def _sentences(words: list[Word]) -> list[list[Word]]:
    sentences: list[list[Word]] = [[]]
    for word in words:
        sentences[-1].append(word)
        if SENTENCE_END.search(word.text) or (len(sentences[-1]) > 50 and word.after == ("cue",)):
            sentences.append([])
    return [sentence for sentence in sentences if sentence]
