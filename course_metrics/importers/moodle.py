"""Clicks in the log that Moodle exports under Reports. Each activity is a slide."""

import re
from collections.abc import Iterator
from itertools import repeat

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics.core.event_types import EventType
from course_metrics.importers.clicks import ClickImporter, ReadClick
from course_metrics.importers.derived_outline import Place
from mastery_app.core.times import SECOND
from mastery_app.importers.reading import cells, tables
from mastery_app.importers.reading.source import Source
from mastery_app.importers.reading.tables import Chunk, Table

_HEADER = ["Time", "User full name", "Affected user", "Event context", "Component", "Event name"]
_HEADER += ["Description", "Origin", "IP address"]
_DESCRIPTION = _HEADER.index("Description")
_COLUMNS = {"time": ["Time"], "slide": ["Event context"], "description": ["Description"], "learner": []}
_COLUMNS["name"] = ["User full name"]

# Descriptions are in English whatever the site's language.
_ID = r"""['"‘’]?(\d{1,18})['"‘’]?"""
_USER = re.compile(rf"(?:The )?user with (?:the )?id {_ID} (?:has )?", re.IGNORECASE)
_VIEW = re.compile(rf"(?:viewed|reviewed|is previewing) .{{0,300}}?course module id {_ID}")
_OTHERS = {
    "logged in.": EventType.LOGIN,
    "logged out.": EventType.LOGOUT,
    "viewed the course with id": EventType.BACKGROUND,  # they have left the activity
    "viewed the section": EventType.BACKGROUND,
}
_NOWHERE = ("", "")


def _meaning(description: str) -> tuple[str, int, Place]:
    """The user's id, the type of event, which is 0 if it is none of ours, and the place."""
    text = " ".join(description.split())
    if not (user := _USER.match(text)) or not int(user[1]):
        return "", 0, _NOWHERE
    if view := _VIEW.match(text, user.end()):
        return user[1], EventType.SLIDE.value, ("", f"module-{view[1]}")
    kinds = (kind.value for start, kind in _OTHERS.items() if text.startswith(start, user.end()))
    return user[1], next(kinds, 0), _NOWHERE


def _table(source: Source) -> Table | None:
    """Under headings in another language, the columns are known by their order."""
    if table := tables.find(source, "Time", "Event context", "Description"):
        return table
    rows = [table for table in tables.candidates(source) if len(table.header) >= len(_HEADER)]
    if entry := next((row for row in rows if _USER.match(row.header[_DESCRIPTION])), None):
        top = next(row for row in rows if row.separator == entry.separator and row.header[_DESCRIPTION])
        if top is not entry:
            return Table(source, top.separator, top.header_row, _HEADER + top.header[len(_HEADER) :])
    return None


class MoodleLog(ClickImporter):
    name = "moodle-log"
    label = gettext_lazy("Moodle log")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return _table(source) is not None

    def read(self) -> None:
        table = _table(self.source) or tables.closest(self.source, *_HEADER)
        required = ["time", "slide", "description"]
        chunks = table.chunks(table.locate(_COLUMNS, required), required)
        clicks = [click for chunk in chunks for click in self._clicks(chunk)]
        # Moodle puts the newest first, and within a minute only that order tells which page came last.
        self.add_each(clicks if clicks and clicks[0].at < clicks[-1].at else reversed(clicks))
        if clicks and not any(click.at % (60 * SECOND) for click in clicks):
            self.summary.note(_("This log's times are whole minutes, so the time spent on a slide is rough."))

    def _clicks(self, chunk: Chunk) -> Iterator[ReadClick]:
        times, titles = chunk.times("time"), chunk.array("slide", cells.shortened)
        meanings = chunk.array("description", _meaning)
        is_click = np.array([bool(kind) for _user, kind, _place in meanings])
        chunk = chunk.without(~is_click, _("not about viewing an activity or signing in"))
        names = chunk.array("name", cells.shortened)
        is_mapped = "learner" in chunk.positions
        learners = chunk.array("learner", cells.learner) if is_mapped else repeat("")
        columns = (
            chunk.rows.tolist(),
            times[is_click].tolist(),
            titles[is_click],
            meanings[is_click],
            learners,
            names,
        )
        for row, at, title, (user, kind, place), learner, name in zip(*columns, strict=False):
            self.outline.titles.setdefault(place[1], title)
            if not cells.is_nobody(name):
                self.learner_names.setdefault(learner or user, name)
            yield ReadClick(row, learner or user, "", at, kind, place)
