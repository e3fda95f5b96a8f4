"""Public answer logs as samples, read without the database."""

from pathlib import Path

import numpy as np
import pandas as pd

from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences

LOGS = ("assistments09", "statics", "assistments2009-two-skills")


def read_log(folder: Path, name: str, parts: tuple[str, ...] = ("train", "test")) -> pd.DataFrame:
    """The columns user_id, item_id, skill_id and correct, in the order of answering."""
    if (whole := folder / f"{name}.csv").exists():
        log = pd.read_csv(whole).sort_values("order_id")
        return log.assign(item_id=log["problem_id"], skill_id=pd.factorize(log["skill_id"])[0])
    return pd.concat(
        [pd.read_csv(folder / f"{name}-{part}.tsv", sep="\t") for part in parts], ignore_index=True
    )


def as_sample(log: pd.DataFrame, skills: int) -> Sample:
    order = np.lexsort([log["user_id"], log["skill_id"]])
    users, groups, items = (log[name].to_numpy()[order] for name in ("user_id", "skill_id", "item_id"))
    sequences, scores = Sequences.grouped_by(groups, users), log["correct"].to_numpy(float)[order]
    return Sample(sequences, groups[sequences.starts], skills, scores, scores, np.zeros(len(scores)), items)
