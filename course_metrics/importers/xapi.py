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
from mastery_app.importers.reading.source_courses import SourceCourses

_VERBS = {
    EventType.SLIDE: "initialized launched experienced viewed view opened open accessed read resumed watched "
    "navigated",
    EventType.PLAY: "played play",
    EventType.PAUSE: "paused",
    EventType.SEEK: "seeked",
    EventType.HEARTBEAT: "interacted progressed completed",
    EventType.BACKGROUND: "terminated suspended exited closed close",
    EventType.LOGIN: "logged-in loggedin login log-in signed-in",
    EventType.LOGOUT: "logged-out loggedout logout log-out signed-out",
}
_TYPES = {verb: kind.value for kind, verbs in _VERBS.items() for verb in verbs.split()}
_NOT_SLIDES = {"course", "lms", "application", "cmi.interaction", "question", "objective", "competency"}
_VIDEO = "https://w3id.org/xapi/video/extensions/"
_CMI5_SESSION = "https://w3id.org/xapi/cmi5/context/extensions/sessionid"
_ENDING_POINT = "http://id.tincanapi.com/extension/ending-point"


def _type(statement: xapi.Statement) -> int | None:
    verb = xapi.ending(statement.verb)
    is_turn = dig(statement.data, "context", "extensions", _ENDING_POINT) is not None
    if verb == "navigated" and is_turn and "type@vertical+" in statement.activity:
        return EventType.BACKGROUND.value  # Open edX's learning front end names the page that was left
    return _TYPES.get(verb)


class XapiClicks(ClickImporter):
    name = "xapi"
    label = gettext_lazy("xAPI statements")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return xapi.is_xapi(source)

    def read(self) -> None:
        statements = xapi.Statements(self.source)
        self.add_each(self._clicks(statements))
        self.voided_ids = statements.voided

    def _clicks(self, statements: xapi.Statements) -> Iterator[ReadClick]:
        other_verb = _("not about viewing a page or a video")
        for statement in statements:
            kind, what = _type(statement), xapi.kind_of(statement.data.get("object"))
            if kind in (EventType.LOGIN, EventType.LOGOUT):
                yield ReadClick(statement.row, statement.learner, statement.id, statement.at, kind, ("", ""))
            elif kind is None or not statement.activity or what in _NOT_SLIDES:
                self.summary.skip(other_verb, statement.row)
            elif statements.is_in_wanted_course(statement, around := statement.surroundings()):
                yield self._click(statement, kind, self._unit(statement.row, around, statements.courses))
            else:
                self.summary.skip(_("another course"), statement.row)

    def _unit(self, row: int, around: dict[str, Any], courses: SourceCourses) -> str:
        """The first activity around it that is no course."""
        for key, activity in around.items():
            if xapi.kind_of(activity) not in _NOT_SLIDES and not (courses.only and courses.is_wanted(key)):
                self._learn_title(row, key, activity)
                return key
        return ""

    def _learn_title(self, row: int, key: str, activity: Any) -> None:
        if key not in self.outline.titles and (name := xapi.name_of(activity, row)):
            self.outline.titles[key] = name

    def _click(self, statement: xapi.Statement, kind: int, unit: str) -> ReadClick:
        row, slide, data = statement.row, statement.activity, statement.data
        result, context = (dig(data, part, "extensions") for part in ("result", "context"))
        self._learn_title(row, slide, data["object"])
        facts = self.outline.slides[slide]
        if "kind" not in facts and xapi.kind_of(data["object"]) == "video":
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
