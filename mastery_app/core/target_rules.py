"""Figures of many rules at once. With a target, a course has a rule for each topic, each with its fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mastery_app.core import guessing
from mastery_app.core.arrays import TOLERANCE, Bools, Ints
from mastery_app.core.criteria.calibrated import MEMORY, Calibrated, SeveralCalibrated
from mastery_app.core.practice import Practice
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Trace


def likeness(rule: MasteryRule) -> str | None:
    """The same for rules with a target that can share a `JointPractice`, and None for any other rule."""
    if type(rule.criterion) is not Calibrated:
        return None
    return repr((rule.threshold, rule.run_length, rule.retry_interval, rule.spec()["values"]))


@dataclass(frozen=True, eq=False)
class JointPractice(Practice):
    """Under several rules of one `likeness`, of which `rule` is any."""

    criteria: Sequence[Any]
    chosen: Ints  # for each row of `log`, its place in `criteria`

    @cached_property
    def trace(self) -> Trace:
        sequences = self.answers.sequences
        chosen = self.chosen[self.is_counted][sequences.starts[sequences.longest_first]]
        return Trace(SeveralCalibrated(self.criteria, chosen), sequences, self.values)


def _with_target(rules: Iterable[MasteryRule]) -> list[MasteryRule]:
    return [rule for rule in dict.fromkeys(rules) if type(rule.criterion) is Calibrated]


def _answers_needed(rules: Sequence[MasteryRule], answers: Bools) -> Ints:
    """By rule and learner, or 0 if it is never met. `answers` has a column for each learner."""
    criteria: list[Any] = [rule.criterion for rule in rules]
    chosen = np.repeat(np.arange(len(rules)), answers.shape[1])
    several, marks = SeveralCalibrated(criteria, chosen), np.array([rule.threshold for rule in rules])[chosen]
    state, needed = several.start(len(chosen)), np.zeros(len(chosen), np.int64)
    for count, values in enumerate(answers, 1):
        if needed.all():
            break
        state = several.step(state, np.tile(values, len(rules)).astype(np.float64), np.zeros(len(chosen)))
        needed[(needed == 0) & (several.estimate(state) >= marks - TOLERANCE)] = count
    return needed.reshape(len(rules), answers.shape[1])


def fill_run_lengths(rules: Iterable[MasteryRule]) -> None:
    """Spares each rule with a target the working out of its own `run_length`."""
    if wanted := [rule for rule in _with_target(rules) if "run_length" not in vars(rule)]:
        for rule, [length] in zip(wanted, _answers_needed(wanted, np.ones((MEMORY, 1), bool)), strict=True):
            if length:
                vars(rule)["run_length"] = int(length)


def pass_chances(rules: Iterable[MasteryRule]) -> dict[MasteryRule, float]:
    """`guessing.pass_chance` of those that have a target."""
    if not (wanted := _with_target(rules)):
        return {}
    guesses, counts = guessing.hopeful(
        min(rule.threshold for rule in wanted), guessing.CHOICES, guessing.ANSWERS
    )
    passed = (_answers_needed(wanted, guesses) > 0) @ counts
    return dict(zip(wanted, (passed / guessing.GUESSERS).tolist(), strict=True))
