"""Find the table in a CSV, TSV or xlsx file, and read it a chunk of rows at a time."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Bools, Floats, Ints
from mastery_app.importers.reading import cells, workbooks
from mastery_app.importers.reading.source import MAX_LINE, BadFileError, Source, too_long

SEPARATORS = ",\t;|"
ROWS_ABOVE_HEADER = 30
MAX_COLUMNS = 16_384
ROWS_PER_CHUNK = 50_000
_LINES_SEARCHED = 200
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
        return all(simplified(name) in self.names for name in names)

    def locate(self, wanted: Mapping[str, Sequence[str]], required: Collection[str] = ()) -> dict[str, int]:
        """The position of each of our columns, by the first of its names or by the user's mapping."""
        mapping = self.source.options.columns
        if unknown := mapping.keys() - wanted.keys():
            facts = {"name": min(unknown), "names": ", ".join(wanted)}
            raise BadFileError(_("“%(name).80s” cannot be mapped. This format has: %(names)s.") % facts)
        taken = {simplified(name) for name in mapping.values()}
        found = {}
        for ours, names in wanted.items():
            choices = [mapping[ours]] if ours in mapping else [n for n in names if simplified(n) not in taken]
            if name := next(filter(self.has, choices), None):
                if self.names.count(simplified(name)) > 1:
                    raise BadFileError(_("Two columns have this name."), self.header_row, name)
                found[ours] = self.names.index(simplified(name))
            elif ours in required or ours in mapping:
                problem = _(
                    "The column “%(name).80s” is missing. The header has: %(header).500s. If it has another "
                    "name there, map it, as in %(ours)s=NAME."
                )
                facts = {"name": mapping.get(ours, names[0]), "header": ", ".join(self.header), "ours": ours}
                raise BadFileError(problem % facts, self.header_row)
        return found

    def note_unused(self, positions: Mapping[str, int]) -> None:
        """A misspelt name would otherwise drop its column without a word."""
        if unused := [
            name for n, name in enumerate(self.header) if name.strip() and n not in positions.values()
        ]:
            self.source.summary.note(_("Columns not read: %.300s.") % ", ".join(unused).replace("\0", ""))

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
        pick = itemgetter(*positions.values(), 0)
        rows = self.rows(max((positions[name] + 1 for name in required), default=0))
        read = 0
        while True:
            numbers, picked = [], []
            for number, row in islice(rows, ROWS_PER_CHUNK):
                numbers.append(number)
                picked.append(pick(row))
                if self._characters - read > _CHARACTERS_PER_CHUNK:
                    break
            if not numbers:
                return
            read = self._characters
            columns = {name: coded(list(map(itemgetter(n), picked))) for n, name in enumerate(positions)}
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


def candidates(source: Source) -> list[Table]:
    """Each of the first rows as a header, under each separator."""
    if "tables" not in source.cache:
        lines = list(islice(io.StringIO(source.head), _LINES_SEARCHED))
        found = []
        for separator in [""] if source.is_workbook else SEPARATORS:
            rows = _reader(lines, separator) if separator else workbooks.rows(source)
            with suppress(csv.Error):
                for number, row in enumerate(islice(rows, ROWS_ABOVE_HEADER + 1), start=1):
                    if 1 < len(row) <= MAX_COLUMNS:
                        found.append(Table(source, separator, number, row))
        source.cache["tables"] = sorted(found, key=lambda table: table.header_row)
    return source.cache["tables"]


def find(source: Source, *names: str) -> Table | None:
    """The table whose header has all these names."""
    return next((table for table in candidates(source) if table.has(*names)), None)


def closest(source: Source, *names: str) -> Table:
    """The table whose header has most of these names, and of those that the user has mapped."""
    names += tuple(source.options.columns.values())
    if not (tables := candidates(source)):
        raise BadFileError(_("There is no table here: expected a row of column names."))
    return max(tables, key=lambda table: (sum(map(table.has, names)), sum(map(bool, table.names))))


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
            used, new_codes = coded(codes[where].tolist())[::-1]
            columns[name] = new_codes, [texts[code] for code in used]
        return Chunk(self.table, self.positions, self.rows[where], columns)
