"""Live tables about a class."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from mastery_app import progress
from mastery_app.catalog import outline
from mastery_app.host import get_host, learner_handles
from mastery_app.inputs import Person
from mastery_app.models import Course, Progress
from mastery_app.presenters.instructors.groups import Tallies
from mastery_app.presenters.output.tables import Table
from mastery_app.rules import stand_ins
from mastery_app.storage import bulk

_PAIRS_PER_QUERY = 20_000


def progress_table(course: Course) -> Table:
    columns = ("learner", "component", "attempts", "estimate", "mastered", "mastered_at", "fraction", "level")
    return Table(columns, _progress_rows(course, 0), partial(_progress_rows, course))


def _progress_rows(course: Course, start: int) -> Iterator[tuple[Any, ...]]:
    enrolled = get_host().enrolled(course)
    strays = course.components.exclude(outline.IS_TOPIC)  # a group or a removed topic has no progress to show
    in_order = (
        Progress.objects.filter(learner__in=enrolled)
        .exclude(component__in=strays)
        .order_by("learner", "component")
    )
    first = next(iter(in_order.values_list("learner", "component")[start : start + 1]), None)
    if first is None:
        return
    handles = learner_handles(enrolled.filter(pk__gte=first[0]))
    components = {component.pk: component for component in outline.topics(course)}
    rules = stand_ins.rules_for(component.rule_digest for component in components.values())
    person = Person(course=course.key)
    at_once = max(1, min(bulk.IDS_PER_QUERY, _PAIRS_PER_QUERY // (len(components) + 1)))
    for learners in bulk.batched(sorted(handles), at_once):
        stored = progress.stored(None, learners)
        for learner, pk in sorted(
            pair[::-1] for pair in stored if pair[::-1] >= first and pair[0] in components
        ):
            component = components[pk]
            p = progress.describe(person, component, rules[component.rule_digest], stored[pk, learner])
            figures = p.attempts, p.estimate, p.mastered, p.mastered_at, p.fraction, p.level
            yield handles[learner], p.component, *figures


def group_table(course: Course) -> Table:
    """For each learner and group, how many of the topics beneath it are mastered."""
    return Table(("learner", "group", "mastered", "topics"), _group_rows(course))


def _group_rows(course: Course) -> Iterator[tuple[Any, ...]]:
    tree, handles = outline.Outline.of(course), learner_handles(get_host().enrolled(course))
    for learners in bulk.batched(sorted(handles) if tree.groups else [], bulk.IDS_PER_QUERY):
        tallies = Tallies(tree, learners)
        for learner in learners:
            for group in tree.groups:
                cell = tallies.cell(group, learner)
                yield handles[learner], group.key, cell.mastered, cell.topics


TABLES = {"progress": progress_table, "group-progress": group_table}
