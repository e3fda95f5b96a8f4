"""Which components build on which, and where a learner's foundations are weakest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.core import graph
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.practice import Pair
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Prerequisite
from mastery_app.services.courses import catalog, setup
from mastery_app.services.rules import backends
from mastery_app.services.standings import progress
from mastery_app.services.standings.progress import ProgressInfo
from mastery_app.services.storage import bulk

MAX_PREREQUISITES = 100


def _of_course(course_key: str) -> QuerySet[Prerequisite]:
    return Prerequisite.objects.filter(component__course__key=course_key).order_by("component", "required")


def of_course(course: Course) -> dict[int, list[int]]:
    """By id, for the components that have any."""
    found = defaultdict(list)
    for component, required in _of_course(course.key).values_list("component", "required"):
        found[component].append(required)
    return dict(found)


def by_keys(course_key: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for component, required in _of_course(course_key).values_list("component__key", "required__key"):
        found[component].append(required)
    return dict(found)


def set_by_keys(course_key: str, wanted: Mapping[str, Iterable[inputs.Key]]) -> None:
    """Replace the prerequisites of the components named, creating components on first use."""
    changes = {
        inputs.valid_key("component", key): inputs.cleaned(
            {"requires": inputs.clean_keys}, {"requires": required}
        )["requires"]
        for key, required in wanted.items()
    }

    def work(course: Course) -> None:
        keys = [*(key for required in changes.values() for key in required), *changes]
        ids = catalog.ensure_components(course, keys)
        by_id = {ids[key]: [ids[other] for other in required] for key, required in changes.items()}
        check(course, by_id)
        for batch in bulk.batched(by_id, bulk.IDS_PER_QUERY):
            Prerequisite.objects.filter(component__in=batch).delete()
        rows = ((component, other) for component, required in by_id.items() for other in required)
        bulk.insert_rows(Prerequisite, ("component", "required"), rows)

    setup.in_course(course_key, work)


def check(course: Course, changes: graph.Graph) -> None:
    """Hold the course's lock from here until the write, or two sound changes could close a cycle."""
    if any(len(required) > MAX_PREREQUISITES for required in changes.values()):
        problem = _("A component builds directly on at most %d others.") % MAX_PREREQUISITES
        raise InvalidInputError({"requires": problem})
    if cycle := graph.find_cycle({**of_course(course), **changes})[:-1]:
        start = next((place for place, node in enumerate(cycle) if node in changes), 0)
        components = course.components.in_bulk(cycle)
        path = " → ".join(str(components[node]) for node in cycle[start:] + cycle[: start + 1])
        problem = _("That would make a cycle, each component building on the next: %s.") % path
        raise InvalidInputError({"requires": problem})


def weakest_of(required: Iterable[ProgressInfo]) -> ProgressInfo | None:
    """Of those not mastered, or slipped since, the one furthest from its threshold."""
    return min(
        (one for one in required if not one.mastered or one.slipped),
        key=lambda one: one.estimate / one.rule.threshold if one.attempts else 0,
        default=None,
    )


def weakest(course: Course, pairs: Collection[Pair]) -> dict[Pair, Component]:
    """The weakest direct prerequisite for each component and learner that has a weak one."""
    builds_on = of_course(course) if pairs else {}
    pairs = [pair for pair in pairs if pair[0] in builds_on]
    if not pairs:
        return {}
    needed = {required for component, _learner in pairs for required in builds_on[component]}
    components = course.components.in_bulk(needed)
    by_key = {component.key: component for component in components.values()}
    rules = backends.rules_for(component.rule_digest for component in components.values())
    learners = {learner for _component, learner in pairs}
    standings = progress.stored(components, learners if len(learners) <= bulk.IDS_PER_QUERY else None)
    anyone = Person(course=course.key)
    found = {}
    for component, learner in pairs:
        weak = weakest_of(
            progress.describe(anyone, other, rules[other.rule_digest], standings.get((other.pk, learner)))
            for other in map(components.__getitem__, builds_on[component])
        )
        if weak:
            found[component, learner] = by_key[weak.component]
    return found
