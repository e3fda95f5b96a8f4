"""`mastery_import`, progress included, against a bare `bulk_create` of the same rows."""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from mastery_app.models import Answer
from mastery_app.services.storage import bulk

COMPONENTS = 100
_ANSWERS_PER_LEARNER = 200
_PER_BLOCK = 1_000_000


def write_file(path: Path, answers: int) -> None:
    """Our own CSV, of any size, in the order of time within each million rows."""
    with path.open("w", encoding="utf-8") as file:
        file.write("learner,component,item,score,time,response_time\n")
        for block, done in enumerate(range(0, answers, _PER_BLOCK)):
            size = min(_PER_BLOCK, answers - done)
            simulated = courses.simulate(size, size // _ANSWERS_PER_LEARNER, COMPONENTS, seed=block)
            random = np.random.default_rng(block)
            at = simulated.at + random.integers(0, 1_000_000, size)
            for rows in np.array_split(np.argsort(at), 20):
                columns = (
                    simulated.learner[rows] + done // _ANSWERS_PER_LEARNER,
                    simulated.component[rows],
                    simulated.item[rows],
                    simulated.score[rows],
                    np.datetime_as_string(at[rows].astype("datetime64[us]"), timezone="UTC"),
                    random.lognormal(2.5, 0.8, len(rows)),
                )
                line = "learner{},component{},item{},{:g},{},{:.1f}\n".format
                file.writelines(map(line, *(column.tolist() for column in columns)))


def import_file(path: Path, course: str, *options: str) -> float:
    return seconds(lambda: call_command("mastery_import", path, *options, course=course, verbosity=0))


def run(bench: Bench) -> None:
    size = bench.size(50_000, 1_000_000)
    with TemporaryDirectory() as folder:
        write_file(path := Path(folder) / "answers.csv", size)
        ours = import_file(path, "c")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    assert Answer.objects.count() == size

    # The same rows in the order of the file, into the same empty table. Reading them is not timed.
    fields = [field.attname for field in Answer._meta.fields if not field.primary_key]
    rows = list(bulk.raw_rows(Answer.objects.order_by("at").values_list(*fields)))
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [Answer._meta.db_table], allow_cascade=True):
            cursor.execute(statement)

    @transaction.atomic
    def bare() -> None:
        for batch in bulk.batched(rows, 5000):
            Answer.objects.bulk_create(Answer(**dict(zip(fields, row, strict=True))) for row in batch)

    theirs = seconds(bare)
    bench.ratio(f"importing {size:,} answers", ours, "bulk_create", theirs, at_most=1 / 2)
    bench.figure("peak memory", megabytes, "MB", at_most=1024)
