"""How well slipped and stuck tell learners apart: in simulation, and on the real logs in MASTERY_DATA."""

import os
from pathlib import Path

import numpy as np

from benchmarks.answer_logs import LOGS, as_sample, read_log
from benchmarks.harness import Bench
from mastery_app.core import concerns
from mastery_app.core.arrays import TOLERANCE, Floats, Ints
from mastery_app.core.concerns import Concern
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.rules import backends

USES_DATABASE = False
STEADY_FOR, FALLEN_FOR = 60, 10


def after_each_answer(rule: MasteryRule, sequences: Sequences, scores: Floats) -> tuple[np.ndarray, Ints]:
    """The concern, and the number of answers since mastery, which is negative before it."""
    estimates, rows = Trace(rule.criterion, sequences, scores).estimates, np.arange(len(scores))
    met = np.where(estimates >= rule.threshold - TOLERANCE, rows, len(rows))
    since = rows - np.minimum.reduceat(met, sequences.starts)[sequences.owner]
    missed = concerns.windows(sequences, concerns.is_miss(rule, scores), rows)
    counted = np.clip(since, 0, concerns.WINDOW)
    return concerns.concern(rule, sequences.position + 1, estimates, since >= 0, missed, counted), since


def simulated_slips(rule: MasteryRule, learners: int) -> tuple[float, float]:
    """How much of the time a master at 90% shows as slipped, and how many who then fall to 50% do."""
    chances = np.repeat([0.9, 0.5], [STEADY_FOR, FALLEN_FOR])
    scores = np.random.default_rng(0).random((learners, len(chances))) < chances
    found, since = after_each_answer(rule, Sequences([len(chances)] * learners), scores.ravel().astype(float))
    slipped, mastered = (found == Concern.SLIPPED).reshape(scores.shape), (since >= 0).reshape(scores.shape)
    steady = slipped[:, :STEADY_FOR][mastered[:, :STEADY_FOR]]
    unsuspected = mastered[:, STEADY_FOR - 1] & ~slipped[:, STEADY_FOR - 1]
    return steady.mean(), slipped[unsuspected, STEADY_FOR:].any(axis=1).mean()


def on_a_real_log(bench: Bench, rule: MasteryRule, folder: Path, name: str) -> None:
    log = read_log(folder, name)
    sample = as_sample(log, log["skill_id"].max() + 1)
    sequences, running = sample.sequences, np.cumsum(sample.scores)
    found, since = after_each_answer(rule, sequences, sample.scores)
    rows = np.arange(len(found))
    following = np.minimum(sequences.ends[sequences.owner] - 1 - rows, FOLLOW_UP)
    right = running[rows + following] - running
    could_be_stuck = (since < 0) & (sequences.position + 1 >= concerns.MISSES_WHEN_STUCK)
    groups = {
        "stuck": found == Concern.STUCK,
        "not stuck, unmastered after six answers or more": could_be_stuck & (found != Concern.STUCK),
        "long practice": found == Concern.LONG_PRACTICE,
        "slipped": found == Concern.SLIPPED,
        "mastered, not slipped": (since >= 0) & (found == Concern.NONE),
    }
    bench.figure(f"{name}: pairs of a learner and a topic", len(sequences) / 1000, "thousand")
    for group, chosen in groups.items():
        ever, at_the_end = len(np.unique(sequences.owner[chosen])), chosen[sequences.ends - 1].sum()
        bench.figure(
            f"{name}, {group} ({ever} pairs at some time, {at_the_end} at the end): next five right",
            100 * right[chosen].sum() / following[chosen].sum(),
            "%",
        )


def run(bench: Bench) -> None:
    for criterion in ("ema", "ncc", "bkt"):
        rule = backends.build_rule({"criterion": criterion})
        false_alarms, found = simulated_slips(rule, bench.size(2000, 20_000))
        bench.figure(f"{criterion}: steady at 90%, shown as slipped", 100 * false_alarms, "%", at_most=5)
        bench.figure(f"{criterion}: fallen to 50%, not shown within 10", 100 - 100 * found, "%", at_most=20)
    for name in LOGS if (folder := os.environ.get("MASTERY_DATA")) else ():
        on_a_real_log(bench, backends.build_rule({"criterion": "ema"}), Path(folder or "", "answers"), name)
