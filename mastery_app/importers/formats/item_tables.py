"""The components of items: a row for each pair, or a matrix with a column for each component."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.importers.answers import in_quiz
from mastery_app.importers.base import Reading
from mastery_app.importers.course_setup import SetupImporter, check_size
from mastery_app.importers.formats.sheets import chosen_questions
from mastery_app.importers.reading import cells, component_lists, headings, tables
from mastery_app.importers.reading.source import BadFileError, Source, parsed
from mastery_app.importers.reading.tables import Chunk, Table
from mastery_app.models import Item, Learner

_WORDS = dict.fromkeys(("x", "y", "yes", "true", "✓", "✔"), 1.0) | dict.fromkeys(("n", "no", "false"), 0.0)
_NUMBERS = cells.Numbers.lenient()


def _weight(text: str) -> float:
    """NaN for anything but a number, a tick or an empty cell."""
    if (word := text.strip().lower()) in _WORDS or text.strip() in cells.MISSING:
        return _WORDS.get(word, 0)
    try:
        return _NUMBERS(text)
    except ValueError:
        return math.nan


def _flag(text: str) -> bool:
    if (weight := _weight(text)) not in (0, 1):
        raise ValueError(_("Expected 1 or x for a tag, and 0 or nothing for none, not %.80r.") % text)
    return bool(weight)


def _is_tag(text: str) -> bool:
    """Any weight above 0 is."""
    return _weight(text) > 0 or _flag(text)


def _holds_flags(table: Table, place: int) -> bool:
    texts = [row[place] for row in table.sample if row[place] and not headings.is_total(row[0])]
    return 2 * sum(_weight(text) in (0, 1) for text in texts) > len(texts)


class _Tags(SetupImporter):
    def tag(self, item: str, components: Iterable[str], name: str) -> None:
        entry = self.entries.setdefault("items", {}).setdefault(
            in_quiz(self.options.quiz, item), {"pinned": True}
        )
        entry.setdefault("components", []).extend(components)
        if name:
            entry["name"] = name
        for component in components:
            self.entries.setdefault("components", {}).setdefault(component, {})

    def rows_of(self, table: Table, positions: dict[str, int]) -> Chunk | None:
        table.note_unused(positions)
        if (chunk := table.whole(positions, check_size)) is None:
            return None
        return chunk.without(chunk.array(tables.FIRST_CELL, headings.is_total, bool), _("a row of totals"))

    def count_strangers(self) -> None:
        """Tags for "Q1" do nothing for the answers to "Quiz 1: Q1"."""
        if known := set(Item.objects.filter(course__key=self.source.course).values_list("key", flat=True)):
            label = _("Items that the course does not have yet (the option “quiz” may be missing)")
            self.summary.count(label, len(self.entries.get("items", {}).keys() - known))


class ItemTable(_Tags):
    name = "items"
    label = gettext_lazy("Table of items and their components")
    columns = {
        "item": ["item", *headings.ITEM],
        "component": headings.COMPONENT,
        "item_name": ["item_name", "question_text", "text"],
        "component_name": ["component_name"],
        "value": ["value", "weight", "required", "relevant", "tagged"],
    }

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Two more columns might be a learner and a score, so such a table must name this format."""
        if not (source.options.columns.keys() <= cls.columns.keys() and tables.candidates(source)):
            return False
        table = cls._table(source)
        found = table.locate(cls.columns)
        others = [
            name for n, name in enumerate(table.names) if name and n not in {*found.values(), *table.ignored}
        ]
        return (
            {"item", "component"} <= found.keys()
            and len(others) < 2
            and not {*others} & {*headings.LEARNER, *headings.SCORE}
        )

    @classmethod
    def _table(cls, source: Source) -> Table:
        return tables.closest(source, *(name for names in cls.columns.values() for name in names))

    @classmethod
    def reading(cls, source: Source) -> Reading:
        table = cls._table(source)
        return Reading(table, {place: name for name, place in table.locate(cls.columns).items()})

    def read(self) -> None:
        table = self._table(self.source)
        positions = table.locate(self.columns, ("item", "component"))
        for place in set(range(len(table.header))) - {*positions.values(), *table.ignored}:
            if (
                "value" not in positions
                and _holds_flags(table, place)
                and 0 in map(_weight, table.sampled(place))
                and not self.options.format
            ):
                problem = _(
                    "If this column says which rows are tags, map it to value. If not, ignore it (--ignore)."
                )
                raise BadFileError(problem, table.header_row, table.header[place])
        if (chunk := self.rows_of(table, positions)) is None:
            return
        if "value" in positions:
            chunk = chunk.without(~chunk.array("value", _is_tag, bool), _("its value is 0"))
        listed = partial(component_lists.listed, self.source)
        chunk = chunk.without(~chunk.array("component", listed, bool), _("no component"))
        names = (chunk.array(name, cells.display_name) for name in ("item_name", "component_name"))
        rows = zip(
            chunk.array("item", cells.required_key), chunk.array("component", listed), *names, strict=True
        )
        for item, components, item_name, component_name in rows:
            self.tag(item, components, item_name)
            if len(components) == 1 and component_name:
                self.entries["components"][components[0]]["name"] = component_name
        self.count_strangers()


class ItemMatrix(_Tags):
    name = "item-matrix"
    label = gettext_lazy("Matrix of items by components")
    columns = {
        "item": ItemTable.columns["item"],
        "item_name": ItemTable.columns["item_name"],
        "component": [],
    }

    @classmethod
    def _located(cls, source: Source) -> tuple[Table, dict[str, int], list[int]]:
        """The option "questions" may choose the components' columns, as it does a sheet's."""
        table = tables.closest(source, *cls.columns["item"])
        found = table.locate(cls.columns)
        found.pop("component", None)  # it is one of many
        free = [
            n for n, name in enumerate(table.names) if name and n not in {*found.values(), *table.ignored}
        ]
        free = [n for n in free if table.names[n] not in headings.SUMMARY_COLUMNS]
        flagged = [n for n in free if _holds_flags(table, n) or not table.sampled(n)]
        return table, found, chosen_questions(table) or flagged

    @classmethod
    def recognises(cls, source: Source) -> bool:
        if not (source.options.columns.keys() <= cls.columns.keys() and tables.candidates(source)):
            return False
        table, found, topics = cls._located(source)
        of_others = {*headings.LEARNER, *headings.SCORE, *headings.COMPONENT}
        return (
            "item" in found
            and sum(bool(table.sampled(n)) for n in topics) > 1
            and not of_others.intersection(table.names)
        )

    @classmethod
    def reading(cls, source: Source) -> Reading:
        table, found, topics = cls._located(source)
        return Reading(table, {place: name for name, place in found.items()} | dict.fromkeys(topics, "tags"))

    def read(self) -> None:
        table, found, topics = self._located(self.source)
        found.setdefault("item", 0)
        topics = [n for n in topics if n != found["item"]]
        if (chunk := self.rows_of(table, found | {f"topic {n}": n for n in topics})) is None or not topics:
            raise BadFileError(
                _("Expected a column for each component, with 1 or x where an item trains it.")
            )
        names = np.array(
            [parsed(table.header_row, table.header[n], cells.required_key, table.header[n]) for n in topics],
            object,
        )
        flags = np.column_stack([chunk.array(f"topic {n}", _flag, bool) for n in topics])
        self._refuse_answers(names, flags)
        self.summary.skip(_("no component"), chunk.rows[~flags.any(axis=1)].tolist())
        rows = zip(
            chunk.array("item", cells.required_key),
            flags,
            chunk.array("item_name", cells.display_name),
            strict=True,
        )
        for item, trains, name in rows:
            if trains.any():
                self.tag(item, names[trains].tolist(), name)
        self.count_strangers()

    def _refuse_answers(self, names: np.ndarray, flags: np.ndarray) -> None:
        """A sheet of marks that has been turned on its side looks much the same."""
        learners = Learner.objects.filter(course__key=self.source.course)
        known = {name for row in learners.values_list("outside_id", "name") for name in row}
        is_dense = len(names) > 4 and flags.size > 0 and flags.mean() > 0.5
        if not self.options.format and (is_dense or (known >= set(names) and not "".join(names).isdecimal())):
            problem = _(
                "These columns may be learners with their marks. If so, turn the sheet to have a row for "
                "each learner. If they are components, set the option “format” to item-matrix."
            )
            raise BadFileError(problem)
