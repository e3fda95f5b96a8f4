"""The quantities of one learner, second by second and with no arrays, to check the real ones against."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from course_metrics.core.event_types import EventType as E
from mastery_app.core.times import SECOND


@dataclass
class Tab:
    unit: int = 0
    slide: int = 0
    hidden: bool = False
    last: tuple = (0, 0)
    shown: tuple = (None, 0)

    def hear(self, second, kind, slide, unit):
        if kind == E.BACKGROUND:
            self.hidden = True
        elif kind in (E.FOREGROUND, E.SLIDE, E.UNIT_ENTER):
            self.hidden = False
        if kind == E.UNIT_EXIT:
            if unit in (0, self.unit):
                self.unit = self.slide = 0
        elif slide and kind not in (E.PAUSE, E.BACKGROUND):
            self.unit, self.slide, self.shown = unit, slide, (second, slide)
        elif kind == E.UNIT_ENTER:
            at, shown = self.shown
            self.unit, self.slide = unit, shown if at == second and shown // 100 == unit else 0


@dataclass
class Visit:
    unit: int
    open: bool = True
    seconds: Counter = field(default_factory=Counter)


def visits_of(rows):
    """Rows are (learner, time, type, tab, slide, unit) in order of arrival, at whole seconds."""
    rows = sorted(rows, key=lambda row: (row[1], row[2] != E.LOGIN))
    tabs, visits = {}, []

    def in_view(second):
        able = [tab for tab in tabs.values() if tab.unit and not tab.hidden and second - tab.last[0] < 600]
        return max(able, key=lambda tab: tab.last, default=None)

    for number, (_, at, kind, name, slide, unit) in enumerate(rows):
        now = at // SECOND
        if kind in (E.LOGIN, E.LOGOUT):
            tabs.clear()
        else:
            tab = tabs.setdefault(name, Tab())
            tab.last = (now, number)
            tab.hear(now, kind, slide, unit)
        if tab := in_view(now):
            if not (visits and visits[-1].open and visits[-1].unit == tab.unit):
                visits.append(Visit(tab.unit))
            visits[-1].seconds[tab.slide] += 0  # it was shown, however briefly
        elif visits and (not tabs or (kind == E.UNIT_EXIT and unit in (0, visits[-1].unit))):
            visits[-1].open = False
        following = rows[min(number + 1, len(rows) - 1)][1] // SECOND
        for second in range(now, min(following, now + 700)):
            if tab := in_view(second):
                visits[-1].seconds[tab.slide] += 1
    return visits


def joined(sittings):
    """Where there are no quizzes, only another unit ends a visit."""
    return [
        Visit(unit, seconds=Counter({s: sum(v.seconds[s] for v in own) for v in own for s in v.seconds}))
        for unit, own in ((unit, list(own)) for unit, own in groupby(sittings, lambda sitting: sitting.unit))
    ]


def without_looks(sittings, slides):
    """For a course with no quizzes or recommendations, whose last unit has several slides."""
    stays = joined(sittings)
    read = [sum(time >= 5 for slide, time in stay.seconds.items() if slide) for stay in stays]
    thorough = [
        2 * count > slides[stay.unit - 1] if slides[stay.unit - 1] > 1 else stay.seconds.total() >= 30
        for stay, count in zip(stays, read, strict=True)
    ]
    first_thorough = {stays[n].unit: n for n in reversed(range(len(stays))) if thorough[n]}
    due, worked, kept = {1}, set(), []
    for n, stay in enumerate(stays):
        turns_back = any(unit < stay.unit and when > n for unit, when in first_thorough.items())
        in_earnest = thorough[n] or (read[n] > 1 and stay.seconds.total() >= 60 and not turns_back)
        if not (in_earnest or stay.unit in due | worked):
            continue
        at_end = 100 * stay.unit + slides[stay.unit - 1] in stay.seconds
        if at_end and (in_earnest or not turns_back):
            due.add(stay.unit + 1)
        if stay.seconds.total() >= 5 or (at_end and stay.unit == len(slides)):
            worked.add(stay.unit)
            kept.append(stay)
    return kept


def behaviour(visits, unit, slides):
    """Time spent, completion and engagement over the given visits."""
    times = [sum(visit.seconds[100 * unit + n] for visit in visits) for n in range(1, slides + 1)]
    completion = sum(time >= 5 for time in times) / slides
    alpha = 0.1 if slides <= 10 else 1 / slides
    return sum(times), completion, min(completion * math.prod(((1 + t / 60) / 2) ** alpha for t in times), 1)


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        before, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(before[j] + 1, row[-1] + 1, before[j - 1] + (x != y)))
    return row[-1]
