"""How often the findings miss a planted fault or raise a false alarm, in open and in taught courses."""

import numpy as np

from benchmarks.harness import Bench
from tests.metrics import planted, terms

USES_DATABASE = False
# Kept for measuring: tune the findings' limits on other seeds.
FIRST_SEED = 20_000


def _open_course(bench: Bench, learners: int, seeds: range) -> None:
    """Learners start at any time, and it is reported once."""
    limit = 10 if learners >= 200 else None
    for plant in planted.FAULTS:
        missed = 1 - planted.share_named(plant, learners, seeds)
        bench.figure(f"open, {learners} learners, {plant.__name__} missed", 100 * missed, "%", at_most=limit)
    alarms = planted.share_alarmed(learners, seeds)
    bench.figure(f"open, {learners} learners, false alarms", 100 * alarms, "%", at_most=10)


def _taught_course(bench: Bench, learners: int, seeds: range) -> None:
    """A unit a week, and a report each week."""
    name = f"taught, {learners} learners"
    for plant in planted.FAULTS:
        missed = 1 - terms.share_named(plant, learners, seeds)
        limit = 10 if learners >= 50 else None
        bench.figure(f"{name}, {plant.__name__} missed", 100 * missed, "%", at_most=limit)
    bench.figure(
        f"{name}, false alarms in any week", 100 * terms.share_alarmed(learners, seeds), "%", at_most=10
    )
    moved = max(terms.moves_by_looks(learners, seeds[:10]))
    bench.figure(f"{name}, greatest move of the score by looks ahead", moved, "", at_most=0.02)
    # On the first days, few small classes show a loss at all, so it takes more of them.
    days = terms.loss_errors(learners, seeds[: 100 if learners < 200 else 30]).values()
    bias = max(abs(np.mean(errors)) for errors in days)
    bench.figure(f"{name}, mean error of a loss on the worst day", 100 * bias, "points", at_most=3)
    distance = max(np.abs(errors).mean() for errors in days)
    bench.figure(
        f"{name}, mean absolute error of a loss on the worst day", 100 * distance, "points", at_most=3
    )


def run(bench: Bench) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + bench.size(20, 200))
    for learners in (25, 50, 200) if bench.large else (50,):
        _taught_course(bench, learners, seeds)
    for learners in (50, 200, 1000) if bench.large else (50,):
        _open_course(bench, learners, seeds[:100])
