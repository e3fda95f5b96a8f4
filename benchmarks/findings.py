"""How often the first finding misses a planted fault, and how often a healthy course gets an alarm."""

from benchmarks.harness import Bench
from tests.metrics import planted

USES_DATABASE = False
SEEDS = range(5000, 5100)


def run(bench: Bench) -> None:
    for learners in (200, 1000) if bench.large else (50,):
        for plant in planted.FAULTS:
            missed = 1 - planted.share_named(plant, learners, SEEDS)
            bench.figure(f"{learners} learners, {plant.__name__} missed", 100 * missed, "%", at_most=10)
        alarms = planted.share_alarmed(learners, SEEDS)
        bench.figure(f"{learners} learners, false alarms", 100 * alarms, "%", at_most=10)
