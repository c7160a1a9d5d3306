"""Turns text into token ids. Breaks and tags have ids past the tokenizer's last, so no text can be read as one."""

import re
from collections.abc import Iterable
from pathlib import Path

from common.command import Refusal
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

UNKNOWN = "<unk>"
BREAK_TAG = re.compile("(<eol>|<eob>)")
# Matches a tag that is part of the text, as src/formats/tagged.rs escapes it.
ESCAPED_TAG = re.compile("&(?:amp;((?:amp;)*lt;eo[lb]>)|lt;(eo[lb]>))")

# Lines of text, each with the tag after it, which is empty where there is none.
Lines = list[tuple[str, str]]


def lines(tagged: str) -> Lines:
    parts = [*BREAK_TAG.split(tagged), ""]
    texts = (ESCAPED_TAG.sub(lambda tag: f"&{tag[1]}" if tag[1] else f"<{tag[2]}", text) for text in parts[::2])
    return [(text.strip(), tag) for text, tag in zip(texts, parts[1::2], strict=True) if text.strip()]


def untagged(tagged: str) -> str:
    return " ".join(text for text, _ in lines(tagged))


def learn(texts: list[str], size: int) -> Tokenizer:
    """A unigram model of up to `size` pieces (6.2.2). It has every character, so a size of 1 gives just those."""
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace("’", "'")])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    normal = (tokenizer.normalizer.normalize_str(character) for character in set().union(*texts, " "))
    alphabet = sorted(set("".join(normal).replace(" ", "▁")))
    if size <= len(alphabet) + 1:
        tokenizer.model = models.Unigram([(piece, -1.0) for piece in [UNKNOWN, *alphabet]], unk_id=0)
        return tokenizer
    trainer = trainers.UnigramTrainer(vocab_size=size, unk_token=UNKNOWN, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def read(path: Path) -> Tokenizer:
    text = path.read_text(encoding="utf-8")
    try:
        return Tokenizer.from_str(text)
    # The library raises nothing narrower.
    except Exception as error:
        raise Refusal(f"{path} is damaged: {error}") from error


class Vocabulary:
    """The tokenizer's pieces, then the end, the two breaks, the strategies and the genres."""

    def __init__(self, tokenizer: Tokenizer, strategies: Iterable[str], genres: Iterable[str]) -> None:
        self.tokenizer = tokenizer
        # The end token also starts the decoder's input, and serves as padding.
        self.end = tokenizer.get_vocab_size()
        self.breaks = {"<eol>": self.end + 1, "<eob>": self.end + 2}
        self.outputs = self.end + 3
        self.strategies = {name: number for number, name in enumerate(strategies, self.outputs)}
        self.genres = {name: number for number, name in enumerate(genres, self.outputs + len(self.strategies))}
        self.size = self.outputs + len(self.strategies) + len(self.genres)
        # The characters that each output adds. A word's first piece holds the space before it.
        self.widths = [1, *(len(tokenizer.id_to_token(piece)) for piece in range(1, self.end)), 0, 0, 0]

    def pieces(self, text: str) -> list[int]:
        return self.tokenizer.encode(text).ids

    def symbols(self, text: Lines) -> list[int]:
        return [symbol for line, tag in text for symbol in self.pieces(line) + ([self.breaks[tag]] if tag else [])]
