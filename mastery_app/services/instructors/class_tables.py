"""Live tables about a class."""

from collections.abc import Iterator
from typing import Any

from mastery_app.host import get_host, learner_handles
from mastery_app.inputs import Person
from mastery_app.models import Course
from mastery_app.services.output.tables import Table
from mastery_app.services.rules import backends
from mastery_app.services.standings import progress
from mastery_app.services.storage import bulk

_PAIRS_PER_QUERY = 100_000


def progress_table(course: Course) -> Table:
    columns = ("learner", "component", "attempts", "estimate", "mastered", "mastered_at", "fraction", "level")
    return Table(columns, _progress_rows(course))


def _progress_rows(course: Course) -> Iterator[tuple[Any, ...]]:
    handles = learner_handles(get_host().enrolled(course))
    components = {component.pk: component for component in course.components.all()}
    rules = backends.rules_for(component.rule_digest for component in components.values())
    person = Person(course=course.key)
    for learners in bulk.batched(
        sorted(handles), max(1, min(bulk.IDS_PER_QUERY, _PAIRS_PER_QUERY // (len(components) + 1)))
    ):
        standings = progress.stored(components, learners)
        for pair in sorted(standings, key=lambda pair: pair[::-1]):
            component = components[pair[0]]
            p = progress.describe(person, component, rules[component.rule_digest], standings[pair])
            yield (
                handles[pair[1]],
                p.component,
                p.attempts,
                p.estimate,
                p.mastered,
                p.mastered_at,
                p.fraction,
                p.level,
            )


TABLES = {"progress": progress_table}
