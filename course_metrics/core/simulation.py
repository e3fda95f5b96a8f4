"""Simulated learners in an adaptive course shaped like the paper's, with faults that can be planted."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from course_metrics.core.activity import EXTERNAL
from course_metrics.core.event_types import EventType
from course_metrics.core.outline import EXPECTED_SECONDS, Outline
from course_metrics.core.paths import STEP
from course_metrics.core.tables import Table, table, whole_numbers
from course_metrics.core.timeline import EVENT
from mastery_app.core.arrays import Bools, Floats, Ints, ranges, sigmoid
from mastery_app.core.times import DAY, SECOND

# `question` counts from 0 within the unit's quiz.
ANSWER = whole_numbers("learner", "unit", "question", "score", "at")

_DIAGNOSTIC = 1
_PASS_MARK = 0.6
_HEARTBEAT_SECONDS = 15
_MOST_VISITS = 20


@dataclass(frozen=True)
class CourseShape:
    """A welcome, a diagnostic quiz, core units and an end. Every third slide of a unit is a video."""

    slides: tuple[int, ...] = (2, 1, 6, 6, 6, 6, 1)
    questions: tuple[int, ...] = (0, 8, 5, 5, 5, 5, 0)

    def outline(self) -> Outline:
        units, slides = len(self.slides), sum(self.slides)
        return Outline(
            np.arange(units) + 1,
            np.arange(slides) + 1,
            np.repeat(np.arange(units), self.slides),
            np.full(slides, EXPECTED_SECONDS),
            np.array(self.questions),
        )


@dataclass(frozen=True)
class Calendar:
    """A taught course. The welcome, the diagnostic and the first core unit open on day 0, and then one unit
    every `unit_days`. The end opens with the last core unit. Nobody is placed further on.

    Each unit before the end loses the same share `loss` of those who come to it: half on its slides, and half
    after it. The other shares are of learners.
    """

    unit_days: float = 7
    loss: float = 0.1
    late_starters: float = 0.15  # who begin one to three weeks late
    two_sittings: float = 0.4  # who break off in a unit, for up to three days
    week_off: float = 0.05  # who come to a unit a week late
    looking_ahead: float = 0.05  # who look at the first slide of up to three later units, once
    adaptive: bool = True  # or nobody is sent anywhere, and all take the units in order
    holiday: tuple[int, int] = (0, 0)  # its first day and its length; all that follows is put off by it

    def opens(self, unit: int, units: int) -> float:
        """On which day."""
        return self.unit_days * max(min(unit, units - 2) - _DIAGNOSTIC - 1, 0)


@dataclass(frozen=True)
class LeavingSlide:
    """Units and their slides count from 0 here."""

    unit: int = 3
    slide: int = 3
    chance: float = 0.3


@dataclass(frozen=True)
class HardQuiz:
    unit: int = 4
    logits: float = 1.8


@dataclass(frozen=True)
class IgnoredRecommendations:
    chance: float = 0.5


Fault = LeavingSlide | HardQuiz | IgnoredRecommendations


@dataclass(frozen=True)
class Simulated:
    """Learners, units and slides have ids from 1. The one external quantity has the id 1."""

    outline: Outline
    events: Table
    answers: Table
    recommendations: Table
    external: Table
    left_in: Ints  # the position of the unit that each learner leaves in, however late; -1 for none

    def until(self, moment: int) -> "Simulated":
        """What a report at that time would see."""
        logs = {name: getattr(self, name) for name in ("events", "answers", "recommendations")}
        return replace(self, **{name: rows.compress(rows["at"] <= moment) for name, rows in logs.items()})


def simulate(
    learners: int,
    *,
    seed: int = 0,
    end: int = 365 * DAY,
    days: int = 120,
    shape: CourseShape | None = None,
    fault: Fault | None = None,
    calendar: Calendar | None = None,
) -> Simulated:
    """Learners are seen up to `end`. They start at any time in the `days` before, or by the calendar."""
    start, shape = end - days * DAY, shape or CourseShape()
    if calendar:
        return _TaughtClass(learners, seed, start, end, shape, fault, calendar).run().until(end)
    return _Class(learners, seed, start, end, shape, fault).run().until(end)


class _Class:
    """Steps all the learners who are in one unit through it together. `who` is always their numbers."""

    def __init__(
        self, learners: int, seed: int, start: int, end: int, shape: CourseShape, fault: Fault | None
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.shape, self.fault = shape, fault
        self.left_in = np.full(learners, -1)
        self.last_unit = len(shape.slides) - 1
        self.diligence = self.random.normal(size=learners)
        self.skill = 0.5 * self.diligence + 0.7 * self.random.normal(size=learners)
        self.clock = self.random.integers(start, end, learners)
        self.tab = np.zeros(learners, dtype=np.int64)
        self.events, self.answers, self.recommendations = [table(EVENT)], [table(ANSWER)], [table(STEP)]

    def run(self) -> Simulated:
        everyone = np.arange(len(self.clock))
        self.recommend(everyone, 0)
        heading = np.zeros(len(everyone), dtype=np.int64)
        for _ in range(_MOST_VISITS):
            current, heading = heading, np.full(len(everyone), -1)
            for unit in np.unique(current[current >= 0]).tolist():
                who, onward = self.visit(np.flatnonzero(current == unit), unit)
                heading[who] = onward
        logs = map(np.concatenate, (self.events, self.answers, self.recommendations))
        events, answers, recommendations = (rows.take(np.argsort(rows["at"], kind="stable")) for rows in logs)
        events["id"] = np.arange(len(events)) + 1
        points = np.round(1000 * np.exp(0.1 * self.skill + 0.35 * self.random.normal(size=len(everyone))))
        external = table(EXTERNAL, len(everyone), learner=everyone + 1, quantity=1, value=points)
        return Simulated(self.shape.outline(), events, answers, recommendations, external, self.left_in)

    def visit(self, who: Ints, unit: int) -> tuple[Ints, Ints]:
        """Return those who go on to another visit, and where to."""
        self.tab[who] += 1
        self.left_in[who] = unit
        self.emit(who, EventType.UNIT_ENTER, unit)
        for slide in range(self.shape.slides[unit]):
            who = self.read(who, unit, slide)
        grade = self.quiz(who, unit)
        self.emit(who, EventType.UNIT_EXIT, unit)
        if unit == self.last_unit:
            self.left_in[who] = -1
            return who[:0], who[:0]
        return self.go_on(who, unit, grade)

    def go_on(self, who: Ints, unit: int, grade: Floats) -> tuple[Ints, Ints]:
        if unit == _DIAGNOSTIC:
            onward = unit + 1 + (grade**4 * (self.last_unit - unit - 1.5)).astype(np.int64)
        else:
            onward = unit + (grade >= _PASS_MARK)
        self.recommend(who, onward)
        self.wait(who, self.random.exponential(86_400, len(who)))
        stays = ~self.chance(who, np.where(onward == unit, 0.12, 0.03))
        return who[stays], self.astray(who, onward)[stays]

    def astray(self, who: Ints, onward: Ints) -> Ints:
        """Where each really goes."""
        strays = self.chance(
            who, self.fault.chance if isinstance(self.fault, IgnoredRecommendations) else 0.08
        )
        elsewhere = self.random.integers(_DIAGNOSTIC, np.maximum(onward, _DIAGNOSTIC + 1))
        elsewhere = np.where(elsewhere == onward, onward + 1, elsewhere)
        return np.where(strays, elsewhere, onward)

    def leaving_chance(self, who: Ints, unit: int) -> Floats | float:
        """On each slide."""
        return 0.03 / self.shape.slides[unit]

    def read(self, who: Ints, unit: int, slide: int) -> Ints:
        """Return those who did not leave the course on this slide."""
        seconds = 55 * np.exp(0.35 * self.diligence[who] + 0.45 * self.random.normal(size=len(who)))
        skips = self.chance(who, sigmoid(-2.4 - self.diligence[who]))
        seconds = np.where(skips, self.random.uniform(1, 4, len(who)), seconds)
        self.emit(who, EventType.SLIDE, unit, slide)
        if slide % 3 == 2:
            self.watch(who[~skips], unit, slide, seconds[~skips])
        self.wait(who, seconds)

        chance = self.leaving_chance(who, unit)
        if isinstance(self.fault, LeavingSlide) and (self.fault.unit, self.fault.slide) == (unit, slide):
            chance = self.fault.chance
        leaves = self.chance(who, chance)
        wanders = ~leaves & self.chance(who, 0.1)
        self.emit(who[leaves | wanders], EventType.BACKGROUND, unit)
        self.wait(who[wanders], self.random.exponential(300, wanders.sum()))
        self.emit(who[wanders], EventType.FOREGROUND, unit)
        return who[~leaves]

    def watch(self, who: Ints, unit: int, slide: int, seconds: Floats) -> None:
        self.emit(who, EventType.PLAY, unit, slide)
        beats = (seconds // _HEARTBEAT_SECONDS).astype(np.int64)
        after = ranges(np.ones_like(beats), beats) * _HEARTBEAT_SECONDS
        self.emit(np.repeat(who, beats), EventType.HEARTBEAT, unit, slide, after)
        for kind, chance in ((EventType.SEEK, 0.3), (EventType.PAUSE, 0.5), (EventType.REPLAY, 0.05)):
            does = self.chance(who, chance)
            self.emit(who[does], kind, unit, slide, seconds[does] * self.random.random(does.sum()))

    def quiz(self, who: Ints, unit: int) -> Floats:
        questions, fault = self.shape.questions[unit], self.fault
        if not questions:
            return np.ones(len(who))
        self.emit(who, EventType.UNIT_ENTER, unit)
        ease = 1.1 if unit == _DIAGNOSTIC else 1.5
        ease -= fault.logits if isinstance(fault, HardQuiz) and fault.unit == unit else 0
        points = np.zeros(len(who))
        for question in range(questions):
            self.wait(who, self.random.uniform(8, 30, len(who)))
            right = self.chance(who, sigmoid(ease + self.skill[who]))
            points += right
            self.log(self.answers, who, unit=unit + 1, question=question, score=right, at=self.clock[who])
        return points / questions

    def chance(self, who: Ints, probability: Floats | float) -> Bools:
        return np.less(self.random.random(len(who)), probability)

    def wait(self, who: Ints, seconds: Floats) -> None:
        self.clock[who] += (seconds * SECOND).astype(np.int64)

    def recommend(self, who: Ints, unit: Ints | int) -> None:
        self.log(self.recommendations, who, unit=unit + 1, at=self.clock[who])

    def emit(
        self, who: Ints, kind: EventType, unit: int, slide: int | None = None, after: Floats | Ints | int = 0
    ) -> None:
        at = self.clock[who] + np.asarray(after * SECOND, dtype=np.int64)
        slide_id = 0 if slide is None else sum(self.shape.slides[:unit]) + slide + 1
        self.log(self.events, who, at=at, type=kind, tab=self.tab[who], unit=unit + 1, slide=slide_id)

    def log(self, parts: list[Table], who: Ints, **columns: ArrayLike) -> None:
        parts.append(table(parts[0].dtype, len(who), learner=who + 1, **columns))


class _TaughtClass(_Class):
    def __init__(
        self,
        learners: int,
        seed: int,
        start: int,
        end: int,
        shape: CourseShape,
        fault: Fault | None,
        calendar: Calendar,
    ) -> None:
        super().__init__(learners, seed, start, end, shape, fault)
        self.start, self.calendar = start, calendar
        everyone = np.arange(learners)
        self.clock = np.full(learners, start)
        is_late = self.chance(everyone, calendar.late_starters)
        self.wait_days(
            everyone,
            np.where(is_late, self.random.uniform(7, 21, learners), self.random.uniform(0, 3, learners)),
        )
        self.visits = np.zeros((learners, len(shape.slides)), dtype=np.int64)
        self.breaks_after = np.full(learners, -1)
        # With a generator of their own, looks ahead change nothing else in a class.
        self.curiosity = np.random.default_rng([seed, 1])
        self.looks_from = np.full(learners, -1)
        curious = self.curiosity.permutation(learners)[: round(calendar.looking_ahead * learners)]
        self.looks_from[curious] = self.curiosity.integers(self.last_unit - 1, size=len(curious))

    def run(self) -> Simulated:
        made, (first_day, days) = super().run(), self.calendar.holiday
        for rows in (made.events, made.answers, made.recommendations):
            rows["at"][rows["at"] >= self.start + first_day * DAY] += days * DAY
        return made

    def visit(self, who: Ints, unit: int) -> tuple[Ints, Ints]:
        opens = self.start + round(self.calendar.opens(unit, len(self.shape.slides)) * DAY)
        early = who[self.clock[who] < opens]
        self.clock[early] = opens
        self.wait_days(early, self.random.triangular(0, 0, 6 / 7, len(early)) * self.calendar.unit_days)
        self.visits[who, unit] += 1
        # One draw for each learner and unit, or those sent back would have a second week off.
        if _DIAGNOSTIC < unit < self.last_unit:
            self.wait_days(
                who, 7.0 * (self.chance(who, self.calendar.week_off) & (self.visits[who, unit] == 1))
            )
        breaks = self.chance(who, self.calendar.two_sittings)
        self.breaks_after[who] = np.where(
            breaks, self.random.integers(max(self.shape.slides[unit], 1), size=len(who)), -1
        )
        self.look_ahead(who[(self.looks_from[who] == unit) & (self.visits[who, unit] == 1)], unit)
        return super().visit(who, unit)

    def look_ahead(self, who: Ints, unit: int) -> None:
        """For 8 s each, in the minute before they begin this unit."""
        later = [n for n in range(unit + 1, self.last_unit + 1) if self.shape.slides[n]][-3:]
        for number, ahead in enumerate(later):
            self.emit(who, EventType.SLIDE, ahead, 0, after=10 * number - 40)
            self.emit(who, EventType.UNIT_EXIT, ahead, after=10 * number - 32)

    def read(self, who: Ints, unit: int, slide: int) -> Ints:
        who = super().read(who, unit, slide)
        resting = who[(self.breaks_after[who] == slide) & (slide + 1 < self.shape.slides[unit])]
        self.emit(resting, EventType.UNIT_EXIT, unit)
        self.wait_days(resting, self.random.uniform(0.1, 3, len(resting)))
        self.tab[resting] += 1
        return who

    def leaving_chance(self, who: Ints, unit: int) -> Floats:
        each = 1 - (1 - self.calendar.loss / 2) ** (1 / self.shape.slides[unit])
        return np.where((self.visits[who, unit] == 1) & (unit < self.last_unit), each, 0)

    def go_on(self, who: Ints, unit: int, grade: Floats) -> tuple[Ints, Ints]:
        onward = np.full(len(who), unit + 1)
        if self.calendar.adaptive and unit != _DIAGNOSTIC:
            onward -= grade < _PASS_MARK
        self.recommend(who, onward)
        self.wait_days(who, 0.001 + self.random.exponential(0.3, len(who)))
        on_slides = self.calendar.loss / 2 if self.shape.slides[unit] else 0
        leaves = self.chance(who, (self.calendar.loss - on_slides) / (1 - on_slides)) & (
            self.visits[who, unit] == 1
        )
        if self.calendar.adaptive:
            # Nobody strays into a unit that has not opened.
            onward = np.minimum(self.astray(who, onward), unit + 1)
        return who[~leaves], onward[~leaves]

    def recommend(self, who: Ints, unit: Ints | int) -> None:
        if self.calendar.adaptive:
            super().recommend(who, unit)

    def wait_days(self, who: Ints, days: Floats) -> None:
        self.wait(who, days * DAY / SECOND)
