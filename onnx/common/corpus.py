"""Reads the training corpus that `cartouche corpus export` writes, for the caption model's trainer and the rewriter's.

The corpus is a list of pairs: a stretch of speech (the source) with the subtitles shown for it (the target). The Rust
side has already split the words and labelled them: see docs/training.md.
"""

import functools
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .command import Refusal

FORMAT_VERSION = 1
# The tag of a programme that has no genre.
GENERIC = "generic"
# How subtitles are made: prepared ahead (`stock`), or as for a live programme (`direct`).
STRATEGIES = ["stock", "direct"]
BREAKS = ["none", "line", "cue"]


@dataclass(frozen=True, slots=True)
class SourceWord:
    """A spoken word and its labels. A label of `None` is unknown."""

    text: str
    kept: bool | None
    after: str | None
    ends_sentence: bool


@dataclass(slots=True)
class Pair:
    programme: str
    source_kind: str
    language: str
    genre: str
    strategy: str
    start: float
    end: float
    source: str
    target: str
    words: list[SourceWord]


@dataclass
class Corpus:
    train: list[Pair]
    held_out: list[Pair]


def read(path: Path, genre: str | None = None) -> Corpus:
    """Reads a corpus, or only its pairs of `genre` if one is given. Neither split of the result is empty."""
    splits: dict[str, list[Pair]] = {"train": [], "test": []}
    genres = set()
    # An archive has tens of millions of words but few distinct ones, so equal words share one object to save memory.
    word = functools.cache(_word)
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                pair, split = _pair(record, word), _among(record["split"], "split", list(splits))
            except (ValueError, KeyError, TypeError) as error:
                raise Refusal(
                    f"{path}, line {number}: {_fault(error)}; `cartouche corpus export` writes a corpus"
                ) from error
            genres.add(pair.genre)
            if genre in (None, pair.genre):
                splits[split].append(pair)
    if not genres:
        raise Refusal(f"{path} has no pairs: add programmes with `cartouche corpus add`, and export again")
    if genre is not None and genre not in genres:
        raise Refusal(f"--genre: {path} has no pairs of `{genre}`: choose among {', '.join(sorted(genres))}")
    for split, pairs in splits.items():
        if not pairs:
            raise Refusal(
                f"{path} has no {f'`{genre}` ' if genre else ''}programme in the `{split}` split: "
                f"add one with `cartouche corpus add --split {split}`, and export both splits"
            )
    return Corpus(splits["train"], splits["test"])


def _pair(record: dict[str, Any], word: Callable[..., SourceWord]) -> Pair:
    _among(record["version"], "version", [FORMAT_VERSION])
    programme, source_kind, language, genre = (
        sys.intern(_text(record[key], key)) for key in ("programme", "source_kind", "language", "genre")
    )
    return Pair(
        programme,
        source_kind,
        language,
        genre,
        _among(record["strategy"], "strategy", STRATEGIES),
        float(record["start"]),
        float(record["end"]),
        _text(record["source"], "source"),
        _text(record["target"], "target"),
        [word(one["text"], one["kept"], one["break"], one["ends_sentence"]) for one in record["words"]],
    )


def _word(text: str, kept: bool | None, after: str | None, ends_sentence: bool) -> SourceWord:
    _among(kept, "kept", [True, False, None])
    _among(after, "break", [*BREAKS, None])
    return SourceWord(_text(text, "text"), kept, after, ends_sentence)


def _text(value: object, key: str) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"`{key}` holds no text")
    return value


def _among(value: str | bool | None, key: str, choices: Sequence[object]) -> str:
    if value not in choices:
        raise ValueError(f"`{key}` is {json.dumps(value)}, not {' or '.join(map(json.dumps, choices))}")
    return sys.intern(str(value))


def _fault(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"`{error.args[0]}` is missing"
    if isinstance(error, json.JSONDecodeError | UnicodeError):
        return "this is not a whole line of JSON in UTF-8"
    return "this is not a pair" if isinstance(error, TypeError) else str(error)
