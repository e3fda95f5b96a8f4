"""What a target does for learners whom the fit never saw. No learner model judges it: their answers do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.answer_logs import LOGS, as_sample, read_log
from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.criteria import Calibrated, ConsecutiveCorrect, Criterion, ExponentialMovingAverage
from mastery_app.core.criteria.calibrated import CURVE, FEWEST_ANSWERS, WEIGHTS
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.fitting.calibration import DIGITS, Calibration, Params, fit
from mastery_app.core.guessing import pass_chances
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import Learners, simulate

TARGETS = (0.8, 0.85, 0.9)
HELD_OUT, CLASS_SIZE, FIRST_ANSWERS, SMALL_COURSE = 0.3, 25, 50, 10
FEWEST_FOLLOWING = 300
REFITS = 10
FIXED_RULES: list[tuple[Criterion, Sequence[float]]] = [
    *((ExponentialMovingAverage(alpha=alpha), [n / 100 for n in range(1, 100)]) for alpha in (0.7, 0.8, 0.9)),
    (ConsecutiveCorrect(), range(1, FIRST_ANSWERS)),
]
# Each log is judged with the defaults of another system's.
DEFAULTS_FROM = dict(zip(LOGS, ("statics", "assistments09", "statics"), strict=True))


@dataclass(frozen=True)
class Log:
    sample: Sample
    people: Ints  # by sequence, from 0

    @classmethod
    def read(cls, folder: Path, name: str) -> "Log":
        log = read_log(folder, name)
        pairs = log[["skill_id", "user_id"]].drop_duplicates().sort_values(["skill_id", "user_id"])
        sample = as_sample(log, log["skill_id"].max() + 1)
        return cls(sample.cut(FIRST_ANSWERS), np.unique(pairs["user_id"], return_inverse=True)[1])

    def split(self, seed: int) -> tuple[Sample, Sample]:
        """A class's worth of learners for each component, and the held-out learners."""
        rng, people = np.random.default_rng(seed), self.people.max() + 1
        is_held = (rng.permutation(people) < HELD_OUT * people)[self.people]
        others = rng.permutation(np.flatnonzero(~is_held))
        place = pd.Series(others).groupby(self.sample.groups[others]).cumcount().to_numpy()
        return self.sample.take(others[place < CLASS_SIZE]), self.sample.take(is_held)


def aftermath(sample: Sample, estimates: Floats, thresholds: Iterable[float]) -> pd.DataFrame:
    """By threshold, what followed the first answer, from the third on, whose estimate met it."""
    sequences, running, found = sample.sequences, np.cumsum(sample.scores), {}
    estimates = np.where(sequences.position + 1 >= FEWEST_ANSWERS, estimates, -np.inf)
    for threshold in thresholds:
        met = np.flatnonzero(estimates >= threshold - 1e-9)
        first = met[np.diff(sequences.owner[met], prepend=-1) > 0]
        later = sequences.ends[sequences.owner[first]] - 1 - first
        following = np.minimum(later, FOLLOW_UP)
        right = (running[first + following] - running[first]).sum()
        found[threshold] = {
            "accuracy": right / following.sum() if following.any() else np.nan,
            "following": following.sum(),
            "spared": later.sum() / len(estimates),
            "reached": len(first) / len(sequences),
        }
    return pd.DataFrame.from_dict(found, orient="index").rename_axis("target")


def yardstick(sample: Sample, accuracies: Floats) -> Floats:
    """What the best fixed rule, chosen with hindsight, spares at each accuracy.

    Where none is as accurate, it is what the most accurate one spares, which favours the fixed rule.
    """
    points = pd.concat(
        aftermath(sample, Trace(criterion, sample.sequences, sample.values).estimates, thresholds)
        for criterion, thresholds in FIXED_RULES
    )
    points = points[points["following"] >= FEWEST_FOLLOWING]
    points = points.sort_values(["accuracy", "spared"], ascending=False)
    front = points[points["spared"] > points["spared"].cummax().shift(fill_value=0)][::-1]
    return np.interp(accuracies, front["accuracy"], front["spared"])


def judge(calibration: Calibration, sample: Sample) -> pd.DataFrame:
    estimates = np.empty(len(sample.scores))
    for group in np.flatnonzero(sample.learners).tolist():
        own = sample.take(sample.groups == group)
        trace = Trace(Calibrated(**calibration.params(group)), own.sequences, own.values)
        estimates[sample.answer_groups == group] = trace.estimates
    return aftermath(sample, estimates, TARGETS)


def measure(log: Log, defaults: Params | None, seed: int) -> pd.DataFrame:
    """By target, for one split of the learners."""
    seen, held = log.split(seed)
    calibration = fit(seen, defaults)
    found = judge(calibration, held)
    first_day = judge(fit(seen.take(np.zeros(0, dtype=np.int64)), defaults), held)
    guessers = [pass_chances(Calibrated(**params), TARGETS) for params in calibration.groups]
    return found.assign(
        over_yardstick=found["spared"] / yardstick(held, found["accuracy"].to_numpy()),
        first_day_accuracy=first_day["accuracy"],
        guessers=np.mean(guessers, axis=0),
        most_guessers=np.max(guessers, axis=0),
    )


def small_courses(log: Log, defaults: Params | None, seed: int, draws: int) -> Iterator[pd.DataFrame]:
    """Fit and judge on a few random components that have a full class."""
    rng, (seen, held) = np.random.default_rng(seed), log.split(seed)
    full = np.flatnonzero(seen.learners == CLASS_SIZE)
    for _ in range(draws if len(full) >= SMALL_COURSE else 0):
        groups = np.sort(rng.choice(full, SMALL_COURSE, replace=False))
        yield judge(fit(seen.only(groups), defaults), held.only(groups))


def share_close(draws: Iterable[pd.DataFrame], fewest_following: int = 1) -> pd.DataFrame:
    """By target, the share of the draws within 0.03 below it, and the count of draws that can be judged."""
    table = pd.concat(draws)
    table = table[table["following"] >= fewest_following]
    return (table["accuracy"] >= table.index - 0.03).groupby("target").agg(["mean", "count"])


def defaults_of(log: Log) -> Params:
    """Each fit is the next one's prior, from a start at 0, so that the log alone decides."""
    defaults = dict.fromkeys([*CURVE, *WEIGHTS], 0.0)
    for _ in range(REFITS):
        defaults = fit(log.sample, defaults).params(None)
    return defaults


def shipped_defaults(folder: Path) -> Params:
    """The two large logs weigh alike."""
    fitted = pd.DataFrame([defaults_of(Log.read(folder, name)) for name in LOGS[:2]])
    return {str(name): round(mean, DIGITS) for name, mean in fitted.mean().items()}


def _print(title: str, tables: Mapping[str, pd.DataFrame]) -> None:
    print(f"{title}\n{pd.concat(tables).round(3).to_string()}\n")


def print_real(folder: Path, seeds: Sequence[int]) -> None:
    logs, ratios = {name: Log.read(folder, name) for name in LOGS}, []
    for name, log in logs.items():
        defaults = defaults_of(logs[DEFAULTS_FROM[name]])
        splits = pd.concat(measure(log, defaults, seed) for seed in seeds)
        by_target = splits.groupby("target")
        summary = {way: by_target.agg(way) for way in ("mean", "median", "min", "max")}
        _print(f"{name}: {len(seeds)} splits, with the defaults of {DEFAULTS_FROM[name]}", summary)
        ratios.append(splits.loc[[TARGETS[0]], "over_yardstick"].to_numpy())
        if draws := [draw for seed in seeds for draw in small_courses(log, defaults, seed, 20)]:
            tables = {f"{fewest}+ following answers": share_close(draws, fewest) for fewest in (1, 100)}
            _print(f"{len(draws)} draws of {SMALL_COURSE} components: within 0.03 below the target", tables)
    both = pd.Series(np.sqrt(ratios[0] * ratios[1])).describe()
    print(f"Over the yardstick at {TARGETS[0]}, geometric mean of two logs:", both.round(2).to_dict(), "\n")


def simulated_log(scenarios: Sequence[Learners], seed: int, learners: int = 300) -> Log:
    """A component for each scenario. Learners leave with a chance of 0.05 at each answer."""
    cohorts = [
        simulate(each, learners, seed=1000 * seed + number, dropout=0.05)
        for number, each in enumerate(scenarios)
    ]
    sequences = Sequences(np.concatenate([cohort.lengths for cohort in cohorts]))
    scores = np.concatenate([cohort.observed()[1] for cohort in cohorts])
    groups, people = np.divmod(np.arange(len(sequences)), learners)
    return Log(Sample.of_scores(sequences, scores, groups), people)


def print_simulated(scenarios: Sequence[Learners], seeds: Sequence[int]) -> None:
    splits = pd.concat(measure(simulated_log(scenarios, seed), None, seed) for seed in seeds)
    summary = {way: splits.groupby("target").agg(way) for way in ("mean", "min")}
    _print(f"A simulated course of {len(scenarios)} random scenarios, with the shipped defaults", summary)
