"""What a waiting upload looks like, and what its columns are taken for, from its first rows alone."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from mastery_app.importers import matching, recognition, uploads
from mastery_app.importers.base import Importer, Reading
from mastery_app.importers.course_setup import SetupFile
from mastery_app.importers.formats.answer_tables import OwnTable
from mastery_app.importers.formats.item_tables import ItemMatrix, ItemTable
from mastery_app.importers.formats.plain_sheets import PlainSheet
from mastery_app.importers.formats.sheets import Sheet
from mastery_app.importers.options import Options
from mastery_app.importers.reading import cells, headings, scores, tables
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.summary import printable
from mastery_app.models import Import

MANY = ("question", "tags")  # the roles that several columns may have
_ROWS_SHOWN = 4


@dataclass
class Column:
    heading: str
    reference: str  # how an option names it
    cells: list[str]
    role: str
    points: float | None
    holds_marks: bool


@dataclass
class Preview:
    importer: type[Importer] | None = None
    problem: str = ""
    columns: list[Column] = field(default_factory=list)
    is_mappable: bool = False
    strangers: list[str] = field(default_factory=list)  # in the first rows, and not enrolled

    def mapped(self, options: Options, roles: Mapping[int, str]) -> Options:
        """The options under which each column is read in its role, and no other is read."""
        references = [(role, self.columns[place].reference) for place, role in roles.items()]
        return replace(
            options,
            format=self._format_for(roles).name,
            columns={role: name for role, name in references if role and role not in MANY},
            questions=[name for role, name in references if role in MANY],
            ignore=[name for role, name in references if not role],
        )

    def _format_for(self, roles: Mapping[int, str]) -> type[Importer]:
        if questions := [self.columns[place] for place, role in roles.items() if role == "question"]:
            known = self.importer if self.importer and issubclass(self.importer, Sheet) else PlainSheet
            return known if all(c.role == "question" for c in questions) else PlainSheet
        if "tags" in roles.values():
            return ItemMatrix
        return OwnTable if "score" in roles.values() else ItemTable


def of(record: Import, options: Options) -> Preview:
    preview = Preview()
    with uploads.beginning(record) as file:
        source = Source(file, record.course.key, options, lambda share: None)
        try:
            reading = _reading(source, preview)
            preview.is_mappable = reading is not None
        except BadFileError as error:
            reading, preview.importer, preview.problem, preview.is_mappable = None, None, str(error), True
        with suppress(BadFileError):  # it is no table, or cannot be opened
            if reading or not source.head.lstrip().startswith(("{", "[")):
                reading = reading or Reading(tables.closest(source), {})
                preview.columns = _columns(reading)
                preview.strangers = _strangers(record, reading) if options.match == "class" else []
    preview.is_mappable &= bool(preview.columns)
    return preview


def _reading(source: Source, preview: Preview) -> Reading | None:
    try:
        importer = recognition.recognise(source, Import.Kind.values)
    except recognition.UnrecognisedError:
        return _best_guess(source)
    if importer is SetupFile:  # it can make the course share evidence with others
        raise BadFileError(_("A whole course's set-up is imported in the site's admin."))
    preview.importer = importer
    return importer.reading(source)


def _best_guess(source: Source) -> Reading:
    """Too unsure to import by, and still a start for someone who checks it."""
    by_row, by_column = OwnTable.reading(source), PlainSheet.reading(source)
    is_long = {"item", "component"} & {*by_row.roles.values()} or "question" not in by_column.roles.values()
    table, roles, points = by_row if is_long else by_column
    if not {"learner", "last_name"} & {*roles.values()} and not is_long:
        free = (n for n in range(len(table.header)) if n not in roles and table.sampled(n))
        roles = {**roles, next(free, 0): "learner"}
    return Reading(table, roles, points)


def _columns(reading: Reading) -> list[Column]:
    table, found = reading.table, []
    stripped = [heading.strip() for heading in table.header]
    times = Counter(stripped)
    for place, heading in enumerate(stripped):
        is_clear = heading.isprintable() and 0 < len(heading) < 100 and times[heading] == 1
        found.append(
            Column(
                printable(heading),
                heading if is_clear else f"#{place + 1}",
                [printable(row[place]) for row in table.sample[:_ROWS_SHOWN]],
                reading.roles.get(place, ""),
                reading.points.get(place),
                any(map(scores.is_mark, table.sampled(place)[:10])),
            )
        )
    return found


def _strangers(record: Import, reading: Reading) -> list[str]:
    places = {role: place for place, role in reading.roles.items()}
    parts = [
        places[role]
        for role in (["learner"] if "learner" in places else ["first_name", "last_name"])
        if role in places
    ]
    names = dict.fromkeys(printable(" ".join(row[n] for n in parts).strip()) for row in reading.table.sample)
    people = [
        name
        for name in names
        if not (cells.is_nobody(name) or tables.simplified(name) in headings.ROW_LABELS)
    ]
    enrolled = matching.in_class(record.course, people)
    return [name for name in people if name not in enrolled]
