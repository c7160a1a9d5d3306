"""The training loop of the caption model's network, used both for the large teacher and for the student that ships."""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from . import losses
from .batches import Batch
from .model import Model
from .network import Network, Scores

# The learning rate of the layers that are not pretrained.
HEAD_RATE = 7e-4
# The share of the run over which the learning rate rises to its peak.
WARM_UP = 0.06
# The weight of the loss on the labels when there is a teacher, whose probabilities are less noisy.
LABELS_BESIDE_TEACHER = 0.15


def train(
    network: Network,
    batches_of: Callable[[int], list[Batch]],
    rounds: int,
    rate: float,
    checkpoint: Path,
    teacher: Network | None = None,
) -> None:
    """Trains on the network's own device. The run resumes from `checkpoint`, which it writes after each round."""
    groups: dict[float, list[Tensor]] = {rate: [], HEAD_RATE: []}
    for name, weight in network.named_parameters():
        groups[rate if name.startswith(("pieces", "layers", "positions", "norm")) else HEAD_RATE].append(weight)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups.values()], betas=(0.9, 0.98), fused=True)
    device = network.distances.device
    network.train()
    for number in range(resume(checkpoint, network, optimiser), rounds):
        torch.manual_seed(random.Random(f"{checkpoint.stem} {number}").getrandbits(32))
        started, total = time.monotonic(), torch.zeros((), device=device)
        work = [batch.to(device) for batch in batches_of(number)]
        words_a_batch = sum(int((batch.inputs[2] >= 0).sum()) for batch in work) / len(work)
        for step, batch in enumerate(work):
            progress = (number + (step + 1) / len(work)) / rounds
            for group, peak in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = peak * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            scores = _run(network, batch)
            loss = losses.on_labels(scores, batch)
            if teacher is not None:
                with torch.no_grad():
                    taught = _run(teacher, batch)
                loss = LABELS_BESIDE_TEACHER * loss + losses.on_teacher(scores, taught, batch)
            (loss / words_a_batch).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.detach() / words_a_batch
        save(checkpoint, number + 1, network, optimiser)
        seconds = time.monotonic() - started
        print(f"round {number + 1} of {rounds}: loss {total / len(work):.3f}, {seconds:.0f} s", file=sys.stderr)
    network.eval()


def save(checkpoint: Path, rounds: int, module: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    torch.save((rounds, module.state_dict(), optimiser.state_dict()), checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)


def resume(checkpoint: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Loads the checkpoint, if there is one, and returns the number of rounds already done."""
    if not checkpoint.exists():
        return 0
    rounds, weights, moments = torch.load(checkpoint)
    module.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    return rounds


@torch.no_grad()
def read(model: Model, batch: Batch) -> Scores:
    """Runs the network for inference. The scores do not include the model's style, its layer for one broadcaster."""
    return _run(model.network.eval(), batch)


def _run(network: Network, batch: Batch) -> Scores:
    device = network.distances.device
    # On a processor with no instructions for it, half precision is the slower.
    is_fast = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=is_fast):
        return network(*batch.inputs)
