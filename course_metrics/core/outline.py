"""A course's units and slides, in teaching order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from course_metrics.core.tables import totals
from mastery_app.core.arrays import Floats, Ints

EXPECTED_SECONDS = 60.0


@dataclass(frozen=True)
class Outline:
    """Inputs name units and slides by id. Results name them by position in these arrays."""

    unit_ids: Ints
    slide_ids: Ints
    slide_units: Ints  # the position of each slide's unit, ascending
    slide_seconds: Floats  # each slide's expected time
    quiz_sizes: Ints  # each unit's number of questions

    def __len__(self) -> int:
        return len(self.unit_ids)

    @cached_property
    def slide_counts(self) -> Ints:
        return np.bincount(self.slide_units, minlength=len(self))

    @cached_property
    def last_slides(self) -> Ints:
        return np.cumsum(self.slide_counts) - 1

    @cached_property
    def unit_seconds(self) -> Floats:
        return totals(self.slide_units, self.slide_seconds, len(self))
