"""Each night's effort-score curves, with the fits and the advice that rest on the same simulations."""

import logging
from typing import Any

import numpy as np

from mastery_app import conf
from mastery_app.core.errors import describe_error
from mastery_app.core.study import Findings, Study
from mastery_app.models import Component
from mastery_app.nightly import advice, reports
from mastery_app.nightly.analyses import Analysis, Batch
from mastery_app.nightly.steps import Output, fingerprint_of, site_settings

logger = logging.getLogger(__name__)

_FIGURES = ("curve", "models", "advice")
_BASIS = "curve_basis"  # a fingerprint of all that a component's figures follow from

Found = dict[str, Any]  # one component's sections, by name


class CurveAnalysis(Analysis):
    """Stores "curve", "models" and "advice" by component id, and "pooled_advice" for the course.

    A class works on a few topics at a time, so most keep the figures of the last report.
    """

    def analyse(self, batch: Batch) -> Output:
        if not batch.groups:
            return Output()
        topics = [(component, practice.rule) for sharing, practice in batch.groups for component in sharing]
        sample, item_keys = advice.sample_of(batch)
        bases = {
            component.pk: fingerprint_of([digest, component.rule_digest, site_settings()])
            for (component, _), digest in zip(topics, sample.digests(item_keys), strict=True)
        }
        found = self._unchanged(bases)
        if groups := [group for group, pk in enumerate(bases) if pk not in found]:
            components, rules = zip(*(topics[group] for group in groups), strict=True)
            changed = sample.only(np.array(groups))
            study = Study(changed, rules, item_keys, advice.preferences(), conf.FIT_FORGETTING())
            for group, component in enumerate(components):
                found[component.pk] = self._figures(component, study.of(group), bases[component.pk])
        sections: dict[str, dict[int, Any]] = {}
        for pk in bases:
            for name, data in found[pk].items():
                sections.setdefault(name, {})[pk] = data
        return Output(sections)

    def _unchanged(self, bases: dict[int, str]) -> dict[int, Found]:
        last = reports.sections_of(reports.latest(self.course))
        same = [key for key, basis in last.all(_BASIS, bases).items() if basis == bases[int(key)]]
        stored = {name: last.all(name, same) for name in (_BASIS, *_FIGURES)}
        return {
            int(key): {name: by_key[key] for name, by_key in stored.items()}
            for key in set(same).intersection(*stored.values())  # a later run may have pruned them since
        }

    def _figures(self, component: Component, findings: Findings, basis: str) -> Found:
        rule = {"rule_digest": component.rule_digest}
        try:
            return {
                _BASIS: basis,
                "curve": findings.curve() | rule,
                "models": findings.models(),
                "advice": findings.advice() | rule,
            }
        except Exception as error:  # a third party's criterion may fail on simulated answers alone
            logger.exception("The rule of %r in course %r failed.", component.key, self.course.key)
            return {"failure": describe_error(error)}

    def combine(self, sections: reports.Sections) -> Output:
        pooled = advice.pooled(self.course, sections.all("advice"), self.memory)
        return Output({"pooled_advice": {"": pooled}} if pooled else {})
