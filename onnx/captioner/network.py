"""The network: a BERT encoder over tags and word pieces, and the heads that score words, arcs and breaks."""

from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .labels import BREAKS, CLASSES, RELATIONS, ROLES, STRATEGIES

WIDTH = 384
ATTENTION_HEADS = 12
MAX_PIECES = 256
NORM_EPSILON = 1e-12
ARC_WIDTH = 128
# Arcs longer than this share one bias.
ARC_REACH = 16
PHRASE_SIZES = 7
EDGE_LABELS = [len(RELATIONS), PHRASE_SIZES] * 2
SYNTAX_WIDTH = 64
STYLE_LAYERS = 2
DROP_WIDTH = 128
# How often a style is trained without a tag, so that it also suits a programme with no genre, or with another.
TAG_DROPOUT = 0.2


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


class Style(nn.Module):
    """What a network learns from an archive: a copy of its top layers that places breaks, and a head that tells
    optional words from those to keep. It starts by changing nothing. Syntax, fillers and restarts do not pass
    through it, so they stay as they were, though an archive has no labels for them."""

    def __init__(self, network: "Network") -> None:
        super().__init__()
        self.layers = deepcopy(network.layers[-STYLE_LAYERS:])
        self.word, self.attached, self.gap = deepcopy((network.word, network.attached, network.gap))
        # Added to every piece. The generic tag stays zero, as does any that the archive lacks.
        zeros = torch.zeros(network.tags.num_embeddings, WIDTH + DROP_WIDTH)
        self.tags = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=len(STRATEGIES))
        self.drop = nn.Linear(2 * WIDTH, DROP_WIDTH)
        self.optional = nn.Linear(DROP_WIDTH, 1)
        nn.init.zeros_(self.optional.weight)
        nn.init.zeros_(self.optional.bias)

    def shifts(self, tags: Tensor) -> list[Tensor]:
        """What the tags add to the layers' input, and to the head's."""
        shown = torch.rand(*tags.shape, 1) >= (TAG_DROPOUT if self.training else 0)
        return list((self.tags(tags) * shown).sum(1, keepdim=True).split([WIDTH, DROP_WIDTH], -1))

    def roles(self, roles: Tensor, words: Tensor, shift: Tensor) -> Tensor:
        """Shares out again what is neither filler nor restart."""
        keep, filler, restart, optional = roles.float().split(1, -1)
        odds = optional - keep + self.optional(functional.gelu(self.drop(words) + shift))
        either = keep.logaddexp(optional)
        return torch.cat(
            [either + functional.logsigmoid(-odds), filler, restart, either + functional.logsigmoid(odds)], -1
        )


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
        self.syntax = nn.Linear(2 * (len(CLASSES) + 2 * len(RELATIONS) + PHRASE_SIZES), SYNTAX_WIDTH)
        self.syntax_breaks = nn.Linear(SYNTAX_WIDTH, len(BREAKS))
        self.style: Style | None = None

    def forward(self, tags: Tensor, pieces: Tensor, first: Tensor, last: Tensor) -> Scores:
        """`first` and `last` index each word's pieces. All but `tags` are padded with -1."""
        x = torch.cat([self.tags(tags), self.pieces(pieces.clamp(min=0))], 1)
        x = self.dropout(self.norm(x + self.positions.weight[: x.shape[1]]))
        mask = torch.cat([tags, pieces], 1) >= 0
        for layer in self.layers[:-STYLE_LAYERS]:
            x = layer(x, mask)
        rows, places = torch.arange(len(x))[:, None], torch.arange(first.shape[1])
        following = (places + 1).clamp(max=len(places) - 1)

        def read_words(top: Network | Style, x: Tensor) -> Tensor:
            for layer in top.layers[-STYLE_LAYERS:]:
                x = layer(x, mask)
            x = x[:, tags.shape[1] :]
            return self.dropout(functional.gelu(top.word(self.dropout(torch.cat([x[rows, first], x[rows, last]], -1)))))

        def attach(top: Network | Style, words: Tensor, heads: Tensor) -> tuple[Tensor, Tensor]:
            attached = functional.gelu(top.attached(torch.cat([words, heads.softmax(-1).detach() @ words], -1)))
            return attached, self.dropout(functional.gelu(top.gap(torch.cat([attached, attached[:, following]], -1))))

        words = read_words(self, x)
        distances = (places[None, :] - places[:, None]).clamp(-ARC_REACH, ARC_REACH) + ARC_REACH
        heads = (self.dependant(words) @ self.governor(words).mT).float() + self.distances[distances]
        heads = heads.masked_fill(first[:, None, :] < 0, -1e4)
        attached, gaps = attach(self, words, heads)
        roles, relations, classes = self.roles(attached), self.relations(attached), self.classes(words)
        edges = list(self.edges(gaps).split(EDGE_LABELS, -1))
        if self.style:
            for_breaks, for_roles = self.style.shifts(tags)
            _, gaps = attach(self.style, read_words(self.style, x + for_breaks), heads)
            roles = self.style.roles(roles, torch.cat([words, attached], -1), for_roles)

        grammar = torch.cat([relations.softmax(-1), classes.softmax(-1)], -1)
        syntax = torch.cat([grammar, grammar[:, following], *(edge.softmax(-1) for edge in edges)], -1).detach()
        breaks = [self.breaks(gaps), self.syntax_breaks(functional.gelu(self.syntax(syntax)))]
        return Scores(breaks, roles, heads, relations, classes, edges)
