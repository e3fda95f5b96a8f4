"""Components and their groups from Canvas outcomes and Moodle competencies."""

import html
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, TypeVar

from django.core.exceptions import SuspiciousOperation
from django.utils.html import strip_tags
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import catalog, inputs
from mastery_app.catalog import groups, outline
from mastery_app.core import rule as core_rule
from mastery_app.core.criteria import canvas
from mastery_app.importers.course_setup import SetupImporter, check_size
from mastery_app.importers.reading import cells, tables
from mastery_app.importers.reading.cells import required_key
from mastery_app.importers.reading.source import BadFileError, OnProgress, Source, parsed
from mastery_app.importers.reading.tables import Table
from mastery_app.importers.setup_parts import Rules
from mastery_app.models import Import

T = TypeVar("T")

_CANVAS_DEFAULT_SCALE = 5.0, 3.0  # the most points, and those for mastery
_MOODLE_WIDTH = 14
_MOST_NOTES = 5
_BLOCK_END = re.compile(r"</(p|li|div|h\d|tr)>|<br ?/?>", re.IGNORECASE)


@dataclass
class _Row:
    table: Table
    positions: Mapping[str, int]
    number: int
    cells: list[str]

    def get(self, name: str, parser: Callable[[str], T]) -> T:
        if name not in self.positions:
            return parser("")
        position = self.positions[name]
        return parsed(self.number, self.table.header[position], parser, self.cells[position])


def _rows(table: Table, positions: Mapping[str, int]) -> Iterator[_Row]:
    size = 0
    for number, row in table.rows():
        size += sum(map(len, row)) + len(row)
        check_size(size)
        yield _Row(table, positions, number, row)


def _plain(markup: str) -> str:
    try:
        text = strip_tags(_BLOCK_END.sub("\0", " ".join(inputs.clean_text(markup).split())))
    except (SuspiciousOperation, AssertionError):
        raise ValueError(_("This HTML cannot be read.")) from None
    return "\n".join(filter(None, (line.strip() for line in html.unescape(text).split("\0"))))


def _word(text: str) -> str:
    return text.strip().lower()


class Framework(SetupImporter):
    """A tree of components. `read` gives each an entry and its parents."""

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self.parents: dict[str, str] = {}

    def add_parents(self, key: str, parents: Sequence[str]) -> None:
        if parents:
            self.parents[key] = parents[0]
        if len(set(parents)) > 1:
            self.summary.note(_("What the file puts in several groups is in the first of them."))

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        """A parent that is missing, or that the course already uses as a topic, does not refuse the file."""
        wanted = set(self.parents.values())
        known = catalog.find_ids(outline.listed(record.course), wanted)
        in_use = groups.why_not_groups(known.values())
        missing = wanted - known.keys() - self.entries.get("components", {}).keys()
        for problem in list(in_use.values())[:_MOST_NOTES]:
            self.summary.note(problem)
        for key in sorted(missing)[:_MOST_NOTES]:
            self.summary.note(_("The group %.80r is neither in the file nor in the course.") % key)
        self.entries["groups"] = {
            key: parent
            for key, parent in self.parents.items()
            if parent not in missing and known.get(parent) not in in_use
        }
        self.summary.count(_("Left out of their group"), len(self.parents) - len(self.entries["groups"]))
        return super().write(record, progress, dry_run=dry_run)

    def add_component(self, row: _Row, key: str) -> None:
        entry = {"name": row.get("name", cells.shortened), "description": row.get("description", _plain)}
        if self.entries.setdefault("components", {}).setdefault(key, entry) != entry:
            column = row.table.header[row.positions["key"]]
            raise BadFileError(_("An earlier row has the id %.80r too.") % key, row.number, column)


class CanvasOutcomes(Framework):
    name = "canvas"
    label = gettext_lazy("Canvas outcomes")
    columns = {
        "key": ["vendor_guid"],
        "type": ["object_type"],
        "name": ["title"],
        "description": ["description"],
        "state": ["workflow_state"],
        "method": ["calculation_method"],
        "parameter": ["calculation_int"],
        "mastery_points": ["mastery_points"],
        "ratings": ["ratings"],
        "parents": ["parent_guids"],
    }

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return bool(tables.find(source, "vendor_guid"))

    def read(self) -> None:
        table = tables.closest(self.source, "vendor_guid", "object_type", "title")
        table.ragged = True
        group_rows = {}
        for row in _rows(table, table.locate(self.columns, ("key", "type", "name"))):
            if row.get("state", _word) == "deleted":
                self.summary.skip(_("deleted in Canvas"), row.number)
                continue
            is_group = row.get("type", _is_group)
            self.add_component(row, key := row.get("key", required_key))
            self.add_parents(key, row.get("parents", lambda text: inputs.clean_keys(text.split())))
            if is_group:
                group_rows[key] = row.number
            else:
                self.entries.setdefault("rules", {})[key] = _outcome_rule(row)
        self._leave_out_empty(group_rows)

    def _leave_out_empty(self, group_rows: Mapping[str, int]) -> None:
        """A group with no outcome in it would pass for a topic."""
        filled: set[str] = set()
        for key in self.entries.get("rules", ()):
            while key not in filled:
                filled.add(key)
                key = self.parents.get(key, key)
        for key, number in group_rows.items():
            if key not in filled:
                self.summary.skip(_("a group with no outcomes"), number)
                del self.entries["components"][key]
                self.parents.pop(key, None)


def _is_group(text: str) -> bool:
    return inputs.OneOf(("outcome", "group"))(_word(text)) == "group"


def _method(text: str) -> str:
    return inputs.OneOf(canvas.METHODS)(_word(text) or "decaying_average")


def _ratings(row: _Row) -> list[tuple[float, str]]:
    """Points and descriptions alternate, and spill into the columns without a name."""
    if (start := row.positions.get("ratings")) is None:
        return []
    names = row.table.names
    end = next((n for n in range(start + 1, len(names)) if names[n]), len(row.cells))
    spilled = row.cells[start:end]
    return [
        (
            parsed(row.number, "ratings", _points(row), points),
            parsed(row.number, "ratings", cells.shortened, text),
        )
        for points, text in zip(spilled[::2], [*spilled[1::2], ""], strict=False)
        if points.strip() or text.strip()
    ]


def _points(row: _Row) -> Callable[[str], float]:
    def parser(text: str) -> float:
        if math.isnan(points := row.table.numbers(text)):
            raise ValueError(_("Expected a number, not %.80r.") % text)
        return points

    return parser


def _outcome_rule(row: _Row) -> Any:
    ratings = sorted(_ratings(row), reverse=True)
    most, needed = (ratings[0][0],) * 2 if ratings else _CANVAS_DEFAULT_SCALE
    parameter, stated = (row.get(name, row.table.numbers) for name in ("parameter", "mastery_points"))
    needed = needed if math.isnan(stated) else stated
    number: Any = None if math.isnan(parameter) else int(parameter) if parameter.is_integer() else parameter
    spec = canvas.outcome_spec(row.get("method", _method), number, most, needed)
    named = [
        (text[: core_rule.MAX_LEVEL_NAME].strip(), points) for points, text in ratings if text and points > 0
    ]
    spec["levels"] = dict(named[: core_rule.MAX_LEVELS])
    return parsed(row.number, "calculation_method", lambda given: Rules().clean(given, None), spec)


class MoodleCompetencies(Framework):
    name = "moodle"
    label = gettext_lazy("Moodle competencies")
    columns = {
        "key": ["ID number"],
        "name": ["Short name"],
        "description": ["Description"],
        "framework": ["Is framework"],
        "parent": ["Parent ID number"],
    }

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return bool(tables.find(source, "Parent ID number", "ID number")) or "scaleid" in source.head

    def read(self) -> None:
        table = tables.closest(self.source, "ID number", "Short name")
        if (
            len(table.header) == _MOODLE_WIDTH
            and not table.has("Parent ID number")
            and not self.options.columns
        ):
            # Moodle names the columns in the user's language, and keeps their order.
            positions = {"parent": 0, "key": 1, "name": 2, "description": 3, "framework": 12}
        else:
            positions = table.locate(self.columns, ("key", "name"))
        frameworks = {""}
        for row in _rows(table, positions):
            if row.get("framework", _word) in ("1", "1.0", "true"):
                self.summary.skip(_("the framework itself"), row.number)
                frameworks.add(row.get("key", cells.key))
            else:
                self.add_component(row, key := row.get("key", cells.key) or row.get("name", required_key))
                self.add_parents(key, [row.get("parent", cells.key)])
        # Moodle lets a competency have the ID number of its framework.
        frameworks -= self.entries.get("components", {}).keys()
        self.parents = {key: parent for key, parent in self.parents.items() if parent not in frameworks}
