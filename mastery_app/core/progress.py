"""Where a learner stands on a component: after one more answer, or after replaying them all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria.base import require_finite
from mastery_app.core.practice import Pair, Practice
from mastery_app.core.rule import MasteryRule
from mastery_app.core.times import NO_TIME, sortable

EARNED = "earned"


class ProgressRow(NamedTuple):
    """Times are microseconds, and None where the answers carry none."""

    attempts: int
    state: bytes
    estimate: float
    peak: float
    mastered: bool = False
    mastered_at: int | None = None
    source: str = ""  # of the mastery: earned, kept or granted
    last_at: int | None = None
    horizon: int | None = None  # an answer from this time on can be stepped without a replay
    restarted_at: int | None = None

    @classmethod
    def fresh(cls, rule: MasteryRule) -> "ProgressRow":
        return cls(0, _pack(rule.criterion.start(1))[0], rule.initial_estimate, peak=0.0)

    @property
    def state_column(self) -> Floats:
        return np.frombuffer(self.state, dtype="<f8").reshape(-1, 1)

    def matches(self, other: "ProgressRow") -> bool:
        """Equal, but for the last digits that stepping one learner or many may round differently."""
        if self == other:
            return True
        exact = other._replace(state=self.state, estimate=self.estimate, peak=self.peak)
        mine, theirs = ([s.estimate, s.peak, *s.state_column.ravel()] for s in (self, other))
        return (
            self == exact and len(mine) == len(theirs) and np.allclose(mine, theirs, rtol=0, atol=TOLERANCE)
        )

    def seen(self, at: int) -> "ProgressRow":
        """After an answer that is logged but not counted."""
        return self._replace(last_at=at, horizon=at)

    def advanced(self, rule: MasteryRule, value: Floats, difficulty: float, at: int) -> "ProgressRow":
        with rule.criterion.running():
            state = rule.criterion.step(self.state_column, value, np.array([difficulty]))
            estimate = float(rule.criterion.estimate(state)[0])
            require_finite(estimate)
        earned = not self.mastered and rule.is_met(estimate)
        mastery = (True, at, EARNED) if earned else (self.mastered, self.mastered_at, self.source)
        peak = max(self.peak, estimate) if self.attempts else estimate
        return ProgressRow(
            self.attempts + 1, _pack(state)[0], estimate, peak, *mastery, at, at, self.restarted_at
        )


@dataclass
class Adjustment:
    """The net effect of the overrides recorded for one learner and component."""

    restarted_at: int | None = None
    revoked_at: int | None = None
    held: tuple[int, str] | None = None  # since when, and why
    latest: int = NO_TIME


def fold_overrides(overrides: Iterable[tuple[int, int, str, int]]) -> dict[Pair, Adjustment]:
    """Sum up (component, learner, kind, time) rows, given in the order of their recording."""
    adjustments: dict[Pair, Adjustment] = {}
    for component, learner, kind, at in overrides:
        adjustment = adjustments.setdefault((component, learner), Adjustment())
        adjustment.latest = max(adjustment.latest, at)
        if kind == "restarted":
            adjustment.restarted_at, adjustment.held = at, None
        elif kind == "revoked":
            adjustment.revoked_at, adjustment.held = at, None
        elif adjustment.held is None or at < adjustment.held[0]:
            adjustment.held = (at, kind)
    return adjustments


def replay(practice: Practice, adjustments: Mapping[Pair, Adjustment]) -> dict[Pair, ProgressRow]:
    """The standing of everyone who has an answer or an override on these components."""
    log, fresh = practice.log, ProgressRow.fresh(practice.rule)
    last = log.sequences.ends - 1
    last_seen = dict(zip(_pairs(log.component[last], log.learner[last]), _times(log.at[last]), strict=True))
    revoked = {pair: a.revoked_at for pair, a in adjustments.items() if a.revoked_at is not None}
    standings = _from_answers(practice, revoked, last_seen)
    for pair, adjustment in adjustments.items():
        standing = standings.get(pair) or fresh._replace(last_at=last_seen.get(pair))
        standings[pair] = _adjusted(standing, adjustment)
    return standings


def _from_answers(
    practice: Practice, revoked: Mapping[Pair, int], last_seen: Mapping[Pair, int | None]
) -> dict[Pair, ProgressRow]:
    answers, trace = practice.answers, practice.trace
    sequences, none = answers.sequences, len(answers)
    if not none:
        return {}
    met = practice.met & answers.since(revoked)
    first_met = np.minimum.reduceat(np.where(met, np.arange(none), none), sequences.starts)
    columns = zip(
        _pairs(answers.component[sequences.starts], answers.learner[sequences.starts]),
        sequences.lengths.tolist(),
        _pack(trace.states),
        trace.estimates[sequences.ends - 1].tolist(),
        np.maximum.reduceat(trace.estimates, sequences.starts).tolist(),
        (first_met < none).tolist(),
        _times(np.append(answers.at, NO_TIME)[first_met]),
        strict=True,
    )
    return {
        pair: ProgressRow(
            n, state, now, peak, done, at, EARNED if done else "", seen := last_seen[pair], seen
        )
        for pair, n, state, now, peak, done, at in columns
    }


def _adjusted(standing: ProgressRow, adjustment: Adjustment) -> ProgressRow:
    if adjustment.latest != NO_TIME:
        standing = standing._replace(
            horizon=max(sortable(standing.last_at), adjustment.latest + 1),
            restarted_at=adjustment.restarted_at,
        )
    if adjustment.held:
        since, why = adjustment.held
        if not standing.mastered or since < sortable(standing.mastered_at):
            return standing._replace(
                mastered=True, mastered_at=None if since == NO_TIME else since, source=why
            )
    return standing


def _pack(states: Floats) -> list[bytes]:
    by_learner = np.ascontiguousarray(states.T, dtype="<f8")
    return by_learner.view(f"V{8 * len(states)}").ravel().tolist()


def _pairs(components: np.ndarray, learners: np.ndarray) -> Iterable[Pair]:
    return zip(components.tolist(), learners.tolist(), strict=True)


def _times(moments: np.ndarray) -> list[int | None]:
    return [None if at == NO_TIME else at for at in moments.tolist()]
