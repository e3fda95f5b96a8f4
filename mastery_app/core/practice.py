"""The answer log as columns, and the part of it that a rule counts."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints, run_starts
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.times import NO_TIME

Pair = tuple[int, int]  # component, learner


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

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Bools | Ints | slice) -> "AnswerLog":
        return AnswerLog(*(getattr(self, column.name)[rows] for column in fields(self)))

    def where(self, wanted: Bools) -> "AnswerLog":
        return self if wanted.all() else self[wanted]

    @cached_property
    def sequences(self) -> Sequences:
        return Sequences.grouped_by(self.component, self.learner)

    def retries(self, interval: float, among: Bools) -> Bools:
        """Mark each of these tries that follows the last at the same item by less than `interval` seconds."""
        retried = np.zeros(len(self), dtype=bool)
        timed = np.flatnonzero(among & (self.at != NO_TIME))
        if interval and len(timed):
            tries = self.sequences.owner[timed] * (int(self.item.max()) + 1) + self.item[timed]
            order = np.argsort(tries, kind="stable")
            rows = timed[order]
            retried[rows[1:]] = ~run_starts(tries[order])[1:] & is_retry(np.diff(self.at[rows]), interval)
        return retried

    def since(self, moments: Mapping[Pair, int]) -> Bools:
        """Mark the answers after the moment given for their component and learner, if there is one."""
        if not moments:
            return np.ones(len(self), dtype=bool)
        starts = self.sequences.starts
        pairs = zip(self.component[starts].tolist(), self.learner[starts].tolist(), strict=True)
        limits = np.array([moments.get(pair, NO_TIME) for pair in pairs], dtype=np.int64)[
            self.sequences.owner
        ]
        return (self.at > limits) | (limits == NO_TIME)

    def rows_of(self, pair: Pair) -> slice:
        component, learner = pair
        low, high = np.searchsorted(self.component, [component, component + 1])
        start, stop = low + np.searchsorted(self.learner[low:high], [learner, learner + 1])
        return slice(start, stop)


def is_retry(gap: Ints | int, interval: float) -> Bools | bool:
    """`gap` is in microseconds and `interval` in seconds."""
    return gap < interval * 1_000_000


@dataclass(frozen=True, eq=False)
class Practice:
    """Answers as one rule sees them. `dataclasses.replace(practice, rule=other)` tries another rule."""

    rule: MasteryRule
    log: AnswerLog
    restarts: Mapping[Pair, int]
    item_keys: Mapping[int, str]

    @cached_property
    def is_counted(self) -> Bools:
        """For each row of `log`: not a quick retry, and not before a restart."""
        current = self.log.since(self.restarts)
        return current & ~self.log.retries(self.rule.retry_interval, current)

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
