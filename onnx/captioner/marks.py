"""Reads the text that teaches the caption model to condense: speech marked with the edits that a subtitler might make.

The mark `{2:vraiment}` says that a word may be dropped, and `{2:afin de>pour}` that words may be reworded. The digit is
the edit's level: 1 loses nothing, 2 some style, and 3 a secondary detail. `onnx/data/README.md` describes the files.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .labels import ROLES, Document, Mark, Passage, Word, bare
from .subtitles import WORD, genre_of, read_dialogue, split

EDIT = re.compile(r"\{([123]):([^{}>]+)(?:>([^{}>]+))?\}")
ELIDED = re.compile(r"(c|ç|d|j|l|m|n|s|t|qu|jusqu|lorsqu|puisqu|quoiqu)'(.+)")
# A drop is common if it is marked this often.
COMMON_DROP = 6


def read(path: Path) -> list[Document]:
    return read_dialogue(path, lambda line: Passage(_words(line), genre_of(path), is_marked=True))


def at_level(line: str, level: int) -> str:
    """Makes a marked line's edits up to `level`, without tidying spaces or capitals. Level 0 gives what was said."""
    return EDIT.sub(lambda edit: (edit[3] or "") if int(edit[1]) <= level else edit[2], line)


def _words(line: str) -> list[Word]:
    said = at_level(line, 0)
    places = [found.span() for found in WORD.finditer(said)]
    words = [Word(text, ("keep",)) for text in split(said)]
    # An edit may cover part of a word, such as the "qu'" of "qu'il". Edits that share a word become one.
    groups: list[tuple[list[int], list[tuple[int, int, re.Match[str]]]]] = []
    for edit in EDIT.finditer(line):
        start = len(at_level(line[: edit.start()], 0))
        end = start + len(edit[2])
        covered = [index for index, place in enumerate(places) if place[0] < end and start < place[1]]
        if groups and covered and covered[0] <= groups[-1][0][-1]:
            groups[-1][0].extend(covered[1:])
            groups[-1][1].append((start, end, edit))
        elif covered:
            groups.append((covered, [(start, end, edit)]))
    for covered, edits in groups:
        shown, done = "", places[covered[0]][0]
        for start, end, edit in edits:
            shown, done = f"{shown}{said[done:start]}{edit[3] or ''} ", end
        shown = re.sub(r"['’] +(?=\w)", "'", shown + said[done : places[covered[-1]][1]])
        _mark([words[index] for index in covered], shown, max(int(edit[1]) for _, _, edit in edits))
    return words


def _mark(words: list[Word], text: str, level: int) -> None:
    """Marks the fewest of `words` that must change for them to read as `text`."""
    shown = [word for word in map(bare, split(text)) if word]
    for side in (-1, 0):
        while words and shown and bare(words[side].text) == shown[side]:
            words.pop(side)
            shown.pop(side)
    if not words:
        return
    said = [bare(word.text) for word in words]
    opening, closing = ELIDED.fullmatch(said[0]), ELIDED.fullmatch(said[-1])
    if not shown:
        mark = Mark("drop", level)
    elif closing and shown == [closing[2]]:
        mark = Mark("to_stem", level)
    elif opening and shown in ([opening[1]], [opening[1] + "e"]):
        mark = Mark("to_elision", level)
    else:
        # "Afin d'agir" to "pour agir" is the phrase "afin de" to "pour". L' and s' are left as they are, because each
        # has two full forms.
        other = ELIDED.fullmatch(shown[-1])
        if closing and closing[1] not in "ls" and shown[-1] == closing[2]:
            said[-1], shown = closing[1] + "e", shown[:-1]
        elif closing and other and closing[2] == other[2] and not {closing[1], other[1]} & set("ls"):
            said[-1], shown[-1] = closing[1] + "e", other[1] + "e"
        # A phrase is kept in lower case, so it can hold no name, title or acronym.
        has_name = text.strip()[1:] != text.strip()[1:].lower() or any(word.text[0].isupper() for word in words[1:])
        is_title = said[0] in ("monsieur", "madame")
        mark = Mark("reword", level, None if has_name or is_title else (" ".join(said), " ".join(shown)))
    # A level 1 mark loses nothing, but does not say why: the word may be a filler, a restart or merely optional.
    for word in words:
        word.mark, word.role = mark, tuple(ROLES[1:]) if level == 1 else ("optional",)


def read_phrases(path: Path) -> dict[str, str]:
    """The rewordings that the model may write: the words that are said, and those to show."""
    return {said: shown for said, shown in (line.split("\t") for line in path.read_text("utf-8").splitlines())}


def label_replacements(documents: Iterable[Document], known: dict[str, str]) -> None:
    """Gives the action `replace` to the rewordings that are among the model's phrases."""
    replaced: dict[Mark, Mark] = {}
    for word in _all_words(documents):
        if word.mark and word.mark.phrase and known.get(word.mark.phrase[0]) == word.mark.phrase[1]:
            word.mark = replaced.setdefault(word.mark, replace(word.mark, action="replace"))


def note_common_drops(documents: list[Document]) -> None:
    runs = itertools.groupby(_all_words(documents), lambda word: word.mark)
    counts = Counter(" ".join(bare(word.text) for word in run) for mark, run in runs if mark and mark.action == "drop")
    common = frozenset(text for text, count in counts.items() if count >= COMMON_DROP)
    for passage in itertools.chain.from_iterable(documents):
        passage.common_drops = common


def _all_words(documents: Iterable[Document]) -> Iterable[Word]:
    return (word for document in documents for passage in document for word in passage.words)
