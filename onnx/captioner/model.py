"""The caption model as training holds it: the network, its tokenizer, its tags and the rewordings that it may write.

A tag is an input token that names the programme's genre, or its strategy (prepared ahead, or live).
"""

from dataclasses import dataclass, field

from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from .labels import GENERIC, STRATEGIES
from .network import Network
from .style import Style

UNKNOWN = 0
# A longer word keeps its first pieces and its last, which holds its punctuation.
MAX_WORD_PIECES = 8


@dataclass
class Model:
    network: Network
    tokenizer: Tokenizer
    # The strategies, then the genres.
    tags: list[str]
    # Under `breaks`, the languages whose breaks the model has learnt. Under `syntax`, those that it can parse.
    languages: dict[str, list[str]]
    # The piece that stands before a new speaker's first word. A folder of version 1 has none, and reads one sentence
    # at a time.
    turn_piece: int | None = None
    # For the action `replace`: the words that are said, and those to show.
    phrases: dict[str, str] = field(default_factory=dict)
    # The layer that adapts the model to a broadcaster's archive, if it has been adapted.
    style: Style | None = None

    def genre_tag(self, genre: str) -> int:
        """The index of a genre's tag, or of the generic tag if the model has none for that genre."""
        return self.tags.index(genre if genre in self.tags[len(STRATEGIES) :] else GENERIC, len(STRATEGIES))

    def open_style(self, genres: set[str]) -> Style:
        """Returns the model's style, which is created if need be, and adds a tag for each of `genres` that is new.
        A new tag's embedding is a copy of the generic tag's.
        """
        self.style = self.style or Style(len(self.tags))
        new = sorted(genres - set(self.tags[len(STRATEGIES) :]))
        rows = [*range(len(self.tags)), *map(self.genre_tag, new)]
        self.network.tags = nn.Embedding.from_pretrained(self.network.tags.weight[rows])
        self.style.features = nn.Parameter(functional.pad(self.style.features, (0, 0, 0, 0, 0, len(new))))
        self.tags = self.tags + new
        return self.style

    def pieces(self, word: str) -> list[int]:
        ids = self.tokenizer.encode(word).ids or [UNKNOWN]
        return ids[:-1][: MAX_WORD_PIECES - 1] + ids[-1:]
