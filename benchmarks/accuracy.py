"""How well targets hold on real logs, and how good the advice and the corrected curve are in simulation.

python -m benchmarks.accuracy [--logs FOLDER] [--only targets | advice | defaults]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import held_out
from benchmarks.answer_logs import LOGS, as_sample, read_log
from mastery_app.core.advice import MOSTLY_MASTER, Preferences
from mastery_app.core.criteria import ConsecutiveCorrect, ExponentialMovingAverage
from mastery_app.core.decisions import grid_search
from mastery_app.core.effort_score import effort_score
from mastery_app.core.experiments import AVERAGES
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import (
    HORIZON,
    SCENARIOS,
    BktLearners,
    Cohort,
    Learners,
    LogisticLearners,
    simulate,
)
from mastery_app.core.study import Findings, Study

DEFAULT = MasteryRule(ExponentialMovingAverage(alpha=0.7), 0.9)
FIVE_IN_A_ROW = MasteryRule(ConsecutiveCorrect(), 5)
CLASSES = {
    "1,000 learners": (1000, None),
    "100 learners": (100, None),
    "1,000 who stop": (1000, FIVE_IN_A_ROW),
}
CURVE_THRESHOLDS = (0.5, 0.8, 0.9, 0.95)


def random_scenarios(count: int, seed: int) -> list[Learners]:
    """Half of each kind, with every parameter drawn from about the range that the paper's scenarios span."""
    uniform = np.random.default_rng(seed).uniform
    return [
        BktLearners(
            init=uniform(0.05, 0.4),
            learn=uniform(0.04, 0.4),
            slip=uniform(0.04, 0.35),
            guess=uniform(0.05, 0.45),
        )
        if number % 2
        else LogisticLearners(
            skill=uniform(-2.5, 0.5),
            skill_spread=uniform(0.5, 2),
            gain=(gain := uniform(0.08, 0.6)),
            gain_spread=gain * max(0, uniform(-0.4, 0.7)),
        )
        for number in range(count)
    ]


def analyse(sample: Sample) -> Iterator[Findings]:
    keys = [str(item) for item in range(sample.items.max() + 1)]
    study = Study(sample, [DEFAULT] * sample.group_count, keys, Preferences())
    return (study.of(group) for group in range(sample.group_count))


def sample_of(cohorts: Sequence[Cohort]) -> Sample:
    lengths = [cohort.lengths for cohort in cohorts]
    scores = np.concatenate([cohort.observed()[1] for cohort in cohorts])
    groups = np.repeat(np.arange(len(cohorts)), [len(each) for each in lengths])
    return Sample.of_scores(Sequences(np.concatenate(lengths)), scores, groups)


def regrets(scenario: Learners, seeds: Sequence[int], truth_learners: int = 50_000) -> dict[str, float]:
    """The advised rule's wMAD over that of the best in the paper's grid, for each kind of class."""
    trials = grid_search(simulate(scenario, truth_learners, seed=10**6), AVERAGES)
    regret = {(each.criterion.params["alpha"], each.threshold): each.wmad / trials[0].wmad for each in trials}
    found = {"default rule": regret[0.7, 0.9]}
    for name, (learners, stop_at) in CLASSES.items():
        cohorts = [simulate(scenario, learners, seed=seed, stop_at=stop_at) for seed in seeds]
        advised = [findings.advice()["best"] for findings in analyse(sample_of(cohorts))]
        found[name] = fmean(regret[rule["params"]["alpha"], rule["threshold"]] for rule in advised)
    return found


def curve_errors(scenario: Learners, seeds: Sequence[int], truth_learners: int = 50_000) -> dict[str, float]:
    """1,000 learners stop at five in a row or leave with chance 0.03. In the true class, none does."""
    sequences, scores = simulate(scenario, truth_learners, seed=10**6).observed()
    truth = effort_score(Trace(DEFAULT.criterion, sequences, scores), scores, CURVE_THRESHOLDS)
    cohorts = [simulate(scenario, 1000, seed=seed, stop_at=FIVE_IN_A_ROW, dropout=0.03) for seed in seeds]
    curves = [
        pd.DataFrame(findings.curve()["points"], dtype=float) for findings in analyse(sample_of(cohorts))
    ]
    points = pd.concat([curve[curve["threshold"].isin(CURVE_THRESHOLDS)] for curve in curves])
    errors = {}
    for name, true, scale in (
        ("effort", truth.effort[0], truth.effort[0]),
        ("score", truth.score[0], np.ones(4)),
    ):
        true, scale = np.tile(true, len(seeds)), np.tile(scale, len(seeds))
        errors[f"{name}, raw"] = ((points[name] - true).abs() / scale).mean()
        errors[f"{name}, corrected"] = ((points[f"{name}_corrected"] - true).abs() / scale).mean()
        inside = (points[f"{name}_corrected_low"] <= true) & (true <= points[f"{name}_corrected_high"])
        errors[f"{name}, truth in band"] = inside.mean()
    return errors


def grades(log: pd.DataFrame) -> list[dict[str, Any]]:
    return [findings.advice() for findings in analyse(as_sample(log, log["skill_id"].max() + 1))]


def print_advice(logs: Path | None, first_seed: int) -> None:
    seeds = range(first_seed, first_seed + 5)
    drawn = random_scenarios(60, first_seed)
    for title, scenarios in (
        ("The paper's scenarios", list(SCENARIOS.values())),
        ("Random scenarios", drawn),
    ):
        own_seeds = ([seed + 10_000 * number for seed in seeds] for number in range(len(scenarios)))
        table = pd.DataFrame(
            [regrets(*pair) | curve_errors(*pair) for pair in zip(scenarios, own_seeds, strict=True)]
        )
        mastering = np.array([(simulate(each, 5000).true_moments < HORIZON).mean() for each in scenarios])
        summary = {"mean": table.mean(), "median": table.median(), "max": table.max()}
        if (few := mastering < MOSTLY_MASTER).any():
            summary |= {
                f"mean of {few.sum()} where few master": table[few].mean(),
                "of the rest": table[~few].mean(),
            }
        print(f"{title}: regret and curve errors\n{pd.DataFrame(summary).round(4).to_string()}\n")
    if logs:
        for name in LOGS:
            print(name, dict(Counter(advice["evidence"] for advice in grades(read_log(logs, name)))))


def print_targets(logs: Path | None, first_seed: int) -> None:
    if logs:
        held_out.print_real(logs, range(first_seed, first_seed + 20))
    held_out.print_simulated(random_scenarios(60, first_seed), range(first_seed, first_seed + 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, help="a folder with the public answer logs")
    parser.add_argument("--seed", type=int, default=3000)
    parser.add_argument(
        "--only", choices=["targets", "advice", "defaults"], help="`defaults` refits the shipped defaults"
    )
    arguments = parser.parse_args()
    if arguments.only == "defaults":
        if not arguments.logs:
            parser.error("The defaults are fitted to --logs.")
        print(held_out.shipped_defaults(arguments.logs))
    for part, show in (("targets", print_targets), ("advice", print_advice)):
        if arguments.only in (None, part):
            show(arguments.logs, arguments.seed)


if __name__ == "__main__":
    main()
