"""How often a rule is met by learners who only guess."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints
from mastery_app.core.criteria import Calibrated, Criterion
from mastery_app.core.criteria.calibrated import FIRST_CEILING, next_ceiling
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
def hopeful(target: float, choices: int, answers: int) -> tuple[Bools, Ints]:
    """The guesses that differ under `Calibrated`, and how many guessers make each.

    Whatever the fit, a target is first met while the ceiling reaches it, so later guesses change nothing.
    """
    guesses = _guesses(choices, answers)
    ceilings = list(
        accumulate(guesses.astype(np.float64), next_ceiling, initial=np.full(GUESSERS, FIRST_CEILING))
    )[1:]
    reaches = (ceiling >= target - TOLERANCE for ceiling in reversed(ceilings))
    matters = np.array(list(accumulate(reaches, np.logical_or)))[::-1]
    kept = np.ascontiguousarray((guesses & matters).T)
    _, first, counts = np.unique(kept.view(f"V{answers}").ravel(), return_index=True, return_counts=True)
    return kept[first].T, counts


def pass_chances(
    criterion: Criterion, thresholds: Sequence[float], *, choices: int = CHOICES, answers: int = ANSWERS
) -> Floats:
    """For each threshold, the share of simulated guessers who meet it within this many answers."""
    guesses, counts = _guesses(choices, answers), np.ones(GUESSERS, np.int64)
    if type(criterion) is Calibrated:
        guesses, counts = hopeful(min(thresholds), choices, answers)
    moments = declared_moments(criterion, guesses, thresholds)
    return np.asarray((moments < answers) @ counts / GUESSERS)


def pass_chance(rule: MasteryRule, *, choices: int = CHOICES, answers: int = ANSWERS) -> float:
    """The chance that blind guesses meet the rule. A guesser is quick and takes no hints."""
    return float(pass_chances(rule.criterion, [rule.threshold], choices=choices, answers=answers)[0])
