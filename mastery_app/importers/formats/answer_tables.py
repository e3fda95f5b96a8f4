"""Tables with one answer a row: what their formats share, and ours, which reads any by its headings."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import IO, ClassVar

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers.answers import AnswerImporter, Coded
from mastery_app.importers.base import Reading
from mastery_app.importers.reading import cells, component_lists, headings, people, scores, tables
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.reading.tables import Chunk, Table, simplified

_TURNS = 1000  # more answers than anyone gives within a retry interval


class AnswerTable(AnswerImporter):
    one_time_is_none = True
    columns: ClassVar[Mapping[str, Sequence[str]]]  # for each of ours, the names that it may have
    required: ClassVar[tuple[str, ...]] = ("learner", "item", "score")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return source.options.columns.keys() <= cls.columns.keys() and any(
            all(any(map(table.has, cls.columns[name])) for name in cls.required)
            for table in tables.candidates(source)
        )

    @classmethod
    def located(cls, source: Source) -> tuple[Table, dict[str, int]]:
        table = tables.closest(source, *(name for names in cls.columns.values() for name in names))
        return table, table.locate(cls.columns, cls.required)

    def read(self) -> None:
        table, positions = self.located(self.source)
        table.note_unused(positions)
        for chunk in table.chunks(positions, [name for name in self.required if name in positions]):
            self.read_chunk(without_totals(chunk))

    def read_chunk(self, chunk: Chunk) -> None:
        raise NotImplementedError

    def graded(self, chunk: Chunk) -> tuple[Chunk, Floats]:
        """The rows that have a score, and their scores from 0 to 1."""
        for name in ("score", "max_score", "response_time"):
            chunk.table.numbers.learn(chunk.texts(name)[1])
        chunk = chunk.without(np.isnan(scores.marks(chunk, "score")[0]), _("no score"))
        is_free = (chunk.numbers("max_score") == 0) | (scores.marks(chunk, "score")[1] == 0)
        chunk = chunk.without(is_free, _("worth no points"))
        earned, maximum = scores.marks(chunk, "score")
        maximum = np.where(np.isnan(maximum), chunk.numbers("max_score"), maximum)
        maximum[np.isnan(maximum)] = self.options.max_score or 1
        chunk.refuse(maximum < 0, "max_score", _("Expected a number above 0, not %(text)r."))
        problem = _(
            "Expected a score from 0 to 1, or to the maximum, not %(text)r. For points, set the option "
            "“max score” or map a column to max_score."
        )
        chunk.refuse((earned < 0) | (earned > maximum), "score", problem)
        return chunk, earned / maximum


def without_totals(chunk: Chunk) -> Chunk:
    """Its word stands in the learner's cell, or in the first cell of a row that names nobody."""
    totals = chunk.array("learner", headings.is_total, bool)
    if (labelled := chunk.array(tables.FIRST_CELL, headings.is_total, bool)).any():
        totals |= labelled & chunk.array("learner", cells.is_nobody, bool)
    return chunk.without(totals, _("a row of totals"))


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
        "clock": [],
        "graded_at": ["graded_at"],
        "order": ["order"],
        "response_time": ["response_time"],
        "hints": ["hints"],
        "key": ["key"],
        "name": ["learner_name"],
        "first_name": [],
        "last_name": [],
        "item_name": ["item_name"],
    }

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self._turns: Counter[tuple[str, str]] = Counter()
        self._skills: dict[str, str] = {}  # by the item that stands for one turn at it

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Also a table that lacks one column, so that the message can name it."""
        if not tables.candidates(source):
            return False
        nearly = any(sum(map(table.has, cls.required)) > 1 for table in tables.candidates(source))
        if nearly or source.options.columns.keys() & {"learner", "score"}:
            return True
        return source.options.columns.keys() <= cls.columns.keys() and not cls._lacking(*cls.guessed(source))

    @classmethod
    def guessed(cls, source: Source) -> tuple[Table, dict[str, int]]:
        """Other headings are tried only where ours do not suffice, so that a file is always read alike."""
        ours = [name for names in cls.columns.values() for name in names]
        table = tables.closest(source, *ours, *headings.LEARNER, *headings.ITEM, *headings.SCORE)
        found = table.locate(cls.columns)
        if found.keys() >= set(cls.required):
            return table, found
        if "time" not in source.options.columns and "date" in table.names:
            found.pop("time", None)  # it may be the time of day
        usual = {"item": headings.ITEM, "component": headings.COMPONENT, "score": headings.SCORE}
        for name, names in (usual | {"max_score": headings.MAXIMUM}).items():
            if (
                name not in found
                and (place := table.first(names, {*found.values(), *table.ignored})) is not None
            ):
                found[name] = place
        taken = {*found.values(), *table.ignored}
        when = {} if "time" in found else headings.times(table, taken)
        return table, headings.person(table, taken, source.options.match, found) | when | found

    @classmethod
    def _lacking(cls, table: Table, found: Mapping[str, int]) -> list[str]:
        stand_ins = {"item": "component" in found, "learner": "last_name" in found}
        return [name for name in cls.required if name not in found and not stand_ins.get(name)]

    @classmethod
    def located(cls, source: Source) -> tuple[Table, dict[str, int]]:
        table, found = cls.guessed(source)
        for name in cls._lacking(table, found):
            raise table.missing(name, ours=name)
        for place in found.values():
            if table.names.count(table.names[place]) > 1 and not source.options.columns:
                problem = _("Two columns have this name. If each is a question, set the option “questions”.")
                raise BadFileError(problem, table.header_row, table.header[place])
        if any(
            name not in source.options.columns and table.names[n] not in map(simplified, cls.columns[name])
            for name, n in found.items()
        ):
            pairs = ", ".join(f"{name}={table.listed([n])}" for name, n in found.items())
            source.summary.note(_("Columns read: %s.") % pairs)
        return table, found

    @classmethod
    def reading(cls, source: Source) -> Reading:
        table, found = cls.guessed(source)
        return Reading(table, {place: name for name, place in found.items()})

    def read_chunk(self, chunk: Chunk) -> None:
        chunk, score = self.graded(chunk)
        response_time = chunk.numbers("response_time")
        chunk.refuse(response_time < 0, "response_time", _("Expected 0 or more seconds, not %(text)r."))
        given: dict[str, Callable[[], np.ndarray]] = {
            "key": lambda: chunk.array("key", cells.optional_key),
            "graded_at": lambda: chunk.times("graded_at"),
            "order": lambda: chunk.numbers("order"),
            "hints": lambda: hint_counts(chunk),
        }
        shown = people.names(chunk)
        if "learner" in chunk.positions:
            learner = chunk.parse("learner", cells.learner)
        else:
            chunk.refuse(shown == "", "last_name", _("This cell must not be empty."))
            learner = tables.coded(shown.tolist())
        if people.has_names(chunk):
            self.learner_names |= people.by_key(learner, shown)
        components = chunk.parse("component", partial(component_lists.listed, self.source))
        at = people.times(chunk)
        if chunk.positions.get("item") in (None, chunk.positions.get("component")):
            item = self._turns_at(chunk, learner, at)
        else:
            item = chunk.parse("item", cells.required_key)
        if "item_name" in chunk.positions:
            self.item_names |= people.by_key(item, chunk.array("item_name", cells.display_name))
        self.add(
            chunk.rows,
            learner,
            item,
            components,
            score=score,
            at=at,
            response_time=response_time,
            **{name: read() for name, read in given.items() if name in chunk.positions},
        )

    def _turns_at(self, chunk: Chunk, learner: Coded, at: Ints) -> Coded:
        """Without items, a learner's first answer on a skill is one item, their second another, and so on.

        As tries at a single item, most would be quick retries. Answers without a time never are.
        """
        self.summary.note(_("The file names no questions, so each answer counts as one to another question."))
        codes, skills = chunk.parse("component", lambda text: cells.required_key(cells.shortened(text)))
        items = []
        for who, code, moment in zip(learner[0].tolist(), codes.tolist(), at.tolist(), strict=True):
            item = skill = skills[code]
            if moment != NO_TIME:
                turn = self._turns[learner[1][who], skill]
                self._turns[learner[1][who], skill] += 1
                self._skills[item := f"{skill[:245]} #{turn % _TURNS + 1}"] = skill
            items.append(item)
        return tables.coded(items)

    def item_identity(self, read: str) -> str:
        return super().item_identity(self._skills.get(read, read))
