"""The paper's Tables 2 and 3 beside plain Python loops that do the same work."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import correlation

from benchmarks.harness import Bench, seconds
from mastery_app.core.criteria import PAPER_THRESHOLDS
from mastery_app.core.decisions import PAPER_ALPHAS
from mastery_app.core.experiments import Setup, table2, table3
from mastery_app.core.simulation import SCENARIOS, Learners

USES_DATABASE = False

Learner = tuple[list[bool], int]
Rule = Callable[[list[bool]], int]


def _learner(scenario: Learners) -> Learner:
    if scenario.name == "bkt":
        init, learn, slip, guess, _ = scenario.params.values()
        moment = 0
        while moment < 50 and random.random() >= (learn if moment else init):
            moment += 1
        return [random.random() < (guess if step < moment else 1 - slip) for step in range(50)], moment
    mean, spread, gain, gain_spread = scenario.params.values()
    skill, gain = random.gauss(mean, spread), max(0, random.gauss(gain, gain_spread))
    chances = [1 / (1 + math.exp(-skill - step * gain)) for step in range(50)]
    return [random.random() < chance for chance in chances], sum(chance <= 0.95 for chance in chances)


def _ncc(needed: int, answers: list[bool]) -> int:
    streak = 0
    for moment, right in enumerate(answers):
        streak = streak + 1 if right else 0
        if streak >= needed:
            return moment
    return 50


def _ema(alpha: float, threshold: float, answers: list[bool]) -> int:
    average, weight, threshold = 0.0, 1 - alpha, threshold - 1e-9
    for moment, right in enumerate(answers):
        average = alpha * average + weight * right
        if average >= threshold:
            return moment
    return 50


def _bkt(params: Sequence[float], threshold: float, answers: list[bool]) -> int:
    known, learn, slip, guess, _ = params
    for moment, right in enumerate(answers):
        known, unknown = (
            (known * (1 - slip), (1 - known) * guess) if right else (known * slip, (1 - known) * (1 - guess))
        )
        known = learn + (1 - learn) * known / (known + unknown)
        if known >= threshold:
            return moment
    return 50


def _wmad(moments: Iterable[int], learners: list[Learner]) -> float:
    pairs = zip(moments, learners, strict=True)
    return sum(found - true if found > true else 5 * (true - found) for found, (_, true) in pairs) / len(
        learners
    )


def _tuned(families: Sequence[Sequence[Rule]], scenario: Learners, setup: Setup) -> list[float]:
    """The wMAD of each family's best rule, and then the correlation of the first two."""
    tuning, test = (
        [_learner(scenario) for _ in range(size)] for size in (setup.tuning_learners, setup.test_learners)
    )
    best = [
        min(rules, key=lambda rule: _wmad((rule(row) for row, _ in tuning), tuning)) for rules in families
    ]
    moments = [[rule(row) for row, _ in test] for rule in best]
    return [*(_wmad(found, test) for found in moments), correlation(moments[0], moments[1])]


def plain_tables(setup: Setup) -> list[list[float]]:
    streaks = [partial(_ncc, needed) for needed in range(1, 25)]
    fixed = [partial(_ema, alpha, 0.95) for alpha in PAPER_ALPHAS]
    free = [partial(_ema, alpha, threshold) for alpha in PAPER_ALPHAS for threshold in PAPER_THRESHOLDS]
    rows = [
        _tuned(
            [streaks, [partial(_bkt, [*each.params.values()], at) for at in PAPER_THRESHOLDS]], each, setup
        )
        for each in setup.chosen("B").values()
    ]
    return rows + [_tuned([streaks, fixed, free], each, setup) for each in SCENARIOS.values()]


def run(bench: Bench) -> None:
    random.seed(0)
    setup = Setup(tuning_learners=bench.size(500, 10_000), test_learners=bench.size(2500, 50_000))
    ours = min(seconds(lambda: [*table2(setup), *table3(setup)]) for _ in range(2))
    bench.ratio("Tables 2 and 3", ours, "plain loops", seconds(lambda: plain_tables(setup)), at_most=1 / 20)
