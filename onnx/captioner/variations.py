"""Joins sentences into the passages that the model reads, varied so that they look like what recognisers write."""

import copy
import random
import re
from dataclasses import replace

from .labels import Document, Passage, Word

HESITATION = re.compile(r"(euh|heu|hum|mh|ben|bah|hein),?", re.IGNORECASE)
FINAL_MARKS = re.compile(r"[.?!…]+$")
# A passage takes sentences until it has a number of words drawn from this range.
PASSAGE_WORDS = (5, 70)
# RUN_ON is the probability that a comma joins a sentence to the last. MISSED_TURN is that of hiding a new speaker.
RUN_ON, MISSED_TURN = 0.12, 0.2
# The probabilities that a sentence loses its hesitations (FLUENT) or some of the words marked as droppable (CONDENSED),
# and that a passage loses most of its commas (FEW_COMMAS) or its punctuation and capitals (UNPUNCTUATED).
FLUENT, CONDENSED, FEW_COMMAS, UNPUNCTUATED = 0.5, 0.25, 0.2, 0.04


def passages(documents: list[Document], rng: random.Random | None = None) -> list[Passage]:
    """With no `rng`, the text is left as it is."""
    found: list[Passage] = []
    for document in documents:
        wanted = 0
        for sentence in document:
            words = _varied(sentence.words, rng) if rng else [copy.copy(word) for word in sentence.words]
            if not wanted or len(found[-1].words) >= wanted:
                found.append(replace(sentence, words=[]))
                wanted = rng.randint(*PASSAGE_WORDS) if rng else sum(PASSAGE_WORDS) // 2
            _append(found[-1].words, words, runs_on=bool(rng and rng.random() < RUN_ON))
    if rng:
        for passage in found:
            _lose_punctuation(passage.words, rng)
    return found


def _varied(words: list[Word], rng: random.Random) -> list[Word]:
    gone: set[int] = set()
    if rng.random() < FLUENT:
        gone |= {index for index, word in enumerate(words) if HESITATION.fullmatch(word.text)}
    if rng.random() < CONDENSED:
        drops = dict.fromkeys(word.mark for word in words if word.mark and word.mark.action == "drop")
        made = [mark for mark in drops if rng.random() < 0.6]
        gone |= {index for index, word in enumerate(words) if word.mark in made}
    # A word is never removed if it is a head in the dependency tree or a break follows it, since a label would be lost.
    gone -= {word.head for word in words} | {i for i, word in enumerate(words) if word.after not in ((), ("none",))}
    kept = [index for index in range(len(words)) if index not in gone] or list(range(len(words)))
    place = {old: new for new, old in enumerate(kept)}
    varied = [copy.copy(words[index]) for index in kept]
    for word in varied:
        word.head = None if word.head is None else place[word.head]
    if kept[-1] < len(words) - 1 and (final := FINAL_MARKS.search(words[-1].text)):
        varied[-1].text = varied[-1].text.rstrip(",;:") + final[0]
    varied[0].text = varied[0].text[0].upper() + varied[0].text[1:]
    varied[0].opens_turn = words[0].opens_turn and rng.random() > MISSED_TURN
    return varied


def _append(passage: list[Word], words: list[Word], runs_on: bool) -> None:
    if passage and runs_on and not words[0].opens_turn and re.search(r"\w\.$", passage[-1].text):
        passage[-1].text = passage[-1].text[:-1] + ","
        passage[-1].after = passage[-1].after or (("cue",) if passage[0].after else ())
        is_name = words[0].word_class == "PROPN" or any(word.text[0].isupper() for word in words[1:2])
        words[0].text = words[0].text if is_name else words[0].text.lower()
    for word in words:
        word.head = None if word.head is None else word.head + len(passage)
    passage += words


def _lose_punctuation(words: list[Word], rng: random.Random) -> None:
    draw = rng.random()
    for word in words:
        if draw < UNPUNCTUATED:
            word.text = word.text.lower().strip(',.?!:;…«»"') or word.text
        elif draw < UNPUNCTUATED + FEW_COMMAS and rng.random() < 0.6:
            word.text = word.text.removesuffix(",") or word.text
