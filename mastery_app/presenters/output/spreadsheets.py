"""Write a table as CSV, JSON or xlsx, in such a way that users' text stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from types import SimpleNamespace
from typing import IO, Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from django.utils.translation import gettext as _

from mastery_app.conf import MOST_XLSX_ROWS
from mastery_app.core.errors import MasteryError
from mastery_app.core.json_data import plain
from mastery_app.presenters.output.tables import Table

CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MOST_XLSX_COLUMNS = 16_384
_STARTS_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def records(table: Table) -> Iterator[dict[str, Any]]:
    return (dict(zip(table.columns, map(plain, row), strict=True)) for row in table.rows)


def json_pieces(table: Table) -> Iterator[str]:
    encode = DjangoJSONEncoder(ensure_ascii=False).encode
    yield "["
    for number, record in enumerate(records(table)):
        yield (",\n" if number else "") + encode(record)
    yield "]\n"


def write_text(table: Table, file_format: str, write: Callable[[str], object]) -> None:
    if file_format == "json":
        for piece in json_pieces(table):
            write(piece)
        return
    writer = csv.writer(SimpleNamespace(write=write))
    writer.writerow(map(_csv_cell, table.columns))
    writer.writerows(map(_csv_cell, row) for row in table.rows)


def write(table: Table, file_format: str, file: IO[bytes]) -> None:
    if file_format == "xlsx":
        _write_xlsx(table, file)
        return
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    write_text(table, file_format, text.write)
    text.detach()


def _flat(value: Any) -> Any:
    value = plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _csv_cell(value: Any) -> Any:
    if value is None or (isinstance(value, str) and not value):  # most of a large class's grid
        return value
    value = _flat(value)
    if isinstance(value, str):
        return f"'{value}" if _STARTS_FORMULA.match(value) else value
    return value.isoformat() if isinstance(value, datetime) else value


def _write_xlsx(table: Table, file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table.columns) > _MOST_XLSX_COLUMNS:
        raise MasteryError(_("This table has more columns than a spreadsheet holds. Export it as CSV."))
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        value = _flat(value)
        if isinstance(value, datetime) and timezone.is_aware(value):
            return timezone.make_naive(value)
        if not isinstance(value, str):
            return value
        value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
        if not value.startswith(("=", "#")):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
        return text

    sheet.append([cell(name) for name in table.columns])
    for number, row in enumerate(table.rows, start=2):
        if number > MOST_XLSX_ROWS:
            sheet.close()
            raise MasteryError(_("This table has more rows than a spreadsheet holds. Export it as CSV."))
        sheet.append([cell(value) for value in row])
    book.save(file)
