"""Finds the rephrasings that a broadcaster's subtitlers often make, by comparing speech with its subtitles.

They are saved with the rewriter as `rephrasings.tsv`. Cartouche never shows a rewriter's text directly: it accepts only
edits that it already knows, and this list adds to those.
"""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from common.corpus import Pair

from .vocabulary import untagged

MOST_WORDS = 6
# A rephrasing must be made in this share of the times that its words are said. A rarer one is likely to be the
# correction of a recogniser's mistake.
LEAST_SHARE = 0.05
MARKS = '\u00a0\u202f.,;:?!…«»“”"()'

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
    """The words of a text, with no punctuation around them, and with a capital only where no sentence opens."""
    words, opens = [], True
    for marked in text.replace("’", "'").split(" "):
        if word := marked.strip(MARKS):
            words.append(word[0].lower() + word[1:] if opens else word)
            opens = False
        opens |= any(mark in marked[len(marked.rstrip(MARKS)) :] for mark in ".?!…")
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
        if kind != "equal" and all(map(_is_plain, change)):
            yield change


def _is_plain(phrase: Phrase) -> bool:
    """Whether Cartouche can check a phrase. Its checks ignore signs and symbols, so "20 €" would pass for "20"."""
    words = " ".join(phrase).split()
    return 0 < len(words) <= MOST_WORDS and all(word[0].isalnum() and word[-1].isalnum() for word in words)
