"""`mastery_import`, progress included, against a bare `bulk_create` of the same rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.core.management import call_command

from benchmarks import courses
from benchmarks.harness import Bench, peak_megabytes, seconds
from benchmarks.yardsticks import bulk_create_again
from mastery_app.models import Answer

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
    megabytes = peak_megabytes()
    assert Answer.objects.count() == size

    theirs = bulk_create_again(Answer)
    bench.ratio(f"importing {size:,} answers", ours, "bulk_create", theirs, at_most=1 / 2)
    bench.figure("peak memory", megabytes, "MB", at_most=1024)
