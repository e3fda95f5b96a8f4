"""Where learners stop. Someone who has not had the time to leave is neither kept nor lost."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from course_metrics.core.absence import Absence
from course_metrics.core.measurements import JOURNEY, Cohort
from course_metrics.core.tables import NOWHERE, Row, find, plain, ratio
from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import NO_TIME

FEWEST_LEARNERS = 10
# With fewer than this, the first to arrive speak for a unit only once they are a good share of all who did.
PLENTY_OF_LEARNERS = 100
# A test allows for chance. A bare figure does not, so it waits until the rest would hardly change it.
SHARE_TO_TEST, SHARE_TO_SHOW = 0.5, 0.8
# This share of learners take no longer over a unit than the time that it is allowed.
WITHIN_ITS_TIME = 0.95


def are_enough(known: int, reached: int, share: float = SHARE_TO_TEST) -> bool:
    """Whether so many learners can speak for all who have reached a unit."""
    return known >= FEWEST_LEARNERS and (known >= share * reached or known >= PLENTY_OF_LEARNERS)


class DropOff:
    """A unit's loss is *judged* on those who arrived long enough ago to have been through it and then away.

    Those who go on are known at once, and leavers only after the wait. Counting all who are known would
    make every recent unit look sound.
    """

    def __init__(self, cohort: Cohort, now: int, absence: Absence) -> None:
        self._cohort, learners, pairs = cohort, cohort.measured.learners, cohort.measured.units
        self._place, self._finished = learners[JOURNEY + "place"], learners["finished"]
        self.has_left, self._is_quiet = absence.has_left(learners, now), absence.is_quiet(learners, now)

        who = cohort.pair_learner
        is_active = (self._place != NOWHERE) & ~self._finished & ~self.has_left
        self._is_over = not is_active.any()
        self._is_here = pairs["reached"] & (pairs["unit"] == self._place[who])
        is_known = pairs["reached"] & ~(self._is_here & is_active[who] & ~pairs[JOURNEY + "went_on"])
        self._is_judged = is_known
        if not self._is_over:
            arrived, departed = (absence.term_time(pairs[JOURNEY + name]) for name in ("arrived", "departed"))
            latest_arrival = absence.ago(now) - self._allowed(is_known, arrived, departed)
            self._is_judged = is_known & (arrived < latest_arrival[pairs["unit"]])

    def _allowed(self, is_known: Bools, arrived: Ints, departed: Ints) -> Ints:
        """How long each unit takes, breaks included."""
        timed = is_known & (arrived != NO_TIME) & (departed != NO_TIME)
        spans = [(departed[rows] - arrived[rows])[timed[rows]] for rows in self._cohort.by_unit]
        return np.array(
            [np.quantile(span, WITHIN_ITS_TIME, method="lower") if len(span) else 0 for span in spans],
            dtype=np.int64,
        )

    def funnel(self, among: Bools | None = None) -> list[Row]:
        """A row for each unit. `lost` is None while it is too early to show, and `estimate` to test."""
        cohort, pairs = self._cohort, self._cohort.measured.units
        among = np.ones(len(cohort), dtype=bool) if among is None else among
        rows = np.flatnonzero(among[cohort.pair_learner] & pairs["reached"])
        who, unit, here, judged = (
            cohort.pair_learner[rows],
            pairs["unit"][rows],
            self._is_here[rows],
            self._is_judged[rows],
        )
        left, finished = here & self.has_left[who], here & self._finished[who]
        chosen = {
            "reached": np.ones(len(rows), dtype=bool),
            "went_on": ~here,
            "left": left,
            "active": here & ~left & ~finished,
            "finished": finished,
            "judged": judged,
            "judged_left": judged & left,
            "quiet": here & self._is_quiet[who],
            "quiet_after": here & (self._is_quiet & cohort.measured.learners[JOURNEY + "is_between"])[who],
            "done": pairs[JOURNEY + "done"][rows] | self.has_left[who],
            "furthest": unit == cohort.measured.learners["furthest"][who],
        }
        counts = {
            name: np.bincount(unit[flags], minlength=len(cohort.outline)).tolist()
            for name, flags in chosen.items()
        }
        started = sum(counts["furthest"])
        return [
            self._with_shares({"unit": position, **dict(zip(counts, values, strict=True))}, started)
            for position, values in enumerate(zip(*counts.values(), strict=True))
        ]

    def _with_shares(self, row: Row, started: int) -> Row:
        can_test, can_show = (
            self._is_over or are_enough(row["judged"], row["reached"], share)
            for share in (SHARE_TO_TEST, SHARE_TO_SHOW)
        )
        loss = plain(ratio(row["judged_left"], row["judged"]))
        return row | {
            "slides": int(self._cohort.outline.slide_counts[row["unit"]]),
            "questions": int(self._cohort.outline.quiz_sizes[row["unit"]]),
            "estimate": loss if can_test else None,
            "lost": loss if can_show else None,
            "drop_off": plain(ratio(row["left"], started)),
            "furthest": plain(ratio(row["furthest"], started)),
        }

    def stops(self) -> list[Row]:
        """Each place at which someone has gone quiet or left, and how many of the judged opened it."""
        cohort = self._cohort
        is_judged = np.zeros(len(cohort), dtype=bool)
        is_judged[cohort.pair_learner[self._is_here & self._is_judged]] = True
        quiet, left, judged_left = (
            Counter(self._places(chosen))
            for chosen in (self._is_quiet, self.has_left, self.has_left & is_judged)
        )
        opened, outline = self._opened_by_the_judged(), cohort.outline
        before = (outline.last_slides - outline.slide_counts).tolist()
        return [
            {
                "unit": unit,
                "stop": stop,
                "number": stop - before[unit] if stop >= 0 else None,
                "quiet": count,
                "left": left[unit, stop],
                "judged_left": judged_left[unit, stop],
                "judged": int(opened[stop]) if stop >= 0 else None,
            }
            for (unit, stop), count in sorted(quiet.items())
        ]

    def _places(self, chosen: Bools) -> Iterator[tuple[int, int]]:
        chosen = chosen & (self._place != NOWHERE)
        return zip(
            self._place[chosen].tolist(), self._cohort.measured.learners["stop"][chosen].tolist(), strict=True
        )

    def _opened_by_the_judged(self) -> Ints:
        outline, pairs, reading = (
            self._cohort.outline,
            self._cohort.measured.units,
            self._cohort.measured.reading,
        )
        judged = (pairs["learner"] * len(outline) + pairs["unit"])[self._is_judged]
        is_judged = (
            find(judged, reading["learner"] * len(outline) + outline.slide_units[reading["slide"]]) != NOWHERE
        )
        return np.bincount(reading["slide"][is_judged], minlength=len(outline.slide_ids))
