"""How often the findings name a fault that was planted in a simulated course."""

from statistics import mean

from course_metrics.core.analysis import Choices, diagnose
from course_metrics.core.drop_off import DropOff
from course_metrics.core.simulation import HardQuiz, IgnoredRecommendations, LeavingSlide, simulate
from tests.metrics.arrays import SIMULATED_END, simulated_cohort


def a_leaving_slide(seed):
    unit, slide = 2 + seed % 4, seed // 4 % 6
    return LeavingSlide(unit, slide), {"kind": "loss", "unit": unit, "stop": 3 + 6 * (unit - 2) + slide}


def a_hard_quiz(seed):
    return HardQuiz(2 + seed % 4), {"kind": "hard_quiz", "unit": 2 + seed % 4}


def ignored_recommendations(seed):
    return IgnoredRecommendations(), {"kind": "ignored"}


FAULTS = (a_leaving_slide, a_hard_quiz, ignored_recommendations)


def report(simulated, now=SIMULATED_END, **chosen):
    """The findings and the tables behind them, which take a third of the time of a whole report."""
    cohort, choices = simulated_cohort(simulated.until(now)), Choices(**chosen)
    return diagnose(cohort, DropOff(cohort, now, choices.absence), choices)


def findings(learners, seed, fault=None):
    return report(simulate(learners, seed=seed, fault=fault))["findings"]


def share_named(plant, learners, seeds):
    def is_named(seed):
        fault, expected = plant(seed)
        return any(expected.items() <= first.items() for first in findings(learners, seed, fault)[:1])

    return mean(map(is_named, seeds))


def share_alarmed(learners, seeds):
    return mean(bool(findings(learners, seed)) for seed in seeds)
