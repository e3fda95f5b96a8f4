"""A dry run, a repeated import and an undo, each against the import itself."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, seconds
from benchmarks.imports import import_file, write_file
from mastery_app.importers import runs
from mastery_app.models import Import


def run(bench: Bench) -> None:
    with TemporaryDirectory() as folder:
        write_file(path := Path(folder) / "answers.csv", bench.size(50_000, 1_000_000))
        dry = import_file(path, "c", "--dry-run")
        first = import_file(path, "c")
        bench.ratio("a dry run", dry, "the import", first)
        bench.ratio("the same file again", import_file(path, "c"), "the import", first)
    record = Import.objects.get()
    bench.ratio("undoing it", seconds(lambda: runs.undo(record.course, record.pk)), "the import", first)
