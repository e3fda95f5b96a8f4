"""Each night's fit for the target, what each target would have done, and what today's rules did."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from mastery_app.catalog import outline
from mastery_app.changes import drafts, history
from mastery_app.changes.targets import Targets
from mastery_app.core import promise
from mastery_app.core.arrays import Ints
from mastery_app.core.criteria import Calibrated
from mastery_app.models import Course, Report
from mastery_app.nightly import fits
from mastery_app.nightly.steps import Output, Step
from mastery_app.nightly.topics import Topic, recall
from mastery_app.storage import locks

USUAL_TARGETS = (0.75, 0.8, 0.85, 0.9, 0.95)
WHOLE = ""  # in place of a component's id

Figures = dict[str, dict[str, Any]]  # by section, then by component id


class TargetStep(Step):
    """Stores "calibration" for the course, and "promise" and "targets" for it and by component id.

    It is no analysis, so that a change in another course of the family has only this computed again.
    """

    name = "target"

    def inputs(self) -> Any:
        rules = list(outline.topics(self.course).values_list("pk", "rule_digest"))
        family = [[sibling.pk, Step(sibling).inputs()] for sibling in self.course.siblings()]
        return [super().inputs(), rules, self.course.family, family]

    def compute(self, part: None) -> Output:
        removals = fits.last_removals(self.course)  # first, so that one meanwhile withdraws the fit
        topics = recall(self.memory, self.course, list(outline.topics(self.course)))
        stored = fits.fitted(self.course, topics, removals)
        targets = Targets(self.course, fits.as_fit(stored, self.course))
        return Output(
            {"calibration": {WHOLE: {**stored, "drift": targets.drift()}}, **figures(targets, topics)}
        )

    def on_publish(self, report: Report) -> None:
        if Course.objects.filter(pk=self.course.pk, auto_update=True).exists():
            # A replay is too long for this transaction. If it fails, that is logged and the page offers it.
            transaction.on_commit(lambda: apply_updates(self.course), robust=True)


def apply_updates(course: Course) -> None:
    def updates() -> list[drafts.RuleChange]:
        return Targets(course, fits.latest(course)).updates()

    def work() -> None:
        locks.lock_course(course)  # and look again, so that no change made meanwhile is overwritten
        if changes := updates():
            history.apply(drafts.rules(changes, reason=_("The nightly run updated the fit of the target.")))

    if updates():
        locks.retrying(work)


def choices(targets: Targets) -> list[float]:
    """The usual targets, and the course's own."""
    return sorted({*USUAL_TARGETS, targets.accuracy() or USUAL_TARGETS[0]})


def figures(targets: Targets, topics: Sequence[Topic]) -> Figures:
    """All of them are counted from the answers given, and none is simulated."""
    accuracies = choices(targets)
    criteria = [Calibrated(**targets.params(topic.component)) for topic in topics]
    answered = [topic.answered for topic in topics]
    under_targets = list(zip(answered, promise.moments_under(criteria, answered, accuracies), strict=True))
    found = Figures(promise={}, targets={})
    for topic, own in zip(topics, under_targets, strict=True):
        key = str(topic.component.pk)
        found["targets"][key] = _by_target(accuracies, [own])
        found["promise"][key] = {
            "rule_digest": topic.component.rule_digest,
            "outcome": None if topic.moments is None else promise.outcome([(topic.answered, topic.moments)]),
            "latest": topic.answered.latest(),
        }
    running = [(topic.answered, topic.moments) for topic in topics if topic.moments is not None]
    found["promise"][WHOLE] = {"outcome": promise.outcome(running)}
    found["targets"][WHOLE] = _by_target(accuracies, under_targets)
    return found


def _by_target(accuracies: list[float], topics: Sequence[tuple[promise.Answered, Ints]]) -> list[Any]:
    outcomes = promise.outcomes(topics, len(accuracies))
    return [each | {"accuracy": accuracy} for each, accuracy in zip(outcomes, accuracies, strict=True)]
