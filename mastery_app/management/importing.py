"""The command line that the import commands of both apps share."""

import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.management.base import CommandError
from tqdm import tqdm

from mastery_app import catalog
from mastery_app.importers import runs
from mastery_app.importers.options import CHOICES, Options, parse_columns, parse_points
from mastery_app.management.base import MasteryCommand
from mastery_app.models import Import


class ImportCommand(MasteryCommand):
    kinds: tuple[str, ...]

    def add_arguments(self, parser: ArgumentParser) -> None:
        action = parser.add_mutually_exclusive_group()
        action.add_argument("file", nargs="?", type=Path, metavar="FILE", help="It may be gzipped.")
        action.add_argument("--undo", type=int, metavar="NUMBER", help="Take back an earlier import.")
        action.add_argument("--list", action="store_true", help="Show the course's imports.")
        add = parser.add_argument
        add("--course", required=True, metavar="KEY")
        add("--dry-run", action="store_true", help="Show what would be read and skipped. Store nothing.")
        formats = [importer.name for importer in runs.importers(self.kinds)]
        add("--format", choices=formats, help="By default, it is recognised from the contents.")
        add("--match", choices=CHOICES["match"], help="Link learners to the site's accounts.")
        add("--column", action="append", metavar="OURS=THEIRS", help="Map a column, as in learner=Student.")
        add("--ignore", action="append", metavar="COLUMN", help="Do not read this column.")
        add("--source-course", metavar="KEY", help="Which of the courses in a tracking log to read.")
        add("--sheet", metavar="NAME", help="Which sheet of a workbook to read. By default, the first.")
        add("--time-zone", metavar="NAME", help="Of times that name none. By default, the site's.")
        add("--dates", choices=CHOICES["dates"], help="How to read 01/02/2024, if no other date shows it.")
        add("--decimal", choices=CHOICES["decimal"], help="How to read 1,234, if no other number shows it.")
        add("--encoding", metavar="NAME", help="Of text without a byte-order mark. By default, UTF-8.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["file"]:
            lines = list(self._import(Path(options["file"]), options))
        elif options["list"]:
            imports = catalog.existing_course(options["course"]).imports.order_by("pk")
            lines = [f"{i.pk}\t{i.created_at:%Y-%m-%d}\t{i.get_status_display()}\t{i}" for i in imports]
        elif options["undo"] is None:
            raise CommandError("Name a file, or give --list or --undo.")
        elif options["dry_run"]:
            raise CommandError("--undo has no dry run.")
        else:
            runs.undo(catalog.existing_course(options["course"]), options["undo"])
            lines = [f"Import {options['undo']} is undone."]
        for line in lines if options["verbosity"] else ():
            self.stdout.write(line)

    def _import(self, path: Path, given: dict[str, Any]) -> Iterator[str]:
        chosen = {f.name: given[f.name] for f in fields(Options) if given.get(f.name) is not None}
        chosen["points"] = parse_points(chosen.get("points", []))
        options = Options(columns=parse_columns(given["column"] or []), **chosen)
        record = Import(file_name=path.name.encode(errors="replace").decode()[:255])
        hidden = None if given["verbosity"] else True  # None: unless there is a terminal
        shape = "{l_bar}{bar}| {elapsed}<{remaining}"
        with (
            _opened(path) as file,
            tqdm(total=1, disable=hidden, leave=False, bar_format=shape, file=sys.stderr) as bar,
        ):
            summary = runs.run(
                *(file, record, given["course"], options, self.kinds),
                dry_run=given["dry_run"],
                progress=lambda share: bar.update(max(share - bar.n, 0)),
            )
        yield from summary.lines()
        if given["dry_run"]:
            yield "This was a dry run: nothing was stored."
        elif record.status == Import.Status.DONE:
            yield f"Imported. To take it back: --undo {record.pk}"
        else:
            yield "Nothing new: the course is unchanged."


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
        if not file.seekable():  # a pipe
            pipe, file = file, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, file)
        yield file
