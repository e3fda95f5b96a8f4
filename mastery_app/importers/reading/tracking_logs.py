"""The lines of an Open edX tracking log."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _

from mastery_app.importers.reading import cells, json_records
from mastery_app.importers.reading.json_records import text_at
from mastery_app.importers.reading.source import BadFileError, Source, parsed
from mastery_app.importers.reading.source_courses import SourceCourses

_COURSE_KEY = re.compile(r"(course|ccx)-v1:.+|[^/]+/[^/]+/[^/]+")
_AS_DOCUMENT = re.compile(r"\s*(\[\s*\{|\{\s*\n)")  # a tool has made an array of it, or indented it
_BLOCK_KEY = re.compile(r"(?P<ccx>ccx-)?block-v1:(?P<course>[^/\s]{1,255}?)\+type@")

# It follows every grade that is published, even an external grader's, whose request has no user.
GRADE_CHANGED = "edx.grades.problem.submitted"


def is_tracking_log(source: Source) -> bool:
    return '"event_type"' in source.head and '"event_source"' in source.head and "{" in source.head


@dataclass(slots=True)
class LogEvent:
    row: int
    learner: str  # empty only for `GRADE_CHANGED`
    type: str
    at: int
    payload: dict[str, Any]  # empty unless it is an object, or a string that holds one
    data: dict[str, Any]


def events(source: Source, wanted: Callable[[str, str], bool], otherwise: str) -> Iterator[LogEvent]:
    """The events of signed-in users that `wanted(event_type, event_source)` accepts.

    The rest are skipped, with `otherwise` as the reason. A log holds all the courses of a site.
    """
    options, skip, times = source.options, source.summary.skip, cells.Times(source.options)
    if options.match == "email":
        raise BadFileError(_("A tracking log names users by username and primary key, not by address."))
    only = options.source_course or (source.course if _COURSE_KEY.fullmatch(source.course) else "")
    courses = SourceCourses(source, only)
    for row, data in _objects(source):
        kind = text_at(data, "event_type")
        if not wanted(kind, text_at(data, "event_source")):
            skip(otherwise, row)
            continue
        learner = text_at(data, "context", "user_id") if options.match == "pk" else text_at(data, "username")
        learner = "" if cells.is_nobody(learner) else learner  # the platform writes "anonymous"
        payload = _payload(data, row)
        courses.see(row, course := _course(data, payload))
        if not learner.strip() and kind != GRADE_CHANGED:
            skip(_("nobody was signed in"), row)
        elif only and course != only:
            skip(_("another course"), row)
        else:
            at = parsed(row, "time", times, text_at(data, "time") or text_at(data, "timestamp"))
            yield LogEvent(row, parsed(row, "username", cells.key, learner), kind, at, payload, data)
    courses.report()


def _course(data: dict[str, Any], payload: dict[str, Any]) -> str:
    """The platform takes it from an address under /courses/, which the learning front end does not use."""
    if course := text_at(data, "context", "course_id") or text_at(payload, "course_id"):
        return course
    texts = (text_at(data, "event_type"), text_at(data, "page"), text_at(payload, "id"))
    block = _BLOCK_KEY.search(unquote(" ".join(texts)))
    return f"{'ccx' if block['ccx'] else 'course'}-v1:{block['course']}" if block else ""


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    if _AS_DOCUMENT.match(source.head):
        yield from json_records.records(source, "events")
        return
    has_events = False
    for row, line in enumerate(source.lines(), start=1):
        if line.isspace() or line.lstrip().startswith("#"):
            continue
        source.summary.rows += 1
        try:
            data = json_records.decode(line, row, line.index("{"))[0]  # syslog puts a prefix before it
        except ValueError:
            source.summary.skip(_("not valid JSON, as when the platform cuts a long line"), row)
        else:
            has_events |= "event_type" in data
            yield row, data
    if not has_events:
        raise BadFileError(_("No line holds a whole event. A tracking log has one JSON object a line."))


def _payload(data: dict[str, Any], row: int) -> dict[str, Any]:
    payload = data.get("event")
    if isinstance(payload, str):
        try:
            payload = json_records.decode(payload.strip(), row)[0]
        except ValueError:
            return {}
    return payload if isinstance(payload, dict) else {}
