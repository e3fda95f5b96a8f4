"""The paper's adaptation logic: a diagnostic quiz places a learner, who then advances or repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mastery_app.core.arrays import TOLERANCE


@dataclass(frozen=True)
class Logic:
    """Units are known by their position. `placement` gives the grade from which a learner starts at one."""

    units: int
    diagnostic: int | None
    placement: Mapping[int, float]
    pass_mark: float
    max_repeats: int | None

    def next_unit(self, finished: int, result: float | None, repeats: int) -> int | None:
        """`result` is None for a unit without a quiz. The answer is None at the end of the course."""
        if finished == self.diagnostic:
            earned = (unit for unit, grade in self.placement.items() if (result or 0) >= grade - TOLERANCE)
            onward = max([finished + 1, *earned])
        elif result is not None and result < self.pass_mark - TOLERANCE and self._may_repeat(repeats):
            onward = finished
        else:
            onward = finished + 1
        return onward if onward < self.units else None

    def _may_repeat(self, repeats: int) -> bool:
        return self.max_repeats is None or repeats < self.max_repeats


def even_placement(core_units: Sequence[int]) -> dict[int, float]:
    """Give each unit an equal band of grades."""
    return {unit: rank / len(core_units) for rank, unit in enumerate(core_units)}
