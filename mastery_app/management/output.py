"""Write a table to standard output or to a file."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from django.core.management.base import CommandError, OutputWrapper

from mastery_app.presenters.output import spreadsheets
from mastery_app.presenters.output.tables import Table


def add_output_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=spreadsheets.CONTENT_TYPES, help="By default, the file's ending, or else csv."
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="By default, standard output.")


def write_table(table: Table, file_format: str | None, path: Path | None, stdout: OutputWrapper) -> None:
    ending = path.suffix.lower().removeprefix(".") if path else ""
    file_format = file_format or (ending if ending in spreadsheets.CONTENT_TYPES else "csv")
    if path:
        _write_file(table, file_format, path)
    elif file_format != "xlsx":
        spreadsheets.write_text(table, file_format, lambda text: stdout.write(text, ending=""))
    elif stdout.isatty():
        raise CommandError("A spreadsheet cannot go to a terminal. Add --output FILE.")
    else:
        spreadsheets.write(table, file_format, getattr(stdout, "buffer", sys.stdout.buffer))


def _write_file(table: Table, file_format: str, path: Path) -> None:
    # A failure must not leave half a table, nor destroy last night's.
    is_stream = path.exists() and not path.is_file()
    draft = path if is_stream else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            spreadsheets.write(table, file_format, file)
        if not is_stream:
            draft.replace(path)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if not is_stream:
            draft.unlink(missing_ok=True)
