"""The timbre model's network, which turns a spectrogram into an embedding that helps to tell voices apart.

Two layers read each slice (frame) of the spectrogram. The means and standard deviations of their outputs over time, the
"statistics", are then projected to the embedding.
"""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# src/speech/speakers/timbre.rs slices the sound in the same way.
SLICE_SAMPLES, HOP_SAMPLES = 512, 256
BINS = SLICE_SAMPLES // 2 + 1
BANDS = 80
# Powers are floored at this share of their mean.
FLOOR = 1e-5
WIDTHS = [256, 384]
STATISTICS = 2 * WIDTHS[-1]
EMBEDDING = 128


def spectrogram(sound: Tensor) -> Tensor:
    """A row of powers for each slice."""
    return torch.fft.rfft(sound.unfold(0, SLICE_SAMPLES, HOP_SAMPLES) * torch.hann_window(SLICE_SAMPLES)).abs() ** 2


def _filter_bank() -> Tensor:
    """From bins to overlapping bands, which widen with their frequency."""
    # The scale is nearly linear up to this bin (1 kHz), and logarithmic above it.
    knee = 32
    places = (torch.arange(BINS) / knee).asinh()
    weights = (1 - (places[:, None] / places[-1] * (BANDS + 1) - torch.arange(1, BANDS + 1)).abs()).clamp(min=0)
    return weights / weights.sum(0)


FILTER_BANK = _filter_bank()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(nn.Linear, [BANDS, *WIDTHS[:-1]], WIDTHS))
        self.norms = nn.ModuleList(map(nn.BatchNorm1d, WIDTHS))

    def forward(self, powers: Tensor) -> Tensor:
        """The statistics of each spectrogram of a batch."""
        bands = powers @ FILTER_BANK
        x = (bands / bands.mean((1, 2), keepdim=True) + FLOOR).log().flatten(0, 1)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = norm(layer(x)).relu()
        x = x.unflatten(0, powers.shape[:2])
        return torch.cat([x.mean(1), (x.var(1, correction=0) + FLOOR).sqrt()], 1)


def graph(network: Network, centre: Tensor, projection: Tensor) -> onnx.ModelProto:
    """Builds the ONNX graph. Its input `powers` is one spectrogram, and its output `timbre` is the embedding."""
    nodes: list[onnx.NodeProto] = []
    stored: list[onnx.TensorProto] = []

    def op(kind: str, *inputs: str | Tensor, axis: int | None = None) -> str:
        names = []
        for value in inputs:
            if isinstance(value, Tensor):
                stored.append(numpy_helper.from_array(np.asarray(value.detach()), f"weight{len(stored)}"))
            names.append(value if isinstance(value, str) else stored[-1].name)
        nodes.append(helper.make_node(kind, names, [f"value{len(nodes)}"], axis=axis))
        return nodes[-1].output[0]

    floor, over_time = torch.tensor(FLOOR), torch.tensor([0])
    bands = op("MatMul", "powers", FILTER_BANK)
    x = op("Log", op("Add", op("Div", bands, op("ReduceMean", bands)), floor))
    for layer, norm in zip(network.layers, network.norms, strict=True):
        fused = nn.utils.fuse_linear_bn_eval(layer, norm)
        x = op("Relu", op("Gemm", x, fused.weight.T, fused.bias))
    means = op("ReduceMean", x, over_time)
    spread = op("Sub", x, means)
    deviations = op("Sqrt", op("Add", op("ReduceMean", op("Mul", spread, spread), over_time), floor))
    op("MatMul", op("Sub", op("Concat", means, deviations, axis=1), centre), projection)
    nodes[-1].output[0] = "timbre"
    inputs = [helper.make_tensor_value_info("powers", TensorProto.FLOAT, [None, BINS])]
    outputs = [helper.make_tensor_value_info("timbre", TensorProto.FLOAT, [1, EMBEDDING])]
    whole = helper.make_graph(nodes, "timbre", inputs, outputs, stored)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
