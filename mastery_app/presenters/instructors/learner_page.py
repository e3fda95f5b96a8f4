"""One learner's row of the grid, topic by topic."""

from datetime import date
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from mastery_app import progress
from mastery_app.catalog.outline import Outline
from mastery_app.models import Component
from mastery_app.presenters.instructors import groups, statuses
from mastery_app.presenters.instructors.roll import Roll
from mastery_app.presenters.instructors.statuses import RANK, Cell, Describer, GroupCell, Status
from mastery_app.presenters.output.tables import Table
from mastery_app.progress import ProgressInfo


class Line(NamedTuple):
    topic: Component
    path: str
    progress: ProgressInfo
    cell: Cell
    last_day: date | None


class Record:
    def __init__(self, roll: Roll, outline: Outline, learner_id: int) -> None:
        self._roll, self._outline, self._learner = roll, outline, learner_id

    @cached_property
    def lines(self) -> list[Line]:
        """What needs attention comes first, and what has not been started last."""
        course, topics = self._roll.course, self._outline.topics
        look_up, words = (
            progress.of_class(course, topics, [self._learner]),
            Describer(course, learner=self._learner),
        )
        lines = []
        for topic in topics:
            info = look_up(pair := (topic.pk, self._learner))
            lines.append(
                Line(topic, self._outline.path(topic), info, words.cell(pair, info), words.day(info.last_at))
            )
        return sorted(
            lines, key=lambda line: (line.cell.status == Status.NOT_STARTED, RANK[line.cell.status])
        )

    def counts(self) -> list[tuple[str, int]]:
        return statuses.tally(line.cell.status for line in self.lines)

    def groups(self) -> list[tuple[Component, GroupCell]]:
        """The outermost ones."""
        outermost = [each for each in self._outline.children(None) if self._outline.is_group(each)]
        if not outermost:
            return []
        tallies = groups.Tallies(self._outline, [self._learner])
        return [(group, tallies.cell(group, self._learner)) for group in outermost]

    def table(self) -> Table:
        who = self._roll.names([self._learner])[self._learner], self._roll.cohort_of.get(self._learner)
        headings = (
            _("Learner"),
            _("Cohort"),
            _("Topic"),
            _("Group"),
            _("Status"),
            _("Progress (%)"),
            _("Date"),
        )
        rows = [
            (*who, str(topic), path, cell.label, cell.percent, cell.day, cell.level, info.attempts, last_day)
            for topic, path, info, cell, last_day in self.lines
        ]
        return Table((*headings, _("Level"), _("Answers"), _("Last answer")), rows)
