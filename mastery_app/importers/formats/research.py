"""The layouts in which research data sets are shared."""

import math
import re
from functools import partial
from typing import IO

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.core.arrays import Floats
from mastery_app.core.times import NO_TIME
from mastery_app.importers.answers import Coded
from mastery_app.importers.formats.answer_tables import AnswerTable, durations, hint_counts
from mastery_app.importers.reading import cells, component_lists, tables
from mastery_app.importers.reading.source import Source
from mastery_app.importers.reading.tables import Chunk

_PLAIN = re.compile(r"\d{1,30}")  # the usual case, spared the search for separators
_BY_ID = "\0"  # before a skill's id, until its name is known


def _learners(chunk: Chunk) -> Coded:
    return chunk.parse("learner", lambda text: cells.whole_id(cells.learner(text)))


def _items(chunk: Chunk) -> Coded:
    return chunk.parse("item", lambda text: cells.whole_id(cells.required_key(text)))


def _skill_names(text: str) -> tuple[str, ...]:
    return component_lists.distinct(map(cells.whole_id, text.split(component_lists.SEPARATOR)))


def _skill_ids(source: Source, text: str) -> tuple[str, ...]:
    """Several numbers are a list, whatever joins them."""
    if source.options.lists != "none" and re.fullmatch(r"\d+([_;|] ?\d+)+", text.strip()):
        return component_lists.distinct(re.findall(r"\d+", text))
    is_number = cells.whole_id(text).isdecimal() if len(text) < 50 else False
    return component_lists.distinct(
        map(cells.whole_id, [text] if is_number else component_lists.listed(source, text))
    )


def _log_order(chunk: Chunk) -> tuple[Floats, np.ndarray]:
    """The number of each answer in ASSISTments' log, and its key."""
    order = chunk.numbers("order", chunk.table.numbers.whole)
    chunk.refuse(np.isnan(order), "order", _("This cell must not be empty."))
    return order, np.array([f"assistments:{number:.17g}" for number in order.tolist()], object)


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

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self._names: dict[str, str] = {}

    def read_chunk(self, chunk: Chunk) -> None:
        chunk = chunk.without(chunk.numbers("original") == 0, _("a scaffolding question"))
        chunk, score = self.graded(chunk)
        order, keys = _log_order(chunk)
        names = chunk.array("component", _skill_names)
        ids = chunk.array("skill_id", lambda text: _skill_ids(self.source, text))
        codes, pairs = tables.coded(list(zip(names, ids, strict=True)))
        self.add(
            *(chunk.rows, _learners(chunk), _items(chunk), (codes, [self._skills(*pair) for pair in pairs])),
            score=score,
            order=order,
            key=keys,
            at=chunk.times("time"),
            response_time=durations(chunk, chunk.table.numbers.whole) / 1000,
            hints=hint_counts(chunk),
        )

    def _skills(self, names: tuple[str, ...], ids: tuple[str, ...]) -> tuple[str, ...]:
        """A row with several ids has only one's name, so the rows with a single skill name them."""
        if len(ids) > max(len(names), 1):
            return tuple(_BY_ID + number for number in ids)
        if len(names) == len(ids) == 1:
            self._names.setdefault(_BY_ID + ids[0], names[0])
        return names or ids

    def component_key(self, read: str) -> str:
        return self._names.get(read, read.removeprefix(_BY_ID))


class Assistments2015(AnswerTable):
    """It names only the skill builder. Without times, every answer counts."""

    name = "assistments-2015"
    label = gettext_lazy("ASSISTments 2015")
    required = ("learner", "component", "score", "order")
    columns = {
        "learner": ["user_id"],
        "component": ["sequence_id"],
        "score": ["correct"],
        "order": ["log_id"],
    }

    def read_chunk(self, chunk: Chunk) -> None:
        chunk, score = self.graded(chunk)
        order, keys = _log_order(chunk)
        codes, skills = chunk.parse("component", lambda text: cells.whole_id(cells.required_key(text)))
        components = codes, [(skill,) for skill in skills]
        self.add(
            chunk.rows, _learners(chunk), (codes, skills), components, score=score, order=order, key=keys
        )


class ResearchTable(AnswerTable):
    """The layout of knowledge-tracing benchmarks, and Riiid's."""

    name = "research"
    label = "user_id, item_id, timestamp, correct, skill_id"
    columns = {
        "learner": ["user_id"],
        "item": ["item_id", "content_id"],
        "score": ["correct", "answered_correctly"],
        "time": ["timestamp"],
        "component": ["skill_id"],
        "lecture": ["content_type_id"],
    }
    _is_relative: bool | None = None

    def read_chunk(self, chunk: Chunk) -> None:
        (numbers := cells.Numbers(self.options)).learn(chunk.texts("time")[1])
        number = partial(_number, numbers)
        # These files often count from each learner's first answer, which gives an order but no date.
        if self._is_relative is None:
            self._is_relative = any(
                0 < abs(number(t)) < cells.FIRST_TIMESTAMP for t in chunk.texts("time")[1]
            )
        chunk, score = self.graded(chunk.without(chunk.numbers("lecture") == 1, _("a lecture")))
        order = chunk.array("time", number, np.float64)
        if self._is_relative:
            self.summary.note(_("The timestamps count from a start of their own, and give only the order."))
            is_date = np.isnan(order) & chunk.array(
                "time", lambda text: text.strip() not in cells.MISSING, bool
            )
            chunk.refuse(is_date, "time", _("Expected a number like the column's others, not %(text)r."))
            at = np.full(len(chunk), NO_TIME)
        else:
            at, order = chunk.times("time"), np.where(order == 0, 0, np.nan)
        components = chunk.parse("component", lambda text: _skill_ids(self.source, text))
        self.add(chunk.rows, _learners(chunk), _items(chunk), components, score=score, at=at, order=order)


def _number(numbers: cells.Numbers, text: str) -> float:
    try:
        return float(text) if _PLAIN.fullmatch(text) else numbers(text)
    except ValueError:
        return math.nan
