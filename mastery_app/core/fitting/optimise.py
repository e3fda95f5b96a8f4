"""Damped Fisher scoring for many small, separate problems at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Floats, Ints

BOUND = 7.0
LONGEST_STEP = 1.5
# A problem is solved when a full step promises less log-likelihood than this: a twentieth of a standard error
# or so in each parameter.
ENOUGH = 0.005
MAX_STEPS = 40

# From a row of parameters for each of the ascending groups to log-likelihood, gradient and information.
Likelihood = Callable[[Floats, Ints], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Space:
    """Free coordinates, each with a weak normal prior, and their map onto the valid parameters."""

    parameters: Callable[[Floats], Floats]
    centre: tuple[float, ...]
    spread: tuple[float, ...]

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The parameters, and their Jacobian."""
        nudges = 1e-5 * np.eye(points.shape[1])
        found = self.parameters(points[:, None] + np.concatenate([nudges, -nudges, 0 * nudges[:1]]))
        return found[:, -1], (found[:, : len(nudges)] - found[:, len(nudges) : -1]) / 2e-5


@dataclass(frozen=True)
class Optimum:
    """A row per group."""

    points: Floats
    height: Floats  # the log-likelihood plus the log-prior
    information: Floats


def maximise(likelihood: Likelihood, space: Space, start: Floats, steps: int = MAX_STEPS) -> Optimum:
    """Climb from the start. Each group goes its own way and stops by itself, whatever the others do."""
    precision = np.array(space.spread) ** -2.0

    def posterior(points: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
        (parameters, jacobian), offset = space.at(points), points - space.centre
        height, gradient, information = likelihood(parameters, groups)
        return (
            height - 0.5 * (precision * offset**2).sum(axis=1),
            (jacobian @ gradient[:, :, None])[:, :, 0] - precision * offset,
            jacobian @ information @ jacobian.transpose(0, 2, 1) + np.diag(precision),
        )

    points, going = start.copy(), np.arange(len(start))
    height, gradient, information = posterior(points, going)
    stride = np.ones(len(points))
    for _ in range(steps):
        step = np.linalg.solve(information[going], gradient[going, :, None])[:, :, 0]
        promise = (step * gradient[going]).sum(axis=1)
        unsolved = promise * np.minimum(stride[going], 1) > 2 * ENOUGH
        going, step = going[unsolved], step[unsolved]
        if not len(going):
            break
        length = np.minimum(stride[going], LONGEST_STEP / np.abs(step).max(axis=1))
        tried = np.clip(points[going] + length[:, None] * step, -BOUND, BOUND)
        found = posterior(tried, going)
        # The slopes at both ends tell how far the step should have gone; the next one is scaled likewise.
        before, after = (step * gradient[going]).sum(axis=1), (step * found[1]).sum(axis=1)
        ideal = length * before / np.maximum(before - after, before / 3)
        better = found[0] > height[going]
        stride[going] = np.where(better, np.minimum(np.sqrt(ideal * length), 4), length / 3)
        for kept, new in zip((points, height, gradient, information), (tried, *found), strict=True):
            kept[going[better]] = new[better]
    return Optimum(points, height, information)
