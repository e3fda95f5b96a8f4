"""xAPI statements: who, what, when, and which are voided."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.importers.reading import cells, json_records
from mastery_app.importers.reading.json_records import dig, text_at
from mastery_app.importers.reading.source import BadFileError, Source, parsed
from mastery_app.importers.reading.source_courses import SourceCourses

VOIDED = "http://adlnet.gov/expapi/verbs/voided"


def is_xapi(source: Source) -> bool:
    head = source.head.lstrip()
    return head[:1] in ("{", "[") and '"actor"' in head and '"verb"' in head


def ending(iri: str) -> str:
    """The last part of a verb's or a type's id, in which the vocabularies agree."""
    return iri.rstrip("/").rpartition("/")[2].lower()


def kind_of(activity: Any) -> str:
    return ending(text_at(activity, "definition", "type"))


def name_of(activity: Any, row: int) -> str:
    """In the first of its languages."""
    names = dig(activity, "definition", "name")
    name = text_at(names, next(iter(names))) if isinstance(names, dict) and names else ""
    return parsed(row, "definition.name", cells.shortened, name)


@dataclass(slots=True)
class Statement:
    row: int
    id: str  # empty if it has none
    learner: str
    verb: str
    activity: str
    at: int  # NO_TIME if it has none
    data: dict[str, Any]

    def context_activities(self, *kinds: str) -> Iterator[Any]:
        """Of the kinds "parent", "grouping", "category" and "other"."""
        for kind in kinds:
            found = dig(self.data, "context", "contextActivities", kind)
            yield from found if isinstance(found, list) else [found] if found else []

    def surroundings(self) -> dict[str, Any]:
        """Its parents and then its groupings, by their keys."""
        return {
            key: activity
            for activity in self.context_activities("parent", "grouping")
            if (
                key := parsed(self.row, "context.contextActivities", cells.shortened, text_at(activity, "id"))
            )
        }


class Statements:
    """Iterate over it once. `voided` then holds the ids that the file voids, in it or in another file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._times = cells.Times(source.options)
        self.voided: set[str] = set()
        self.courses = SourceCourses(source, source.options.source_course)

    def __iter__(self) -> Iterator[Statement]:
        for row, record in json_records.records(self._source, "statements"):
            # Some record stores export each statement inside a record of their own.
            data = record if "verb" in record else record.get("statement") or record.get("_source")
            verb = text_at(data, "verb", "id")
            if not isinstance(data, dict) or not verb:
                raise BadFileError(_("A statement must have a verb."), row, "verb.id")
            if verb == VOIDED:
                self.voided.add(parsed(row, "object.id", cells.key, text_at(data, "object", "id")).lower())
                self.voided.discard("")
            elif not cells.is_nobody(learner := self._actor(data.get("actor"))):
                moment = text_at(data, "timestamp") or text_at(data, "stored")
                yield Statement(
                    row,
                    parsed(row, "id", cells.key, text_at(data, "id")).lower(),
                    parsed(row, "actor", cells.key, learner),
                    verb,
                    parsed(row, "object.id", cells.shortened, text_at(data, "object", "id")),
                    parsed(row, "timestamp", self._times, moment),
                    data,
                )
            else:
                self._source.summary.skip(_("the actor is a group or has no id"), row)
        self.courses.report()

    def is_in_wanted_course(self, statement: Statement, around: dict[str, Any]) -> bool | None:
        """`around` is its `surroundings`. None if it names no course, and so does not say."""
        courses = [key for key, activity in around.items() if kind_of(activity) == "course"]
        for course in courses:
            self.courses.see(statement.row, course)
        if not self.courses.only or any(map(self.courses.is_wanted, around)):
            return True
        return False if courses else None

    def _actor(self, actor: Any) -> str:
        if dig(actor, "objectType") == "Group":
            return ""
        account = text_at(actor, "account", "name")
        address = text_at(actor, "mbox").lower().removeprefix("mailto:")
        known = (address, account) if self._source.options.match == "email" else (account, address)
        return (known[0] or known[1] or text_at(actor, "mbox_sha1sum") or text_at(actor, "openid")).strip()
