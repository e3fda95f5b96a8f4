"""The rows of an xlsx sheet, as text."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from mastery_app import conf
from mastery_app.conf import MOST_XLSX_ROWS
from mastery_app.importers.reading.source import BadFileError, Source, check_unpacked_size

MAX_UNPACKED_MB = 1000
MAX_SHARED_MB = 50  # all but the sheets is held in memory


def rows(source: Source) -> Iterator[list[str]]:
    try:
        if "sheet" not in source.cache:
            source.cache["sheet"] = _open_sheet(source)
        cells = source.cache["sheet"].iter_rows(values_only=True)
        for _batch in range(0, MOST_XLSX_ROWS, 64):
            with warnings.catch_warnings(action="ignore"):  # about styles and the like
                batch = [list(map(_text, row)) for row in islice(cells, 64)]
            if not batch:
                return
            source.report_position()
            yield from batch
        if next(cells, None) is not None:
            raise BadFileError(_("The sheet has more rows than a spreadsheet can hold."))
    except BadFileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        problem = _("This is not a readable xlsx workbook (%.200s). If it is a zip archive, unpack it.")
        raise BadFileError(problem % error) from error


def _open_sheet(source: Source) -> Any:
    from openpyxl import load_workbook

    with zipfile.ZipFile(source.file) as archive:
        sizes = [(part.filename.startswith("xl/worksheets/"), part.file_size) for part in archive.infolist()]
    check_unpacked_size(sum(size for _sheet, size in sizes), min(MAX_UNPACKED_MB, conf.MAX_UNPACKED_MB()))
    check_unpacked_size(sum(size for is_sheet, size in sizes if not is_sheet), MAX_SHARED_MB)
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(source.file, read_only=True, data_only=True, keep_links=False)
    sheets = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
    name = source.options.sheet or next(iter(sheets))
    facts = {"name": name, "names": ", ".join(sheets)}
    if name not in sheets:
        raise BadFileError(_("There is no sheet “%(name).80s”. The sheets are: %(names).300s.") % facts)
    if len(sheets) > 1:
        note = _("Only the sheet “%(name)s” was read. The option “sheet” chooses among: %(names).300s.")
        source.summary.note(note % facts)
    sheets[name].reset_dimensions()  # some programs state them wrongly
    return sheets[name]


def _text(value: object) -> str:
    if isinstance(value, float):
        # Spelled so that it cannot be taken for a number with a thousands separator.
        text = str(int(value)) if value.is_integer() else repr(value)
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
    return "" if value is None else str(value)
