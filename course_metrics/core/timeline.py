"""From events to stays: how long each slide was on a learner's screen during each visit to a unit."""

from functools import cached_property

import numpy as np

from course_metrics.core.event_types import EventType
from course_metrics.core.tables import NOWHERE, Table, latest, run_ends, table, whole_numbers
from mastery_app.core.arrays import Bools, Ints, run_starts
from mastery_app.core.times import SECOND

# The paper's τ: after this long without an event, the learner has walked away.
IDLE = 600 * SECOND

# Units and slides are ids, and 0 where none is named. An event that names a slide also names its unit.
# A settled event's gap is already among the folded stays: it only tells what its tab was showing.
EVENT = whole_numbers("id", "learner", "at", "type", "tab", "slide", "unit", "settled")

# `start` is the visit's, and `seen` the time of the stay's last event. Slide 0 is time in the unit
# off its slides, such as on the quiz. `ends` names the unit whose visit ends after this row.
PLAYBACK = {"pauses": EventType.PAUSE, "seeks": EventType.SEEK, "replays": EventType.REPLAY}
STAY = whole_numbers("learner", "start", "seen", "unit", "slide", "duration", *PLAYBACK, "ends")
ANY_UNIT = -1

_SHOWING = (
    EventType.SLIDE,
    EventType.PLAY,
    EventType.SEEK,
    EventType.REPLAY,
    EventType.HEARTBEAT,
    EventType.FOREGROUND,
    EventType.UNIT_ENTER,
)
_TOGGLING = (EventType.BACKGROUND, EventType.FOREGROUND, EventType.SLIDE, EventType.UNIT_ENTER)
_SIGNING = (EventType.LOGIN, EventType.LOGOUT)


class Timeline:
    """Some learners' events in time order, with what each event's tab shows after it."""

    def __init__(self, events: Table) -> None:
        moment = 2 * events["at"] + (events["type"] != EventType.LOGIN)
        self.events: Table = events.take(np.lexsort((events["id"], moment, events["learner"])))
        self._signing = np.isin(self.events["type"], _SIGNING)
        self._last = run_ends(run_starts(self.events["learner"]))
        # Signing in or out closes every tab.
        self._session = np.cumsum(self._signing | np.roll(self._last, 1), dtype=np.int64)
        self._by_tab = np.lexsort((self.events["tab"], self._session))
        self._read_tabs(self.events.take(self._by_tab))

    def _read_tabs(self, events: Table) -> None:
        kind, unit, slide = events["type"], events["unit"], events["slide"]
        opens = run_starts(self._session[self._by_tab], events["tab"])
        shows = np.isin(kind, _SHOWING) & (slide != 0)
        shown = latest(shows | opens)
        # Entering a unit takes the slide off the screen, unless the two were reported together.
        together = shows[shown] & (events["at"][shown] == events["at"]) & (unit[shown] == unit)
        enters = (kind == EventType.UNIT_ENTER) & (unit != 0)
        names = shows | enters
        named = latest(names | opens)
        # An exit that arrives just after the next unit's first slide must not close that slide.
        exits = (kind == EventType.UNIT_EXIT) & ((unit == 0) | (unit == unit[named]))
        changed = latest(names | exits | opens)
        toggled = latest(np.isin(kind, _TOGGLING) | opens)
        closes = np.flatnonzero(run_ends(opens))

        self._unit = self._in_time_order(np.where(names, unit, 0)[changed])
        self._slide = self._in_time_order(np.where(names & together, slide[shown], 0)[changed])
        self._showing = (self._unit != 0) & (self._in_time_order(kind[toggled]) != EventType.BACKGROUND)
        following = np.roll(self._by_tab, -1)
        following[closes] = np.searchsorted(self._session, self._session[self._by_tab[closes]], side="right")
        self._superseded = self._in_time_order(following)
        self._decisive = self._by_tab[
            np.concatenate([closes, *(rows[closes] for rows in (shown, named, changed, toggled))])
        ]

    def _in_time_order(self, by_tab: Ints) -> Ints:
        ordered = np.empty_like(by_tab)
        ordered[self._by_tab] = by_tab
        return ordered

    @cached_property
    def _source(self) -> Ints:
        """For each gap, the latest event whose tab still shows a unit, or NOWHERE."""
        rows = np.arange(len(self.events))
        source = np.where(self._showing, rows, NOWHERE)
        outlasts = self._showing & (self._superseded > rows + 1)
        covered = ~self._showing & (np.maximum.accumulate(np.where(outlasts, self._superseded, 0)) > rows)
        # Only where two tabs are in view at once, which is rare enough for a loop.
        visit = np.flatnonzero(outlasts | covered)
        in_view: list[tuple[int, int]] = []
        for row, showing, until in zip(
            visit.tolist(), outlasts[visit].tolist(), self._superseded[visit].tolist(), strict=True
        ):
            if showing:
                in_view.append((row, until))
                continue
            while in_view[-1][1] <= row:
                in_view.pop()
            source[row] = in_view[-1][0]
        at = self.events["at"]
        return np.where(at - at[source] < IDLE, source, NOWHERE)

    def gaps(self) -> Table:
        """A stay for each event: the gap after it, on whichever slide was in view."""
        events, source = self.events, self._source
        at, kind, in_view = events["at"], events["type"], source != NOWHERE
        until = np.where(self._last, at, np.minimum(np.roll(at, -1), at[source] + IDLE))
        leaves = ~in_view & (kind == EventType.UNIT_EXIT)
        return table(
            STAY,
            len(events),
            learner=events["learner"],
            start=at,
            seen=at,
            unit=self._unit[source] * in_view,
            slide=self._slide[source] * in_view,
            duration=(until - at) * in_view,
            ends=np.where(
                self._signing | (leaves & (events["unit"] == 0)), ANY_UNIT, events["unit"] * leaves
            ),
            **{name: self._showing & (kind == code) for name, code in PLAYBACK.items()},
        )

    def stays(self, folded: Table) -> Table:
        return add_up(folded, self.gaps().compress(self.events["settled"] == 0))

    def fold(self, folded: Table) -> tuple[Table, Table]:
        """Return stays and a few carried events that can stand in for all of these events.

        A learner's last event stays unsettled, because its gap depends on the next one to come.
        """
        stays = add_up(folded, self.gaps().compress((self.events["settled"] == 0) & ~self._last))
        rows = np.unique(self._decisive)
        rows = rows[np.isin(self._session[rows], self._session[self._last])]
        carried = self.events.take(rows)
        carried["settled"] = ~self._last[rows]
        return stays, carried


def visit_starts(stays: Table) -> Bools:
    return run_starts(stays["learner"], stays["unit"]) | np.roll(stays["ends"] != 0, 1)


def add_up(earlier: Table, later: Table) -> Table:
    """Join stays into one row for each visit and slide, in the order that they were last seen."""
    rows = later
    if len(earlier):
        rows = np.concatenate([earlier, later])
        rows = rows.take(np.argsort(rows["learner"], kind="stable"))
    in_unit = rows["unit"] != 0
    shown = latest(in_unit | run_starts(rows["learner"]))
    ending = (rows["ends"] != 0) & ((rows["ends"] == ANY_UNIT) | (rows["ends"] == rows["unit"][shown]))
    ends = np.zeros(len(rows), dtype=bool)
    ends[shown[ending]] = True
    rows = rows.compress(in_unit)
    if not len(rows):
        return rows
    rows["ends"] = rows["unit"] * ends[in_unit]

    starts = visit_starts(rows)
    visit = np.cumsum(starts) - 1
    order = np.lexsort((rows["slide"], visit))
    firsts = run_starts(visit[order], rows["slide"][order])
    lasts = order[run_ends(firsts)]
    stays = rows.take(lasts)
    stays["start"] = rows["start"][starts][visit[lasts]]
    for name in ("duration", *PLAYBACK):
        stays[name] = np.add.reduceat(rows[name][order], np.flatnonzero(firsts))
    return stays.take(np.argsort(lasts))
