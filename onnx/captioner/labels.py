"""The labels, defined once. Export writes them to model.json, where the Rust side reads them."""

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
]

ROLES = ["keep", "filler", "restart", "optional"]
# Universal Dependencies. A subtype that is not listed counts as its type.
CLASSES = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PRON PROPN SCONJ VERB X".split()
RELATIONS = """
dep root nsubj csubj obj iobj obl obl:mod obl:arg obl:agent ccomp xcomp expl aux cop mark case det cc conj advmod amod
nummod nmod appos acl acl:relcl advcl advcl:cleft parataxis parataxis:parenth parataxis:insert dislocated vocative
discourse reparandum fixed flat
""".split()


@dataclass
class Word:
    """A word and what is known of it. `role` and `after` hold every label that it may have; empty is unknown."""

    text: str
    role: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    # An index in the passage. A root is its own head.
    head: int | None = None
    relation: str | None = None
    word_class: str | None = None
    # What it takes of a line, with its space, where that is known. A word that the subtitler dropped takes nothing.
    length: float = 0


@dataclass
class Passage:
    """A sentence, or a few. With no genre, what it teaches holds under every tag."""

    words: list[Word]
    genre: str | None = None
    strategy: str | None = None
