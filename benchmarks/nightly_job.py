"""The whole nightly job, from reading the database to publishing, beside pyBKT fitting and predicting."""

import pandas as pd

from benchmarks import courses, peers
from benchmarks.harness import Bench, seconds
from mastery_app.models import Course
from mastery_app.nightly import runner


def night(*due: Course) -> None:
    runner.raise_for_failures(map(runner.run, due))


def run(bench: Bench) -> None:
    answers = courses.simulate(bench.size(20_000, 1_000_000), bench.size(200, 5000), bench.size(20, 100))
    log = pd.DataFrame(
        {"user_id": answers.learner, "skill_id": answers.component, "correct": answers.score.astype(int)}
    )
    if peer := peers.pybkt(log, log):
        course, theirs = courses.store("nightly", answers), peer["fit"] + peer["predict"]
        bench.ratio("the nightly job", seconds(lambda: night(course)), "pyBKT", theirs, at_most=0.5)
        bench.ratio("a night with no changes", seconds(lambda: night(course)), "pyBKT", theirs, at_most=0.02)
