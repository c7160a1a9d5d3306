"""The caption model's training losses: the error on the labels, and the distillation loss against a larger teacher."""

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch
from .labels import LONGEST_SPAN
from .network import Scores

# The weights of the dependency tree's losses: head, relation and part of speech, then the relation and the size of the
# phrase that ends with a word, and of the phrase that starts after it.
TREE_WEIGHTS = [1.0, 0.7, 0.3, 0.15, 0.15, 0.25, 0.25]
BREAK_WEIGHT = 2.0
ROLE_WEIGHT = 1.0
SPAN_WEIGHT = 2.0
LEVEL_WEIGHT = 0.7


def on_labels(scores: Scores, batch: Batch) -> Tensor:
    assert scores.spans is not None and scores.levels is not None
    loss = ROLE_WEIGHT * negative_log_likelihood(scores.roles, batch.roles) + BREAK_WEIGHT * negative_log_likelihood(
        scores.breaks, batch.breaks
    )
    loss += SPAN_WEIGHT * cross_entropy(scores.spans, batch.spans[..., 0])
    loss += LEVEL_WEIGHT * cross_entropy(scores.levels, batch.spans[..., 1])
    for weight, logits, labels in zip(TREE_WEIGHTS, _tree(scores), batch.tree.unbind(-1), strict=True):
        loss += weight * cross_entropy(logits, labels)
    return loss


def on_teacher(scores: Scores, teacher: Scores, batch: Batch) -> Tensor:
    """Every output is taught on every word, whatever labels its text has."""
    is_word = batch.inputs[2] >= 0
    is_span = functional.pad(is_word, (0, LONGEST_SPAN - 1)).unfold(1, LONGEST_SPAN, 1)

    def outputs(of: Scores) -> list[Tensor]:
        assert of.spans is not None and of.levels is not None
        return [logits.float() for logits in (of.spans, of.levels, of.breaks, of.roles, *_tree(of))]

    targets = [logits.softmax(-1) for logits in outputs(teacher)]
    # A span's level (how much its edit loses) is weighted by the teacher's probability that the span is edited at all.
    is_edit = is_span * (1 - targets[0][..., 0])
    weights = [SPAN_WEIGHT * is_span, LEVEL_WEIGHT * is_edit, BREAK_WEIGHT * is_span[..., 1]]
    weights += [weight * is_word for weight in (ROLE_WEIGHT, *TREE_WEIGHTS)]
    terms = zip(weights, targets, outputs(scores), strict=True)
    return -torch.stack(
        [(weight * (target * ours.log_softmax(-1)).sum(-1)).sum() for weight, target, ours in terms]
    ).sum()


def _tree(scores: Scores) -> list[Tensor]:
    return [scores.heads, scores.relations, scores.classes, *scores.edges]


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2).float(), labels.flatten().long(), reduction="sum")


def negative_log_likelihood(logits: Tensor, allowed: Tensor) -> Tensor:
    """The negative log-likelihood of each word's set of allowed labels, summed over the words that have any."""
    return -(logits.float().log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1) * allowed.any(-1)).sum()
