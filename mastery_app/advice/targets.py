"""Setting a course's target, and what each choice would do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.advice.questions import question_counts
from mastery_app.catalog import groups
from mastery_app.changes import drafts, history
from mastery_app.changes.drafts import RuleChange
from mastery_app.changes.targets import DEFAULT, Targets, clean_accuracy
from mastery_app.core import promise, target_rules
from mastery_app.core.promise import Outcome
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Component, Course
from mastery_app.nightly import fits, reports
from mastery_app.nightly import targets as nightly
from mastery_app.nightly.targets import WHOLE
from mastery_app.nightly.topics import read
from mastery_app.progress import log
from mastery_app.rules import followers


def of_course(course: Course) -> Targets:
    return Targets(course, fits.latest(course))


def setting(course: Course | None, components: Sequence[Component], accuracy: object) -> list[RuleChange]:
    """For the components, which stand together by course, or without any for the whole course."""
    accuracy = clean_accuracy(accuracy)
    if course:
        return of_course(course).setting(accuracy, components)
    by_course = groupby(components, lambda component: component.course)
    return [change for each, own in by_course for change in of_course(each).setting(accuracy, list(own))]


def clean_components(components: object) -> tuple[str, ...]:
    """Keys. None means the whole course, which an empty list must not."""

    def clean(given: object) -> tuple[str, ...]:
        if not (keys := inputs.clean_keys(given)) and given is not None:
            raise ValueError(_("Name at least one component, or leave this out for the whole course."))
        return keys

    return inputs.cleaned({"components": clean}, {"components": components})["components"]


def set_by_keys(course_key: str, accuracy: object, components: object = None, **how: Any) -> int | None:
    """Creates the course and the components on first use. None if everything already was as asked."""
    accuracy, keys = clean_accuracy(accuracy), clean_components(components)

    def draft(course: Course) -> drafts.Draft:
        ids = set(catalog.ensure_listed(course, keys).values())
        groups.refuse_groups("components", ids)
        targets = of_course(course)
        changes = targets.setting(accuracy, [each for each in targets.components if each.pk in ids])
        return drafts.rules(changes, **how)

    return getattr(history.apply_in_course(course_key, draft), "pk", None)


@dataclass(frozen=True)
class Prospect:
    """One topic under today's rule and under a target. An outcome is None where it is not known."""

    component: Component
    accuracy: float
    rule: MasteryRule
    offered: MasteryRule
    today: Outcome | None
    under_target: Outcome | None
    latest: promise.Share | None
    questions: int

    @property
    def promised(self) -> float:
        """A rule with a target is held to its own, and any other to the one in question."""
        return self.rule.threshold if followers.has_target(self.rule) else self.accuracy

    @property
    def falls_short(self) -> bool:
        return bool(self.today and promise.falls_short(self.today["after"], self.promised))

    @property
    def is_too_hard(self) -> bool:
        found, latest = self.under_target, self.latest
        return bool(found and latest and promise.is_too_hard(found, latest, self.accuracy))

    @property
    def lack_of_questions(self) -> list[str]:
        return self.offered.lack_of_questions(self.questions)

    @property
    def warnings_today(self) -> list[str]:
        return self.rule.warnings() or self.rule.lack_of_questions(self.questions)


class Prospects:
    """A course under one of its `choices` of target: the one asked for, or else its own, or the default."""

    def __init__(self, course: Course, accuracy: float | None = None) -> None:
        self.targets, self._sections = of_course(course), reports.sections_of(reports.latest(course))
        self.choices = nightly.choices(self.targets)
        self.accuracy = (
            accuracy if accuracy and accuracy in self.choices else self.targets.accuracy() or DEFAULT
        )
        self.is_withdrawn = self._sections.is_outdated

    @cached_property
    def _figures(self) -> nightly.Figures:
        targets, components = self.targets, self.targets.components
        found = {name: self._sections.all(name) for name in ("promise", "targets")}
        if targets.fit.made_for != targets.course.pk:
            found["targets"] = {}
        digests = {key: each["rule_digest"] for key, each in found["promise"].items() if key != WHOLE}
        now = {str(component.pk): component.rule_digest for component in components}
        if self.is_withdrawn or (digests == now and self._under_target(found, WHOLE)):
            return found
        # Last night's figures are missing or for other rules, so a small course is read afresh.
        was_small = (
            targets.fit.answers.get(targets.course.pk, 0) <= log.MOST_ANSWERS_UNASKED
        )  # worth counting
        if was_small and sum(log.answer_counts(components).values()) <= log.MOST_ANSWERS_UNASKED:
            return nightly.figures(targets, list(read(targets.course, components)))
        if digests != now:
            for key, each in found["promise"].items():
                if key == WHOLE or digests[key] != now.get(key):
                    each["outcome"] = None
        return found

    def _under_target(self, figures: nightly.Figures, key: str) -> Outcome | None:
        return next(
            (each for each in figures["targets"].get(key, ()) if each["accuracy"] == self.accuracy), None
        )

    @property
    def today(self) -> Outcome | None:
        return self._figures["promise"].get(WHOLE, {}).get("outcome")

    @property
    def under_target(self) -> Outcome | None:
        return self._under_target(self._figures, WHOLE)

    def of(self, components: Sequence[Component]) -> list[Prospect]:
        questions, found = question_counts(components), []
        for component in components:
            stored = self._figures["promise"].get(str(component.pk), {})
            found.append(
                Prospect(
                    component,
                    self.accuracy,
                    self.targets.rule(component),
                    self.targets.offered(component, self.accuracy),
                    stored.get("outcome"),
                    self._under_target(self._figures, str(component.pk)),
                    stored.get("latest"),
                    questions[component.pk],
                )
            )
        target_rules.fill_run_lengths(each.offered for each in found)
        return found
