"""The answer log as columns, and the part of it that a rule counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints, ranges, run_starts
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.times import NO_TIME, SECOND

Pair = tuple[int, int]  # component, learner


class Tries(NamedTuple):
    """Rows of a log by component, learner, item and time."""

    rows: Ints
    is_first: Bools  # at its item


@dataclass(frozen=True)
class AnswerLog:
    """One row per answer and component that it trains, sorted by component, learner, time and arrival."""

    component: Ints
    learner: Ints
    at: Ints
    id: Ints
    item: Ints
    score: Floats
    response_time: Floats  # NaN where unknown
    hints: Floats
    is_repeated: Bools  # False where it has no time, or cannot be one of several tries at its item

    @classmethod
    def of(cls, **columns: Any) -> "AnswerLog":
        """From all columns but the last, which spares each later subset from sorting every row again."""
        item, timed = columns["item"], np.flatnonzero(columns["at"] != NO_TIME)
        tries = (
            np.cumsum(run_starts(columns["component"], columns["learner"])) * (item.max(initial=0) + 1) + item
        )
        order = timed[np.argsort(tries[timed], kind="stable")]
        follows = np.flatnonzero(~run_starts(tries[order]))
        is_repeated = np.zeros(len(item), bool)
        is_repeated[order[follows]] = is_repeated[order[follows - 1]] = True
        return cls(**columns, is_repeated=is_repeated)

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Bools | Ints | slice) -> "AnswerLog":
        return AnswerLog(*(getattr(self, column.name)[rows] for column in fields(self)))

    def where(self, wanted: Bools) -> "AnswerLog":
        return self if wanted.all() else self[wanted]

    def on(self, components: Collection[int]) -> "AnswerLog":
        """Under a target each component has its own rule, so this must not go through every row."""
        ids = np.array(sorted(components), np.int64)
        starts, ends = np.searchsorted(self.component, [ids, ids + 1])
        return self if (ends - starts).sum() == len(self) else self[ranges(starts, ends - starts)]

    @cached_property
    def sequences(self) -> Sequences:
        return Sequences.grouped_by(self.component, self.learner)

    @cached_property
    def tries(self) -> Tries:
        rows = np.flatnonzero(self.is_repeated)
        rows = rows[np.lexsort((self.item[rows], self.learner[rows], self.component[rows]))]
        return Tries(rows, run_starts(self.component[rows], self.learner[rows], self.item[rows]))

    def retries(self, interval: float) -> Bools:
        """Mark each try that follows the last counted one at its item by less than `interval` seconds."""
        retried = np.zeros(len(self), dtype=bool)
        if not interval or not self.is_repeated.any():
            return retried
        rows, is_first = self.tries
        at = self.at[rows]
        counts = is_first | ~is_retry(np.diff(at, prepend=0), interval)
        # A try counts after a long pause. Only a run of quick tries that outlasts the interval needs a loop.
        run_began = np.maximum.accumulate(np.where(counts, np.arange(len(at)), 0))
        late = np.flatnonzero(~is_retry(at - at[run_began], interval))
        run, counted_at = -1, 0
        for place, began, moment in zip(
            late.tolist(), run_began[late].tolist(), at[late].tolist(), strict=True
        ):
            if began != run or not is_retry(moment - counted_at, interval):
                counts[place], run, counted_at = True, began, moment
        retried[rows] = ~counts
        return retried

    def rows_of(self, pair: Pair) -> slice:
        component, learner = pair
        low, high = np.searchsorted(self.component, [component, component + 1])
        start, stop = low + np.searchsorted(self.learner[low:high], [learner, learner + 1])
        return slice(start, stop)


def is_retry(gap: Any, interval: float) -> Any:
    """`gap` is in microseconds and `interval` in seconds."""
    return gap < interval * SECOND


@dataclass(frozen=True, eq=False)
class Practice:
    """Answers as one rule sees them. `dataclasses.replace(practice, rule=other)` tries another rule."""

    rule: MasteryRule
    log: AnswerLog
    item_keys: Mapping[int, str]

    @cached_property
    def is_counted(self) -> Bools:
        """For each row of `log`: not a quick retry."""
        return ~self.log.retries(self.rule.retry_interval)

    @cached_property
    def answers(self) -> AnswerLog:
        """The counted answers, which `values` and `trace` follow."""
        return self.log.where(self.is_counted)

    @cached_property
    def values(self) -> Floats:
        return self.rule.value(self.answers.score, self.answers.response_time, self.answers.hints)

    @cached_property
    def difficulties(self) -> Floats | None:
        if not self.rule.difficulties:
            return None
        items, codes = np.unique(self.answers.item, return_inverse=True)
        known = [self.rule.difficulties.get(self.item_keys[item], 0.0) for item in items.tolist()]
        return np.array(known, dtype=np.float64)[codes]

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.rule.criterion, self.answers.sequences, self.values, self.difficulties)

    @cached_property
    def met(self) -> Bools:
        """For each counted answer, whether the estimate then met the threshold."""
        return self.trace.estimates >= self.rule.threshold - TOLERANCE
