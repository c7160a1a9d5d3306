"""A style: the small layer that adapts the caption model to one broadcaster's (a "house's") subtitles.

For each word it gives three shifts to the network's log-odds: of a break, of that break being a cue break, and of an
edit. The network itself stays frozen, so it keeps its syntax, fillers and restarts, for which an archive has no labels.
A style reads the network's features and the words around each gap. Its output weights are the sum of three sets, whose
"owners" are the whole house, the strategy tag (prepared ahead, or live) and the genre tag.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from .network import SYNTAX_FEATURES, WIDTH, Scores, span_means

HIDDEN = 64
# The factors for the three shifts. They scale the log-odds learnt through layouts.py to those given to Cartouche's
# planner, which chooses the cues. The second is large because the planner gives little weight to a break's kind.
GAINS = [1.9, 5.6, 1.0]
# Feature hashing. The ids of a word's first piece, its last piece and the next word's first piece are multiplied by
# this matrix, which gives five keys. Each key, plus OWNER_HASH times the owner, picks one of SLOTS rows of weights.
HASHES = [
    [7919, 0, 104_729, 0, 1_299_709],
    [0, 15_485_863, 32_452_843, 0, 49_979_687],
    [0, 0, 0, 67_867_967, 86_028_121],
]
OWNER_HASH = 179_424_673
SLOTS = 262_139
# How often a tag is hidden in training, so that the style also suits a programme with no genre, or with another.
TAG_DROPOUT = 0.3


class Style(nn.Module):
    """The output weights start at zero, so an untrained style leaves the network's scores as they are."""

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.2)
        self.hidden = nn.Linear(SYNTAX_FEATURES + 2 * WIDTH, HIDDEN)
        # The first matrix is the whole house's, and each tag then has its own.
        self.features = nn.Parameter(torch.zeros(1 + tags, SYNTAX_FEATURES + HIDDEN, len(GAINS)))
        self.words = nn.Parameter(torch.zeros(SLOTS, len(GAINS)))

    def forward(self, scores: Scores, tags: Tensor, pieces: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """The three shifts of each word. `scores` are the network's, for the same inputs."""
        owners = functional.pad(tags + 1, (1, 0))
        shown = (torch.rand(owners.shape) >= (TAG_DROPOUT if self.training else 0)) | (owners == 0)
        rows, places = torch.arange(len(first))[:, None], torch.arange(first.shape[1])
        following = places + functional.pad(first[:, 1:] >= 0, (0, 1))
        keys = pieces[rows[..., None], torch.stack([first, last, first[rows, following]], -1)] @ torch.tensor(HASHES)
        by_words = functional.embedding((keys[:, None] + OWNER_HASH * owners[..., None, None]) % SLOTS, self.words)
        around = torch.cat([scores.syntax, scores.words, scores.words[rows, following]], -1).float()
        features = torch.cat([scores.syntax, functional.gelu(self.hidden(self.dropout(around)))], -1)
        return ((by_words.sum(-2) + features[:, None] @ self.features[owners]) * shown[..., None, None]).sum(1)


def shifted(scores: Scores, shifts: Tensor, first: Tensor) -> Scores:
    """The scores of breaks, roles and spans under a style. A span's odds of an edit move by the mean of its words'."""
    for_break, for_cue, for_optional = (shifts * torch.tensor(GAINS)).unbind(-1)
    none, line, cue = scores.breaks.unbind(-1)
    keep, filler, restart, optional = scores.roles.float().unbind(-1)
    keep, optional = _share(keep, optional, for_optional)
    spans = scores.spans
    if spans is not None:
        spans = torch.cat([spans[..., :1] - span_means(for_optional[..., None], first), spans[..., 1:]], -1)
    breaks = torch.stack([none - for_break, *_share(line, cue, for_cue)], -1)
    return replace(scores, breaks=breaks, roles=torch.stack([keep, filler, restart, optional], -1), spans=spans)


def _share(one: Tensor, other: Tensor, shift: Tensor) -> tuple[Tensor, Tensor]:
    """Shifts the odds between two labels, and leaves the other labels their probability."""
    either, odds = one.logaddexp(other), other - one + shift
    return either - functional.softplus(odds), either - functional.softplus(-odds)
