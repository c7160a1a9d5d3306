"""The loss that teaches a broadcaster's breaks: a semi-Markov conditional random field over a passage's layouts.

A layout is one way to cut the passage into lines and cues. Subtitlers often break because a line is full. A model that
learns each place alone learns to count characters, badly, and Cartouche's planner, which counts them itself when it
chooses the cues, does worse with it. So the habits of a typical subtitler are fixed here, and the style (the layer that
adapting trains, in style.py) learns only what they leave unexplained.
"""

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch

# These constants describe a typical subtitler in log-odds, and were fitted to professional subtitles. The costs are of
# the same kinds as the planner's, in src/caption/layout.rs, but milder, since people vary. Lengths are in full lines.
#
# Each of these three has a value for a line break, then one for a cue break. BREAK_COST is the cost of breaking,
# FOR_ODDS the weight of the network's log-odds, and FOR_MARK the bonus for breaking after punctuation.
BREAK_COST, FOR_ODDS, FOR_MARK = torch.tensor([[0.6, 2.65], [0.24, 0.35], [0.95, 1.55]])
# The network's log-odds are clamped to plus or minus this.
SUREST_ODDS = 9.0
# Each is (length, weight). A line under the first length, or over the second, costs weight × the difference squared.
SHORT_LINE, LONG_LINE = (0.44, 21.0), (0.77, 18.0)
# Each is (length, weight) of a further squared cost: for a cue's only line, and for each line of a two-line cue.
ONLY_LINE, ONE_OF_TWO = (1.4, 2.35), (0.78, 4.2)
# A line longer than LONGEST_LINE costs TOO_LONG, in place of the cost of LONG_LINE.
LONGEST_LINE, TOO_LONG = 1.25, 40.0
# The cost of each break that differs from the subtitler's. It is finite, so that a cue of three lines still teaches.
WRONG = 12.0
IMPOSSIBLE = 1e4


def negative_log_likelihood(odds: Tensor, shifts: Tensor, batch: Batch) -> Tensor:
    """The negative log-likelihood of the batch's breaks. `odds` are the network's log-odds of a break of either kind.
    A style's `shifts` are for a break of either kind, and for a cue break against a line break."""
    either, for_cue = shifts.unbind(-1)
    worth = FOR_ODDS * odds.clamp(-SUREST_ODDS, SUREST_ODDS)[..., None] + FOR_MARK * batch.marks[..., None] - BREAK_COST
    worth = functional.pad(worth + torch.stack([either - for_cue, either + for_cue], -1), (1, 0))
    theirs = worth - WRONG * (~batch.breaks & batch.breaks.any(-1, keepdim=True))
    # The words that the subtitler dropped have no length, and go to the end with the padding.
    lengths = batch.lengths.repeat(2, 1)
    kept = torch.arange(len(lengths))[:, None], (lengths == 0).argsort(stable=True)
    of_all, of_theirs = _total(lengths[kept], torch.cat([worth, theirs])[kept]).chunk(2)
    return (of_all - of_theirs).sum()


def _total(lengths: Tensor, worth: Tensor) -> Tensor:
    """The log-sum-exp of the scores of all of each passage's layouts, by the forward algorithm. Matrices are indexed by
    a line's last word, then by its first.
    """
    # The break after the last word is not the model's to choose.
    is_followed = functional.pad(lengths[:, 1:] > 0, (0, 1))[..., None]
    none, line, cue = torch.where(is_followed, worth, torch.tensor([0, -IMPOSSIBLE, 0])).unbind(-1)
    ends, unbroken = (functional.pad(values.cumsum(-1), (1, 0)) for values in (lengths, none))
    length = ends[:, 1:, None] - ends[:, None, :]
    cost = SHORT_LINE[1] * (SHORT_LINE[0] - length).relu() ** 2 + LONG_LINE[1] * (length - LONG_LINE[0]).relu() ** 2
    lines = unbroken[:, :-1, None] - unbroken[:, None, :] - cost.masked_fill(length > LONGEST_LINE, TOO_LONG)
    alone, paired = (lines - weight * (length - best) ** 2 for best, weight in (ONLY_LINE, ONE_OF_TWO))
    kinds = [alone + cue[..., None], paired + line[..., None], paired + cue[..., None]]
    # For each prefix of the passage, `closed` sums the layouts that end a cue, and `opened` those that end a top line.
    closed, opened = torch.zeros(len(ends), 1), torch.full((len(ends), 1), -IMPOSSIBLE)
    for words, rows in enumerate(zip(*(kind.unbind(1) for kind in kinds), strict=True), 1):
        only, top, bottom = (row[:, :words] for row in rows)
        closing = torch.cat([closed + only, opened + bottom], 1).logsumexp(1, keepdim=True)
        opened = torch.cat([opened, (closed + top).logsumexp(1, keepdim=True)], 1)
        closed = torch.cat([closed, closing], 1)
    return closed[torch.arange(len(ends)), (lengths > 0).sum(-1)]
