"""The training loop, and what it minimises."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch, batches, vary
from .labels import ROLES, Passage
from .model import Model
from .network import Scores

HEAD_RATE = 1e-3
SYNTAX_RATE = 4e-3
STYLE_TAG_RATE = 4e-3
WARM_UP = 0.06
# Heads, relations and classes, then the four labels of the edges.
TREE_WEIGHTS = [1.0, 0.7, 0.3, 0.15, 0.15, 0.25, 0.25]
BREAK_WEIGHT = 2.0
ROLE_WEIGHT = 1.5
# Subtitlers keep an optional word whenever there is time, so keeping a word says less of it than dropping it.
KEPT_WEIGHT = 1 / 3

Draw = Callable[[random.Random], list[Passage]]


def train(model: Model, rounds: Sequence[Draw], rate: float, checkpoint: Path) -> None:
    """Each of `rounds` gives its passages. The run resumes from `checkpoint`, which it writes after each."""
    network = model.network
    groups: dict[float, list[Tensor]] = {}
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            groups.setdefault(_rate(name, rate), []).append(weight)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups.values()], betas=(0.9, 0.98), fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for number in range(done, len(rounds)):
        rng = random.Random(f"{checkpoint.stem} {number}")
        torch.manual_seed(rng.getrandbits(32))
        started, total = time.monotonic(), 0.0
        work = batches(vary(rounds[number](rng), rng), model, rng)
        network.train()
        for step, batch in enumerate(work):
            progress = (number + (step + 1) / len(work)) / len(rounds)
            for group, peak in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = peak * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            loss = (_style_loss if network.style else _loss)(run(model, batch), batch) / (batch.inputs[2] >= 0).sum()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item()
        torch.save((number + 1, network.state_dict(), optimiser.state_dict()), checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        seconds = time.monotonic() - started
        print(f"round {number + 1} of {len(rounds)}: loss {total / len(work):.3f}, {seconds:.0f} s", file=sys.stderr)


def _rate(name: str, of_encoder: float) -> float:
    if name.removeprefix("style.").startswith(("layers", "positions", "norm")):
        return of_encoder
    return SYNTAX_RATE if name.startswith("syntax") else STYLE_TAG_RATE if name.startswith("style.tags") else HEAD_RATE


def run(model: Model, batch: Batch) -> Scores:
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


def _style_loss(scores: Scores, batch: Batch) -> Tensor:
    """An archive has breaks enough for the two opinions to be learnt together."""
    kept = batch.roles[..., ROLES.index("keep"), None]
    roles = KEPT_WEIGHT * surprise(scores.roles, batch.roles & kept) + surprise(scores.roles, batch.roles & ~kept)
    return ROLE_WEIGHT * roles + BREAK_WEIGHT * surprise(torch.stack(scores.breaks).mean(0), batch.breaks)


def surprise(logits: Tensor, allowed: Tensor) -> Tensor:
    """Minus the log of the probability given to the allowed labels, summed over the words that have any."""
    labelled = allowed.any(-1)
    return -logits[labelled].float().log_softmax(-1).masked_fill(~allowed[labelled], -1e4).logsumexp(-1).sum()
