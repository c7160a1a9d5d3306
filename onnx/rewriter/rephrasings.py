"""The rephrasings that a house's subtitlers make. The guards let a rewriter air these and no others."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from common.corpus import Pair

from .vocabulary import untagged

MOST_WORDS = 6
# Of the times that the words are said. What is done more rarely is likely to mend a recogniser's mistake.
LEAST_SHARE = 0.05
WORD = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)

Phrase = tuple[str, ...]


def find(pairs: list[Pair], least_uses: int) -> list[tuple[str, str, int]]:
    """What was said, what was shown, and in how many pairs: commonest first."""
    uses = Counter(change for pair in pairs for change in set(_changes(pair)))
    uses = Counter({change: count for change, count in uses.items() if count >= least_uses})
    wanted = {said for said, _ in uses}
    times_said = Counter(phrase for pair in pairs for phrase in _phrases(_words(pair.source)) if phrase in wanted)
    usual = [(said, shown, count) for (said, shown), count in uses.items() if count >= LEAST_SHARE * times_said[said]]
    return sorted(((" ".join(a), " ".join(b), count) for a, b, count in usual), key=lambda row: (-row[2], row))


def _words(text: str) -> Phrase:
    """With no marks around them, and a capital only where no sentence opens."""
    words, opens = [], True
    for match in filter(None, map(WORD.fullmatch, text.replace("’", "'").split(" "))):
        before, word, after = match.groups()
        if word:
            words.append(word[0].lower() + word[1:] if opens else word)
        opens = any(mark in (after if word else before) for mark in ".?!…") or (opens and not word)
    return tuple(words)


def _phrases(words: Phrase) -> Iterator[Phrase]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + MOST_WORDS, len(words)) + 1):
            yield words[start:end]


def _changes(pair: Pair) -> Iterator[tuple[Phrase, Phrase]]:
    said, shown = _words(pair.source), _words(untagged(pair.target))
    for kind, start, end, shown_start, shown_end in SequenceMatcher(None, said, shown, autojunk=False).get_opcodes():
        # A word may be dropped or added only between the neighbours that it had.
        margin = int(kind != "replace")
        change = (
            said[max(start - margin, 0) : end + margin],
            shown[max(shown_start - margin, 0) : shown_end + margin],
        )
        if kind != "equal" and all(0 < len(side) <= MOST_WORDS for side in change):
            yield change
