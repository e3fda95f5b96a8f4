"""The effort-score sweep of 24 thresholds, against a plain Python loop per learner and threshold."""

import numpy as np

from benchmarks import courses
from benchmarks.harness import Bench
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.core.effort_score import Curves, effort_score
from mastery_app.core.sequences import Sequences, Trace

USES_DATABASE = False
THRESHOLDS = np.linspace(0.3, 0.99, 24).tolist()


def plain_loop(sequences: list[list[float]]) -> list[tuple[float, float]]:
    curve = []
    for threshold in THRESHOLDS:
        efforts, following = [], []
        for scores in sequences:
            estimate = 0.0
            for number, score in enumerate(scores, start=1):
                estimate = 0.7 * estimate + (1 - 0.7) * score
                if estimate >= threshold - 1e-9:
                    efforts.append(number)
                    following += scores[number : number + 5]
                    break
        curve.append((sum(efforts) / len(efforts), sum(following) / len(following)))
    return curve


def measure(bench: Bench, mean_length: int) -> None:
    total = bench.size(20_000, 1_000_000)
    answers = courses.simulate(total, 5000, 100, mean_length=mean_length)
    shape = Sequences.grouped_by(answers.learner, answers.component)
    lists = [part.tolist() for part in np.split(answers.score, shape.ends[:-1])]

    def ours() -> Curves:
        trace = Trace(ExponentialMovingAverage(alpha=0.7), Sequences(shape.lengths), answers.score)
        return effort_score(trace, answers.score, THRESHOLDS)

    np.testing.assert_allclose(np.stack([ours().effort[0], ours().score[0]], axis=1), plain_loop(lists))
    what = f"{total:,} answers, {mean_length} per learner and component"
    bench.compare(what, ours, "plain loops", lambda: plain_loop(lists), at_most=1 / 20, rounds=7)


def run(bench: Bench) -> None:
    for mean_length in (10, 50):
        measure(bench, mean_length)
