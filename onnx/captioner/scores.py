"""A model's scores on held-out passages."""

from collections import Counter

import torch
from torch import Tensor

from .batches import UNLABELLED, batches
from .labels import BREAKS, ROLES, Passage
from .model import Model
from .training import run, surprise


@torch.no_grad()
def evaluate(model: Model, passages: list[Passage]) -> dict[str, float]:
    """Accuracy of the tree, F1 of breaks and roles, and loss a word, for the labels that `passages` have."""
    model.network.eval()
    sums: Counter[str] = Counter()
    counts: Counter[str] = Counter()

    def add(name: str, amount: Tensor, count: Tensor) -> None:
        sums.update({name: amount.sum().item()})
        counts.update({name: count.sum().item()})

    def f1(name: str, found: Tensor, allowed: Tensor, true: Tensor) -> None:
        found, true = found & allowed.any(-1), true & allowed.any(-1)
        add(f"{name} F1", 2 * (found & true), found.int() + true.int())

    none, cue, keep = BREAKS.index("none"), BREAKS.index("cue"), ROLES.index("keep")
    for batch in batches(passages, model, None):
        scores = run(model, batch)
        outputs = {"heads": scores.heads, "relations": scores.relations, "classes": scores.classes}
        for (name, logits), labels in zip(outputs.items(), batch.tree.unbind(-1), strict=False):
            add(name, logits.argmax(-1) == labels, labels != UNLABELLED)
        breaks = torch.stack(scores.breaks).float().mean(0)
        f1("break", breaks.softmax(-1)[..., none] < 0.5, batch.breaks, ~batch.breaks[..., none])
        f1("cue break", breaks.argmax(-1) == cue, batch.breaks, batch.breaks[..., cue])
        add("break loss", surprise(breaks, batch.breaks), batch.breaks.any(-1))
        f1("drop", scores.roles.softmax(-1)[..., keep] < 0.5, batch.roles, ~batch.roles[..., keep])
        add("drop loss", surprise(scores.roles, batch.roles), batch.roles.any(-1))
        for name in ("filler", "restart"):
            f1(name, scores.roles.argmax(-1) == ROLES.index(name), batch.roles, batch.roles[..., ROLES.index(name)])
    return {name: sums[name] / count for name, count in counts.items() if count}
