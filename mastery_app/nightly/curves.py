"""Each night's effort-score curves, with the fits and the advice that rest on the same simulations."""

import logging
from typing import Any

from mastery_app.core.errors import describe_error
from mastery_app.nightly import advice, reports
from mastery_app.nightly.analyses import Analysis, Batch
from mastery_app.nightly.steps import Output

logger = logging.getLogger(__name__)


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
        pooled = advice.pooled(self.course, sections.all("advice"), self.memory)
        return Output({"pooled_advice": {"": pooled}} if pooled else {})
