"""Clicks in xAPI statements: the video profile, and the common verbs for pages and sessions."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics.core.event_types import EventType
from course_metrics.importers.clicks import ClickImporter, ReadClick, video_seconds
from course_metrics.models import Slide
from mastery_app.importers.reading import cells, xapi
from mastery_app.importers.reading.json_records import dig, text_at
from mastery_app.importers.reading.source import Source, parsed

# By the last part of the verb's id, in which the vocabularies agree.
_VERBS = {
    EventType.SLIDE: "initialized launched experienced viewed view opened open accessed read resumed watched",
    EventType.PLAY: "played play",
    EventType.PAUSE: "paused",
    EventType.SEEK: "seeked",
    EventType.HEARTBEAT: "interacted progressed completed",
    EventType.BACKGROUND: "terminated suspended exited closed close",
    EventType.LOGIN: "logged-in loggedin",
    EventType.LOGOUT: "logged-out loggedout",
}
_TYPES = {verb: kind.value for kind, verbs in _VERBS.items() for verb in verbs.split()}
_NOT_SLIDES = {"course", "lms", "application", "cmi.interaction", "question", "objective", "competency"}
_VIDEO = "https://w3id.org/xapi/video/extensions/"
_CMI5_SESSION = "https://w3id.org/xapi/cmi5/context/extensions/sessionid"
_MOST_COURSES_NAMED = 20


def _ending(iri: str) -> str:
    return iri.rstrip("/").rpartition("/")[2].lower()


def _kind(activity: Any) -> str:
    return _ending(text_at(activity, "definition", "type"))


class XapiClicks(ClickImporter):
    name = "xapi"
    label = gettext_lazy("xAPI statements")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return xapi.is_xapi(source)

    def read(self) -> None:
        statements = xapi.Statements(self.source)
        self._courses: set[str] = set()
        self.add_each(self._clicks(statements))
        self.voided_ids = statements.voided
        only = self.options.source_course
        if self._courses and (only not in self._courses if only else len(self._courses) > 1):
            note = _("The log holds these courses: %s. The option “source course” reads just one.")
            self.summary.note(note % ", ".join(sorted(self._courses)))

    def _clicks(self, statements: xapi.Statements) -> Iterator[ReadClick]:
        other_verb = _("not about viewing a page or a video")
        for statement in statements:
            kind = _TYPES.get(_ending(statement.verb))
            if kind in (EventType.LOGIN, EventType.LOGOUT):
                yield ReadClick(statement.row, statement.learner, statement.id, statement.at, kind, ("", ""))
            elif kind is None or not statement.activity or _kind(statement.data["object"]) in _NOT_SLIDES:
                self.summary.skip(other_verb, statement.row)
            elif (unit := self._unit(statement)) is None:
                self.summary.skip(_("another course"), statement.row)
            else:
                yield self._click(statement, kind, unit)

    def _unit(self, statement: xapi.Statement) -> str | None:
        """The first activity around it that is no course. None if it is in a course that is not wanted."""
        units, courses = [], set()
        for activity in statement.context_activities("parent", "grouping"):
            key = parsed(statement.row, "context.contextActivities", cells.shortened, text_at(activity, "id"))
            if (kind := _kind(activity)) == "course":
                courses.add(key)
            elif key and kind not in _NOT_SLIDES:
                units.append(key)
                self._learn_title(statement.row, key, activity)
        if len(self._courses) < _MOST_COURSES_NAMED:
            self._courses |= courses
        only = self.options.source_course
        if only and only not in courses and only not in units:
            return None
        return next((unit for unit in units if unit != only), "")

    def _learn_title(self, row: int, key: str, activity: Any) -> None:
        if key not in self.outline.titles and (names := dig(activity, "definition", "name")):
            name = text_at(names, next(iter(names))) if isinstance(names, dict) else ""
            self.outline.titles[key] = parsed(row, "definition.name", cells.shortened, name)

    def _click(self, statement: xapi.Statement, kind: int, unit: str) -> ReadClick:
        row, slide, data = statement.row, statement.activity, statement.data
        result, context = (dig(data, part, "extensions") for part in ("result", "context"))
        self._learn_title(row, slide, data["object"])
        facts = self.outline.slides[slide]
        if "kind" not in facts and _kind(data["object"]) == "video":
            facts["kind"] = Slide.Kind.VIDEO.value
        if "expected_seconds" not in facts:
            length = video_seconds(dig(context, f"{_VIDEO}length") or dig(result, f"{_VIDEO}length"))
            if Slide.SHORTEST <= length <= Slide.LONGEST:
                facts["expected_seconds"] = length
        # Closing one page must not hide another, so without a session each is a tab of its own.
        session = text_at(context, f"{_VIDEO}session-id") or text_at(context, _CMI5_SESSION)
        tab = parsed(row, "context.extensions", cells.shortened, session) or slide
        names = ("time-from", "time-to") if kind == EventType.SEEK else ("time",)
        seconds = (video_seconds(dig(result, _VIDEO + name)) for name in names)
        return ReadClick(
            row, statement.learner, statement.id, statement.at, kind, (unit, slide), tab, *seconds
        )
