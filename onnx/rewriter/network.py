"""The rewriter's network: an encoder-decoder Transformer that rewrites speech as subtitles of a given length.

The decoder is told that length through its positional encoding. Sections and equations are those of Buet's thesis.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

# The decoder's positional encoding: length-ratio (`lrpe`), length-difference (`ldpe`), or the ordinary one.
LENGTH_CONTROLS = ["lrpe", "ldpe", "none"]
WAVELENGTH = 10_000.0
MASKED = -1e9

# An attention's keys and values, each [sentence, head, place, feature].
Memory = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Shape:
    """The network's dimensions. The defaults are those of Buet's thesis (6.2.2)."""

    width: int = 512
    hidden: int = 2048
    heads: int = 8
    layers: int = 6
    length_control: str = "lrpe"


def waves(places: Tensor, base: Tensor | float, width: int) -> Tensor:
    """sin(place / base^(2i / width)) at feature 2i, and the cosine at 2i + 1."""
    angles = places.unsqueeze(-1) / base ** (torch.arange(0, width, 2, device=places.device) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(2)


def length_encoding(shape: Shape, places: Tensor, lengths: Tensor) -> Tensor:
    """Equations 4.7 and 4.8, for `places` [sentence, step] and `lengths` [sentence].

    Both count characters. The thesis counts sub-words, and blames its loose lengths on that (6.4.2, note 5).
    """
    places, lengths = places.float(), lengths.float().unsqueeze(1)
    if shape.length_control == "lrpe":
        return waves(places, lengths.clamp(min=1).unsqueeze(2), shape.width)
    return waves(lengths - places if shape.length_control == "ldpe" else places, WAVELENGTH, shape.width)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.features = shape.heads, shape.width // shape.heads
        self.query, self.key, self.value, self.mix = (nn.Linear(shape.width, shape.width) for _ in range(4))

    def split(self, x: Tensor) -> Tensor:
        return x.reshape(x.size(0), x.size(1), self.heads, self.features).transpose(1, 2)

    def remember(self, x: Tensor) -> Memory:
        return self.split(self.key(x)), self.split(self.value(x))

    def forward(self, x: Tensor, memory: Memory, mask: Tensor | None) -> Tensor:
        # On a processor, PyTorch's fused attention takes twice as long as all the rest of a training step.
        scores = self.split(self.query(x) * self.features**-0.5) @ memory[0].transpose(2, 3)
        weights = (scores if mask is None else scores + mask).softmax(-1)
        return self.mix((weights @ memory[1]).transpose(1, 2).flatten(2))


class Layer(nn.Module):
    """Normalises before each block rather than after it, which trains at any size without a long warm-up."""

    def __init__(self, shape: Shape, dropout: float, decodes: bool) -> None:
        super().__init__()
        self.own_norm, self.own = nn.LayerNorm(shape.width), Attention(shape)
        if decodes:
            self.source_norm, self.source = nn.LayerNorm(shape.width), Attention(shape)
        up, down = nn.Linear(shape.width, shape.hidden), nn.Linear(shape.hidden, shape.width)
        self.perceptron = nn.Sequential(nn.LayerNorm(shape.width), up, nn.ReLU(), down)
        self.dropout = nn.Dropout(dropout)

    def encode(self, x: Tensor, mask: Tensor) -> Tensor:
        normal = self.own_norm(x)
        x = x + self.dropout(self.own(normal, self.own.remember(normal), mask))
        return x + self.dropout(self.perceptron(x))

    def decode(self, x: Tensor, source: Memory, mask: Tensor, kv_cache: Memory | None) -> tuple[Tensor, Memory]:
        normal = self.own_norm(x)
        keys, values = self.own.remember(normal)
        if kv_cache is None:
            future = torch.full((x.size(1), x.size(1)), MASKED, device=x.device).triu(1)
        else:
            future, keys, values = None, torch.cat([kv_cache[0], keys], 2), torch.cat([kv_cache[1], values], 2)
        x = x + self.dropout(self.own(normal, (keys, values), future))
        x = x + self.dropout(self.source(self.source_norm(x), source, mask))
        return x + self.dropout(self.perceptron(x)), (keys, values)


class Network(nn.Module):
    """One table embeds all symbols and scores the first `outputs` of them. `padding` fills out short sources."""

    def __init__(self, shape: Shape, symbols: int, outputs: int, padding: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.outputs, self.padding = shape, outputs, padding
        self.symbols = nn.Parameter(torch.randn(symbols, shape.width) * shape.width**-0.5)
        self.encoder = [Layer(shape, dropout, decodes=False) for _ in range(shape.layers)]
        self.decoder = [Layer(shape, dropout, decodes=True) for _ in range(shape.layers)]
        self.layers = nn.ModuleList(self.encoder + self.decoder)
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(shape.width), nn.LayerNorm(shape.width)
        self.dropout = nn.Dropout(dropout)

    def embed(self, symbols: Tensor, encoding: Tensor) -> Tensor:
        return self.dropout(functional.embedding(symbols, self.symbols) * self.shape.width**0.5 + encoding)

    def encode(self, source: Tensor) -> tuple[list[Memory], Tensor]:
        """What each decoder layer attends to, and the mask that hides the padding from it."""
        mask = (source == self.padding).float()[:, None, None, :] * MASKED
        places = torch.arange(source.size(1), device=source.device).float().unsqueeze(0)
        x = self.embed(source, waves(places, WAVELENGTH, self.shape.width))
        for layer in self.encoder:
            x = layer.encode(x, mask)
        x = self.encoder_norm(x)
        return [layer.source.remember(x) for layer in self.decoder], mask

    def decode(
        self,
        written: Tensor,
        places: Tensor,
        lengths: Tensor,
        source: list[Memory],
        mask: Tensor,
        kv_cache: list[Memory] | None = None,
    ) -> tuple[Tensor, list[Memory]]:
        """The logits of the token after each of `written`. With a KV cache, that is one token for each sentence."""
        x = self.embed(written, length_encoding(self.shape, places, lengths))
        present = []
        for index, layer in enumerate(self.decoder):
            x, memory = layer.decode(x, source[index], mask, kv_cache[index] if kv_cache else None)
            present.append(memory)
        return functional.linear(self.decoder_norm(x), self.symbols[: self.outputs]), present

    def forward(self, source: Tensor, written: Tensor, places: Tensor, lengths: Tensor) -> Tensor:
        return self.decode(written, places, lengths, *self.encode(source))[0]
