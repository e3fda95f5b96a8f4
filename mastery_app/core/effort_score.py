"""Effort and score: what each threshold costs learners, and how well they answer afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.sequences import Trace

FOLLOW_UP = 5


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
    found = trace.crossings(ascending)

    after = found.answer + 1
    until = np.minimum(after + FOLLOW_UP, sequences.ends[found.sequence])
    running = np.concatenate([[0.0], np.cumsum(scores, dtype=np.float64)])

    # Each crossing adds to a range of thresholds: add at its start, subtract at its end, accumulate.
    columns = len(ascending) + 1
    row = groups[found.sequence] * columns
    first, stop = row + found.first, row + found.stop

    def total(amounts: Floats | Ints | None) -> Floats:
        size = group_count * columns
        weights = None if amounts is None else amounts.astype(np.float64, copy=False)
        changes = np.bincount(first, weights, size) - np.bincount(stop, weights, size)
        return np.cumsum(changes.reshape(group_count, columns), axis=1, dtype=np.float64)[:, :-1]

    following = until - after
    reached, followed = total(None), total(following)
    return Curves(
        thresholds=ascending,
        learners=np.bincount(groups[sequences.lengths > 0], minlength=group_count),
        reached=reached.astype(np.int64),
        scored=total(np.minimum(following, 1)).astype(np.int64),
        followed=followed.astype(np.int64),
        effort=_mean(total(after - sequences.starts[found.sequence]), reached),
        score=np.clip(_mean(total(running[until] - running[after]), followed), 0, 1),
    )


def _mean(total: Floats, count: Floats) -> Floats:
    return np.asarray(np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0))
