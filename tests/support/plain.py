"""Mastery written out plainly, one learner and one answer at a time, to check the real thing against."""

import math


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


_ESTIMATES = {f.__name__[1:]: f for f in (_ncc, _moving_average, _weighted_average, _ema, _bkt, _pfa, _elo)}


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
