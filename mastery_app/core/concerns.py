"""Who is stuck, who has practised long without mastery, and whose mastery has slipped.

A learner's latest ten counted answers are the bits of one number, `missed`. The latest is the lowest bit, and
a miss is 1. Three right in a row wipe the slate, so only the misses since then are held against anybody.
"""

from enum import StrEnum
from typing import Any

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Ints
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences

WINDOW = 10
RUN = 3
MISSES_WHEN_STUCK = 6
MISSES_WHEN_SLIPPED = 3
LONG_PRACTICE = 20  # answers, or twice the rule's run of correct ones if that is more
PASS_MARK = 0.6  # under a rule that has none of its own


class Concern(StrEnum):
    NONE = ""
    STUCK = "stuck"
    LONG_PRACTICE = "long"
    SLIPPED = "slipped"


_OPEN_MISSES = np.array(
    [f"{missed:b}".rpartition("0" * RUN)[2].count("1") for missed in range(1 << WINDOW)], np.int8
)
_CONCERNS = np.array([concern.value for concern in Concern], object)


def is_miss(rule: MasteryRule, score: Any) -> Any:
    """By the score and not its value: a slow or helped answer that is right is no sign of trouble."""
    return score < rule.criterion.params.get("pass_mark", PASS_MARK) - TOLERANCE


def with_answer(missed: int, is_missed: bool) -> int:
    return (missed << 1 | is_missed) % (1 << WINDOW)


def windows(sequences: Sequences, misses: Bools, rows: Ints) -> Ints:
    """`missed` after each of these rows of the flat array."""
    earlier = rows - sequences.starts[np.searchsorted(sequences.ends, rows, side="right")]
    missed = np.zeros(len(rows), np.int64)
    for back in range(WINDOW):
        missed += (misses.take(rows - back, mode="clip") & (earlier >= back)) * (1 << back)
    return missed


def is_struggling(missed: Any) -> Any:
    return _OPEN_MISSES[missed] >= MISSES_WHEN_STUCK


def concern(
    rule: MasteryRule, attempts: Any, estimate: Any, mastered: Any, missed: Any, since_mastery: Any
) -> Any:
    """The value of a `Concern`, for one learner or for arrays of them."""
    is_below = estimate < rule.threshold - TOLERANCE
    # Where the rule asks for no more than a pass, somebody who still meets it has not slipped.
    slipped = (_OPEN_MISSES[missed % (1 << since_mastery)] >= MISSES_WHEN_SLIPPED) & (
        is_below | (rule.threshold > PASS_MARK)
    )
    is_long = is_below & (attempts >= max(LONG_PRACTICE, 2 * (rule.run_length or 0)))
    stuck = is_struggling(missed)
    return _CONCERNS[np.where(mastered, 3 * slipped, stuck + 2 * (is_long & ~stuck))]


def to_recover(missed: int) -> int:
    """The right answers in a row that would end being stuck or slipped."""
    return RUN - len(f"{missed:b}".rpartition("1")[2])
