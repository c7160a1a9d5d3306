"""Scores a caption model on held-out passages, for the tables that building and adapting print."""

from collections import Counter

import torch
from torch import Tensor

from . import layouts
from .batches import UNLABELLED, batches
from .labels import ROLES, Passage
from .losses import cross_entropy, negative_log_likelihood
from .model import Model
from .style import GAINS, shifted
from .training import read


@torch.no_grad()
def evaluate(model: Model, passages: list[Passage]) -> dict[str, float]:
    """Returns the accuracy of the dependency parse, the F1 of words' roles and of edited spans, and the mean losses per
    word. A measure is left out if `passages` have no labels for it.
    """
    sums: Counter[str] = Counter()
    counts: Counter[str] = Counter()

    def add(name: str, amount: Tensor, count: Tensor) -> None:
        sums.update({name: amount.sum().item()})
        counts.update({name: count.sum().item()})

    def f1(name: str, found: Tensor, allowed: Tensor, true: Tensor) -> None:
        found, true = found & allowed.any(-1), true & allowed.any(-1)
        add(f"{name} F1", 2 * (found & true), found.int() + true.int())

    keep = ROLES.index("keep")
    for batch in batches(passages, model, None):
        scores = read(model, batch)
        outputs = {"heads": scores.heads, "relations": scores.relations, "classes": scores.classes}
        for (name, logits), labels in zip(outputs.items(), batch.tree.unbind(-1), strict=False):
            add(name, logits.argmax(-1) == labels, labels != UNLABELLED)
        shifts = (
            model.style.eval()(scores, *batch.inputs) if model.style else torch.zeros(*batch.marks.shape, len(GAINS))
        )
        add(
            "break loss",
            layouts.negative_log_likelihood(scores.break_odds(), shifts[..., :2], batch),
            batch.breaks.any(-1),
        )
        styled = shifted(scores, shifts, batch.inputs[2])
        roles = styled.roles
        add("break label loss", negative_log_likelihood(styled.breaks, batch.breaks), batch.breaks.any(-1))
        if styled.spans is not None:
            actions = batch.spans[..., 0]
            add("span loss", cross_entropy(styled.spans, actions), actions[..., 0] != UNLABELLED)
            f1("span", styled.spans.softmax(-1)[..., 0] < 0.5, actions[..., None] != UNLABELLED, actions > 0)
        f1("drop", roles.softmax(-1)[..., keep] < 0.5, batch.roles, ~batch.roles[..., keep])
        for name in ("filler", "restart"):
            f1(name, roles.argmax(-1) == ROLES.index(name), batch.roles, batch.roles[..., ROLES.index(name)])
    return {name: sums[name] / count for name, count in counts.items() if count}
