"""The units that learners visited, against those that were recommended to them."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from course_metrics.core.tables import NOWHERE, Table, greatest, latest, run_ends, table, whole_numbers
from mastery_app.core.arrays import Floats, Ints, ranges, run_starts
from mastery_app.core.times import NO_TIME

STEP = whole_numbers("learner", "unit", "at")

# `sent_to` is the last recommendation made before the next visit, and `went_to` that visit's unit.
VISIT = whole_numbers("learner", "unit", "sent_to", "went_to")


@dataclass(frozen=True)
class Paths:
    """Learners are numbered from 0 and units by position. Both tables are in order of learner and time."""

    learners: int
    visits: Table
    recommended: Table

    @classmethod
    def compare(cls, learners: int, visits: Table, recommendations: Table) -> "Paths":
        """Take two tables of steps. Recommendations made at the same moment keep their order."""
        given = recommendations.take(np.lexsort((recommendations["at"], recommendations["learner"])))
        last_visit = greatest(visits["learner"], visits["at"], learners, NO_TIME)
        unanswered = run_ends(run_starts(given["learner"])) & (given["at"] > last_visit[given["learner"]])
        path = given.compress(~unanswered)

        lengths = greatest(visits["learner"], visits["unit"], learners) + 1
        lengths[path["learner"]] = 0
        course_order = table(
            STEP,
            int(lengths.sum()),
            learner=np.repeat(np.arange(learners), lengths),
            unit=ranges(np.zeros_like(lengths), lengths),
        )
        path = np.concatenate([path, course_order])
        return cls(
            learners,
            table(
                VISIT,
                len(visits),
                learner=visits["learner"],
                unit=visits["unit"],
                sent_to=_sent_to(visits, given),
                went_to=successors(visits),
            ),
            path.take(np.argsort(path["learner"], kind="stable")),
        )

    def deviation(self) -> Floats:
        """Edit distance over the longer path's length; NaN for a learner with no visit."""
        return np.array(
            [
                Levenshtein.normalized_distance(actual, recommended) if actual else np.nan
                for actual, recommended in zip(
                    self._lists(self.visits), self._lists(self.recommended), strict=True
                )
            ],
            dtype=np.float64,
        )

    def _lists(self, steps: Table) -> list[list[int]]:
        units = steps["unit"].tolist()
        edges = np.searchsorted(steps["learner"], np.arange(self.learners + 1)).tolist()
        return [units[edges[learner] : edges[learner + 1]] for learner in range(self.learners)]


def successors(steps: Table) -> Ints:
    """The unit of the same learner's next step, or NOWHERE."""
    return np.where(run_ends(run_starts(steps["learner"])), NOWHERE, np.roll(steps["unit"], -1))


def _sent_to(visits: Table, recommendations: Table) -> Ints:
    # A recommendation made at the very start of a visit led to that visit.
    both = np.concatenate([recommendations, visits])
    order = np.lexsort((both["at"], both["learner"]))
    both, visit = both.take(order), order - len(recommendations)
    starts = (visit >= 0) | run_starts(both["learner"])
    during = visit[latest(starts)]
    final = run_ends(starts) & (visit < 0) & (during >= 0)
    sent_to = np.full(len(visits), NOWHERE)
    sent_to[during[final]] = both["unit"][final]
    return sent_to
