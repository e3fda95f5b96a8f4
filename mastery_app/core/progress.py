"""One learner's progress on a component, as it is stored: after one more answer, or after a whole fold."""

from collections.abc import Iterator, Mapping
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mastery_app.core import concerns
from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints, ranges, run_starts
from mastery_app.core.concerns import Concern
from mastery_app.core.criteria.base import require_finite
from mastery_app.core.ledger import Ledger
from mastery_app.core.mastery import Mastery, Source
from mastery_app.core.practice import Practice, is_retry
from mastery_app.core.rule import MasteryRule
from mastery_app.core.times import NO_TIME, SECOND


class Step(NamedTuple):
    """One answer, as a rule sees it."""

    score: float
    value: Floats
    difficulty: float


class ProgressRow(NamedTuple):
    """Times are microseconds, and None where the answers carry none."""

    attempts: int
    state: bytes
    estimate: float
    peak: float
    mastered: bool = False
    mastered_at: int | None = None
    source: str = ""  # a `Source`
    missed: int = 0  # the latest answers, as `core.concerns` keeps them
    since_mastery: int = 0  # how many of those came after mastery
    concern: str = ""  # a `Concern`
    stuck_since: int | None = None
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

    @property
    def counted_tries(self) -> dict[int, int]:
        """`retried`, unpacked."""
        return dict(np.frombuffer(self.retried, "<i8").reshape(-1, 2).tolist()) if self.retried else {}

    def matches(self, other: "ProgressRow") -> bool:
        """Equal, but for the last digits that stepping one learner or many may round differently."""
        if self == other:
            return True
        exact = other._replace(state=self.state, estimate=self.estimate, peak=self.peak)
        mine, theirs = (np.array([s.estimate, s.peak, *s.state_column.ravel()], float) for s in (self, other))
        return (
            self == exact
            and len(mine) == len(theirs)
            and np.allclose(mine, theirs, rtol=0, atol=TOLERANCE, equal_nan=True)
        )

    def after(
        self, rule: MasteryRule, item: int, answer: Step, at: int, last_try: int | None
    ) -> "ProgressRow":
        """With one more answer. `last_try` is the time of the one before at this item, since any restart."""
        retried = self.counted_tries
        counted_at = retried.pop(item, last_try)
        if is_quick := counted_at is not None and is_retry(at - counted_at, rule.retry_interval):
            retried[item] = counted_at
        recent = _pack_tries([each for each in sorted(retried.items()) if _still_matters(at - each[1], rule)])
        times = at, at, self.restarted_at, recent
        return ProgressRow._make((self[:-4] if is_quick else self._stepped(rule, answer, at)) + times)

    def _stepped(self, rule: MasteryRule, answer: Step, at: int) -> tuple[Any, ...]:
        """The fields up to `stuck_since`."""
        with rule.criterion.running():
            state = rule.criterion.step(self.state_column, answer.value, np.array([answer.difficulty]))
            estimate = float(rule.criterion.estimate(state)[0])
            require_finite(estimate)
        mastery = self.mastered, self.mastered_at, self.source
        if not self.mastered and rule.is_met(estimate):
            mastery = True, at, Source.EARNED.value
        peak = max(self.peak, estimate) if self.attempts else estimate
        missed = concerns.with_answer(self.missed, bool(concerns.is_miss(rule, answer.score)))
        since = min(self.since_mastery + self.mastered, concerns.WINDOW)
        concern = concerns.concern(rule, self.attempts + 1, estimate, mastery[0], missed, since)
        began = self.stuck_since if self.concern == Concern.STUCK else at
        signs = missed, since, concern, began if concern == Concern.STUCK else None
        return self.attempts + 1, np.asarray(state, "<f8").tobytes(), estimate, peak, *mastery, *signs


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
        self._missed, self._since_mastery = np.zeros((2, size), np.int64)
        self._concern, self._stuck_since = np.full(size, "", object), np.full(size, NO_TIME)
        self._retried = np.full(size, b"", object)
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
        self._add_concerns(practice, pairs, counted)
        if len(counted) < len(rows):
            self._add_retries(practice, self._ledger.pair[rows])

    def _add_concerns(self, practice: Practice, pairs: Ints, counted: Ints) -> None:
        answers, sequences = practice.answers, practice.answers.sequences
        misses = concerns.is_miss(practice.rule, answers.score)
        missed = self._missed[pairs] = concerns.windows(sequences, misses, sequences.ends - 1)
        since = sequences.ends - np.searchsorted(counted, self._mastery.after[pairs])
        since = self._since_mastery[pairs] = np.clip(since, 0, concerns.WINDOW)
        found = self._concern[pairs] = concerns.concern(
            practice.rule, sequences.lengths, self._estimate[pairs], self.mastered[pairs], missed, since
        )
        stuck = np.flatnonzero(found == Concern.STUCK.value)
        rows = ranges(sequences.starts[stuck], sequences.lengths[stuck])
        # Nobody is stuck after a first answer, so each sequence has such a row.
        calm = rows[~concerns.is_struggling(concerns.windows(sequences, misses, rows))]
        last_calm = calm[np.searchsorted(calm, sequences.ends[stuck]) - 1]
        self._stuck_since[pairs[stuck]] = answers.at[last_calm + 1]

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
            *(self._missed, self._since_mastery, self._concern),
            *map(_nullable, (self._stuck_since, self._last_at, self._horizon, self._restarted_at)),
            self._retried,
        )
        return compress(zip(*(column.tolist() for column in columns), strict=True), self.exists.tolist())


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


def _nullable(column: Ints) -> np.ndarray:
    return np.where(column == NO_TIME, np.array(None), column)
