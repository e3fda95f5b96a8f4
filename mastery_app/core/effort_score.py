"""Effort and score: what each threshold costs learners, and how well they answer afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Trace

FOLLOW_UP = 5
_EVERY_BYTE = np.uint64(0x0101010101010101)


@dataclass(frozen=True)
class Curves:
    """One row per group of sequences and one column per threshold. An undefined value is NaN."""

    thresholds: Floats
    learners: Ints
    reached: Ints
    scored: Ints
    followed: Ints  # the answers behind each score
    effort: Floats
    score: Floats


def thresholds_of(rule: MasteryRule) -> Floats:
    """The points of its curve, ascending. Its own threshold is always one."""
    grid = [each for each in rule.criterion.threshold_grid() if abs(each - rule.threshold) > 1e-12]
    return np.array(sorted({*grid, rule.threshold}), dtype=np.float64)


def effort_score(
    trace: Trace,
    scores: Floats,
    thresholds: Floats | Sequence[float],
    groups: Ints | None = None,
    group_count: int = 1,
) -> Curves:
    """Sweep the thresholds over a trace.

    Effort is the mean number of answers up to and including the one that declares mastery. Score is the
    mean raw score of the up to five answers that follow, pooled over learners. `groups` numbers each
    sequence's component from 0; without it, all sequences make one curve.
    """
    sequences = trace.sequences
    ascending = np.unique(np.asarray(thresholds, dtype=np.float64))
    groups = np.zeros(len(sequences), dtype=np.int64) if groups is None else groups
    running = _running_totals(scores)

    # Each crossing adds to a range of thresholds: add at its start, subtract at its end, and accumulate.
    columns = len(ascending) + 1
    cells = group_count * columns
    effort, score = np.zeros((2, cells))
    by_followers = np.zeros(cells * (FOLLOW_UP + 1), dtype=np.int64)
    rows = groups * columns
    for found in trace.crossings(ascending):
        answers = found.position + 1
        followers = np.minimum(sequences.lengths.take(found.sequence) - answers, FOLLOW_UP)
        after = sequences.starts.take(found.sequence) + answers
        earned = (running.take(after + followers) - running.take(after)).astype(np.float64, copy=False)
        row, spent = rows.take(found.sequence), answers.astype(np.float64)
        layer = followers * cells
        for change, cell in ((np.add, row + found.first), (np.subtract, row + found.stop)):
            change(effort, np.bincount(cell, spent, cells), out=effort)
            change(score, np.bincount(cell, earned, cells), out=score)
            counts = np.bincount(layer + cell, minlength=len(by_followers))
            change(by_followers, counts, out=by_followers)

    def totals(changes: NDArray[Any]) -> NDArray[Any]:
        return np.cumsum(changes.reshape(len(changes) // max(cells, 1), group_count, columns), axis=2)[
            :, :, :-1
        ]

    learners = totals(by_followers)
    reached, followed = learners.sum(axis=0), np.tensordot(np.arange(FOLLOW_UP + 1), learners, 1)
    return Curves(
        thresholds=ascending,
        learners=np.bincount(groups[sequences.lengths > 0], minlength=group_count),
        reached=reached,
        scored=reached - learners[0],
        followed=followed,
        effort=_mean(totals(effort)[0], reached),
        score=np.clip(_mean(totals(score)[0], followed), 0, 1),
    )


def _running_totals(scores: Floats) -> NDArray[Any]:
    """From 0. Most logs are of right and wrong, for which a byte will do: it wraps, but differences hold."""
    right = scores == 1
    if not (right | (scores == 0)).all():
        return np.append(0.0, np.cumsum(scores))
    running = np.zeros(8 * (len(scores) // 8 + 1), np.uint8)
    running[1 : len(scores) + 1] = right
    # Eight at a time: multiplying adds each byte of a word to those after it, so the last holds their sum.
    words = running.view("<u8")
    words *= _EVERY_BYTE
    earlier = np.cumsum(running[7:-1:8], dtype=np.uint8)
    running[8:] += (earlier.astype(np.uint64) * _EVERY_BYTE).view(np.uint8)
    return running


def _mean(total: Floats, count: Ints) -> Floats:
    return np.asarray(np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0))
