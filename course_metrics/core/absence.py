"""Who has gone quiet, and who has left. A holiday counts towards neither."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from course_metrics.core.measurements import JOURNEY
from course_metrics.core.tables import Table
from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import DAY, SECOND

HOUR = 3600 * SECOND
# As shares of the absence that means leaving. By default 8 and 10 days: more than a weekly class waits.
QUIET_IN_A_UNIT, QUIET_AFTER_A_UNIT = 4 / 7, 5 / 7


@dataclass(frozen=True)
class Absence:
    """`learners` is always that table of `Measurements`."""

    days: float = 14  # after which someone has left
    holidays: Sequence[Sequence[int]] = ()  # the time at which each starts and ends; they may overlap

    def term_time(self, moments: Ints) -> Ints:
        """The same moments by a clock that stands still during holidays."""
        paused, counted_until = np.zeros_like(moments), 0
        for start, end in sorted(map(tuple, self.holidays)):
            if end > counted_until:
                first, counted_until = max(start, counted_until), end
                paused += np.clip(moments, first, end) - first
        return moments - paused

    def ago(self, now: int, share: float = 1) -> int:
        """The term time, to the hour, that lies this share of `days` before now."""
        return int(self.term_time(np.array([now // HOUR * HOUR]))[0]) - round(share * self.days * DAY)

    def has_left(self, learners: Table, now: int) -> Bools:
        return np.asarray(~learners["finished"] & (self.term_time(learners["last_seen"]) < self.ago(now)))

    def is_quiet(self, learners: Table, now: int) -> Bools:
        """Those who have left are quiet too."""
        since = np.where(
            learners[JOURNEY + "is_between"],
            self.ago(now, QUIET_AFTER_A_UNIT),
            self.ago(now, QUIET_IN_A_UNIT),
        )
        return np.asarray(~learners["finished"] & (self.term_time(learners["last_seen"]) < since))

    def last_change(self, learners: Table) -> int:
        """A time from which the date alone changes nothing more, since all have finished or left."""
        last_seen = int(learners["last_seen"][~learners["finished"]].max(initial=0))
        paused = sum(end - start for start, end in self.holidays if end > last_seen)
        return last_seen + round(self.days * DAY) + paused + HOUR
