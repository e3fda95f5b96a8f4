"""Answers in xAPI statements and in Open edX tracking logs."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.utils.dateparse import parse_duration
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.importers.answers import AnswerImporter, ReadAnswer
from mastery_app.importers.formats.answer_tables import component_keys
from mastery_app.importers.reading import cells, tracking_logs, xapi
from mastery_app.importers.reading.json_records import dig, text_at
from mastery_app.importers.reading.source import Source, parsed

# The second is what Open edX sends for a graded problem.
_ANSWER_VERBS = {"http://adlnet.gov/expapi/verbs/answered", "https://w3id.org/xapi/acrossx/verbs/evaluated"}
_COMPONENT_TYPES = ("/objective", "/competency")
_CHECKS = {"problem_check", "save_problem_check"}


def _number(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise ValueError(_("Expected a number, not %.80r.") % (value,))


def _share(earned: float, low: float, high: float) -> float:
    """Penalties and extra credit stop at 0 and 1."""
    return min(1.0, max(0.0, (earned - low) / (high - low)))


class XapiAnswers(AnswerImporter):
    name = "xapi"
    label = gettext_lazy("xAPI statements")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return xapi.is_xapi(source)

    def read(self) -> None:
        statements = xapi.Statements(self.source)
        self.add_each(self._answers(statements))
        self.retracted_keys = statements.voided
        self.summary.count(_("Statements that void another"), len(statements.voided))

    def _answers(self, statements: xapi.Statements) -> Iterator[ReadAnswer]:
        for statement in statements:
            row, result = statement.row, statement.data.get("result")
            if statement.verb not in _ANSWER_VERBS or not statement.activity:
                self.summary.skip(_("not an answer"), row)
            elif (score := parsed(row, "result.score", self._score, result)) is None:
                self.summary.skip(_("no score"), row)
            else:
                names = dig(statement.data, "object", "definition", "name")
                if isinstance(names, dict) and names and statement.activity not in self.item_names:
                    name = text_at(names, next(iter(names)))
                    self.item_names[statement.activity] = parsed(row, "object", cells.shortened, name)
                components = parsed(row, "context.contextActivities", _components, statement)
                seconds = parsed(row, "result.duration", _seconds, text_at(result, "duration"))
                who = statement.learner, statement.activity
                yield ReadAnswer(row, *who, components, score, statement.at, statement.id, seconds)

    def _score(self, result: Any) -> float | None:
        scaled, raw, low, high = (_number(dig(result, "score", n)) for n in ("scaled", "raw", "min", "max"))
        low, high = low or 0, self.options.max_score if high is None else high
        if scaled is not None:
            if abs(scaled) > 1:
                raise ValueError(_("A scaled score lies between -1 and 1, unlike %s.") % scaled)
            return _share(scaled, 0, 1)
        if raw is not None and high is not None and high > low:
            return _share(raw, low, high)
        success = dig(result, "success")
        return float(success) if isinstance(success, bool) else None


def _components(statement: xapi.Statement) -> tuple[str, ...]:
    activities = statement.context_activities("parent", "grouping", "category", "other")
    trained = (a for a in activities if text_at(a, "definition", "type").endswith(_COMPONENT_TYPES))
    return component_keys([cells.shortened(text_at(activity, "id")) for activity in trained])


def _seconds(text: str) -> float:
    """ISO 8601, where players often spell out zero years and months."""
    with suppress(OverflowError):
        duration = parse_duration(text.replace("P0Y", "P").replace("P0M", "P")) if text else None
        if duration is not None and duration.total_seconds() >= 0:
            return duration.total_seconds()
    if text:
        raise ValueError(_("Expected a duration such as PT4.2S, not %.80r.") % text)
    return math.nan


class TrackingLogAnswers(AnswerImporter):
    name = "openedx"
    label = gettext_lazy("Open edX tracking log")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return tracking_logs.is_tracking_log(source)

    def read(self) -> None:
        self.add_each(self._answers())

    def _answers(self) -> Iterator[ReadAnswer]:
        def is_check(kind: str, sender: str) -> bool:
            return kind in _CHECKS and sender == "server"  # the browser's copy has no grade

        for event in tracking_logs.events(self.source, is_check, _("not an answer that the server graded")):
            row, payload = event.row, event.payload
            item = parsed(row, "event.problem_id", cells.shortened, text_at(payload, "problem_id"))
            earned, most = (
                parsed(row, f"event.{n}", _number, payload.get(n)) for n in ("grade", "max_grade")
            )
            if earned is not None and most is not None and most > 0:
                score: float | None = _share(earned, 0, most)
            else:
                score = {"correct": 1.0, "incorrect": 0.0}.get(text_at(payload, "success"))
            if score is None or not item:
                self.summary.skip(_("no score"), row)
                continue
            if name := text_at(event.data, "context", "module", "display_name"):
                self.item_names[item] = parsed(row, "context.module", cells.shortened, name)
            yield ReadAnswer(row, event.learner, item, (), score, event.at)
