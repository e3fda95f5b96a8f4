"""Where a learner's foundations are weakest."""

from collections.abc import Collection, Iterable

from mastery_app import progress
from mastery_app.catalog import prerequisites
from mastery_app.core.practice import Pair
from mastery_app.models import Component, Course
from mastery_app.progress import ProgressInfo
from mastery_app.storage import bulk


def weakest_of(required: Iterable[ProgressInfo]) -> ProgressInfo | None:
    """Of those not mastered, or slipped since, the one furthest from its threshold."""
    return min(
        (one for one in required if not one.mastered or one.slipped),
        key=lambda one: one.estimate / one.rule.threshold if one.attempts else 0,
        default=None,
    )


def weakest(course: Course, pairs: Collection[Pair]) -> dict[Pair, Component]:
    """The weakest direct prerequisite for each component and learner that has a weak one."""
    builds_on = prerequisites.of_course(course) if pairs else {}
    pairs = [pair for pair in pairs if pair[0] in builds_on]
    if not pairs:
        return {}
    needed = {required for component, _learner in pairs for required in builds_on[component]}
    components = course.components.in_bulk(needed)
    by_key = {component.key: component for component in components.values()}
    learners = {learner for _component, learner in pairs}
    few = learners if len(learners) <= bulk.IDS_PER_QUERY else None
    look_up = progress.of_class(course, list(components.values()), few)
    found = {}
    for component, learner in pairs:
        weak = weakest_of(look_up((other, learner)) for other in builds_on[component])
        if weak:
            found[component, learner] = by_key[weak.component]
    return found
