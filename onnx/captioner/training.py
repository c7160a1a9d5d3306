"""The training loop, and what it minimises."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batches import Batch, batches, vary
from .labels import Passage
from .model import Model
from .network import Scores

HEAD_RATE = 1e-3
SYNTAX_RATE = 4e-3
WARM_UP = 0.06
# Heads, relations and classes, then the four labels of the edges.
TREE_WEIGHTS = [1.0, 0.7, 0.3, 0.15, 0.15, 0.25, 0.25]
BREAK_WEIGHT = 2.0
ROLE_WEIGHT = 1.5

Draw = Callable[[random.Random], list[Passage]]


def train(model: Model, rounds: Sequence[Draw], rate: float, checkpoint: Path) -> None:
    """Each of `rounds` gives its passages. The run resumes from `checkpoint`, which it writes after each."""
    network = model.network
    groups: dict[float, list[Tensor]] = {rate: [], HEAD_RATE: [], SYNTAX_RATE: []}
    for name, weight in network.named_parameters():
        is_encoder = name.startswith(("pieces", "layers", "positions", "norm"))
        groups[rate if is_encoder else SYNTAX_RATE if name.startswith("syntax") else HEAD_RATE].append(weight)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups.values()], betas=(0.9, 0.98), fused=True)
    for number in range(resume(checkpoint, network, optimiser), len(rounds)):
        rng = random.Random(f"{checkpoint.stem} {number}")
        torch.manual_seed(rng.getrandbits(32))
        started, total = time.monotonic(), 0.0
        work = batches(vary(rounds[number](rng), rng), model, rng)
        network.train()
        for step, batch in enumerate(work):
            progress = (number + (step + 1) / len(work)) / len(rounds)
            for group, peak in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = peak * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            loss = _loss(_run(model, batch), batch) / (batch.inputs[2] >= 0).sum()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item()
        save(checkpoint, number + 1, network, optimiser)
        seconds = time.monotonic() - started
        print(f"round {number + 1} of {len(rounds)}: loss {total / len(work):.3f}, {seconds:.0f} s", file=sys.stderr)


def save(checkpoint: Path, rounds: int, module: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    torch.save((rounds, module.state_dict(), optimiser.state_dict()), checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)


def resume(checkpoint: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Gives the rounds that are done."""
    if not checkpoint.exists():
        return 0
    rounds, weights, moments = torch.load(checkpoint)
    module.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    return rounds


@torch.no_grad()
def read(model: Model, batch: Batch) -> Scores:
    """The network's scores, before any style."""
    model.network.eval()
    return _run(model, batch)


def _run(model: Model, batch: Batch) -> Scores:
    # Without the processor's own instructions for it, half precision is the slower.
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return model.network(*batch.inputs)


def _loss(scores: Scores, batch: Batch) -> Tensor:
    loss = ROLE_WEIGHT * surprise(scores.roles, batch.roles)
    loss = loss + BREAK_WEIGHT * sum(surprise(opinion, batch.breaks) for opinion in scores.breaks)
    outputs = [scores.heads, scores.relations, scores.classes, *scores.edges]
    for weight, logits, labels in zip(TREE_WEIGHTS, outputs, batch.tree.unbind(-1), strict=True):
        loss = loss + weight * functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
    return loss


def surprise(logits: Tensor, allowed: Tensor) -> Tensor:
    """Minus the log of the probability given to the allowed labels, summed over the words that have any."""
    labelled = allowed.any(-1)
    return -logits[labelled].float().log_softmax(-1).masked_fill(~allowed[labelled], -1e4).logsumexp(-1).sum()
