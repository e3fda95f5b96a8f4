"""Which rule to recommend for a group of answers, and how good the evidence for it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import hypot
from statistics import NormalDist
from typing import Any

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints
from mastery_app.core.criteria import PAPER_THRESHOLDS, ConsecutiveCorrect, ExponentialMovingAverage
from mastery_app.core.decisions import EARLY_WEIGHT, wmad
from mastery_app.core.forecast import SMALL_CLASS, Forecast, Outcomes, standard_error
from mastery_app.core.guessing import pass_chance, pass_chances
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.simulation import HORIZON, TARGET_ACCURACY

# Lower values decide as some rule with 0.5 does. Of rules that decide alike, the first listed is advised.
ALPHAS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.6, 0.5, 0.95)
KNEE_ALPHAS = (0.7, 0.9)
AVERAGES = tuple(ExponentialMovingAverage(alpha=alpha) for alpha in ALPHAS)
CANDIDATES = tuple(MasteryRule(average, threshold) for average in AVERAGES for threshold in PAPER_THRESHOLDS)
FALLBACK = PAPER_THRESHOLDS.index(0.9)

# An offered rule passes no more guessers than this many correct answers in a row do.
GUESSER_RUN = 3
ENOUGH_SEEN = SMALL_CLASS
CONFIDENCE = 0.9
# In utility. However large the class, a gain that our own simulation could have made up is none.
SIMULATION_NOISE = 0.002
MOSTLY_MASTER = 2 / 3
ATTAINABLE = 1 / 2

Advice = dict[str, Any]


@dataclass(frozen=True)
class Preferences:
    """What a site values."""

    price: float = 0.005  # of one answer, in score
    early_weight: float = EARLY_WEIGHT
    target_accuracy: float = TARGET_ACCURACY
    fewest_answers: int = 3


class _EveryAverage(ExponentialMovingAverage):
    """All of `AVERAGES` in one pass, with a row for each."""

    def __init__(self) -> None:
        self.params = {"alpha": np.array(ALPHAS)[:, None]}

    def initial(self) -> Sequence[float]:
        return [0.0] * len(ALPHAS)

    def estimate(self, state: Floats) -> Floats:
        return state


def learners_seen(sample: Sample, groups: Ints, group_count: int) -> Ints:
    """How many sequences met each candidate rule and went on, with a row for each of their groups."""
    sequences, averages = sample.sequences, _EveryAverage()
    values, state = sample.values[sequences.step_order], averages.start(len(sequences))
    peaks = np.full(state.shape, -np.inf)
    for step, going in zip(sequences.steps, sequences.widths[1:].tolist(), strict=False):
        state = averages.step(state[:, :going], values[step][:going], np.zeros(going))
        np.maximum(peaks[:, :going], state, out=peaks[:, :going])
    met = np.zeros(peaks.shape, dtype=np.uint8)
    for threshold in PAPER_THRESHOLDS:
        met += peaks >= threshold - TOLERANCE
    shape = (group_count, len(ALPHAS), len(PAPER_THRESHOLDS) + 1)
    cells = np.ravel_multi_index(
        (groups[sequences.longest_first], np.arange(len(ALPHAS))[:, None], met), shape
    )
    exactly = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    return np.cumsum(exactly[:, :, :0:-1], axis=2)[:, :, ::-1].reshape(group_count, len(CANDIDATES))


@cache
def _may_be_offered(fewest_answers: int) -> Bools:
    """A run length alone is no floor: α = 0.85 with a threshold of 0.3 takes 3, yet most guessers meet it."""
    run_lengths = np.array([rule.run_length for rule in CANDIDATES])
    guessers = np.concatenate([pass_chances(average, PAPER_THRESHOLDS) for average in AVERAGES])
    limit = pass_chance(MasteryRule(ConsecutiveCorrect(), min(fewest_answers, GUESSER_RUN)))
    return np.asarray((run_lengths >= min(fewest_answers, run_lengths.max())) & (guessers <= limit))


def advise(forecast: Forecast | None, seen: Ints, current: MasteryRule, preferences: Preferences) -> Advice:
    """`seen` is the group's row of `learners_seen`. Without a forecast there is only the default rule."""
    allowed = _may_be_offered(preferences.fewest_answers)
    covered = seen >= ENOUGH_SEEN
    advice: Advice = {
        "evidence": "insufficient",
        "method": "default",
        "best": _rule(FALLBACK, seen),
        "offered": None,
        "current": None,
        "direction": None,
        "confidence": None,
        "fewest_answers": preferences.fewest_answers,
        "learners_needed": max(0, ENOUGH_SEEN - int(seen[allowed].max())),
    }
    if not forecast:
        return advice

    simulated = forecast.likeliest
    moments = simulated.moments(_EveryAverage(), PAPER_THRESHOLDS)
    if (forecast.true_moments < HORIZON).mean() >= MOSTLY_MASTER:
        advice["method"] = "model"
        loss = wmad(forecast.true_moments, moments, preferences.early_weight)
        eligible = np.ones_like(covered)
    else:
        advice["method"] = "knee"
        outcomes = simulated.outcomes(moments)
        loss = -outcomes.utility(preferences.price)[:, 0]
        alphas = np.repeat(ALPHAS, len(PAPER_THRESHOLDS))
        # A rule that most learners never meet gets a high score only by picking out the best of them.
        attainable = outcomes.reached[:, 0] >= ATTAINABLE
        eligible = _narrow(
            (alphas >= KNEE_ALPHAS[0]) & (alphas <= KNEE_ALPHAS[1]), seen > 0, covered, attainable
        )
    best = _least(loss, eligible)
    advice["best"] = _rule(best, seen)
    if not (allowed & covered).any():
        return advice

    wanted = _least(loss, _narrow(allowed, eligible))
    offered = _least(loss, _narrow(allowed & covered, eligible))
    befores, afters = (
        forecast.expect(rule.criterion, [rule.threshold]) for rule in (current, CANDIDATES[offered])
    )
    before, after = befores[0][0], afters[0][0]
    confidence = min(  # under every model that the answers leave open
        _chance_of_gain(*pair, preferences.price) for pair in zip(befores, afters, strict=True)
    )
    ideal = simulated.outcomes(moments[[wanted]])
    direction = _direction(before, ideal)
    advice |= {
        "evidence": "supported" if confidence >= CONFIDENCE else "keep",
        "offered": _rule(offered, seen) | _figures(after, preferences),
        "current": _described(current) | _figures(before, preferences),
        "direction": direction,
        "confidence": round(confidence, 3),
    }
    if (fewest := int(seen[[best, wanted]].min())) < ENOUGH_SEEN:
        advice |= {"evidence": "extrapolated", "learners_needed": ENOUGH_SEEN - fewest}
        if direction is None or _direction(before, after) != direction:  # it would be a step the wrong way
            advice |= {"offered": None, "confidence": None}
    return advice


def _direction(before: Outcomes, after: Outcomes) -> str | None:
    change = after.questions.item() - before.questions.item()
    return "stricter" if change > 0 else "more_lenient" if change < 0 else None


def _chance_of_gain(
    before: tuple[Outcomes, Outcomes], after: tuple[Outcomes, Outcomes], price: float
) -> float:
    """That the utility is higher afterwards."""
    gain, by_variant = (
        new.utility(price) - old.utility(price) for old, new in zip(before, after, strict=True)
    )
    return NormalDist().cdf(gain.item() / hypot(standard_error(by_variant).item(), SIMULATION_NOISE))


def _narrow(choices: Bools, *wishes: Bools) -> Bools:
    """Grant each wish that leaves a choice."""
    for wish in wishes:
        if (choices & wish).any():
            choices = choices & wish
    return choices


def _least(loss: Floats, choices: Bools) -> int:
    return int(np.where(choices, loss, np.inf).argmin())


def _described(rule: MasteryRule) -> dict[str, Any]:
    return {
        "criterion": rule.criterion.name,
        "params": dict(rule.criterion.params),
        "threshold": rule.threshold,
        "run_length": rule.run_length,
    }


def _rule(candidate: int, seen: Ints) -> dict[str, Any]:
    return _described(CANDIDATES[candidate]) | {"seen": int(seen[candidate])}


def _figures(outcomes: Outcomes, preferences: Preferences) -> dict[str, float]:
    figures = {
        "questions": outcomes.questions,
        "score": outcomes.accuracy,
        "reached": outcomes.reached,
        "utility": outcomes.utility(preferences.price),
    }
    return {name: round(figure.item(), 4) for name, figure in figures.items()}
