"""How many flipped answer keys are flagged in simulated classes, and how many sound ones."""

from collections.abc import Iterable

import numpy as np

from benchmarks.harness import Bench
from mastery_app.core.arrays import Bools, sigmoid
from mastery_app.core.criteria import BUILT_IN
from mastery_app.core.item_statistics import item_statistics
from mastery_app.core.practice import AnswerLog
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import SCENARIOS, BktLearners, Learners, LogisticLearners, simulate

USES_DATABASE = False

COMPONENTS, ITEMS, FLIPPED_EVERY = 20, 20, 10


def random_scenarios(count: int, rng: np.random.Generator) -> list[Learners]:
    """Populations that played no part in choosing the flag's constants."""
    draw = rng.uniform
    return [
        BktLearners(init=draw(0.05, 0.5), learn=draw(0.05, 0.3), slip=draw(0.05, 0.2), guess=draw(0.1, 0.35))
        if number % 2
        else LogisticLearners(skill=draw(-1.5, 1), skill_spread=draw(0.7, 1.6), gain=draw(0.05, 0.4))
        for number in range(count)
    ]


def flags(scenario: Learners, learners: int, options: int, rng: np.random.Generator) -> tuple[Bools, Bools]:
    """For the flipped items, and for the sound ones.

    Learners meet items of varied difficulty in random order, and stop at mastery or by chance.
    A wrong key names one of the wrong options, so with two options it is flipped.
    """
    count = learners * COMPONENTS
    component = np.arange(count) // learners
    item = np.argsort(rng.random((count, ITEMS))) + component[:, None] * ITEMS
    chances = simulate(scenario, count, seed=rng, answers=ITEMS).chances.clip(1e-6, 1 - 1e-6)
    chances = sigmoid(np.log(chances / (1 - chances)) - rng.normal(0, 0.8, COMPONENTS * ITEMS)[item])
    chances = np.where(item % FLIPPED_EVERY == 0, (1 - chances) / (options - 1), chances)
    score = (rng.random(item.shape) < chances).astype(np.float64)
    ema = next(kind for kind in BUILT_IN if kind.name == "ema")(alpha=0.7)
    mastery = Trace(ema, Sequences(np.full(count, ITEMS)), score.ravel()).moments([0.9], never=ITEMS - 1)
    given = np.arange(ITEMS) < np.minimum(mastery[:, 0] + 1, rng.geometric(0.03, count))[:, None]
    learner = np.nonzero(given)[0]
    order, unknown = np.arange(len(learner)), np.full(len(learner), np.nan)
    found = item_statistics(
        AnswerLog(
            component[learner], learner, order, order, item[given], score[given], unknown, unknown, order < 0
        )
    )
    flipped = found.item % FLIPPED_EVERY == 0
    return found.suspect[flipped], found.suspect[~flipped]


def flagged(scenarios: Iterable[Learners], learners: int, seed: int, options: int = 2) -> tuple[float, float]:
    """The shares of flipped and of sound items that are flagged."""
    rng = np.random.default_rng(seed)
    flipped, sound = zip(*(flags(scenario, learners, options, rng) for scenario in scenarios), strict=True)
    return float(np.concatenate(flipped).mean()), float(np.concatenate(sound).mean())


def run(bench: Bench) -> None:
    others = random_scenarios(bench.size(4, 24), np.random.default_rng(7))
    for name, scenarios in (("the paper's scenarios", SCENARIOS.values()), ("random scenarios", others)):
        for learners in (30, 50, 100, 300):
            flipped, sound = flagged(scenarios, learners, seed=2024)
            what = f"{name}, {learners} learners"
            most_missed = 10 if learners >= 100 else None  # below, many items have too few answers to judge
            bench.figure(f"{what}, flipped keys missed", 100 * (1 - flipped), "%", at_most=most_missed)
            bench.figure(f"{what}, sound keys flagged", 100 * sound, "%", at_most=2)
            caught = flagged(scenarios, learners, seed=2024, options=4)[0]
            bench.figure(f"{what}, wrong keys among four options missed", 100 * (1 - caught), "%")
