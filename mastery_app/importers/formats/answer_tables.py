"""Tables with one answer a row: ours, any other by a column mapping, and two from research."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers.answers import AnswerImporter, Coded
from mastery_app.importers.reading import cells, tables
from mastery_app.importers.reading.source import Source
from mastery_app.importers.reading.tables import Chunk

SKILL_SEPARATOR = "~~"
_WORDS = dict.fromkeys(("true", "yes", "correct", "right"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "incorrect", "wrong"), 0.0)


class AnswerTable(AnswerImporter):
    one_time_is_none = True
    columns: ClassVar[Mapping[str, Sequence[str]]]  # for each of ours, the names that it may have
    required: ClassVar[tuple[str, ...]] = ("learner", "item", "score")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return any(
            all(any(map(table.has, cls.columns[name])) for name in cls.required)
            for table in tables.candidates(source)
        )

    def read(self) -> None:
        table = tables.closest(self.source, *(name for names in self.columns.values() for name in names))
        for chunk in table.chunks(table.locate(self.columns, self.required), self.required):
            self.read_chunk(chunk)

    def read_chunk(self, chunk: Chunk) -> None:
        raise NotImplementedError

    def graded(self, chunk: Chunk) -> tuple[Chunk, Floats]:
        """The rows that have a score, and their scores from 0 to 1."""

        def points(text: str) -> float:
            word = text.strip().lower()
            return _WORDS[word] if word in _WORDS else chunk.table.numbers(word.removesuffix("%") or text)

        def own_maximum(text: str) -> float:
            word = text.strip().lower()
            return 1 if word in _WORDS else 100 if word.endswith("%") else math.nan

        for name in ("score", "max_score", "response_time"):
            chunk.table.numbers.learn(chunk.texts(name)[1])
        chunk = chunk.without(chunk.array("score", lambda t: t.strip() in cells.MISSING, bool), _("no score"))
        if "max_score" in chunk.positions:
            chunk = chunk.without(chunk.numbers("max_score") == 0, _("worth no points"))
        maximum = chunk.array("score", own_maximum, np.float64)
        maximum = np.where(np.isnan(maximum), chunk.numbers("max_score"), maximum)
        maximum[np.isnan(maximum)] = self.options.max_score or 1
        chunk.refuse(maximum < 0, "max_score", _("Expected a number above 0, not %(text)r."))
        earned = chunk.numbers("score", points)
        problem = _(
            "Expected a score from 0 to 1, or to the maximum, not %(text)r. For points, set the option "
            "“max score” or map a column to max_score."
        )
        chunk.refuse(~((earned >= 0) & (earned <= maximum)), "score", problem)
        return chunk, earned / maximum


def required_key(text: str) -> str:
    if not (key := cells.key(text)):
        raise ValueError(_("This cell must not be empty."))
    return key


def component_keys(keys: Sequence[str]) -> tuple[str, ...]:
    if len(distinct := tuple(sorted(set(filter(None, keys))))) > inputs.MAX_COMPONENTS_PER_ANSWER:
        raise ValueError(_("An answer trains at most %d components.") % inputs.MAX_COMPONENTS_PER_ANSWER)
    return distinct


def listed_components(text: str) -> tuple[str, ...]:
    return component_keys([cells.key(part) for part in text.split(SKILL_SEPARATOR)])


def hint_counts(chunk: Chunk) -> Ints:
    hints = np.nan_to_num(chunk.numbers("hints"))
    problem = _("Expected a whole number from 0 to %(limit)d, not %%(text)r.") % {"limit": inputs.MAX_HINTS}
    chunk.refuse((hints < 0) | (hints > inputs.MAX_HINTS) | (hints != hints.round()), "hints", problem)
    return hints.astype(np.int64)


def durations(chunk: Chunk, parser: Callable[[str], float]) -> Floats:
    """Research logs hold negative response times where a clock was wrong."""
    values = chunk.numbers("response_time", parser)
    chunk.table.source.summary.count(_("Negative response times, left out"), (values < 0).sum())
    return np.where(values < 0, np.nan, values)


def _number_key(text: str) -> str:
    """A column of ids with a gap in it comes out of pandas as 12.0."""
    key = cells.key(text)
    return "" if key in cells.MISSING else re.sub(r"^(\d+)[.,]0+$", r"\1", key)


def _ids(chunk: Chunk, name: str) -> Coded:
    return chunk.parse(name, lambda text: required_key(_number_key(text)))


def _skill_ids(text: str) -> tuple[str, ...]:
    return component_keys([_number_key(part) for part in text.split(SKILL_SEPARATOR)])


class OwnTable(AnswerTable):
    name = "table"
    label = gettext_lazy("Table of answers (CSV, TSV or xlsx)")
    columns = {
        "learner": ["learner"],
        "component": ["component", "components"],
        "item": ["item"],
        "score": ["score"],
        "max_score": ["max_score"],
        "time": ["time", "timestamp"],
        "graded_at": ["graded_at"],
        "order": ["order"],
        "response_time": ["response_time"],
        "hints": ["hints"],
        "key": ["key"],
    }

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Also a table that lacks one column, so that the message can name it."""
        nearly = any(sum(map(table.has, cls.required)) > 1 for table in tables.candidates(source))
        return nearly or bool(source.options.columns.keys() & {"learner", "score"})

    def read_chunk(self, chunk: Chunk) -> None:
        chunk.table.note_unused(chunk.positions)
        chunk, score = self.graded(chunk)
        response_time = chunk.numbers("response_time")
        chunk.refuse(response_time < 0, "response_time", _("Expected 0 or more seconds, not %(text)r."))
        given: dict[str, Callable[[], np.ndarray]] = {
            "key": lambda: chunk.keys("key"),
            "graded_at": lambda: chunk.times("graded_at"),
            "order": lambda: chunk.numbers("order"),
            "hints": lambda: hint_counts(chunk),
        }
        self.add(
            chunk.rows,
            chunk.parse("learner", required_key),
            chunk.parse("item", required_key),
            chunk.parse("component", listed_components),
            score=score,
            at=chunk.times("time"),
            response_time=response_time,
            **{name: read() for name, read in given.items() if name in chunk.positions},
        )


class Assistments(AnswerTable):
    name = "assistments"
    label = gettext_lazy("ASSISTments")
    required = (*AnswerTable.required, "order")
    columns = {
        "learner": ["user_id"],
        "item": ["problem_id"],
        "score": ["correct"],
        "order": ["order_id", "problem_log_id"],
        "component": ["skill_name", "skill"],
        "skill_id": ["skill_id"],
        "original": ["original"],
        "time": ["start_time"],
        "response_time": ["ms_first_response"],
        "hints": ["hint_count"],
    }

    def read_chunk(self, chunk: Chunk) -> None:
        chunk = chunk.without(chunk.numbers("original") == 0, _("a scaffolding question"))
        chunk, score = self.graded(chunk)
        order = chunk.numbers("order", chunk.table.numbers.whole)
        chunk.refuse(np.isnan(order), "order", _("This cell must not be empty."))
        names, ids = (chunk.array(name, _skill_ids) for name in ("component", "skill_id"))
        self.add(
            chunk.rows,
            _ids(chunk, "learner"),
            _ids(chunk, "item"),
            tables.coded([name or number for name, number in zip(names, ids, strict=True)]),
            score=score,
            order=order,
            key=np.array([f"assistments:{number:.17g}" for number in order.tolist()], object),
            at=chunk.times("time"),
            response_time=durations(chunk, chunk.table.numbers.whole) / 1000,
            hints=hint_counts(chunk),
        )


class ResearchTable(AnswerTable):
    """The layout in which knowledge-tracing benchmarks are shared."""

    name = "research"
    label = "user_id, item_id, timestamp, correct, skill_id"
    columns = {
        "learner": ["user_id"],
        "item": ["item_id"],
        "score": ["correct"],
        "time": ["timestamp"],
        "component": ["skill_id"],
    }

    def read_chunk(self, chunk: Chunk) -> None:
        chunk, score = self.graded(chunk)
        # These files often count seconds from their first answer, which gives an order but no date.
        order = chunk.array("time", _counter, np.float64)
        is_dated = np.isnan(order)
        at = np.full(len(chunk), NO_TIME)
        at[is_dated] = chunk.only(is_dated).times("time")
        self.add(
            chunk.rows,
            _ids(chunk, "learner"),
            _ids(chunk, "item"),
            chunk.parse("component", _skill_ids),
            score=score,
            at=at,
            order=order,
        )


def _counter(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return number if abs(number) < cells.FIRST_TIMESTAMP else math.nan
