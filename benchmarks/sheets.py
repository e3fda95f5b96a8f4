"""A sheet of learners by questions, against the same simulated answers with a row for each."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Bench, peak_megabytes
from benchmarks.imports import import_file
from mastery_app.models import Answer, Course

QUESTIONS = 200


def write_files(folder: Path, learners: int) -> None:
    scores = np.random.default_rng(0).choice(["0", "0.5", "1"], (learners, QUESTIONS), p=[0.25, 0.05, 0.7])
    with (folder / "sheet.csv").open("w") as sheet, (folder / "rows.csv").open("w") as rows:
        sheet.write(f"learner,name,{','.join(f'Q{n}' for n in range(QUESTIONS))}\n")
        rows.write("learner,item,score\n")
        for learner, own in enumerate(scores.tolist()):
            sheet.write(f"s{learner},Learner {learner},{','.join(own)}\n")
            rows.writelines(f"s{learner},Q{n},{score}\n" for n, score in enumerate(own))


def run(bench: Bench) -> None:
    learners = bench.size(250, 5000)
    with TemporaryDirectory() as folder:
        write_files(Path(folder), learners)
        # The sheet comes second, into tables that are no longer empty, and pays for loading pandas.
        by_row, by_column = (
            import_file(Path(folder, f"{name}.csv"), name, "--component=all") for name in ("rows", "sheet")
        )
    for course in Course.objects.all():
        assert Answer.objects.filter(learner__course=course).count() == learners * QUESTIONS
    what = f"a sheet of {learners:,} learners by {QUESTIONS} questions"
    bench.ratio(what, by_column, "a row for each answer", by_row, at_most=1.5)
    bench.figure("peak memory", peak_megabytes(), "MB", at_most=1024)
