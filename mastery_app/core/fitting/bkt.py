"""Fitting Bayesian knowledge tracing, within the parameters that make a sound rule."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.criteria.learner_models import ALMOST_CERTAIN
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.fitting.prefixes import Prefixes

NAMES = ("init", "learn", "slip", "guess", "forget")
# Wrong answers alone never carry the estimate this high.
CEILING = 0.949
# In free coordinates: quick learning with few guesses, slow learning with many, and many slips.
STARTS = ((-0.4, -1.7, -1.6, -1.1), (0.0, -3.5, -1.0, 0.2), (-1.5, -1.0, -0.3, -2.2))
HEAT_STEPS = 3
HEAT_DEPTH = 50
LITTLE_FORGETTING = -3.5


def _parameters(points: Floats, snap: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """Each coordinate picks a share of the room that the parameters before it leave.

    With r = slip / (1 − guess), a wrong answer multiplies the odds of knowing by r, so r must be below 1.
    A run of them moves the estimate towards learn / (1 − r), which must stay low, like its first step.
    """
    shares = np.moveaxis(sigmoid(points), -1, 0)
    guess = snap(shares[3])
    slip = snap(shares[2] * (1 - guess))
    ratio = slip / (1 - guess)
    learn = snap(shares[1] * CEILING * (1 - ratio))
    init = snap(shares[0] * (CEILING - learn) / (CEILING - learn + (1 - CEILING) * ratio))
    return np.stack([init, learn, slip, guess, *(snap(share * (1 - learn)) for share in shares[4:])], axis=-1)


SPACE = Space(_parameters, centre=(0, -1.5, -1.2, -0.8), spread=(2, 2, 2, 2))
FORGETTING_SPACE = Space(_parameters, (*SPACE.centre, LITTLE_FORGETTING), (*SPACE.spread, 2))


def rounded(points: Floats) -> Floats:
    """The parameters to five decimals, each rounded down so that they stay sound."""
    return _parameters(points, lambda chance: np.maximum(np.floor(chance * 1e5), 1) / 1e5)


def fit(tree: Prefixes, group_count: int) -> Optimum:
    """Run a short heat from each start, and let each group's winner finish."""
    shallow = tree.keep(tree.depths < HEAT_DEPTH).copies(len(STARTS), group_count)
    heats = maximise(_Likelihood(shallow), SPACE, np.repeat(STARTS, group_count, axis=0), HEAT_STEPS)
    winners = heats.height.reshape(-1, group_count).argmax(axis=0)
    return refit(tree, heats.points[winners * group_count + np.arange(group_count)])


def refit(tree: Prefixes, start: Floats) -> Optimum:
    """Climb from an earlier fit. A fifth coordinate adds forgetting."""
    return maximise(_Likelihood(tree), SPACE if start.shape[1] == 4 else FORGETTING_SPACE, start)


def with_forgetting(points: Floats) -> Floats:
    return np.column_stack([points, np.full(len(points), LITTLE_FORGETTING)])


def predict(tree: Prefixes, parameters: Floats) -> Floats:
    """The chance of a right answer at each node."""
    return _Pass(tree, parameters).chance


class _Pass:
    """The chance of knowing the topic at each node, and how it depends on the parameters."""

    def __init__(self, tree: Prefixes, parameters: Floats) -> None:
        self.tree, self.size = tree, parameters.shape[1]
        init, learn, slip, guess = parameters.T[:4]
        kept = 1 - learn - (parameters[:, 4] if self.size > 4 else 0)
        branch = 2 * tree.groups + tree.last
        # How likely the answer that led to a node is from one who knows, and from one who does not.
        self.if_known = np.column_stack([slip, 1 - slip]).take(branch)
        self.if_unknown = np.column_stack([1 - guess, guess]).take(branch)
        self.kept, learned, self.known = (each.take(tree.groups) for each in (kept, learn, init))
        gap, scale = self.if_known - self.if_unknown, self.kept * self.if_known
        for level, parents in tree.descents:
            before = self.known.take(parents)
            after = scale[level] * before / (self.if_unknown[level] + gap[level] * before)
            np.minimum(after + learned[level], ALMOST_CERTAIN, out=self.known[level])
        self.lift = (1 - slip - guess).take(tree.groups)
        self.chance = guess.take(tree.groups) + self.lift * self.known

    def slopes(self) -> Floats:
        """The derivative of each node's chance of a right answer, with a row per parameter."""
        tree = self.tree
        before = self.known.take(tree.parents)
        evidence = 1 / (self.if_unknown + (self.if_known - self.if_unknown) * before)
        posterior = before * self.if_known * evidence
        scale = self.kept * evidence * evidence
        carried = scale * self.if_known * self.if_unknown
        scale *= before * (1 - before) * (1 - 2 * tree.last)
        own = [
            np.zeros(len(before)),
            1 - posterior,
            scale * self.if_unknown,
            scale * self.if_known,
            -posterior,
        ]
        slopes = np.array(own[: self.size])
        slopes[:, tree.levels[0]] = np.eye(self.size)[:, :1]
        for level, parents in tree.descents:
            own_slopes = slopes[:, level]
            own_slopes += carried[level] * slopes.take(parents, axis=1)
        slopes *= self.lift
        slopes[2] -= self.known
        slopes[3] += 1 - self.known
        return slopes


class _Likelihood:
    def __init__(self, tree: Prefixes) -> None:
        self.tree = tree

    def __call__(self, parameters: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
        count, size = max(groups.max(), self.tree.groups.max()) + 1, parameters.shape[1]
        wanted = np.zeros(count, dtype=bool)
        wanted[groups] = True
        if (kept := wanted[self.tree.groups]).mean() < 0.8:  # solved groups are never asked for again
            self.tree = self.tree.keep(kept)
        tree, every = self.tree, np.full((count, size), 0.25)
        every[groups] = parameters
        forward = _Pass(tree, every)
        chance, slopes, seen = forward.chance, forward.slopes(), tree.right + tree.wrong
        precision = 1 / (chance * (1 - chance))
        weighted, pairs = slopes * (seen * precision), list(combinations_with_replacement(range(size), 2))
        terms = np.empty((1 + size + len(pairs), len(chance)))
        terms[0] = tree.right * np.log(chance) + tree.wrong * np.log(1 - chance)
        np.multiply(slopes, (tree.right - seen * chance) * precision, out=terms[1 : 1 + size])
        places = np.empty((size, size), dtype=np.int64)
        for place, (i, j) in enumerate(pairs, start=1 + size):
            np.multiply(weighted[i], slopes[j], out=terms[place])
            places[i, j] = places[j, i] = place
        totals = tree.totals(terms, count).T[groups]
        return totals[:, 0], totals[:, 1 : 1 + size], totals.take(places, axis=1)
