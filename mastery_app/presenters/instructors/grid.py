"""Learners by components. The screen shows a page of it, and a download all of it, in the same words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from mastery_app import progress
from mastery_app.host import get_host
from mastery_app.models import Component, Course, Learner, Progress, Report
from mastery_app.nightly.open_alerts import open_alerts
from mastery_app.presenters.instructors import alerts, statuses
from mastery_app.presenters.instructors.statuses import Cell, Status
from mastery_app.presenters.output.tables import Table
from mastery_app.progress import ProgressInfo
from mastery_app.storage import bulk

_LEARNERS_PER_QUERY = 200
_DIGITS = re.compile(r"\d+")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Row(NamedTuple):
    learner_id: int
    name: str
    mastered: int
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    """`sort` is "name", "mastered" or a component's id, after a "-" for the reverse order."""

    course: Course
    report: Report | None
    search: str = ""
    cohort: str = ""
    only_stuck: bool = False
    sort: str = "name"

    @cached_property
    def components(self) -> list[Component]:
        return list(self.course.components.defer("description").order_by("pk"))

    @cached_property
    def cohorts(self) -> Mapping[str, QuerySet[Learner]]:
        return get_host().cohorts(self.course)

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the learners who pass the filters, by id."""
        learners = get_host().enrolled(self.course)
        if self.cohort:
            learners = self.cohorts.get(self.cohort, learners.none())
        if self.only_stuck:
            learners = alerts.stuck_among(learners, self.report)
        names = get_host().display_names(learners)
        if words := _folded(self.search).split():
            return {pk: name for pk, name in names.items() if all(word in _folded(name) for word in words)}
        return names

    @cached_property
    def learner_ids(self) -> list[int]:
        """In the order asked for. Ties go by name."""
        by_name = sorted(self.names, key=lambda pk: (_natural(self.names[pk]), pk))
        column, backwards = self.sort.removeprefix("-"), self.sort.startswith("-")
        if column == "mastered":
            counts = _mastered(component__in=self.course.components.all())
            return sorted(by_name, key=counts.__getitem__, reverse=backwards)
        if component := next((c for c in self.components if str(c.pk) == column), None):
            rows = component.progress.values_list("learner", "mastered", "attempts", "estimate")
            ranks = {pk: (done, tries > 0, estimate) for pk, done, tries, estimate in bulk.raw_rows(rows)}
            return sorted(by_name, key=lambda pk: ranks.get(pk, (False, False)), reverse=backwards)
        return by_name[::-1] if backwards else by_name

    def rows(self, learner_ids: Sequence[int], components: Sequence[Component]) -> list[Row]:
        info = progress.of_class(self.course, components, learner_ids)
        words = _describer(self.report, learner__in=learner_ids)
        mastered = _mastered(learner__in=learner_ids)
        return [
            Row(
                pk,
                self.names[pk],
                mastered[pk],
                [words.cell((c.pk, pk), info((c.pk, pk))) for c in components],
            )
            for pk in learner_ids
        ]

    def table(self) -> Table:
        return Table([_("Learner"), _("Mastered"), *map(str, self.components)], self._table_rows())

    def _table_rows(self) -> Iterator[tuple[Any, ...]]:
        for learner_ids in bulk.batched(self.learner_ids, _LEARNERS_PER_QUERY):
            for row in self.rows(learner_ids, self.components):
                yield row.name, row.mastered, *(cell.text for cell in row.cells)


def _mastered(**among: Any) -> Counter[int]:
    """The number of components by learner. SQLite seeks an index for `IN`, but not for a bare boolean."""
    rows = Progress.objects.filter(mastered__in=[True], **among)
    return Counter(dict(bulk.raw_rows(rows.values_list("learner").annotate(count=Count("*")))))


def _describer(report: Report | None, **about: Any) -> statuses.Describer:
    return statuses.Describer(set(open_alerts(report).filter(**about).values_list("component", "learner")))


class Line(NamedTuple):
    component: Component
    progress: ProgressInfo
    cell: Cell


def lines_of(course: Course, report: Report | None, learner: Learner) -> list[Line]:
    """One learner's row of the grid, with what needs attention first."""
    components = Grid(course, report).components
    info = progress.of_class(course, components, [learner.pk])
    words = _describer(report, learner=learner)
    lines = [Line(c, now := info(pair := (c.pk, learner.pk)), words.cell(pair, now)) for c in components]
    order = Status.values
    return sorted(lines, key=lambda line: order.index(line.cell.status))


def status_counts(course: Course, report: Report | None, component: Component) -> dict[Status, int]:
    """One component's column of the grid, summed up."""
    info = progress.of_class(course, [component], None)
    words = _describer(report, component=component)
    pairs = ((component.pk, pk) for pk in get_host().enrolled(course).values_list("pk", flat=True))
    return statuses.tally(words.status(pair, info(pair)) for pair in pairs)


def _folded(text: str) -> str:
    """Without case and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def _natural(name: str) -> str:
    """So that "Learner 2" comes before "Learner 10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), _folded(name))
