"""How well predictions match answers that the model was not fitted to."""

from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats, run_starts
from mastery_app.core.batch import Batch

BINS = 10
GRAIN = 10**6


def quality(batch: Batch, chances: Floats) -> list[dict[str, Any] | None]:
    """For each group: log-likelihood per answer, RMSE, AUC and calibration. None where it has no answers."""
    chances, correct = chances.clip(1 / GRAIN, 1 - 1 / GRAIN), batch.scores
    answers = np.maximum(batch.answers, 1)
    likelihood = batch.total(np.log(np.abs(1 - correct - chances))) / answers
    rmse = np.sqrt(batch.total((correct - chances) ** 2) / answers)
    auc = _auc(batch, chances)
    cells = batch.answer_groups * BINS + (chances * BINS).astype(np.int64)
    seen, predicted, observed = (
        np.bincount(cells, amounts, batch.group_count * BINS).reshape(-1, BINS)
        for amounts in (None, chances, correct)
    )
    error = np.abs(predicted - observed).sum(axis=1) / answers
    return [
        {
            "learners": int(batch.learners[group]),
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
        if batch.answers[group]
        else None
        for group in range(batch.group_count)
    ]


def _auc(batch: Batch, chances: Floats) -> Floats:
    """The chance that a right answer was predicted above a wrong one, a tie counting half."""
    keys = batch.answer_groups * GRAIN + np.rint(chances * GRAIN).astype(np.int64)
    keys = np.sort(2 * keys + batch.scores.astype(np.int64))
    starts = np.flatnonzero(run_starts(keys >> 1))
    ends = np.append(starts[1:], len(keys))
    groups = (keys[starts] >> 1) // GRAIN
    ranks = (starts + ends + 1) / 2 - (np.cumsum(batch.answers) - batch.answers)[groups]
    rank_sum = np.bincount(groups, ranks * np.add.reduceat(keys & 1, starts), batch.group_count)
    right = batch.total(batch.scores)
    pairs = right * (batch.answers - right)
    return (rank_sum - right * (right + 1) / 2) / np.where(pairs > 0, pairs, np.nan)
