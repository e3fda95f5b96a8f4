"""Whether a new fit of the `calibrated` criterion differs enough from the frozen one to matter."""

from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.criteria import Calibrated
from mastery_app.core.sequences import Sequences, Trace

LEARNERS, ANSWERS = 200, 20
ENOUGH_QUESTIONS = 1


@cache
def _yardstick_class() -> tuple[Sequences, Floats]:
    """Simulated, from learners who get 60% right to those who get all. A new term has no answers to ask."""
    chances = np.repeat(np.linspace(0.6, 1, LEARNERS), ANSWERS)
    right = np.random.default_rng(0).random(len(chances)) < chances
    return Sequences([ANSWERS] * LEARNERS), right.astype(np.float64)


@lru_cache(maxsize=4096)
def _moments(params: tuple[tuple[str, float], ...], target: float) -> Ints:
    return Trace(Calibrated(**dict(params)), *_yardstick_class()).moments([target], never=ANSWERS)


def matters(frozen: Mapping[str, float], fresh: Mapping[str, float], target: float) -> bool:
    """If mastery would come at least one question sooner or later, on average."""
    if frozen == fresh:
        return False
    before, after = (_moments(tuple(params.items()), target) for params in (frozen, fresh))
    return bool(np.abs(after - before).mean() >= ENOUGH_QUESTIONS)
