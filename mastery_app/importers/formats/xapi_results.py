"""Which xAPI statements are answers, which only sum up others, and which grade an earlier answer anew."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from django.utils.dateparse import parse_duration
from django.utils.translation import gettext as _

from mastery_app.core import capa
from mastery_app.importers.answers import ReadAnswer
from mastery_app.importers.earlier_answers import EarlierAnswers, Pair
from mastery_app.importers.reading import cells, component_lists, xapi
from mastery_app.importers.reading.json_records import dig, number_at, text_at
from mastery_app.importers.reading.lookahead import after_reading_all
from mastery_app.importers.reading.source import Source, parsed

_ANSWERS = {"answered", "evaluated"}  # the second is what Open edX sends for a graded problem
_GRADES = {"scored", "graded"}
_COMPONENT_TYPES = {"objective", "competency"}
_MOODLE_SLOT = "review#slot"
_DAYS = {"Y": 365, "M": 30, "W": 7}
_LONG_UNITS = re.compile(r"(\d{1,9}(?:\.\d+)?)([YMW])")


class _Result(NamedTuple):
    answer: ReadAnswer
    activity: str
    around: tuple[str, ...]
    is_in_course: bool | None
    is_grade: bool
    attempt: str  # where a grade says which attempt it is for


class XapiResults:
    """Iterate over it once."""

    def __init__(self, source: Source, item_names: dict[str, str]) -> None:
        self._source, self._item_names, self._skip = source, item_names, source.summary.skip
        self.statements = xapi.Statements(source)
        self._wholes: set[Pair] = set()  # a learner, and an activity whose parts they have scores for
        self._in_course: set[str] = set()
        self._graded: set[Pair] = set()

    def __iter__(self) -> Iterator[ReadAnswer]:
        grades: list[_Result] = []
        answered: defaultdict[Pair, list[capa.Stored]] = defaultdict(list)
        for result in after_reading_all(filter(None, map(self._result, self.statements))):
            answer = result.answer
            if result.is_in_course is None and self._in_course.isdisjoint(result.around):
                self._skip(_("another course"), answer.row)
            elif (answer.learner, result.activity) in self._wholes:
                self._skip(_("a total of parts that count by themselves"), answer.row)
            elif result.is_grade:
                grades.append(result)
            else:
                if answer.key and (answer.learner, answer.item) in self._graded:
                    answered[answer.learner, answer.item].append(capa.Stored(answer.key, answer.at, True))
                yield answer
        yield from self._under_their_answers_keys(grades, answered)

    def _result(self, statement: xapi.Statement) -> _Result | None:
        row, verb, result = statement.row, xapi.ending(statement.verb), statement.data.get("result")
        what = xapi.kind_of(statement.data.get("object"))
        if verb not in _ANSWERS | _GRADES or not statement.activity or what == "course":
            self._skip(_("not an answer"), row)
            return None
        around = statement.surroundings()
        around.pop(statement.activity, None)
        if (is_in_course := self.statements.is_in_wanted_course(statement, around)) is False:
            self._skip(_("another course"), row)
            return None
        if is_in_course and self.statements.courses.only:
            self._in_course.add(statement.activity)  # its parts may name only it
        if (score := parsed(row, "result.score", self._score, result)) is None or math.isnan(score):
            self._skip(_("no score") if score is None else _("worth no points"), row)
            return None
        item, attempt = _question(statement, around) if what == _MOODLE_SLOT else (statement.activity, "")
        if item not in self._item_names:
            self._item_names[item] = xapi.name_of(statement.data["object"], row)
        self._wholes.update((statement.learner, key) for key in around)
        if verb in _GRADES:
            self._graded.add((statement.learner, item))
        components = parsed(row, "context.contextActivities", _components, statement)
        seconds = parsed(row, "result.duration", _seconds, text_at(result, "duration"))
        answer = ReadAnswer(
            row, statement.learner, item, components, score, statement.at, statement.id, seconds
        )
        return _Result(answer, statement.activity, tuple(around), is_in_course, verb in _GRADES, attempt)

    def _score(self, result: Any) -> float | None:
        """NaN if there was nothing to earn."""
        scaled, raw, low, high = (number_at(result, "score", n) for n in ("scaled", "raw", "min", "max"))
        low, high = low or 0, self._source.options.max_score if high is None else high
        if scaled is not None and abs(scaled) > 1:
            raise ValueError(_("A scaled score lies between -1 and 1, unlike %s.") % scaled)
        if high == low and not scaled:
            return math.nan
        if raw is not None and high is not None and high > low:
            share = capa.share(raw - low, high - low)
            # Moodle spreads its scaled scores from -1 to 1, so that half marks are 0.
            if scaled is None or math.isclose(scaled, 2 * share - 1, abs_tol=1e-4):
                return share
        if scaled is not None:
            return capa.share(scaled, 1)
        success = dig(result, "success")
        return float(success) if isinstance(success, bool) else None

    def _under_their_answers_keys(
        self, grades: list[_Result], answered: dict[Pair, list[capa.Stored]]
    ) -> Iterator[ReadAnswer]:
        """A grade replaces the score of the latest answer before it. With none, it is the answer."""
        known = EarlierAnswers(self._source).of(self._graded)
        for grade in sorted(grades, key=lambda grade: grade.answer.at):
            answer = grade.answer
            if answer.key in self.statements.voided:
                self._skip(_("voided by another statement"), answer.row)
                continue
            theirs = known[answer.learner, answer.item]
            theirs += answered.pop((answer.learner, answer.item), ())
            before = [s for s in theirs if s.at <= answer.at and s.key not in self.statements.voided]
            key = grade.attempt or (max(before, key=lambda s: s.at).key if before else answer.key)
            if key and not before:
                theirs.append(capa.Stored(key, answer.at, True))
            yield answer._replace(key=key)


def _question(statement: xapi.Statement, around: dict[str, Any]) -> tuple[str, str]:
    """Moodle grades a slot of one attempt. Returns that slot of the quiz, and a key for the attempt's."""
    quiz = next((key for key, activity in around.items() if xapi.kind_of(activity) == "assessment"), "")
    slot = parse_qs(statement.activity.partition("?")[2]).get("slot")
    item = cells.shortened(f"{quiz}#slot={slot[0]}") if quiz and slot else statement.activity
    return item, statement.activity


def _components(statement: xapi.Statement) -> tuple[str, ...]:
    activities = statement.context_activities("parent", "grouping", "category", "other")
    trained = (activity for activity in activities if xapi.kind_of(activity) in _COMPONENT_TYPES)
    return component_lists.distinct([cells.shortened(text_at(activity, "id")) for activity in trained])


def _seconds(text: str) -> float:
    """ISO 8601. Django reads its days and less, but not its years, months and weeks."""
    if not text:
        return math.nan
    date, mark, clock = text.partition("T") if text.startswith("P") else ("", "", text)
    with suppress(OverflowError):
        days = sum(float(number) * _DAYS[unit] for number, unit in _LONG_UNITS.findall(date))
        rest = parse_duration(_LONG_UNITS.sub("", date) + mark + clock)
        if rest is not None and not text.startswith("-"):
            return (rest + timedelta(days)).total_seconds()
    raise ValueError(_("Expected a duration such as PT4.2S, not %.80r.") % text)
