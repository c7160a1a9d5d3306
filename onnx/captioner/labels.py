"""The labels that the caption model predicts, and the types that hold labelled text.

Export writes the labels to model.json, where the Rust side reads them.
"""

import functools
import re
from dataclasses import dataclass

from common.corpus import BREAKS as BREAKS
from common.corpus import GENERIC as GENERIC
from common.corpus import STRATEGIES as STRATEGIES

GENRES = [
    GENERIC,
    "journal",
    "politique",
    "magazine",
    "documentaire",
    "fiction",
    "jeu",
    "dessin-anime",
    "vulgarisation",
    "sport",
]

# What a word is to a subtitler: needed, a filler ("euh"), part of a false start, or a word that may be left out.
ROLES = ["keep", "filler", "restart", "optional"]
# What may be done to a span of words. `to_stem` drops all but what follows the last word's apostrophe ("sachez qu'il"
# leaves "il"), and `to_elision` all but what precedes the first word's ("qu'en fait" leaves "que"). `replace` writes
# the model's phrase for these words. `reword` is any other rewording: the model cannot write it, but can judge one.
ACTIONS = ["keep", "drop", "to_stem", "to_elision", "replace", "reword"]
# What the viewer loses by an edit: nothing, some style, or a secondary detail.
LEVELS = [1, 2, 3]
# The most words that one edit may cover.
LONGEST_SPAN = 12
# The parts of speech and the relations of Universal Dependencies. A subtype that is not listed counts as its type.
CLASSES = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PRON PROPN SCONJ VERB X".split()
RELATIONS = """
dep root nsubj csubj obj iobj obl obl:mod obl:arg obl:agent ccomp xcomp expl aux cop mark case det cc conj advmod amod
nummod nmod appos acl acl:relcl advcl advcl:cleft parataxis parataxis:parenth parataxis:insert dislocated vocative
discourse reparandum fixed flat
""".split()


@dataclass(frozen=True, eq=False)
class Mark:
    """One edit. All the words that it covers hold the same object."""

    action: str
    # An archive does not tell the level.
    level: int | None = None
    # For a rewording: the words that were said and those that are shown, in lower case.
    phrase: tuple[str, str] | None = None


@dataclass(slots=True)
class Word:
    """A word and what is known of it. `role` and `after` hold every label that it may have; empty is unknown."""

    text: str
    role: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    # The index in the passage of its head in the dependency tree. A root is its own head.
    head: int | None = None
    relation: str | None = None
    word_class: str | None = None
    # The share of a line that it fills, with its space, where that is known. It is 0 if the subtitler dropped the word.
    length: float = 0
    mark: Mark | None = None
    opens_turn: bool = False


@dataclass
class Passage:
    """A sentence, or a few. With no genre, what it teaches holds under every tag."""

    words: list[Word]
    genre: str | None = None
    strategy: str | None = None
    # Whether its edits are marked, so that a span with no mark is one to keep.
    is_marked: bool = False
    # Phrases that are often dropped, in the form that `bare` gives. Inside a wider mark, one of them may or may not be
    # an edit of its own.
    common_drops: frozenset[str] = frozenset()


# Sentences that follow one another in one recording.
Document = list[Passage]


@functools.cache
def bare(word: str) -> str:
    """In lower case, with no punctuation around it."""
    return re.sub(r"^\W+|\W+$", "", word).lower().replace("’", "'")
