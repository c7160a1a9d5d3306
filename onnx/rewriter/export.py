"""The network as two ONNX graphs, which `src/caption/rewrite/decoder.rs` runs.

The encoder takes `source` and gives the decoder's whole state, with an empty cache. The decoder takes that state under
the same names, and for each sentence the last `symbol`, the `place` that it has reached and the `length` to reach. It
gives the likeliest `next` symbol, its `probability`, and `next.NAME` for each part of the state that changes.
"""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from .network import Network

OPSET = 20


class Encoder(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, source: Tensor) -> tuple[Tensor, ...]:
        memories, mask = self.network.encode(source)
        flat = [part for memory in memories for part in memory]
        return mask, *flat, *(part[:, :, :0] for part in flat)


class Decoder(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, symbol: Tensor, place: Tensor, length: Tensor, mask: Tensor, *flat: Tensor) -> tuple[Tensor, ...]:
        memories, layers = list(zip(flat[::2], flat[1::2], strict=True)), self.network.shape.layers
        source, kv_cache = memories[:layers], memories[layers:]
        # An input that nothing reads is left out of the graph, as `length` would be with no length control.
        place = place + 0 * length
        scores, present = self.network.decode(symbol[:, None], place[:, None], length, source, mask, kv_cache)
        probability, likeliest = scores[:, 0].softmax(-1).max(-1)
        return likeliest, probability, *(part for memory in present for part in memory)


def write(network: Network, folder: Path) -> None:
    encoder, decoder = Encoder(network.cpu()).eval(), Decoder(network).eval()
    parts = [f"{layer}.{part}" for layer in range(network.shape.layers) for part in ("keys", "values")]
    source, kv_cache = [f"source.{part}" for part in parts], [f"past.{part}" for part in parts]
    present = [f"next.{name}" for name in kv_cache]
    steps, state = ["symbol", "place", "length"], ["mask", *source, *kv_cache]
    axes = {name: {0: "sentences"} for name in [*steps, "next", "probability"]}
    axes |= {"source": {0: "sentences", 1: "read"}, "mask": {0: "sentences", 3: "read"}}
    for names, axis in [(source, "read"), (kv_cache, "written"), (present, "next.written")]:
        axes |= {name: {0: "sentences", 2: axis} for name in names}

    sample, step = torch.zeros(2, 3, dtype=torch.long), torch.ones(2, dtype=torch.long)
    with torch.no_grad():
        mask, *memories = encoder(sample)[: 1 + len(parts)]
    stepping = (step, step.clone(), step.clone(), mask, *memories, *(part.clone() for part in memories))
    graphs = [
        ("encoder.onnx", encoder, (sample,), ["source"], state),
        ("decoder.onnx", decoder, stepping, steps + state, ["next", "probability", *present]),
    ]
    for file, module, arguments, inputs, outputs in graphs:
        # The tracing exporter needs no further package, and warns that it is not the default.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module,
                arguments,
                folder / file,
                input_names=inputs,
                output_names=outputs,
                dynamic_axes={name: axes[name] for name in inputs + outputs},
                opset_version=OPSET,
                dynamo=False,
            )
