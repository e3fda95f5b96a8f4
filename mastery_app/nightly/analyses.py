"""The nightly step that reads each batch of components once, and hands it to every analysis."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db import DatabaseError
from django.utils.module_loading import import_string

from mastery_app import registry
from mastery_app.catalog import outline
from mastery_app.core.arrays import keep_freed_memory
from mastery_app.core.errors import describe_error
from mastery_app.core.practice import Practice
from mastery_app.host import get_host
from mastery_app.models import Component, Course, Report, StepResult
from mastery_app.nightly import topics
from mastery_app.nightly.reports import Sections
from mastery_app.nightly.steps import Output, Step
from mastery_app.progress import log
from mastery_app.rules import backends

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Enrolled learners' answers on some components, grouped by the rule in force."""

    reading: log.Slice
    groups: list[tuple[list[Component], Practice]]
    found: dict[str, dict[Any, Any]] = field(default_factory=dict)  # the sections of earlier analyses


class Analysis(Step):
    """List a subclass in `registry.analyses`. It gets batches in place of parts."""

    def inputs(self) -> Any:
        """Plain data on whatever it reads besides the course's answers, learners, rules and settings."""
        return None

    def analyse(self, batch: Batch) -> Output:
        return Output()


class ComponentStep(Step):
    name = "components"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.components = outline.topics(course)

    @cached_property
    def analyses(self) -> list[Analysis]:
        return [import_string(path).sharing(self.course, self.memory) for path in registry.analyses]

    def inputs(self) -> Any:
        rules = list(self.components.values_list("pk", "rule_digest"))
        return [super().inputs(), rules, registry.analyses, [analysis.inputs() for analysis in self.analyses]]

    def parts(self) -> list[list[int]]:
        return [[component.pk for component in batch] for batch in log.batches(list(self.components))]

    def compute(self, part: list[int]) -> Output:
        keep_freed_memory()
        reading = log.Slice(list(self.components.filter(pk__in=part)), get_host().enrolled(self.course))
        groups = []
        failures: dict[int, str] = {}
        untried = [components for _digest, components in reading.by_rule()]
        while untried:
            components = untried.pop(0)
            try:
                practice = reading.practice(backends.rule_for(components[0].rule_digest), components)
                practice.trace  # noqa: B018 (runs the criterion, which may be a third party's)
            except DatabaseError:
                raise  # no rule's fault
            except Exception as error:
                if len(components) > 1:  # it may fail on one component's answers alone
                    untried += [[component] for component in components]
                else:
                    logger.exception(
                        "The rule of %r in course %r failed.", components[0].key, self.course.key
                    )
                    failures[components[0].pk] = describe_error(error)
            else:
                groups.append((components, practice))
                topics.remember(self.memory, practice, components)
        outputs = [Output({"failure": failures})]
        for analysis in self.analyses:
            outputs.append(analysis.analyse(Batch(reading, groups, _merged(outputs).sections)))
        merged = _merged(outputs)
        return replace(merged, is_reusable=merged.is_reusable and not merged.sections["failure"])

    def combine(self, sections: Sections) -> Output:
        return _merged([analysis.combine(sections) for analysis in self.analyses])

    def refresh(self, sections: Sections) -> Output:
        return _merged([analysis.refresh(sections) for analysis in self.analyses])

    def on_publish(self, report: Report) -> None:
        for analysis in self.analyses:
            analysis.on_publish(report)


def _merged(outputs: list[Output]) -> Output:
    stores = [output.store for output in outputs if output.store]

    def store(result: StepResult) -> None:
        for each in stores:
            each(result)

    sections: dict[str, dict[Any, Any]] = {}
    for output in outputs:
        for name, by_key in output.sections.items():
            sections.setdefault(name, {}).update(by_key)
    return Output(sections, store if stores else None, all(output.is_reusable for output in outputs))
