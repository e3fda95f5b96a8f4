"""How often a rule is met by learners who only guess."""

from functools import cache

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.rule import MasteryRule

GUESSERS = 4096


@cache
def _guesses(choices: int, answers: int) -> Floats:
    right = (np.arange(GUESSERS) + 0.5) / GUESSERS < 1 / choices
    return np.random.default_rng(0).permuted(np.tile(right, (answers, 1)), axis=1).astype(np.float64)


def pass_chance(rule: MasteryRule, *, choices: int = 4, answers: int = 25) -> float:
    """The chance that blind guesses among `choices` meet the rule within this many answers."""
    criterion, passed = rule.criterion, np.zeros(GUESSERS, dtype=bool)
    with criterion.running():
        state = criterion.start(GUESSERS)
        for values in _guesses(choices, answers):
            state = criterion.step(state, values, np.zeros(GUESSERS))
            passed |= criterion.estimate(state) >= rule.threshold - TOLERANCE
    return float(passed.mean())
