"""Each component's effort-score curve."""

from typing import Any

import numpy as np

from mastery_app.core.effort_score import effort_score
from mastery_app.models import Course
from mastery_app.services import reports
from mastery_app.services.analyses import Analysis, Batch
from mastery_app.services.steps import Output
from mastery_app.services.tables import Table

_PER_THRESHOLD = ("reached", "scored", "effort", "score")


class CurveAnalysis(Analysis):
    def analyse(self, batch: Batch) -> Output:
        found: dict[int, Any] = {}
        for components, practice in batch.groups:
            answers, rule = practice.answers, practice.rule
            ids = sorted(component.pk for component in components)
            groups = np.searchsorted(ids, answers.component[answers.sequences.starts])
            thresholds = [*rule.criterion.threshold_grid(), rule.threshold]
            curves = effort_score(practice.trace, answers.score, thresholds, groups, len(ids))
            for row, pk in enumerate(ids):
                found[pk] = {"thresholds": curves.thresholds, "learners": curves.learners[row]} | {
                    name: getattr(curves, name)[row] for name in _PER_THRESHOLD
                }
        return Output({"curve": found})


def effort_score_table(course: Course) -> Table:
    curves = reports.require(course).all("curve")
    rows = [
        (component.key, threshold, curve["learners"], *(curve[name][column] for name in _PER_THRESHOLD))
        for component in course.components.order_by("pk")
        if (curve := curves.get(str(component.pk)))
        for column, threshold in enumerate(curve["thresholds"])
    ]
    return Table(("component", "threshold", "learners", *_PER_THRESHOLD), rows)


TABLES = {"effort-score": effort_score_table}
