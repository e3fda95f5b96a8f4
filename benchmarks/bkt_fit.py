"""Fitting BKT beside pyBKT's C++ build, on the public logs in the folder MASTERY_DATA/answers."""

import os
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.answer_logs import as_sample, read_log
from benchmarks.harness import Bench, seconds
from mastery_app.core.arrays import Floats
from mastery_app.core.criteria import KnowledgeTracing
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.fitting import bkt
from mastery_app.core.fitting.models import LONGEST
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.rule import MasteryRule

USES_DATABASE = False


def fit(log: pd.DataFrame, skills: int) -> Floats:
    return bkt.rounded(bkt.fit(Prefixes.of(as_sample(log, skills).cut(LONGEST))[0], skills).points)


def log_likelihood(log: pd.DataFrame, parameters: Floats) -> float:
    sample = as_sample(log, len(parameters))
    tree, nodes = Prefixes.of(sample)
    return float(np.log(np.abs(1 - sample.scores - bkt.predict(tree, parameters)[nodes])).mean())


def is_degenerate(parameters: Floats) -> bool:
    try:
        MasteryRule(KnowledgeTracing(**dict(zip(bkt.NAMES, parameters, strict=False))), 0.95).ensure_sound()
    except InvalidInputError:
        return True
    return False


def _compare(bench: Bench, folder: Path, name: str, times_faster: float) -> None:
    train, test = (read_log(folder, name, (part,)) for part in ("train", "test"))
    skills = max(train["skill_id"].max(), test["skill_id"].max()) + 1
    if not bench.large:
        train = train[train["user_id"] % 10 == 0]
        test = test[test["skill_id"].isin(train["skill_id"])]
    if peer := peers.pybkt(train, test):
        ours = median(seconds(lambda: fit(train, skills)) for _ in range(3))
        bench.ratio(f"fit {name}", ours, "pyBKT", peer["fit"], at_most=1 / times_faster)
        parameters = fit(train, skills)
        gap = peer["log_likelihood"] - log_likelihood(test, parameters)
        bench.figure("  held-out log-likelihood below pyBKT's", gap, "per answer", at_most=0.002)
        bench.figure("  degenerate components", sum(map(is_degenerate, parameters)), at_most=0)


def run(bench: Bench) -> None:
    if not (folder := os.environ.get("MASTERY_DATA")):
        print("  skipped: set MASTERY_DATA to the folder that holds answers/assistments09-train.tsv")
        return
    for name, times_faster in (("assistments09", 3), ("statics", 2)):
        _compare(bench, Path(folder, "answers"), name, times_faster)
