"""One learner's progress on a component, as it is stored: after one more answer, or after a whole fold."""

from collections.abc import Iterator, Mapping
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints, run_starts
from mastery_app.core.criteria.base import require_finite
from mastery_app.core.ledger import Ledger
from mastery_app.core.mastery import Mastery, Source
from mastery_app.core.practice import Practice, is_retry
from mastery_app.core.rule import MasteryRule
from mastery_app.core.times import NO_TIME, SECOND

# A miss at the lowest estimate lowers nothing, and still has to be made up for.
_LEAST_FALL = 1e-6


class ProgressRow(NamedTuple):
    """Times are microseconds, and None where the answers carry none."""

    attempts: int
    state: bytes
    estimate: float
    peak: float
    mastered: bool = False
    mastered_at: int | None = None
    source: str = ""  # a `Source`
    fell_from: float | None = None  # the best estimate before a miss since mastery that was not earned
    last_at: int | None = None
    horizon: int | None = None  # an answer from this time on can be stepped without a fold
    restarted_at: int | None = None
    retried: bytes = b""  # the items whose latest try was a quick retry, each with its last counted time

    @classmethod
    def fresh(cls, rule: MasteryRule) -> "ProgressRow":
        return cls(0, _pack(rule.criterion.start(1))[0], rule.initial_estimate, peak=0.0)

    @property
    def state_column(self) -> Floats:
        return np.frombuffer(self.state, dtype="<f8").reshape(-1, 1)

    def to_regain(self, rule: MasteryRule) -> float | None:
        """The estimate that would end a slip, or None if the mastery has not slipped."""
        mark = rule.threshold if self.source == Source.EARNED else self.fell_from
        is_below = mark is not None and self.estimate < (mark := min(mark, rule.threshold)) - TOLERANCE
        return mark if is_below else None

    def matches(self, other: "ProgressRow") -> bool:
        """Equal, but for the last digits that stepping one learner or many may round differently."""
        if self == other:
            return True
        exact = other._replace(
            state=self.state, estimate=self.estimate, peak=self.peak, fell_from=self.fell_from
        )
        mine, theirs = (
            np.array([s.estimate, s.peak, s.fell_from, *s.state_column.ravel()], float) for s in (self, other)
        )
        return (
            self == exact
            and len(mine) == len(theirs)
            and np.allclose(mine, theirs, rtol=0, atol=TOLERANCE, equal_nan=True)
        )

    def after(
        self, rule: MasteryRule, item: int, value: Floats, difficulty: float, at: int, last_try: int | None
    ) -> "ProgressRow":
        """With one more answer. `last_try` is the time of the one before at this item, since any restart."""
        retried = dict(np.frombuffer(self.retried, "<i8").reshape(-1, 2).tolist()) if self.retried else {}
        counted_at = retried.pop(item, last_try)
        if is_quick := counted_at is not None and is_retry(at - counted_at, rule.retry_interval):
            retried[item] = counted_at
        recent = _pack_tries([each for each in sorted(retried.items()) if _still_matters(at - each[1], rule)])
        times = at, at, self.restarted_at, recent
        return ProgressRow._make(
            (self[:-4] if is_quick else self._stepped(rule, value, difficulty, at)) + times
        )

    def _stepped(self, rule: MasteryRule, value: Floats, difficulty: float, at: int) -> tuple[Any, ...]:
        """The fields up to `fell_from`."""
        with rule.criterion.running():
            state = rule.criterion.step(self.state_column, value, np.array([difficulty]))
            estimate = float(rule.criterion.estimate(state)[0])
            require_finite(estimate)
        mastery = self.mastered, self.mastered_at, self.source, self.fell_from
        if not self.mastered and rule.is_met(estimate):
            mastery = True, at, Source.EARNED.value, None
        elif self.mastered and self.source != Source.EARNED and _is_miss(value[0]):
            fall = float(_fall(self.estimate, estimate))
            mastery = *mastery[:3], fall if self.fell_from is None else max(fall, self.fell_from)
        peak = max(self.peak, estimate) if self.attempts else estimate
        return self.attempts + 1, np.asarray(state, "<f8").tobytes(), estimate, peak, *mastery


class ProgressColumns:
    """The fields of a `ProgressRow` for each of a ledger's pairs, filled in by the fold."""

    def __init__(
        self, ledger: Ledger, rule: Ints, rules: Mapping[int, MasteryRule], mastery: Mastery
    ) -> None:
        """`rule` has each pair's key in `rules`."""
        self.component, self.learner, self.mastered = ledger.component, ledger.learner, mastery.holds
        self._ledger, self._mastery, size = ledger, mastery, len(rule)
        self._attempts, self._peak = np.zeros(size, np.int64), np.zeros(size)
        self._state, self._estimate = np.empty(size, object), np.zeros(size)
        self._fell_from, self._retried = np.full(size, -np.inf), np.full(size, b"", object)
        self._last_at = self._horizon = self._restarted_at = np.full(size, NO_TIME)
        for number, each in rules.items():
            fresh = ProgressRow.fresh(each)
            self._state[rule == number], self._estimate[rule == number] = (
                _objects([fresh.state]),
                fresh.estimate,
            )

    def add_practice(self, practice: Practice, rows: Ints) -> None:
        """`rows` are the ledger's for `practice.log`."""
        counted, sequences = rows[practice.is_counted], practice.answers.sequences
        owner, estimates = self._ledger.pair[counted], practice.trace.estimates
        pairs = owner[sequences.starts]
        self._attempts[pairs], self._state[pairs] = sequences.lengths, _objects(_pack(practice.trace.states))
        self._estimate[pairs] = estimates[sequences.ends - 1]
        self._peak[pairs] = np.maximum.reduceat(estimates, sequences.starts)

        is_unearned = self._mastery.source[owner] > Source.EARNED.number
        misses = np.flatnonzero(
            is_unearned & (counted >= self._mastery.after[owner]) & _is_miss(practice.values)
        )
        is_first = misses == sequences.starts[np.searchsorted(pairs, owner[misses])]
        before = np.where(is_first, practice.rule.initial_estimate, estimates[misses - 1])
        np.maximum.at(self._fell_from, owner[misses], _fall(before, estimates[misses]))
        if len(counted) < len(rows):
            self._add_retries(practice, self._ledger.pair[rows])

    def _add_retries(self, practice: Practice, owner: Ints) -> None:
        log, tries = practice.log, practice.log.tries
        ends = np.append(np.flatnonzero(tries.is_first)[1:], len(tries.rows)) - 1
        is_counted = practice.is_counted[tries.rows]
        last_counted = np.maximum.accumulate(np.where(is_counted, np.arange(len(is_counted)), 0))
        rows = tries.rows[last_counted[ends[~is_counted[ends]]]]
        last_at = log.at[log.sequences.ends - 1][log.sequences.owner[rows]]
        rows = rows[_still_matters(last_at - log.at[rows], practice.rule)]
        entries = zip(owner[rows].tolist(), log.item[rows].tolist(), log.at[rows].tolist(), strict=True)
        for pair, own in groupby(entries, itemgetter(0)):
            self._retried[pair] = _pack_tries([entry[1:] for entry in own])

    def add_times(self, seen: Ints, horizon: Ints, counts_from: Ints) -> None:
        """`seen` are the ledger's rows that count but for restarts and retries."""
        last = seen[::-1][run_starts(self._ledger.pair[seen[::-1]])]
        self._last_at = np.full_like(horizon, NO_TIME)
        self._last_at[self._ledger.pair[last]] = self._ledger.log.at[last]
        since = self._mastery.at
        is_held = (self._mastery.source > Source.EARNED.number) & (since != NO_TIME)
        self._horizon = np.maximum.reduce([self._last_at, horizon, since + is_held])
        self._restarted_at = np.maximum(counts_from, NO_TIME + 1) - 1
        # Without an answer or an instructor's action there is nothing to store.
        self.exists: Bools = (self._attempts > 0) | (horizon != NO_TIME)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """The component, the learner, and then the fields of a `ProgressRow`."""
        mastery = self._mastery
        columns = (
            *(self.component, self.learner, self._attempts, self._state, self._estimate, self._peak),
            *(
                self.mastered,
                _nullable(mastery.at),
                np.array([s.value for s in Source], object)[mastery.source],
            ),
            _nullable(self._fell_from, -np.inf),
            *map(_nullable, (self._last_at, self._horizon, self._restarted_at)),
            self._retried,
        )
        return compress(zip(*(column.tolist() for column in columns), strict=True), self.exists.tolist())


def _is_miss(value: Any) -> Any:
    return value < 1 - TOLERANCE


def _fall(before: Any, after: Any) -> Any:
    return np.where(abs(after - before) < _LEAST_FALL, after + _LEAST_FALL, before)


def _still_matters(since_counted: Any, rule: MasteryRule) -> Any:
    """After two intervals, even the latest retry of a counted try is an interval old."""
    return since_counted < 2 * rule.retry_interval * SECOND


def _pack(states: Floats) -> list[bytes]:
    by_learner = np.ascontiguousarray(states.T, dtype="<f8")
    return by_learner.view(f"V{8 * len(states)}").ravel().tolist()


def _pack_tries(tries: list[tuple[int, int]]) -> bytes:
    return np.array(tries, "<i8").tobytes() if tries else b""


def _objects(values: list[bytes]) -> np.ndarray:
    """Assigned as a list, they would lose their trailing zeros."""
    return np.fromiter(values, object, len(values))


def _nullable(column: np.ndarray, missing: float = NO_TIME) -> np.ndarray:
    return np.where(column == missing, np.array(None), column)
