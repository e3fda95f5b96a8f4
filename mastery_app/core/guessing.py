"""How often a rule is met by learners who only guess."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mastery_app.core.arrays import Bools, Floats
from mastery_app.core.criteria import Calibrated, Criterion
from mastery_app.core.decisions import declared_moments
from mastery_app.core.rule import MasteryRule

CHOICES, ANSWERS = 4, 25
# A chance is then right to about 0.01. Every rule meets the same guessers, so that rules compare fairly.
GUESSERS = 8192


@lru_cache(maxsize=8)
def _guesses(choices: int, answers: int) -> Bools:
    """A row per answer, in which exactly the expected share is right."""
    right = (np.arange(GUESSERS) + 0.5) / GUESSERS < 1 / choices
    return np.random.default_rng(0).permuted(np.tile(right, (answers, 1)), axis=1)


@lru_cache(maxsize=32)
def _hopeful(target: float, choices: int, answers: int) -> Bools:
    """The few who meet a target under the laxest fit. No other fit passes anyone else."""
    guesses = _guesses(choices, answers)
    return guesses[:, declared_moments(Calibrated.laxest(), guesses, [target])[0] < answers]


def pass_chances(
    criterion: Criterion, thresholds: Sequence[float], *, choices: int = CHOICES, answers: int = ANSWERS
) -> Floats:
    """For each threshold, the share of simulated guessers who meet it within this many answers."""
    guesses = _guesses(choices, answers)
    if type(criterion) is Calibrated:
        guesses = _hopeful(min(thresholds), choices, answers)
    moments = declared_moments(criterion, guesses, thresholds)
    return np.asarray((moments < answers).sum(axis=1) / GUESSERS)


def pass_chance(rule: MasteryRule, *, choices: int = CHOICES, answers: int = ANSWERS) -> float:
    """The chance that blind guesses meet the rule. A guesser is quick and takes no hints."""
    return float(pass_chances(rule.criterion, [rule.threshold], choices=choices, answers=answers)[0])
