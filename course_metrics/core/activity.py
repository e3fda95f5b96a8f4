"""What a batch of learners did, arranged for quantities to measure."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from course_metrics.core.outline import Outline
from course_metrics.core.paths import STEP, Paths
from course_metrics.core.tables import NOWHERE, Table, find, greatest, table, totals
from course_metrics.core.timeline import PLAYBACK, visit_starts
from mastery_app.core.arrays import Bools, Floats, Ints, run_starts
from mastery_app.core.times import NO_TIME, SECOND

# The paper's ε: this long completes a slide, and makes a visit to a unit.
ENOUGH_SECONDS = 5

# A learner's points in a unit (0 for items in none): scores of answers, or components mastered.
TALLY = np.dtype([("learner", "<i8"), ("unit", "<i8"), ("earned", "<f8"), ("out_of", "<f8"), ("at", "<i8")])
EXTERNAL = np.dtype([("learner", "<i8"), ("quantity", "<i8"), ("value", "<f8")])
READING = np.dtype(
    [("learner", "<i8"), ("slide", "<i4"), ("seconds", "<f8"), *((name, "<i4") for name in PLAYBACK)]
)

# Where a learner stopped, when it was not on a slide.
AT_QUIZ = -2


@dataclass(frozen=True)
class Records:
    """Everything stored about some learners, by id. Rows of other learners are ignored."""

    learners: Ints  # ascending
    stays: Table
    answers: Table  # TALLY
    mastery: Table  # TALLY, with a row of unit 0 for the whole course
    recommendations: Table  # STEP
    external: Table


class Activity:
    """Learners are numbered from 0. A *pair* is a learner and a unit that they opened or answered in.

    `learner`, `unit` and `visits` have one entry for each pair. `reading` has a row for each learner
    and slide that they opened, and `reading_pair` says which pair that row belongs to.
    """

    def __init__(self, outline: Outline, records: Records) -> None:
        self.outline = outline
        self.ids = records.learners
        self.answers = self._placed(records.answers)
        self.mastery = self._placed(records.mastery)
        self.external = self._placed(records.external)
        stays = self._placed(records.stays)
        self.last_seen = np.maximum(
            greatest(stays["learner"], stays["seen"], len(self.ids), NO_TIME),
            greatest(self.answers["learner"], self.answers["at"], len(self.ids), NO_TIME),
        )
        starts = visit_starts(stays)
        stays["slide"] = find(outline.slide_ids, stays["slide"])
        on_slide = stays["slide"] != NOWHERE
        stays["unit"][on_slide] = outline.slide_units[stays["slide"][on_slide]]
        listed = stays["unit"] != NOWHERE
        self._stays = stays = stays.compress(listed)
        starts = run_starts(np.cumsum(starts, dtype=np.int64)[listed], stays["unit"])

        answered = self.answers.compress(self.answers["unit"] != NOWHERE)
        self._keys = np.union1d(self._key(stays), self._key(answered))
        self.learner, self.unit = np.divmod(self._keys, max(len(outline), 1))
        self._stay_pair = self._pairs(stays)
        self.opened: Bools = np.bincount(self._stay_pair, minlength=len(self)) > 0

        visit = np.cumsum(starts) - 1
        long_enough = totals(visit, stays["duration"], int(starts.sum())) >= ENOUGH_SECONDS * SECOND
        firsts = np.flatnonzero(starts)[long_enough]
        self.visits: Ints = np.bincount(self._stay_pair[firsts], minlength=len(self))
        first_visit = -greatest(self._stay_pair[firsts], -visit[firsts], len(self), -len(stays))
        self._repeated = visit > first_visit[self._stay_pair]

        steps = stays.take(firsts)
        given = self._placed(records.recommendations)
        self.paths = Paths.compare(
            len(self.ids),
            table(STEP, len(steps), learner=steps["learner"], unit=steps["unit"], at=steps["start"]),
            given.compress(given["unit"] != NOWHERE),
        )
        self.reading, self.reading_pair = self._read(stays["slide"] != NOWHERE)

        self._answered = self.tallied(self.answers, "out_of") > 0
        self._saw_end = self.over_slides(self.reading["slide"] == len(outline.slide_ids) - 1) > 0
        self._saw_end &= self.unit == len(outline) - 1
        self.reached: Bools = self._answered | (self.visits > 0)
        # A closing page takes no five seconds to read: from the unit before, a glance is enough.
        self.reached |= self._saw_end & np.isin(self._keys - 1, self._keys[self.reached]) & (self.unit > 0)

    def __len__(self) -> int:
        return len(self._keys)

    def repeats(self) -> "Activity":
        """The same pairs, with only the reading that followed each first visit."""
        again = copy(self)
        again.reading, again.reading_pair = self._read((self._stays["slide"] != NOWHERE) & self._repeated)
        return again

    def over_slides(self, amounts: Floats | Bools) -> Floats:
        """Add up an amount per row of `reading`. NaN where the unit was not opened or has no slides."""
        readable = self.opened & (self.outline.slide_counts[self.unit] > 0)
        return np.where(readable, totals(self.reading_pair, amounts, len(self)), np.nan)

    def tallied(self, tally: Table, column: str) -> Floats:
        """Add up a column of `answers` or `mastery` for each pair."""
        pairs = self._pairs(tally)
        return totals(pairs[pairs != NOWHERE], tally[column][pairs != NOWHERE], len(self))

    def endings(self) -> tuple[Ints, Ints, Bools]:
        """Each learner's furthest unit, where in it they were last, and whether that finished the course."""
        learners, stays = len(self.ids), self._stays
        answered, reached = self._answered, self.reached
        furthest = greatest(self.learner[reached], self.unit[reached], learners)
        there = np.flatnonzero((stays["unit"] == furthest[stays["learner"]]) & (stays["slide"] != NOWHERE))
        last = greatest(stays["learner"][there], there, learners)
        stop = np.append(stays["slide"], NOWHERE)[last]
        # Having answered, they stopped at the quiz, unless they came back to the slides on a later visit.
        quiz = self.answers.compress(self.answers["unit"] == furthest[self.answers["learner"]])
        answered_at = greatest(quiz["learner"], quiz["at"], learners, NO_TIME)
        read_at = np.append(stays["start"], NO_TIME)[last]
        at_quiz = self.learner[answered & (self.unit == furthest[self.learner])]
        stop[at_quiz[answered_at[at_quiz] >= read_at[at_quiz]]] = AT_QUIZ

        done = answered | self._saw_end | (self.outline.slide_counts[self.unit] == 0)
        finished = np.zeros(learners, dtype=bool)
        finished[self.learner[done & reached & (self.unit == len(self.outline) - 1)]] = True
        return furthest, stop, finished

    def _placed(self, rows: Table) -> Table:
        """A copy with learners' numbers and units' positions in place of their ids."""
        learner = find(self.ids, rows["learner"])
        placed = rows.compress(learner != NOWHERE)
        placed["learner"] = learner[learner != NOWHERE]
        if "unit" in (rows.dtype.names or ()):
            placed["unit"] = find(self.outline.unit_ids, placed["unit"])
        return placed

    def _key(self, rows: Table) -> Ints:
        return np.asarray(rows["learner"] * len(self.outline) + rows["unit"])

    def _pairs(self, rows: Table) -> Ints:
        return np.where(rows["unit"] == NOWHERE, NOWHERE, find(self._keys, self._key(rows)))

    def _read(self, chosen: Bools) -> tuple[Table, Ints]:
        stays = self._stays.compress(chosen)
        keys = stays["learner"] * len(self.outline.slide_ids) + stays["slide"]
        _, firsts, row = np.unique(keys, return_index=True, return_inverse=True)
        reading = table(
            READING,
            len(firsts),
            learner=stays["learner"][firsts],
            slide=stays["slide"][firsts],
            seconds=totals(row, stays["duration"], len(firsts)) / SECOND,
            **{name: totals(row, stays[name], len(firsts)) for name in PLAYBACK},
        )
        return reading, self._stay_pair[chosen][firsts]
