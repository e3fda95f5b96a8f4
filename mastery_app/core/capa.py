"""An attempt at an Open edX problem: its own result, and how to know it again in another source."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mastery_app.core.times import SECOND

_USAGE_ID_IN_KEY = 200  # its end, which names the block
# The platform logs an attempt once it has published the grade, which may wait for a broker.
LOGGED_WITHIN = 60 * SECOND
_UNNUMBERED_WITHIN = 2 * SECOND
_ROUNDING = SECOND


class Stored(NamedTuple):
    key: str
    at: int
    is_logged: bool  # it came from a file

    @property
    def number(self) -> int | None:
        number = self.key.partition(":")[0].partition("#")[2]
        return int(number) if number.isdecimal() else None


def is_problem(usage_id: str) -> bool:
    """And not another kind of block that has a grade."""
    return "+type@problem+" in usage_id or "/problem/" in usage_id


def key(item: str, at: int, number: int | None = None) -> str:
    """Staff can set the count of attempts back, so the number alone would not do."""
    return f"{at}{'' if number is None else f'#{number}'}:{item[-_USAGE_ID_IN_KEY:]}"


def points(correct_map: Mapping[str, Mapping[str, Any]]) -> float | None:
    """Before any grading method. None after Reset, and while an external grader has not answered."""
    parts = correct_map.values()
    if not parts or any(part.get("queuestate") or part.get("correctness") is None for part in parts):
        return None
    return sum(
        float(part["correctness"] in ("correct", "partially-correct") if earned is None else earned)
        for part, earned in ((part, part.get("npoints")) for part in parts)
    )


def share(earned: float, most: float) -> float:
    """Penalties and extra credit stop at 0 and 1."""
    return min(1.0, max(0.0, earned / most))


def same_attempt(stored: Iterable[Stored], at: int, number: int | None, *, is_logged: bool) -> Stored | None:
    """Among a learner's answers to the problem. The hook and the log share no id, and their times differ."""

    def rank(other: Stored) -> tuple[bool, int] | None:
        if other.is_logged == is_logged:
            return (False, 0) if other.at == at and other.number in (None, number) else None
        delay = at - other.at if is_logged else other.at - at
        if None in (number, other.number):
            is_near = 0 <= delay <= _UNNUMBERED_WITHIN
        else:
            is_near = number == other.number and -_ROUNDING < delay <= LOGGED_WITHIN
        return (delay < 0, abs(delay)) if is_near else None

    ranked = [(found, other) for other in stored if (found := rank(other))]
    return min(ranked)[1] if ranked else None
