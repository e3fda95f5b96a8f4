"""How well predictions match answers that the model was not fitted to."""

from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats, run_starts
from mastery_app.core.sample import Sample

BINS = 10
GRAIN = 10**6


def quality(sample: Sample, chances: Floats) -> list[dict[str, Any] | None]:
    """For each group: log-likelihood per answer, RMSE, AUC and calibration. None where it has no answers."""
    chances, correct = chances.clip(1 / GRAIN, 1 - 1 / GRAIN), sample.scores
    answers = np.maximum(sample.answers, 1)
    likelihood = sample.total(np.log(np.abs(1 - correct - chances))) / answers
    rmse = np.sqrt(sample.total((correct - chances) ** 2) / answers)
    auc = _auc(sample, chances)
    cells = sample.answer_groups * BINS + (chances * BINS).astype(np.int64)
    seen, predicted, observed = (
        np.bincount(cells, amounts, sample.group_count * BINS).reshape(-1, BINS)
        for amounts in (None, chances, correct)
    )
    error = np.abs(predicted - observed).sum(axis=1) / answers
    return [
        {
            "learners": int(sample.learners[group]),
            "answers": int(answers[group]),
            "log_likelihood": round(float(likelihood[group]), 5),
            "rmse": round(float(rmse[group]), 5),
            "auc": None if np.isnan(auc[group]) else round(float(auc[group]), 5),
            "calibration_error": round(float(error[group]), 5),
            "calibration": [
                {"answers": count, "predicted": round(said / count, 4), "observed": round(right / count, 4)}
                for count, said, right in zip(
                    seen[group].tolist(), predicted[group].tolist(), observed[group].tolist(), strict=True
                )
                if count
            ],
        }
        if sample.answers[group]
        else None
        for group in range(sample.group_count)
    ]


def _auc(sample: Sample, chances: Floats) -> Floats:
    """The chance that a right answer was predicted above a wrong one, a tie counting half."""
    keys = sample.answer_groups * GRAIN + np.rint(chances * GRAIN).astype(np.int64)
    keys = np.sort(2 * keys + sample.scores.astype(np.int64))
    starts = np.flatnonzero(run_starts(keys >> 1))
    ends = np.append(starts[1:], len(keys))
    groups = (keys[starts] >> 1) // GRAIN
    ranks = (starts + ends + 1) / 2 - (np.cumsum(sample.answers) - sample.answers)[groups]
    rank_sum = np.bincount(groups, ranks * np.add.reduceat(keys & 1, starts), sample.group_count)
    right = sample.total(sample.scores)
    pairs = right * (sample.answers - right)
    return (rank_sum - right * (right + 1) / 2) / np.where(pairs > 0, pairs, np.nan)
