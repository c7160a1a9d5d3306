"""The training loop, and scores on held-out passages."""

import random
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .batches import UNLABELLED, Batch, batches, vary
from .labels import ROLES, Passage
from .model import Model
from .network import Scores

HEAD_RATE = 1e-3
SYNTAX_RATE = 4e-3
WARM_UP = 0.06
# Heads, relations and classes, then the four labels of the edges.
TREE_WEIGHTS = [1.0, 0.7, 0.3, 0.15, 0.15, 0.25, 0.25]
BREAK_WEIGHT = 2.0
ROLE_WEIGHT = 1.5


def train(
    model: Model, draw: Callable[[random.Random], list[Passage]], epochs: int, rate: float, checkpoint: Path
) -> None:
    """`draw` gives an epoch's passages. The run resumes from `checkpoint`, which it writes after each epoch."""
    network = model.network
    groups: dict[float, list[Tensor]] = {rate: [], HEAD_RATE: [], SYNTAX_RATE: []}
    for name, weight in network.named_parameters():
        is_encoder = name.startswith(("pieces", "layers", "positions", "norm"))
        groups[rate if is_encoder else SYNTAX_RATE if name.startswith("syntax") else HEAD_RATE].append(weight)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups.values()], betas=(0.9, 0.98), fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for epoch in range(done, epochs):
        rng = random.Random(f"{checkpoint.stem} {epoch}")
        torch.manual_seed(rng.getrandbits(32))
        started, total = time.process_time(), 0.0
        work = batches(vary(draw(rng), rng), model, rng)
        network.train()
        for step, batch in enumerate(work):
            progress = (epoch + (step + 1) / len(work)) / epochs
            for group, peak in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = peak * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            loss = _loss(_run(model, batch), batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item()
        torch.save((epoch + 1, network.state_dict(), optimiser.state_dict()), checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        seconds = time.process_time() - started
        print(f"{checkpoint.stem} {epoch + 1}/{epochs}: loss {total / len(work):.3f}, {seconds:.0f} s", flush=True)


def _run(model: Model, batch: Batch) -> Scores:
    # Without the processor's own instructions for it, half precision is the slower.
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return model.network(*batch.inputs)


def _loss(scores: Scores, batch: Batch) -> Tensor:
    loss = ROLE_WEIGHT * _surprise(scores.roles, batch.roles)
    loss = loss + BREAK_WEIGHT * sum(_surprise(opinion, batch.breaks) for opinion in scores.breaks)
    outputs = [scores.heads, scores.relations, scores.classes, *scores.edges]
    for weight, logits, labels in zip(TREE_WEIGHTS, outputs, batch.tree.unbind(-1), strict=True):
        loss = loss + weight * functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
    return loss / (batch.inputs[2] >= 0).sum()


def _surprise(logits: Tensor, allowed: Tensor) -> Tensor:
    """Minus the log of the probability given to the allowed labels, summed over the words that have any."""
    labelled = allowed.any(-1)
    return -logits[labelled].float().log_softmax(-1).masked_fill(~allowed[labelled], -1e4).logsumexp(-1).sum()


@torch.no_grad()
def evaluate(model: Model, passages: list[Passage]) -> dict[str, float]:
    """Accuracy of the tree, F1 of fillers and restarts, and loss a word, for the labels that `passages` have."""
    model.network.eval()
    sums: Counter[str] = Counter()
    counts: Counter[str] = Counter()

    def add(name: str, amount: Tensor, count: Tensor) -> None:
        sums.update({name: amount.sum().item()})
        counts.update({name: count.sum().item()})

    for batch in batches(passages, model, None):
        scores = _run(model, batch)
        outputs = {"heads": scores.heads, "relations": scores.relations, "classes": scores.classes}
        for (name, logits), labels in zip(outputs.items(), batch.tree.unbind(-1), strict=False):
            add(name, logits.argmax(-1) == labels, labels != UNLABELLED)
        add("break loss", _surprise(torch.stack(scores.breaks).mean(0), batch.breaks), batch.breaks.any(-1))
        add("role loss", _surprise(scores.roles, batch.roles), batch.roles.any(-1))
        for name in ("filler", "restart"):
            found = (scores.roles.argmax(-1) == ROLES.index(name)) & batch.roles.any(-1)
            true = batch.roles[..., ROLES.index(name)]
            add(f"{name} F1", 2 * (found & true), found.int() + true.int())
    return {name: round(sums[name] / count, 3) for name, count in counts.items() if count}
