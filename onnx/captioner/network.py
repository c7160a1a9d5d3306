"""The network: a BERT encoder over tags and word pieces, and the heads that score words, arcs and breaks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .labels import BREAKS, CLASSES, RELATIONS, ROLES

WIDTH = 384
ATTENTION_HEADS = 12
MAX_PIECES = 256
NORM_EPSILON = 1e-12
ARC_WIDTH = 128
# Arcs longer than this share one bias.
ARC_REACH = 16
PHRASE_SIZES = 7
EDGE_LABELS = [len(RELATIONS), PHRASE_SIZES] * 2
SYNTAX_FEATURES = 2 * (len(CLASSES) + 2 * len(RELATIONS) + PHRASE_SIZES)
SYNTAX_WIDTH = 64


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mix_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)
        self.down_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.qkv(x).unflatten(-1, (3, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4).float()
        # Products this small are faster in single precision.
        with torch.autocast("cpu", enabled=False):
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.down_norm(x + self.down(functional.gelu(self.up(x))))


@dataclass
class Scores:
    """Logits, a row for each word."""

    # Two opinions, learnt apart and averaged: one from the words, and one from their syntax alone. There are few
    # breaks to learn from, and the first learns them by heart.
    breaks: list[Tensor]
    roles: Tensor
    heads: Tensor
    relations: Tensor
    classes: Tensor
    # The phrases that close and open after the word. They are learnt for the sake of the breaks.
    edges: list[Tensor]
    # No logits, but what a style builds on: the syntax around the place after the word, and the word in its sentence.
    syntax: Tensor
    words: Tensor

    def mean_breaks(self) -> Tensor:
        return torch.stack(self.breaks).float().mean(0)

    def break_odds(self) -> Tensor:
        breaks = self.mean_breaks()
        return breaks[..., 1:].logsumexp(-1) - breaks[..., 0]


class Network(nn.Module):
    def __init__(self, pieces: int, tags: int, layers: int) -> None:
        super().__init__()
        # Frozen, so that pieces which the training text lacks keep their place among the others.
        self.pieces = nn.Embedding(pieces, WIDTH).requires_grad_(False)
        self.tags = nn.Embedding(tags, WIDTH)
        self.positions = nn.Embedding(MAX_PIECES, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.layers = nn.ModuleList(Layer() for _ in range(layers))
        self.word = nn.Linear(2 * WIDTH, WIDTH)
        self.dependant = nn.Linear(WIDTH, ARC_WIDTH)
        self.governor = nn.Linear(WIDTH, ARC_WIDTH)
        self.distances = nn.Parameter(torch.zeros(2 * ARC_REACH + 1))
        self.attached = nn.Linear(2 * WIDTH, WIDTH)
        self.relations = nn.Linear(WIDTH, len(RELATIONS))
        self.roles = nn.Linear(WIDTH, len(ROLES))
        self.classes = nn.Linear(WIDTH, len(CLASSES))
        self.gap = nn.Linear(2 * WIDTH, WIDTH)
        self.breaks = nn.Linear(WIDTH, len(BREAKS))
        self.edges = nn.Linear(WIDTH, 2 * (len(RELATIONS) + PHRASE_SIZES))
        self.dropout = nn.Dropout(0.1)
        self.syntax = nn.Linear(SYNTAX_FEATURES, SYNTAX_WIDTH)
        self.syntax_breaks = nn.Linear(SYNTAX_WIDTH, len(BREAKS))

    def forward(self, tags: Tensor, pieces: Tensor, first: Tensor, last: Tensor) -> Scores:
        """`first` and `last` index each word's pieces. All but `tags` are padded with -1."""
        x = torch.cat([self.tags(tags), self.pieces(pieces.clamp(min=0))], 1)
        x = self.dropout(self.norm(x + self.positions.weight[: x.shape[1]]))
        mask = torch.cat([tags, pieces], 1) >= 0
        for layer in self.layers:
            x = layer(x, mask)
        x = x[:, tags.shape[1] :]
        rows = torch.arange(len(x))[:, None]
        words = self.dropout(functional.gelu(self.word(self.dropout(torch.cat([x[rows, first], x[rows, last]], -1)))))

        places = torch.arange(first.shape[1])
        distances = (places[None, :] - places[:, None]).clamp(-ARC_REACH, ARC_REACH) + ARC_REACH
        heads = (self.dependant(words) @ self.governor(words).mT).float() + self.distances[distances]
        heads = heads.masked_fill(first[:, None, :] < 0, -1e4)
        attached = functional.gelu(self.attached(torch.cat([words, heads.softmax(-1).detach() @ words], -1)))
        following = (places + 1).clamp(max=len(places) - 1)
        gaps = self.dropout(functional.gelu(self.gap(torch.cat([attached, attached[:, following]], -1))))
        relations, classes = self.relations(attached), self.classes(words)
        edges = list(self.edges(gaps).split(EDGE_LABELS, -1))

        grammar = torch.cat([relations.softmax(-1), classes.softmax(-1)], -1)
        syntax = torch.cat([grammar, grammar[:, following], *(edge.softmax(-1) for edge in edges)], -1).detach()
        breaks = [self.breaks(gaps), self.syntax_breaks(functional.gelu(self.syntax(syntax)))]
        return Scores(breaks, self.roles(attached), heads, relations, classes, edges, syntax, attached)
