"""Each night's effort-score curves, with the fits and the advice that rest on the same simulations."""

import logging
from typing import Any

from mastery_app.core.errors import describe_error
from mastery_app.models import Course
from mastery_app.services.night import advice, reports
from mastery_app.services.night.analyses import Analysis, Batch
from mastery_app.services.night.steps import Output
from mastery_app.services.output.tables import Table

logger = logging.getLogger(__name__)

_MEANS = ("effort", "score", "effort_corrected", "score_corrected")
_PER_THRESHOLD = (
    "reached",
    "scored",
    *_MEANS,
    *(f"{mean}_{end}" for mean in _MEANS for end in ("low", "high")),
    "reached_corrected",
    "utility",
    "thin",
)


class CurveAnalysis(Analysis):
    """Stores "curve", "models" and "advice" by component id, and "pooled_advice" for the course."""

    def analyse(self, batch: Batch) -> Output:
        if not batch.groups:
            return Output()
        components, study = advice.study_of(batch)
        sections: dict[str, dict[int, Any]] = {}
        for group, component in enumerate(components):
            findings, rule = study.of(group), {"rule_digest": component.rule_digest}
            try:
                found = {
                    "curve": findings.curve() | rule,
                    "models": findings.models(),
                    "advice": findings.advice() | rule,
                }
            except Exception as error:  # a third party's criterion may fail on simulated answers alone
                logger.exception("The rule of %r in course %r failed.", component.key, self.course.key)
                found = {"failure": describe_error(error)}  # type: ignore[dict-item]
            for name, data in found.items():
                sections.setdefault(name, {})[component.pk] = data
        return Output(sections)

    def combine(self, sections: reports.Sections) -> Output:
        pooled = advice.pooled(self.course, sections.all("advice"))
        return Output({"pooled_advice": {"": pooled}} if pooled else {})


def effort_score_table(course: Course) -> Table:
    rows = [
        (component.key, point["threshold"], curve["learners"], *(point[name] for name in _PER_THRESHOLD))
        for component, curve in advice.by_component(course, reports.require(course).all("curve"))
        for point in curve["points"]
    ]
    return Table(("component", "threshold", "learners", *_PER_THRESHOLD), rows)


TABLES = {"effort-score": effort_score_table}
