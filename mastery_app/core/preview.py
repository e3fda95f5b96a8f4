"""What a rule makes of the answers that learners have already given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mastery_app.core.advice import ENOUGH_SEEN
from mastery_app.core.arrays import Bools, Floats, Ints
from mastery_app.core.effort_score import effort_score, thresholds_of
from mastery_app.core.i18n import gettext
from mastery_app.core.practice import Practice
from mastery_app.core.rule import MasteryRule

# A rule is hard to reach if, of at least so many learners, fewer than this share manage.
FEWEST_TO_JUDGE = 10
FEW = 0.25

# A nightly "curve" section without its bands and its correction.
Curve = dict[str, Any]


@dataclass(frozen=True, eq=False)
class RulePreview:
    """One rule on one component. The arrays have an entry per learner, in the order of their ids."""

    rule: MasteryRule
    curve: Curve
    lengths: Ints
    moments: Ints  # the number, from 0, of the answer that declares mastery, or -1
    estimates: Floats  # after the last answer

    @cached_property
    def mastered(self) -> Bools:
        return self.moments >= 0

    def warnings(self) -> list[str]:
        """Signs in these answers that learners can hardly reach the rule."""
        needed, learners = self.rule.run_length, len(self.lengths)
        if needed is None or learners < FEWEST_TO_JUDGE:
            return []
        found = []
        if (stayed := int((self.lengths >= needed).sum())) < FEW * learners:
            found.append(
                gettext("This takes %(needed)d answers, and %(few)d of %(all)d learners have given as many.")
                % {"needed": needed, "few": stayed, "all": learners}
            )
        persistent = self.mastered[self.lengths >= max(2 * needed, FEWEST_TO_JUDGE)]
        if len(persistent) >= FEWEST_TO_JUDGE and persistent.mean() < FEW:
            found.append(
                gettext("Of the %(all)d learners who practised longest, %(few)d met this rule.")
                % {"all": len(persistent), "few": persistent.sum()}
            )
        return found


def rule_previews(practice: Practice, components: Sequence[int]) -> dict[int, RulePreview]:
    """By component id. `practice` holds the answers to these components alone."""
    rule, answers, ids = practice.rule, practice.answers, sorted(components)
    sequences, trace = answers.sequences, practice.trace
    groups = np.searchsorted(ids, answers.component[sequences.starts])
    curves = effort_score(trace, answers.score, thresholds_of(rule), groups, len(ids))
    moments, estimates = trace.moments([rule.threshold])[:, 0], trace.estimates[sequences.ends - 1]
    bounds = np.searchsorted(groups, np.arange(len(ids) + 1))
    found = {}
    for group, component in enumerate(ids):
        columns = (curves.reached, curves.scored, curves.followed, curves.effort, curves.score)
        points = [
            _point(*cells)
            for cells in zip(curves.thresholds.tolist(), *(c[group].tolist() for c in columns), strict=True)
        ]
        curve = {"threshold": rule.threshold, "learners": int(curves.learners[group]), "points": points}
        own = slice(*bounds[group : group + 2])
        found[component] = RulePreview(rule, curve, sequences.lengths[own], moments[own], estimates[own])
    return found


def _point(
    threshold: float | None, reached: int, scored: int, followed: int, effort: float, score: float
) -> dict[str, Any]:
    return {
        "threshold": threshold,
        "reached": reached,
        "scored": scored,
        "followed": followed,
        "effort": effort if reached else None,
        "score": score if followed else None,
        "thin": scored < ENOUGH_SEEN,
    }


def own_point(curve: Curve) -> dict[str, Any]:
    """Where the rule itself lands."""
    point = next(point for point in curve["points"] if point["threshold"] == curve["threshold"])
    return point | {"learners": curve["learners"]}


def pooled(found: Sequence[RulePreview]) -> Curve:
    """One curve for several components. Rules on different scales share only the point where they land."""
    curves = [each.curve for each in found]
    learners = sum(curve["learners"] for curve in curves)
    scales = {
        (each.rule.criterion.name, each.rule.threshold, *(p["threshold"] for p in each.curve["points"]))
        for each in found
    }
    if len(scales) != 1:
        point = _sum(None, [own_point(curve) for curve in curves])
        return {"threshold": None, "learners": learners, "points": [point]}
    columns = zip(*(curve["points"] for curve in curves), strict=True)
    points = [_sum(column[0]["threshold"], column) for column in columns]
    return {"threshold": curves[0]["threshold"], "learners": learners, "points": points}


def _sum(threshold: float | None, points: Sequence[dict[str, Any]]) -> dict[str, Any]:
    reached, scored, followed = (sum(p[name] for p in points) for name in ("reached", "scored", "followed"))
    effort = sum((point["effort"] or 0) * point["reached"] for point in points) / max(reached, 1)
    score = sum((point["score"] or 0) * point["followed"] for point in points) / max(followed, 1)
    return _point(threshold, reached, scored, followed, effort, score)
