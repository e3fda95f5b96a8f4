"""Find the table in a CSV, TSV or xlsx file, and read it a chunk of rows at a time."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Bools, Floats, Ints
from mastery_app.importers.reading import cells, workbooks
from mastery_app.importers.reading.source import MAX_LINE, BadFileError, Source, parsed, too_long

SEPARATORS = ",\t;|"
ROWS_ABOVE_HEADER = 30
FIRST_CELL = "first cell"  # every chunk has this column, where a row of totals has its label
MAX_COLUMNS = 16_384
ROWS_PER_CHUNK = 50_000
MAX_CELLS = 5_000_000  # of a table that is read whole
_ROWS_SAMPLED = 200
_CELLS_SAMPLED = 600_000
_NAMES_LISTED = 20
_CHARACTERS_PER_CHUNK = 16_000_000

T = TypeVar("T")


def simplified(name: str) -> str:
    """Column names are compared without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass
class Table:
    source: Source
    separator: str
    header_row: int
    header: list[str]
    quoted: bool = True  # False: a quote never joins cells or lines
    ragged: bool = False  # True: a row may have more cells than the header
    _check: Callable[[int], None] | None = None

    @cached_property
    def names(self) -> list[str]:
        return [simplified(name) for name in self.header]

    @cached_property
    def numbers(self) -> cells.Numbers:
        return cells.Numbers(self.source.options)

    @cached_property
    def times(self) -> cells.Times:
        return cells.Times(self.source.options)

    def has(self, *names: str) -> bool:
        return all(simplified(name) in self._places for name in names)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            found.setdefault(name, []).append(place)
        return found

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows, for guessing what the columns hold."""
        rows = _first_rows(self.source, self.separator, self.header_row + _ROWS_SAMPLED)[self.header_row :]
        width = len(self.header)
        return list(filter(any, ([c.strip() for c in (row + [""] * width)[:width]] for row in rows)))

    def sampled(self, position: int) -> list[str]:
        """The cells of a column that have a value."""
        return [row[position] for row in self.sample if row[position] not in cells.MISSING]

    def first(self, names: Iterable[str], besides: Collection[int] = ()) -> int | None:
        """The position of the first of these names that the header has."""
        places = (n for name in map(simplified, names) for n in self._places.get(name, ()))
        return next((n for n in places if n not in besides), None)

    def position(self, name: str) -> int:
        """Of a column that the user has named, or numbered as in #3."""
        stripped = [heading.strip() for heading in self.header]
        places = [n for n, heading in enumerate(stripped) if heading == name]
        if not places and re.fullmatch(r"#[1-9]\d{0,4}", name) and int(name[1:]) <= len(self.header):
            return int(name[1:]) - 1
        if len(places := places or self._places.get(simplified(name), [])) > 1:
            problem = _("Two columns have this name. Give the column's number instead, as in #%d.")
            raise BadFileError(problem % (places[0] + 1), self.header_row, name)
        if not places:
            raise self.missing(name)
        return places[0]

    def missing(self, name: str, ours: str = "") -> BadFileError:
        """With `ours`, it says how to map another column to that one."""
        remedy = ours and _("If it has another name there, map it, as in %s=NAME.") % ours
        parsed(self.header_row, name, cells.decoded, "".join(self.header))
        problem = _("The column “%(name).80s” is missing. The header has: %(header).500s.")
        facts = {"name": name, "header": ", ".join(self.header)}
        return BadFileError(f"{problem % facts} {remedy}".strip(), self.header_row)

    @cached_property
    def ignored(self) -> set[int]:
        return set(map(self.position, self.source.options.ignore))

    def locate(self, wanted: Mapping[str, Sequence[str]], required: Collection[str] = ()) -> dict[str, int]:
        """The position of each of our columns, by the first of its names or by the user's mapping."""
        mapping = self.source.options.columns
        if unknown := mapping.keys() - wanted.keys():
            facts = {"name": min(unknown), "names": ", ".join(wanted)}
            raise BadFileError(_("“%(name).80s” cannot be mapped. This format has: %(names)s.") % facts)
        found = {ours: self.position(name) for ours, name in mapping.items()}
        for ours, names in wanted.items():
            taken = {*found.values(), *self.ignored}
            if ours not in found and (place := self.first(names, taken)) is not None:
                if self.first([self.header[place]], {place, *taken}) is not None:
                    raise BadFileError(_("Two columns have this name."), self.header_row, self.names[place])
                found[ours] = place
            elif ours in required and ours not in found:
                raise self.missing(names[0], ours)
        return found

    def listed(self, positions: Iterable[int]) -> str:
        """Their headings, for a message."""
        names = [Truncator(" ".join(self.header[n].split())).chars(60) or f"#{n + 1}" for n in positions]
        more = _(" and %d more") % (len(names) - _NAMES_LISTED) if len(names) > _NAMES_LISTED else ""
        return ", ".join(names[:_NAMES_LISTED]) + more

    def note_unused(self, positions: Mapping[str, int]) -> None:
        """A misspelt name would otherwise drop its column without a word."""
        used = set(positions.values())
        if unused := [n for n, name in enumerate(self.header) if name.strip() and n not in used]:
            self.source.summary.note(_("Columns not read: %s.") % self.listed(unused))

    def rows(self, needed: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Each row with its number, as wide as the header. Fewer than `needed` cells are an error."""
        width, number, summary = len(self.header), self.header_row, self.source.summary
        self._characters = self._row_start = 0
        try:
            for number, row in enumerate(self._below_header(), self.header_row + 1):
                self._row_start = self._characters
                if not (row and (row[0].strip() or "".join(row).strip())) or row == self.header:
                    continue
                if len(row) != width:
                    row = self._fitted(row, number, needed)
                summary.rows += 1
                yield number, row
        except csv.Error as error:
            problem = _("A quotation mark is not closed, or text follows it (%s).") % error
            raise BadFileError(problem, number + 1) from error
        except _RowTooLongError:
            raise too_long(number + 1) from None

    def chunks(self, positions: Mapping[str, int], required: Collection[str] = ()) -> Iterator["Chunk"]:
        """Only the columns that `locate` found are kept."""
        return self._chunks(positions, required, ROWS_PER_CHUNK, _CHARACTERS_PER_CHUNK)

    def whole(
        self, positions: Mapping[str, int], check: Callable[[int], None] | None = None
    ) -> "Chunk | None":
        """All rows at once, where a cell's meaning depends on the rest of its column.

        `check` is given the number of characters read so far, and may refuse it.
        """
        self._check = check
        chunks = self._chunks(positions, (), MAX_CELLS // len(positions), 40 * MAX_CELLS)
        first = next(chunks, None)
        self._most_rows = 1
        if next(chunks, None) is not None:
            problem = _("The sheet has more than the limit of %s cells. Split it by learners.")
            raise BadFileError(problem % f"{MAX_CELLS:,}")
        return first

    def _chunks(
        self, positions: Mapping[str, int], required: Collection[str], most_rows: int, most_characters: int
    ) -> Iterator["Chunk"]:
        self._most_rows, wanted = most_rows, {**positions, FIRST_CELL: 0}
        pick = itemgetter(*wanted.values())
        places = {position: n for n, position in enumerate(wanted.values())}  # each once, among those picked
        rows = self.rows(max((positions[name] + 1 for name in required), default=0))
        read = 0
        while True:
            numbers, picked = [], []
            for number, row in islice(rows, self._most_rows):
                numbers.append(number)
                picked.append(pick(row))
                if self._characters - read > most_characters:
                    break
            if not numbers:
                return
            read = self._characters
            found = {position: coded(list(map(itemgetter(n), picked))) for position, n in places.items()}
            columns = {name: found[position] for name, position in wanted.items()}
            if not self.quoted:
                columns = {name: (c, list(map(_unquoted, texts))) for name, (c, texts) in columns.items()}
            yield Chunk(self, positions, np.array(numbers), columns)

    def _below_header(self) -> Iterator[list[str]]:
        if self.source.is_workbook:
            return islice(workbooks.rows(self.source), self.header_row, None)
        lines = self._lines()
        for _row in islice(_reader(lines, self.separator), self.header_row):
            pass
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return _reader(lines, self.separator, quoting=quoting, strict=True)

    def _lines(self) -> Iterator[str]:
        for line in self.source.lines():
            self._characters += len(line)
            if self._check:
                self._check(self._characters)
            if self._characters - self._row_start > MAX_LINE:
                raise _RowTooLongError
            yield line

    def _fitted(self, row: list[str], number: int, needed: int) -> list[str]:
        width = len(self.header)
        if len(row) < needed and not self.source.is_workbook:
            raise BadFileError(_("The row ends before this column."), number, self.header[needed - 1])
        if not self.ragged and "".join(row[width:]).strip():
            problem = _("There are %(cells)d cells under %(width)d column names. Is a separator not quoted?")
            raise BadFileError(problem % {"cells": len(row), "width": width}, number)
        return row + [""] * (width - len(row))


class _RowTooLongError(Exception):
    """A quoted cell goes on for line after line."""


def _reader(lines: Any, separator: str, **dialect: Any) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('""', "")
    return text[1:-1].replace('""', '"') if is_quoted else text


def _first_rows(source: Source, separator: str, count: int) -> list[list[str]]:
    found: list[list[str]] = []
    with suppress(csv.Error):
        rows = _reader(io.StringIO(source.head), separator) if separator else workbooks.rows(source)
        size = 0
        for row in islice(rows, count):
            if (size := size + len(row)) > _CELLS_SAMPLED:
                break
            found.append(row)
    return found


def candidates(source: Source) -> list[Table]:
    """Each of the first rows as a header, under each separator."""
    if "tables" not in source.cache:
        found = [
            Table(source, separator, number, row)
            for separator in ([""] if source.is_workbook else SEPARATORS)
            for number, row in enumerate(_first_rows(source, separator, ROWS_ABOVE_HEADER + 1), start=1)
            if 1 < len(row) <= MAX_COLUMNS
        ]
        source.cache["tables"] = sorted(found, key=lambda table: table.header_row)
    return source.cache["tables"]


def find(source: Source, *names: str) -> Table | None:
    """The table whose header has all these names."""
    return next((table for table in candidates(source) if table.has(*names)), None)


def closest(source: Source, *names: str) -> Table:
    """The table whose header has most of these names, and of those that the user has mapped."""
    given = (*names, *source.options.columns.values(), *source.options.questions)
    wanted = set(map(simplified, given)) - {""}
    if not (tables := candidates(source)):
        raise BadFileError(_("There is no table here: expected a row of column names."))
    # A header may leave its corner empty, and is then no narrower than the rows below it.
    return max(tables, key=lambda t: (len(wanted.intersection(t.names)), 1 + sum(map(bool, t.names[1:]))))


def coded(values: Sequence[T]) -> tuple[Ints, list[T]]:
    """The distinct values, and for each row which of them it has."""
    distinct = list(dict.fromkeys(values))
    if len(distinct) == len(values):
        return np.arange(len(values)), distinct
    code = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(code.__getitem__, values), np.int64, len(values)), distinct


@dataclass
class Chunk:
    """Some rows, by column. Each distinct text is parsed once, and a column that is absent is empty."""

    table: Table
    positions: Mapping[str, int]
    rows: Ints  # their numbers in the file
    _columns: dict[str, tuple[Ints, list[str]]]

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, name: str) -> tuple[Ints, list[str]]:
        return self._columns.get(name) or (np.zeros(len(self), np.int64), [""] * bool(len(self)))

    def parse(self, name: str, parser: Callable[[str], T]) -> tuple[Ints, list[T]]:
        """Like `coded`, with each text parsed. A `ValueError` is given its row and column."""
        codes, texts = self.texts(name)
        values: list[T] = []
        try:
            values.extend(map(parser, texts))
        except ValueError as error:
            raise self.error(codes == len(values), name, error) from error
        return codes, values

    def array(self, name: str, parser: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
        codes, values = self.parse(name, parser)
        return np.fromiter(values, dtype, len(values))[codes]

    def keys(self, name: str) -> np.ndarray:
        """An array of strings."""
        return self.array(name, cells.key)

    def numbers(self, name: str, parser: Callable[[str], float] | None = None) -> Floats:
        """NaN where there is none."""
        self.table.numbers.learn(self.texts(name)[1])
        return self.array(name, parser or self.table.numbers, np.float64)

    def times(self, name: str) -> Ints:
        """Microseconds, and NO_TIME where there is none."""
        self.table.times.learn(self.texts(name)[1])
        return self.array(name, self.table.times, np.int64)

    def joined(self, name: str, other: str, join: Callable[[str, str], str]) -> "Chunk":
        """With a column's cells replaced by what they make together with another's."""
        (codes, texts), (other_codes, other_texts) = self.texts(name), self.texts(other)
        pairs, new_codes = np.unique(codes * len(other_texts) + other_codes, return_inverse=True)
        new = [
            join(texts[a], other_texts[b]) for a, b in (divmod(n, len(other_texts)) for n in pairs.tolist())
        ]
        return replace(self, _columns=self._columns | {name: (new_codes, new)})

    def error(self, where: Bools, name: str, problem: object) -> BadFileError:
        column = self.table.header[self.positions[name]].strip() if name in self.positions else name
        return BadFileError(problem, int(self.rows[where.argmax()]), column)

    def refuse(self, where: Bools, name: str, problem: str) -> None:
        """Stop at the first of these rows, if any. The problem may quote the cell as %(text)r."""
        if where.any():
            codes, texts = self.texts(name)
            raise self.error(where, name, problem % {"text": texts[codes[where.argmax()]][:80]})

    def without(self, where: Bools, reason: str) -> "Chunk":
        """Skip these rows, and say why in the summary."""
        self.table.source.summary.skip(reason, self.rows[where].tolist())
        return self.only(~where)

    def only(self, where: Bools) -> "Chunk":
        if where.all():
            return self
        columns = {}
        for name, (codes, texts) in self._columns.items():
            new_codes, used = coded(codes[where].tolist())
            columns[name] = new_codes, [texts[code] for code in used]
        return Chunk(self.table, self.positions, self.rows[where], columns)
