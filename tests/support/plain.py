"""Mastery written out plainly, one learner and one answer at a time, to check the real thing against."""

import math
from itertools import pairwise

# The parameters of `calibrated` for an easy topic, where hints cost a little.
CALIBRATED = {
    "ease_1": 1.2,
    "ease_3": 0.9,
    "ease_6": 0.2,
    "ease_12": 0.5,
    "ease_24": -0.3,
    "ease_48": 0.1,
    "overall": 0.4,
    "recent": 0.7,
    "steady": 0.6,
    "full_value": 0.9,
}


def estimates(criterion, params, values, difficulties=None):
    """The estimate after each answer."""
    return [
        _ESTIMATES[criterion](values[:given], difficulties or [0] * given, **params)
        for given in range(1, len(values) + 1)
    ]


def _sigmoid(x):
    return 1 / (1 + math.exp(-x))


def _ncc(values, _, pass_mark=1):
    run = 0
    for value in values:
        run = run + 1 if value >= pass_mark else 0
    return run


def _moving_average(values, _, window):
    return sum(values[-window:]) / window


def _weighted_average(values, _, window, decay="linear"):
    weight = {
        "linear": lambda i: window - i,
        "harmonic": lambda i: 1 / (i + 1),
        "exponential": lambda i: 2**-i,
    }[decay]
    return sum(weight(i) * value for i, value in enumerate(values[::-1][:window])) / sum(
        map(weight, range(window))
    )


def _ema(values, _, alpha):
    return sum((1 - alpha) * alpha**age * value for age, value in enumerate(reversed(values)))


def _bkt(values, _, init, learn, slip, guess, forget=0, target="knowledge", pass_mark=1):
    known = init
    for value in values:
        if value >= pass_mark:
            known = known * (1 - slip) / (known * (1 - slip) + (1 - known) * guess)
        else:
            known = known * slip / (known * slip + (1 - known) * (1 - guess))
        known = known * (1 - forget) + (1 - known) * learn
    return known if target == "knowledge" else known * (1 - slip) + (1 - known) * guess


def _pfa(values, _, beta, gamma, delta, pass_mark=1):
    successes = sum(value >= pass_mark for value in values)
    return _sigmoid(beta + gamma * successes + delta * (len(values) - successes))


def _elo(values, difficulties, step, guess=0, start=0):
    skill = start
    for value, difficulty in zip(values, difficulties, strict=False):
        skill += step * (value - guess - (1 - guess) * _sigmoid(skill - difficulty))
    return guess + (1 - guess) * _sigmoid(skill)


def _ease(answers, curve):
    knots = sorted((int(name.removeprefix("ease_")), ease) for name, ease in curve.items())
    for (low, at_low), (high, at_high) in pairwise(knots):
        if answers <= high:
            return at_low + (at_high - at_low) * math.log(answers / low) / math.log(high / low)
    return knots[-1][1]


def _calibrated(values, _, overall, recent, steady, full_value=1, **curve):
    values = [min(value / full_value, 1) for value in values]
    estimate, floor, ceiling, right = 0, 0, 0.7, 0
    for given, value in enumerate(values, 1):
        right = (right if given <= 50 else 0.98 * right) + value
        share = _sigmoid(
            _ease(given, curve)
            + overall * math.log((1 + right) / (1 + min(given, 50) - right))
            + recent * _ema(values[:given], _, 0.7)
            + steady * _ema(values[:given], _, 0.9)
        )
        floor = value * (0.87 * floor + 0.13)
        ceiling = min(max(ceiling + 0.05 * value - 0.05 * (1 - value), 0.5), 1)
        share = min(max(share, floor), {1: 0.24, 2: 0.48}.get(given, ceiling))
        estimate = min(max(share, estimate - (1 - value)), estimate + value)
    return estimate


_ESTIMATES = {
    f.__name__[1:]: f for f in (_ncc, _moving_average, _weighted_average, _ema, _bkt, _pfa, _elo, _calibrated)
}


def effort_and_score(sequences, criterion, params, threshold):
    """(reached, scored, effort, score) for sequences of scores."""
    efforts, followers = [], []
    for scores in sequences:
        met = [e >= threshold - 1e-9 for e in estimates(criterion, params, scores)]
        if any(met):
            efforts.append(met.index(True) + 1)
            followers.append(scores[efforts[-1] :][:5])
    pooled = [score for scores in followers for score in scores]
    return (
        len(efforts),
        sum(map(bool, followers)),
        sum(efforts) / len(efforts) if efforts else None,
        sum(pooled) / len(pooled) if pooled else None,
    )


def open_misses(scores, rule):
    """Among the latest ten answers, those missed since the last three right in a row."""
    misses = run = 0
    for score in scores[-10:]:
        run = run + 1 if score >= rule["params"].get("pass_mark", default_pass_mark(rule)) else 0
        misses = 0 if run >= 3 else misses + (run == 0)
    return misses


def default_pass_mark(rule):
    return 1 if rule["criterion"] in ("ncc", "bkt", "pfa") else 0.6


def has_slipped(scores_since_mastery, rule, estimate):
    is_enough = estimate + 1e-9 >= rule["threshold"] and rule["threshold"] <= 0.6
    return open_misses(scores_since_mastery, rule) >= 3 and not is_enough


def stuck_from(scores, rule):
    """The place of the answer since which somebody without mastery has been stuck, or None."""
    began = None
    for place in range(len(scores)):
        if open_misses(scores[: place + 1], rule) < 6:
            began = None
        elif began is None:
            began = place
    return began
