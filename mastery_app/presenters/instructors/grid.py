"""Learners by topics. The screen shows a page of it, and a download all of it, in the same words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from mastery_app import progress
from mastery_app.catalog.outline import Outline
from mastery_app.models import Component, Progress
from mastery_app.presenters import grades
from mastery_app.presenters.instructors import groups, statuses
from mastery_app.presenters.instructors.roll import Roll, by_name
from mastery_app.presenters.instructors.statuses import NEEDS_HELP, RANK, Cell, Describer, GroupCell, Status
from mastery_app.presenters.output.tables import Table
from mastery_app.progress.grading import Grading
from mastery_app.rules import stand_ins
from mastery_app.storage import bulk

_CELLS_PER_QUERY = 20_000


class Row(NamedTuple):
    learner_id: int
    name: str
    mastered: int
    grade: float | None
    cells: list[Cell | GroupCell]


@dataclass(frozen=True)
class Grid:
    """`sort` is "name", "mastered", "grade" or a component's id, after a "-" for the reverse order."""

    roll: Roll
    outline: Outline
    group: Component | None = None
    search: str = ""
    only_needing_help: bool = False
    sort: str = "name"

    @cached_property
    def topics(self) -> list[Component]:
        return self.outline.topics_in(self.group)

    @cached_property
    def grading(self) -> Grading:
        return Grading(self.roll.course)

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the learners who pass the filters, by id."""
        learners = self.roll.learners
        if self.only_needing_help:
            rows = groups.on_topics(self.topics, progress.with_concern(*NEEDS_HELP))
            learners = learners.filter(pk__in=rows.values("learner"))
        return self.roll.matching(self.search, learners)

    @cached_property
    def learner_ids(self) -> list[int]:
        """In the order asked for. Ties go by name."""
        ids = by_name(self.names)
        column, backwards = self.sort.removeprefix("-"), self.sort.startswith("-")
        if column == "mastered":
            return sorted(ids, key=self._mastered(self.topics).__getitem__, reverse=backwards)
        if column == "grade":
            fractions = self.grading.fractions(ids)
            return sorted(ids, key=lambda pk: fractions[pk] or 0, reverse=backwards)
        if component := next((c for c in self.outline.components if str(c.pk) == column), None):
            return sorted(ids, key=self._need_of_help(component).__getitem__, reverse=backwards)
        return ids[::-1] if backwards else ids

    def _need_of_help(self, component: Component) -> dict[int, tuple[float, float]]:
        """By learner, the lowest for whoever needs it most."""
        if self.outline.is_group(component):
            topics = self.outline.topics_in(component)
            needs, mastered = (
                _per_learner(groups.on_topics(topics, progress.with_concern(*NEEDS_HELP))),
                self._mastered(topics),
            )
            return {pk: (-needs[pk], mastered[pk]) for pk in self.names}
        found: dict[int, tuple[float, float]] = dict.fromkeys(self.names, (RANK[Status.NOT_STARTED], 0))
        for pk, status, estimate in statuses_on(component):
            if status != Status.NOT_STARTED:
                found[pk] = RANK[status], estimate
        return found

    def _mastered(self, topics: Sequence[Component]) -> Counter[int]:
        # SQLite seeks an index for `IN`, but not for a bare boolean.
        return _per_learner(groups.on_topics(topics, Progress.objects.filter(mastered__in=[True])))

    def rows(self, learner_ids: Sequence[int], columns: Sequence[Component]) -> list[Row]:
        course, is_group = self.roll.course, self.outline.is_group
        info = progress.of_class(course, [c for c in columns if not is_group(c)], learner_ids)
        words, tallies = Describer(course, learner__in=learner_ids), groups.Tallies(self.outline, learner_ids)

        def cell(component: Component, learner: int) -> Cell | GroupCell:
            pair = component.pk, learner
            return tallies.cell(component, learner) if is_group(component) else words.cell(pair, info(pair))

        grade = self.grading.fractions(learner_ids)
        return [
            Row(
                pk,
                self.names[pk],
                tallies.cell(self.group, pk).mastered,
                grade[pk],
                [cell(c, pk) for c in columns],
            )
            for pk in learner_ids
        ]

    def table(self) -> Table:
        """With every group opened. A cell becomes a column for each fact in it."""
        columns = self.outline.within(self.group)
        rules = stand_ins.rules_for(topic.rule_digest for topic in self.topics)
        headings = [_("Learner"), _("Cohort"), _("Topics mastered")]
        headings += [_("Grade (%)")] if self.grading.weights else []
        facts: list[list[str]] = []
        for component in columns:
            if self.outline.is_group(component):
                named = {"mastered": _("topics mastered (of %d)") % len(self.outline.topics_in(component))}
            else:
                named = {"label": _("status"), "percent": _("progress (%)"), "day": _("date")}
                named |= {"level": _("level")} if rules[component.rule_digest].levels else {}
            headings += [f"{component}: {heading}" for heading in named.values()]
            facts.append(list(named))
        return Table(headings, self._table_rows(columns, facts))

    def _table_rows(self, columns: list[Component], facts: list[list[str]]) -> Iterator[tuple[Any, ...]]:
        at_once = max(1, min(bulk.IDS_PER_QUERY, _CELLS_PER_QUERY // (len(columns) + 1)))
        for learner_ids in bulk.batched(self.learner_ids, at_once):
            for row in self.rows(learner_ids, columns):
                cells = (
                    getattr(cell, fact) for cell, own in zip(row.cells, facts, strict=True) for fact in own
                )
                grade = [] if row.grade is None else [grades.percentage(row.grade)]
                yield row.name, self.roll.cohort_of.get(row.learner_id), row.mastered, *grade, *cells


def _per_learner(rows: QuerySet[Progress]) -> Counter[int]:
    return Counter(dict(bulk.raw_rows(rows.values_list("learner").annotate(count=Count("*")))))


def statuses_on(topic: Component) -> Iterator[tuple[int, Status, float]]:
    """The learner, the status and the estimate of each stored row."""
    words = Describer(topic.course, component=topic)
    for pk, estimate, *deciding in bulk.raw_rows(
        topic.progress.values_list("learner", "estimate", *statuses.DECIDING)
    ):
        yield pk, words.status((topic.pk, pk), *deciding), estimate


def status_counts(roll: Roll, topic: Component) -> list[tuple[str, int]]:
    """One topic's column of the grid, summed up."""
    found = {pk: status for pk, status, _estimate in statuses_on(topic)}
    return statuses.tally(
        found.get(pk, Status.NOT_STARTED) for pk in roll.learners.values_list("pk", flat=True)
    )
