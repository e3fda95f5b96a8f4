"""The fit behind the `calibrated` criterion, for all the components of a course or a family at once.

To read a course in batches, keep the `excerpt` of each batch, and `fit` what `joined` makes of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mastery_app.core.arrays import Ints
from mastery_app.core.criteria.calibrated import WEIGHTS
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences

Params = dict[str, float]


@dataclass(frozen=True)
class Calibration:
    unseen: Params
    groups: tuple[Params, ...]

    def params(self, group: int | None) -> Params:
        """The parameters of a group's criterion, or with None those for a component without answers."""
        return dict(self.unseen if group is None else self.groups[group])

    def as_json(self) -> dict[str, Any]:
        return {"unseen": dict(self.unseen), "groups": [dict(each) for each in self.groups]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Calibration":
        return cls(dict(data["unseen"]), tuple(dict(each) for each in data["groups"]))


def excerpt(sample: Sample) -> Sample:
    """As much of each group as the fit needs."""
    return sample.cut(55).shuffled().at_most(5000) if len(sample.scores) else sample


def joined(parts: Sequence[tuple[Sample, Ints]], group_count: int) -> Sample:
    """One sample of several. Each comes with the number that each of its groups has in the whole."""
    none = np.zeros(0, dtype=np.int64)
    lengths = np.concatenate([none, *(part.sequences.lengths for part, _ in parts)])
    groups = np.concatenate([none, *(np.asarray(numbers)[part.groups] for part, numbers in parts)])
    scores = np.concatenate([np.zeros(0), *(part.scores for part, _ in parts)])
    values = np.concatenate([np.zeros(0), *(part.values for part, _ in parts)])
    nothing = np.zeros(len(scores))
    return Sample(Sequences(lengths), groups, group_count, scores, values, nothing, nothing.astype(np.int64))


def fit(sample: Sample) -> Calibration:
    unseen = {name: weight.default for name, weight in WEIGHTS.items()}
    share = (sample.total(sample.scores) + 8 * 0.7) / (sample.answers + 8)
    shifts = 0.5 * (np.log(share / (1 - share)) - 0.85)
    return Calibration(
        unseen, tuple(unseen | {"base": round(unseen["base"] + s, 3)} for s in shifts.tolist())
    )
