"""What a batch of learners did, arranged for quantities to measure."""

from copy import copy
from dataclasses import dataclass, field

import numpy as np

from course_metrics.core.journeys import ENOUGH_SECONDS, Doings, Journeys
from course_metrics.core.outline import Outline
from course_metrics.core.paths import STEP, Paths
from course_metrics.core.tables import NOWHERE, Table, find, greatest, table, totals
from course_metrics.core.timeline import PLAYBACK, visit_starts
from mastery_app.core.arrays import Bools, Floats, Ints, run_starts
from mastery_app.core.times import NO_TIME, SECOND

# A learner's points in a unit (0 for items in none): scores of answers, or components mastered.
TALLY = np.dtype([("learner", "<i8"), ("unit", "<i8"), ("earned", "<f8"), ("out_of", "<f8"), ("at", "<i8")])
EXTERNAL = np.dtype([("learner", "<i8"), ("quantity", "<i8"), ("value", "<f8")])
READING = np.dtype(
    [("learner", "<i8"), ("slide", "<i4"), ("seconds", "<f8"), *((name, "<i4") for name in PLAYBACK)]
)


@dataclass(frozen=True)
class Records:
    """Everything stored about some learners, by id. Rows of other learners are ignored."""

    learners: Ints  # ascending
    stays: Table
    answers: Table  # TALLY, with a row for each answer to a unit's quiz
    mastery: Table  # TALLY, with a row of unit 0 for the whole course
    recommendations: Table  # STEP
    external: Table
    # Those whom the adaptive logic has told that they finished.
    finished: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))


class Activity:
    """Learners are numbered from 0. A *pair* is a learner and a unit that they opened or answered in.

    `learner`, `unit` and `visits` have one entry for each pair. `reading` has a row for each learner
    and slide that they opened, and `reading_pair` says which pair that row belongs to.
    `published_visits` and `published_paths` follow the paper, for which every sitting is a visit.
    """

    def __init__(self, outline: Outline, records: Records) -> None:
        self.outline = outline
        self.ids = records.learners
        answers = self._placed(records.answers)
        self.answers = _by_unit(answers, len(outline))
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

        answers = answers.compress(answers["unit"] != NOWHERE)
        sitting, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
        sittings = table(
            STEP,
            len(firsts),
            learner=stays["learner"][firsts],
            unit=stays["unit"][firsts],
            at=stays["start"][firsts],
        )
        finished = np.isin(self.ids, records.finished)
        ends = (np.flatnonzero(finished) + 1) * len(outline) - 1
        self._keys = np.unique(np.concatenate([self._key(sittings), self._key(answers), ends]))
        self.learner, self.unit = np.divmod(self._keys, max(len(outline), 1))
        self._stay_pair = self._pairs(sittings)[sitting]
        self.opened: Bools = np.bincount(self._stay_pair, minlength=len(self)) > 0
        self.reading, self.reading_pair = self._read(stays["slide"] != NOWHERE)

        given = self._placed(records.recommendations)
        given = given.compress(given["unit"] != NOWHERE)
        self.journeys = Journeys(
            outline,
            Doings(
                learners=len(self.ids),
                pairs=len(self),
                stays=stays,
                stay_pair=self._stay_pair,
                sitting=sitting,
                answers=answers,
                answer_pair=self._pairs(answers),
                recommendations=given,
                finished=finished,
            ),
        )
        self.journeys.reached[find(self._keys, ends)] = True  # also where the end is not tracked
        self.visits = self.journeys.visits
        self.paths = Paths.compare(len(self.ids), self.journeys.steps, given)

        sittings = sittings.compress(
            totals(sitting, stays["duration"], len(firsts)) >= ENOUGH_SECONDS * SECOND
        )
        self.published_visits: Ints = np.bincount(self._pairs(sittings), minlength=len(self))
        self.published_paths = Paths.compare(len(self.ids), sittings, given)

    def __len__(self) -> int:
        return len(self._keys)

    def repeats(self) -> "Activity":
        """The same pairs, with only the reading that followed each first visit."""
        again = copy(self)
        again.reading, again.reading_pair = self._read(
            (self._stays["slide"] != NOWHERE) & self.journeys.is_repeat
        )
        return again

    def over_slides(self, amounts: Floats | Bools) -> Floats:
        """Add up an amount per row of `reading`. NaN where the unit was not opened or has no slides."""
        readable = self.opened & (self.outline.slide_counts[self.unit] > 0)
        return np.where(readable, totals(self.reading_pair, amounts, len(self)), np.nan)

    def tallied(self, tally: Table, column: str) -> Floats:
        """Add up a column of `answers` or `mastery` for each pair."""
        pairs = self._pairs(tally)
        return totals(pairs[pairs != NOWHERE], tally[column][pairs != NOWHERE], len(self))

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


def _by_unit(tally: Table, units: int) -> Table:
    """One row for each learner and unit."""
    _, firsts, row = np.unique(
        tally["learner"] * (units + 1) + tally["unit"], return_index=True, return_inverse=True
    )
    summed = tally.take(firsts)
    for name in ("earned", "out_of"):
        summed[name] = totals(row, tally[name], len(firsts))
    summed["at"] = greatest(row, tally["at"], len(firsts), NO_TIME)
    return summed
