"""Reads Universal Dependencies treebanks (CoNLL-U), which teach the caption model syntax, fillers and restarts.

Tokens are merged into words as subtitles show them, so `l'homme,` is one word with one place in the dependency tree.
"""

from dataclasses import dataclass
from pathlib import Path

from .labels import CLASSES, RELATIONS, Document, Passage, Word

# A sentence stays grammatical without the words under these relations, so their role may be `keep` or `optional`.
# Whether the meaning survives is learnt from the text that marks.py reads.
ADJUNCTS = {"advmod", "amod", "obl:mod", "obl", "nmod", "appos", "acl", "acl:relcl", "advcl", "conj", "cc"}
ADJUNCTS |= {"parataxis", "parataxis:parenth", "parataxis:insert", "dislocated", "vocative"}
OPENING_MARKS = "«([“"


@dataclass
class Token:
    word: int
    word_class: str
    head: int
    relation: str


def read(path: Path) -> Document:
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [passage for passage in map(_sentence, blocks) if passage.words]


def _sentence(block: str) -> Passage:
    texts, tokens = _words(block)

    def ancestry(token: Token) -> list[Token]:
        return [token] if token.head < 0 else [token, *ancestry(tokens[token.head])]

    words = []
    for index, text in enumerate(texts):
        own = [token for token in tokens if token.word == index]
        # `qu'il` and `l'homme` take the place in the tree of their highest token.
        top = min(reversed(own), key=lambda token: (token.word_class == "PUNCT", len(ancestry(token))))
        above = {token.relation for token in ancestry(top)}
        if "reparandum" in above and top.relation != "discourse":
            role: tuple[str, ...] = ("restart",)
        elif "discourse" in above:
            role = ("filler",)
        else:
            role = ("keep", "optional") if above & ADJUNCTS else ("keep",)
        head = index if top.head < 0 else tokens[top.head].word
        word_class = top.word_class if top.word_class in CLASSES else "X"
        words.append(Word(text, role, (), head, top.relation, word_class))
    return Passage(words)


def _words(block: str) -> tuple[list[str], list[Token]]:
    texts: list[str] = []
    tokens = []
    joined, covered = False, 0
    for row in (line.split("\t") for line in block.splitlines() if not line.startswith("#")):
        number, form, _, word_class, _, _, head, relation, _, notes = row
        if "." in number:
            continue
        if int(number.split("-")[0]) > covered:
            opens = word_class == "PUNCT" and (form in OPENING_MARKS or not texts)
            if texts and (joined or (word_class == "PUNCT" and not opens)):
                texts[-1] += form
            else:
                texts.append(form)
            joined = opens or "SpaceAfter=No" in notes
        if "-" in number:
            covered = int(number.split("-")[1])
            continue
        known = next((name for name in (relation, relation.split(":")[0]) if name in RELATIONS), "dep")
        tokens.append(Token(len(texts) - 1, word_class, int(head) - 1, known))
    return texts, tokens
