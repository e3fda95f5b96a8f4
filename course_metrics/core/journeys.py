"""Each learner's way through the course: which stays were work and which a look, and where it ended.

A *sitting* is an unbroken stay in one unit. A *visit* joins sittings across breaks, and ends with the unit's
quiz or with work in another unit. A *look* is a short stay in a unit whose turn has not come.
"""

from dataclasses import dataclass, field

import numpy as np

from course_metrics.core.outline import Outline
from course_metrics.core.paths import STEP
from course_metrics.core.tables import NOWHERE, Table, greatest, latest, least, run_ends, table, totals
from mastery_app.core.arrays import Bools, Ints, run_starts
from mastery_app.core.times import NO_TIME, SECOND

# The paper's ε: this long completes a slide, and makes a visit to a unit.
ENOUGH_SECONDS = 5
# Out of turn, this long on at least two slides is more than a look.
WORKING_SECONDS = 60

# Where a learner stopped, when it was not on a slide.
AT_QUIZ = -2

# Of those at the same moment, an answer leads to a recommendation, and that to a sitting.
_ANSWER, _ADVICE, _SITTING = range(3)
_MOMENT = np.dtype(
    [
        *((name, "<i8") for name in ("learner", "unit", "pair", "kind", "at", "until", "duration")),
        *((name, "?") for name in ("shows_slide", "shows_end", "hands_in", "was_advised")),
    ]
)


@dataclass(frozen=True)
class Doings:
    """Learners are numbered from 0, and units and slides by position. Pairs are those of `Activity`."""

    learners: int
    pairs: int
    stays: Table
    stay_pair: Ints
    sitting: Ints  # of each stay, numbered from 0
    answers: Table
    answer_pair: Ints
    recommendations: Table
    finished: Bools  # by the adaptive logic's own record


class Journeys:
    """For each pair:

    - `reached`: the learner worked in the unit, from the time `arrived`.
    - `went_on`: they worked in a later unit afterwards. `departed` is their last time here before that.
    - `done`: they went on, took its quiz, or finished the course.
    - `visits` counts their visits, and `steps` lists them all in order.

    For each learner, `place` is the unit that they last worked in, and `stop` the slide there or `AT_QUIZ`.
    `is_between` says that they got to the end of that unit, and `finished` to the end of the course.
    """

    def __init__(self, outline: Outline, doings: Doings) -> None:
        self._outline, self._doings = outline, doings
        moments, of_sitting = self._moments()
        stretch = np.cumsum(_visit_starts(moments)) - 1
        walked = self._walk(moments, stretch, stretch[of_sitting][doings.sitting])
        self.place, self.is_between, self.finished = walked.place, walked.is_between, walked.finished

        is_work = walked.is_work[stretch]
        work = moments.compress(is_work)
        starts = _visit_starts(work)
        visit = np.full(len(moments), NOWHERE)
        visit[is_work] = np.cumsum(starts) - 1
        stay_visit = visit[of_sitting][doings.sitting]
        self._count_visits(work, starts, stay_visit)
        self._follow_pairs(work)
        self.stop = self._stops(work, stay_visit != NOWHERE)

    def _moments(self) -> tuple[Table, Ints]:
        """The sittings and answers in order of learner and time, and the row of each sitting among them."""
        outline, doings = self._outline, self._doings
        stays, answers, advice = doings.stays, doings.answers, doings.recommendations
        firsts = np.flatnonzero(run_starts(doings.sitting))
        on_slide = stays["slide"] != NOWHERE
        at_end = on_slide & (stays["slide"] == outline.last_slides[stays["unit"]])
        sittings = table(
            _MOMENT,
            len(firsts),
            **{name: stays[name][firsts] for name in ("learner", "unit")},
            pair=doings.stay_pair[firsts],
            kind=_SITTING,
            at=stays["start"][firsts],
            until=np.maximum.reduceat(stays["seen"], firsts),
            duration=np.add.reduceat(stays["duration"], firsts),
            shows_slide=np.logical_or.reduceat(on_slide, firsts),
            shows_end=np.logical_or.reduceat(at_end, firsts),
        )
        answered = table(
            _MOMENT,
            len(answers),
            **{name: answers[name] for name in ("learner", "unit", "at")},
            pair=doings.answer_pair,
            kind=_ANSWER,
            until=answers["at"],
            hands_in=self._hands_in(sittings),
        )
        advised = table(_MOMENT, len(advice), learner=advice["learner"], at=advice["at"], kind=_ADVICE)
        rows = np.concatenate([sittings, answered, advised])
        # Answers that carry no time are taken in the course's order.
        rank = rows["kind"] * len(outline) + rows["unit"] * (rows["kind"] == _ANSWER)
        order = np.lexsort((rank, rows["at"], rows["learner"]))
        rows = rows.take(order)
        is_advice, is_first = rows["kind"] == _ADVICE, run_starts(rows["learner"])
        rows["was_advised"] = np.roll(is_advice, 1) & ~is_first
        rows["hands_in"] |= (rows["kind"] == _ANSWER) & np.roll(is_advice & ~is_first, -1)
        position = np.empty(len(rows), dtype=np.int64)
        position[order] = np.cumsum(~is_advice) - 1
        return rows.compress(~is_advice), position[: len(sittings)]

    def _hands_in(self, sittings: Table) -> Bools:
        """The answers that end a quiz, and are not questions along the way through a unit's slides."""
        doings = self._doings
        answers, pair = doings.answers, doings.answer_pair
        order = np.lexsort((answers["at"], pair))
        running = np.cumsum(answers["out_of"][order])
        so_far = np.empty(len(order))
        so_far[order] = running - (running - answers["out_of"][order])[latest(run_starts(pair[order]))]
        ends = sittings.compress(sittings["shows_end"])
        has_read = totals(sittings["pair"], sittings["shows_slide"], doings.pairs) > 0
        return (
            (so_far >= self._outline.quiz_sizes[answers["unit"]])
            | (answers["at"] >= least(ends["pair"], ends["at"], doings.pairs)[pair])
            | ~has_read[pair]
        )

    def _walk(self, moments: Table, stretch: Ints, stay_stretch: Ints) -> "_Walked":
        """Judge each stretch of moments that would be a visit if it were work."""
        outline, advice = self._outline, self._doings.recommendations
        firsts = np.flatnonzero(run_starts(stretch))
        learner, unit = moments["learner"][firsts], moments["unit"][firsts]
        hands_in, shows_end = (np.logical_or.reduceat(moments[n], firsts) for n in ("hands_in", "shows_end"))
        is_answer = moments["kind"] == _ANSWER
        answered = np.logical_or.reduceat(is_answer, firsts)
        seconds = np.add.reduceat(moments["duration"], firsts) / SECOND
        slides, is_last = outline.slide_counts[unit], unit == len(outline) - 1
        read = self._slides_read(stay_stretch, ~answered)

        # One page is soon seen, so there the time decides. The closing page counts only in its turn.
        lingered = ~is_last & (2 * seconds >= np.where(slides, outline.unit_seconds[unit], WORKING_SECONDS))
        is_thorough = answered | np.where(slides > 1, 2 * read > slides, lingered)
        is_new = np.zeros(len(firsts), dtype=bool)
        thorough = np.flatnonzero(is_thorough)
        is_new[thorough[np.unique(moments["pair"][firsts[thorough]], return_index=True)[1]]] = True
        # Whoever then turns to an earlier unit for the first time was only looking around.
        turns_back = -_greatest_to_come(learner, np.where(is_new, -unit, -len(outline))) < unit
        is_thorough |= (read > 1) & (seconds >= WORKING_SECONDS) & ~turns_back

        is_guided = np.bincount(advice["learner"], minlength=self._doings.learners)[learner] > 0
        needs_quiz = (outline.quiz_sizes[unit] > 0) & (is_guided | (slides < 2))
        is_through = hands_in | ((shows_end | (slides == 0)) & ~needs_quiz & (is_thorough | ~turns_back))
        # A closing page takes no five seconds to read.
        is_long = answered | (seconds >= ENOUGH_SECONDS) | (is_last & shows_end)

        # A recommendation comes after the quiz that led to it, and before the sitting that it led to.
        last_answer = np.maximum.reduceat(np.where(is_answer, moments["at"], NO_TIME), firsts)
        at = np.concatenate([np.where(answered, last_answer, moments["at"][firsts]), advice["at"]])
        kind = np.concatenate([np.where(answered, _ANSWER, _SITTING), np.full(len(advice), _ADVICE)])
        learners = np.concatenate([learner, advice["learner"]])
        order = np.lexsort((kind, at, learners))
        flags = list(zip(*(f.tolist() for f in (is_long, is_thorough, is_through, answered)), strict=True))
        units = np.concatenate([unit, advice["unit"]]).tolist()

        walked = _Walked.of(len(firsts), self._doings.learners)
        edges = np.flatnonzero(np.append(run_starts(learners[order]), True)).tolist()
        rows, worked = order.tolist(), []
        for who, start, stop in zip(learners[order[edges[:-1]]].tolist(), edges, edges[1:], strict=False):
            way = _Way(len(outline))
            for row in rows[start:stop]:
                if row >= len(flags):
                    way.advise(units[row])
                elif way.enter(units[row], *flags[row]):
                    worked.append(row)
            walked.finished[who] = finished = way.is_finished() or self._doings.finished[who]
            walked.place[who] = len(outline) - 1 if finished else way.place
            walked.is_between[who] = way.is_between
        walked.is_work[worked] = True
        return walked

    def _slides_read(self, stay_stretch: Ints, wanted: Bools) -> Ints:
        """How many slides each wanted stretch completed."""
        stays, size = self._doings.stays, max(len(self._outline.slide_ids), 1)
        rows = np.flatnonzero(wanted[stay_stretch] & (stays["slide"] != NOWHERE))
        keys, key = np.unique(stay_stretch[rows] * size + stays["slide"][rows], return_inverse=True)
        completed = totals(key, stays["duration"][rows], len(keys)) >= ENOUGH_SECONDS * SECOND
        return np.bincount(keys[completed] // size, minlength=len(wanted))

    def _count_visits(self, work: Table, starts: Bools, stay_visit: Ints) -> None:
        firsts = np.flatnonzero(starts)
        counted = np.flatnonzero(np.add.reduceat(work["duration"], firsts) >= ENOUGH_SECONDS * SECOND)
        visits = work.take(firsts[counted])
        self.steps = table(STEP, len(visits), **{name: visits[name] for name in ("learner", "unit", "at")})
        self.visits: Ints = np.bincount(visits["pair"], minlength=self._doings.pairs)
        first_visit = least(visits["pair"], counted, self._doings.pairs)
        self.is_repeat: Bools = stay_visit > first_visit[self._doings.stay_pair]  # for each stay

    def _follow_pairs(self, work: Table) -> None:
        pair, size, rows = work["pair"], self._doings.pairs, np.arange(len(work))
        self.reached: Bools = np.bincount(pair, minlength=size) > 0
        self.arrived = least(pair, work["at"], size)
        self.went_on = totals(pair, _greatest_to_come(work["learner"], work["unit"]) > work["unit"], size) > 0
        moves_on = ~run_ends(run_starts(work["learner"])) & (np.roll(work["unit"], -1) > work["unit"])
        before = rows <= least(pair[moves_on], rows[moves_on], size)[pair]
        self.departed = greatest(pair[before], work["until"][before], size, NO_TIME)
        self.done = self.went_on | (totals(pair, work["hands_in"] | self.finished[work["learner"]], size) > 0)

    def _stops(self, work: Table, is_work: Bools) -> Ints:
        stays, learners = self._doings.stays, self._doings.learners
        is_there = is_work & (stays["unit"] == self.place[stays["learner"]]) & (stays["slide"] != NOWHERE)
        last = greatest(stays["learner"][is_there], np.flatnonzero(is_there), learners)
        stop = np.append(stays["slide"], NOWHERE)[last]
        # They stopped at the quiz, unless they came back to the slides afterwards.
        quiz = work.compress((work["kind"] == _ANSWER) & (work["unit"] == self.place[work["learner"]]))
        began, seen = (np.append(stays[name], NO_TIME)[last][quiz["learner"]] for name in ("start", "seen"))
        stop[quiz["learner"][quiz["at"] >= np.where(quiz["hands_in"], began, seen)]] = AT_QUIZ
        return stop


def _visit_starts(moments: Table) -> Bools:
    """After a quiz, a sitting begins a new visit unless it is a mere page of results."""
    moves = run_starts(moments["pair"])
    opens = moves | ((moments["kind"] == _SITTING) & (moments["shows_slide"] | moments["was_advised"]))
    quizzes_before = np.cumsum(moments["hands_in"]) - moments["hands_in"]
    return moves | (opens & (quizzes_before > quizzes_before[np.roll(latest(opens), 1)]))


def _greatest_to_come(learner: Ints, units: Ints) -> Ints:
    """For each row, the greatest of the units in it and in the same learner's later rows."""
    apart = learner * (2 * np.abs(units).max(initial=0) + 1)
    return np.maximum.accumulate((units - apart)[::-1])[::-1] + apart


@dataclass(frozen=True)
class _Walked:
    is_work: Bools  # for each stretch
    place: Ints
    is_between: Bools
    finished: Bools

    @classmethod
    def of(cls, stretches: int, learners: int) -> "_Walked":
        nobody = np.zeros(learners, dtype=bool)
        return cls(np.zeros(stretches, dtype=bool), np.full(learners, NOWHERE), nobody, nobody.copy())


@dataclass(slots=True)
class _Way:
    """One learner, a step at a time. A unit's turn comes by a recommendation, or after the unit before."""

    end: int  # the number of units, which stands for the end of the course
    due: set[int] = field(default_factory=lambda: {0})
    worked: set[int] = field(default_factory=set)
    place: int = NOWHERE
    is_between: bool = False
    sent_to: int = NOWHERE
    # What the last stretch made due, and a recommendation that follows it takes back.
    in_doubt: int = NOWHERE

    def advise(self, unit: int) -> None:
        self.due.discard(self.in_doubt)
        self.due.add(unit)
        self.sent_to, self.in_doubt = unit, NOWHERE

    def enter(self, unit: int, is_long: bool, is_thorough: bool, is_through: bool, answered: bool) -> bool:
        """Whether it was work."""
        is_return = unit in self.worked
        if not (is_thorough or is_return or unit in self.due):
            return False
        self.in_doubt = NOWHERE
        if is_through and unit + 1 not in self.due:
            self.due.add(unit + 1)
            if answered or unit + 1 < self.end:  # only a quiz can be failed
                self.in_doubt = unit + 1
        if not is_long:
            return False
        self.worked.add(unit)
        # Looking something up in an earlier unit does not move a learner back there.
        if is_thorough or not is_return or unit >= self.place or unit == self.sent_to:
            self.place, self.is_between = unit, is_through
        return True

    def is_finished(self) -> bool:
        # Where nobody is sent anywhere, leaving a few units out is the learner's own choice.
        did_most = self.sent_to == NOWHERE and 2 * len(self.worked) > self.end
        return self.end in self.due and (self.end - 1 in self.due or did_most)
