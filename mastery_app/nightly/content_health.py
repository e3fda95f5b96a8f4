"""Each night's learning curves and item statistics."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mastery_app.core import learning_curves
from mastery_app.core.item_statistics import item_statistics
from mastery_app.core.practice import AnswerLog
from mastery_app.core.simulation import BktLearners, Learners, LogisticLearners
from mastery_app.nightly import advice, reports
from mastery_app.nightly.analyses import Analysis, Batch
from mastery_app.nightly.steps import Output

ITEM_FIGURES = ("learners", "correct", "discrimination", "median_time", "suspect")


class HealthAnalysis(Analysis):
    """Stores "health", "learning_curve" and "items" by component id, and "health_summary" for the course."""

    def analyse(self, batch: Batch) -> Output:
        sections: dict[str, dict[int, Any]] = {"health": {}, "learning_curve": {}, "items": {}}
        for _components, practice in batch.groups:
            for pk, *found in _analyse(practice.answers, batch.found.get("models", {})):
                for section, data in zip(sections.values(), found, strict=True):
                    section[pk] = data
        return Output(sections)

    def combine(self, sections: reports.Sections) -> Output:
        return Output({"health_summary": {"": sections.all("health")}})


def _analyse(answers: AnswerLog, fits: Mapping[int, Any]) -> Iterator[tuple[int, Any, Any, Any]]:
    if not len(answers):
        return
    sequences = answers.sequences
    ids, groups = np.unique(answers.component[sequences.starts], return_inverse=True)
    group = groups[sequences.owner]
    counts, totals = learning_curves.tally(group, sequences.position, answers.score, len(ids))
    sizes, scores = np.bincount(group), np.bincount(group, answers.score)
    statistics = item_statistics(answers)
    bounds = np.searchsorted(statistics.component, [ids, ids + 1])
    for row, pk in enumerate(ids.tolist()):
        curve = learning_curves.learning_curve(counts[row], totals[row], _likelier(fits.get(pk)))
        own = slice(*bounds[:, row])
        items = {name: getattr(statistics, name)[own] for name in ("item", *ITEM_FIGURES)}
        suspects = [{name: items[name][at] for name in items} for at in np.flatnonzero(items["suspect"])]
        health = {
            "verdict": curve.verdict,
            "learners": counts[row, 0],
            "answers": sizes[row],
            "correct": scores[row] / sizes[row],
            "points": len(curve.learners),
            "first": None if curve.expected is None else curve.expected[0],
            "last": None if curve.expected is None else curve.expected[-1],
            "margin": curve.margin,
            "suspects": suspects,
        }
        yield pk, health, curve, items


def _likelier(fit: Mapping[str, Any] | None) -> Learners | None:
    for kind in (BktLearners, LogisticLearners):
        if (
            fit
            and fit["likelier"] == kind.name
            and (params := advice.fitted_model(fit, kind.name).get("params"))
        ):
            return kind(**{name: value for name, value in params.items() if name in kind.parameters})
    return None
