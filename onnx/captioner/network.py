"""The caption model's network: a BERT encoder, and the heads that score breaks, edits and the dependency tree.

It reads two tags, for the strategy (prepared ahead, or live) and the genre, then a passage's word pieces. An arc links
a word to its head in the tree. A span is a run of words that might be dropped or reworded.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .labels import ACTIONS, BREAKS, CLASSES, LEVELS, LONGEST_SPAN, RELATIONS, ROLES

# The width of a word's vector, whatever the encoder's.
WIDTH = 384
MAX_PIECES = 256
ARC_WIDTH = 128
# Arcs longer than this share one bias.
ARC_REACH = 16
# The number of buckets for a phrase's length in words, which are powers of two.
PHRASE_SIZES = 7
# The sizes of the four outputs about the gap after a word: the relation and the length of the phrase that ends there,
# then of the phrase that starts there.
EDGE_LABELS = [len(RELATIONS), PHRASE_SIZES] * 2
SYNTAX_FEATURES = 2 * (len(CLASSES) + 2 * len(RELATIONS) + PHRASE_SIZES)
SYNTAX_WIDTH = 64
SPAN_WIDTH = 256
# A span is known by its first and last word, the word on each side, and the mean of its words.
SPAN_PARTS = 5
DROPOUT = 0.1


@dataclass(frozen=True)
class Shape:
    width: int
    layers: int
    attention_heads: int
    norm_epsilon: float = 1e-5
    # A folder of version 1 scores no spans.
    scores_spans: bool = True


class Linear(nn.Linear):
    """With `rounds_input`, it rounds its input to 8 bits as ONNX Runtime will, so that training allows for that."""

    rounds_input = False

    def forward(self, x: Tensor) -> Tensor:
        if self.rounds_input:
            exact = x.detach().float()
            step = (exact.amax((1, 2), keepdim=True) - exact.amin((1, 2), keepdim=True)) / 255
            x = x + ((exact / step).round() * step - exact).to(x.dtype)
        return super().forward(x)


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention_heads, width = shape.attention_heads, shape.width
        self.qkv = Linear(width, 3 * width)
        self.mix = Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, shape.norm_epsilon)
        self.up = Linear(width, 4 * width)
        self.down = Linear(4 * width, width)
        self.down_norm = nn.LayerNorm(width, shape.norm_epsilon)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        parts = self.qkv(x).unflatten(-1, (3, self.attention_heads, -1)).permute(2, 0, 3, 1, 4)
        # On a processor, products this small are faster in single precision.
        with torch.autocast("cpu", enabled=False):
            query, key, value = parts.float() if parts.is_cpu else parts
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
        x = self.mix_norm(x + self.dropout(self.mix(attended.transpose(1, 2).flatten(2))))
        return self.down_norm(x + self.dropout(self.down(functional.gelu(self.up(x)))))


def span_ends(first: Tensor, beyond: int = 0) -> tuple[Tensor, Tensor]:
    """Indexes the last word of each span, or the one `beyond` it, by passage, first word and length less one.
    A span that would run past its passage stops at the last word."""
    rows, places, extra = (torch.arange(size, device=first.device) for size in (*first.shape, LONGEST_SPAN))
    last_words = (first >= 0).sum(1)[:, None, None] - 1
    return rows[:, None, None], (places[:, None] + extra + beyond).minimum(last_words)


def span_means(values: Tensor, first: Tensor) -> Tensor:
    """The mean of each span's `values`, which have a row for each word."""
    lengths = torch.arange(1, LONGEST_SPAN + 1, device=first.device)[:, None]
    return values[span_ends(first)].cumsum(2) / lengths


@dataclass
class Scores:
    """Logits, a row for each word."""

    breaks: Tensor
    roles: Tensor
    heads: Tensor
    relations: Tensor
    classes: Tensor
    # The phrases that close and open after the word. They are learnt for the sake of the breaks.
    edges: list[Tensor]
    # These two are not logits, but the features that style.py reads. `syntax` holds the probabilities of the syntactic
    # labels around the gap after the word, and `words` the word's contextual vector.
    syntax: Tensor
    words: Tensor
    # For each word and each length of the span that it opens: the action, and the level of loss.
    spans: Tensor | None
    levels: Tensor | None

    def break_odds(self) -> Tensor:
        """The log-odds of a break of either kind after each word."""
        return self.breaks[..., 1:].logsumexp(-1) - self.breaks[..., 0]


class Network(nn.Module):
    def __init__(self, pieces: int, tags: int, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        # Frozen, so that pieces which the training text lacks keep their place among the others.
        self.pieces = nn.Embedding(pieces, shape.width).requires_grad_(False)
        self.tags = nn.Embedding(tags, shape.width)
        self.positions = nn.Embedding(MAX_PIECES, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.word = Linear(2 * shape.width, WIDTH)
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
        self.dropout = nn.Dropout(DROPOUT)
        if shape.scores_spans:
            self.span_parts = nn.Linear(2 * WIDTH, SPAN_PARTS * SPAN_WIDTH)
            self.span_lengths = nn.Embedding.from_pretrained(torch.zeros(LONGEST_SPAN, SPAN_WIDTH), freeze=False)
            self.span_hidden = nn.Linear(SPAN_WIDTH, SPAN_WIDTH)
            self.spans = nn.Linear(SPAN_WIDTH, len(ACTIONS))
            self.levels = nn.Linear(SPAN_WIDTH, len(LEVELS))
        else:
            # Version 1 averages its breaks with a second opinion, drawn from the syntax alone.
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
        rows, places = torch.arange(len(x), device=x.device)[:, None], torch.arange(first.shape[1], device=x.device)
        words = self.dropout(functional.gelu(self.word(self.dropout(torch.cat([x[rows, first], x[rows, last]], -1)))))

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

        breaks, spans, levels = self.breaks(gaps).float(), None, None
        if self.shape.scores_spans:
            hidden = self._span_vectors(torch.cat([words, attached], -1), first)
            spans, levels = self.spans(hidden).float(), self.levels(hidden).float()
        else:
            breaks = (breaks + self.syntax_breaks(functional.gelu(self.syntax(syntax)))) / 2
        return Scores(breaks, self.roles(attached), heads, relations, classes, edges, syntax, attached, spans, levels)

    def _span_vectors(self, words: Tensor, first: Tensor) -> Tensor:
        opening, closing, before, after, inside = self.span_parts(words).chunk(SPAN_PARTS, -1)
        before = torch.cat([before[:, :1], before[:, :-1]], 1)
        ends = closing[span_ends(first)] + after[span_ends(first, 1)]
        summed = (opening + before)[:, :, None] + ends + span_means(inside, first) + self.span_lengths.weight
        return functional.gelu(self.span_hidden(functional.gelu(summed)))
