"""Two signs that more of the same practice will not help a learner."""

from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Bools, Floats, Ints, sigmoid
from mastery_app.core.sequences import Sequences

RUN = 3
WINDOW = 10
FEWEST_FOR_PLATEAU = 6
SMALL_CHANGE = 0.01  # ε
CONFIDENCE = 0.95  # δ


@dataclass(frozen=True)
class Signs:
    """One entry per sequence."""

    wheel_spinning: Bools
    plateau: Bools
    correct: Ints


def signs(sequences: Sequences, passed: Bools, factors: Floats) -> Signs:
    """`factors` has the rows β, γ and δ of each sequence's PFA model, and NaN where there is none."""
    so_far = np.append(0, np.cumsum(passed))
    ends, lengths = sequences.ends, sequences.lengths
    correct = so_far[ends] - so_far[sequences.starts]

    def run_ends(back: int) -> Bools:
        """Whether a run of correct answers ended so many answers before the last."""
        stop = np.maximum(ends - back, 0)
        return (lengths >= back + RUN) & (so_far[stop] - so_far[np.maximum(stop - RUN, 0)] == RUN)

    had_run = np.any([run_ends(back) for back in range(WINDOW - RUN + 1)], axis=0)
    start, up, down = factors
    skill = start + up * correct + down * (lengths - correct)
    chance = sigmoid(skill)
    is_low = (chance < 0.5) & (2 * correct < lengths) & ~run_ends(0)
    plateau = is_low & is_settled(chance, sigmoid(skill + up), sigmoid(skill + down))
    return Signs((lengths >= WINDOW) & ~had_run, (lengths >= FEWEST_FOR_PLATEAU) & plateau, correct)


def is_settled(chance: Floats, if_right: Floats, if_wrong: Floats) -> Bools:
    """Predictive similarity: one more answer is very unlikely to change the prediction."""
    same_if_right, same_if_wrong = (np.abs(chance - then) < SMALL_CHANGE for then in (if_right, if_wrong))
    return chance * same_if_right + (1 - chance) * same_if_wrong > CONFIDENCE
