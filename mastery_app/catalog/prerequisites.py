"""Which components build on which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.catalog import groups, setup
from mastery_app.core import graph
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course, Prerequisite
from mastery_app.storage import bulk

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
        ids = catalog.ensure_listed(course, keys)
        store(course, {ids[key]: [ids[other] for other in required] for key, required in changes.items()})

    setup.in_course(course_key, work)


def store(course: Course, changes: graph.Graph) -> None:
    """By id, under the course's lock."""
    check(course, changes)
    for batch in bulk.batched(changes, bulk.IDS_PER_QUERY):
        Prerequisite.objects.filter(component__in=batch).delete()
    rows = ((component, other) for component, required in changes.items() for other in required)
    bulk.insert_rows(Prerequisite, ("component", "required"), rows)


def check(course: Course, changes: graph.Graph) -> None:
    """Hold the course's lock from here until the write, or two sound changes could close a cycle."""
    if any(len(required) > MAX_PREREQUISITES for required in changes.values()):
        problem = _("A component builds directly on at most %d others.") % MAX_PREREQUISITES
        raise InvalidInputError({"requires": problem})
    linked = {pk for later, required in changes.items() for earlier in required for pk in (later, earlier)}
    groups.refuse_groups("requires", linked)
    if cycle := graph.find_cycle({**of_course(course), **changes})[:-1]:
        start = next((place for place, node in enumerate(cycle) if node in changes), 0)
        components = course.components.in_bulk(cycle)
        path = " → ".join(str(components[node]) for node in cycle[start:] + cycle[: start + 1])
        problem = _("That would make a cycle, each component building on the next: %s.") % path
        raise InvalidInputError({"requires": problem})
