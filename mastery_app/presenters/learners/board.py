"""What one learner may see of their progress in one course. Everything shown to a learner starts here."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.utils import timezone

from mastery_app import catalog, conf, progress
from mastery_app.catalog import prerequisites
from mastery_app.host import Host, get_host
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Learner
from mastery_app.presenters.learners import review
from mastery_app.progress import ProgressInfo


@dataclass(eq=False)
class Board:
    """Each part is read when first asked for, in a number of queries that no size changes."""

    person: Person
    keys: Collection[str] | None = None  # None: the whole course
    user: Any = None  # saves a query where the caller has the user at hand

    @cached_property
    def host(self) -> Host:
        return get_host()

    @cached_property
    def course(self) -> Course | None:
        return Course.objects.filter(key=self.person.course).first()

    @cached_property
    def learner(self) -> Learner | None:
        return catalog.find_learners(self.person).first()

    @cached_property
    def components(self) -> dict[str, Component]:
        rows = Component.objects.filter(course=self.course).order_by("pk") if self.course else None
        if rows is not None and self.keys is not None:
            rows = rows.filter(key__in=self.keys)
        return {component.key: component for component in rows or ()}

    @cached_property
    def hidden(self) -> frozenset[str]:
        user = self.user or (self.learner and self.learner.user)
        if not (user and self.course and self.components):
            return frozenset()
        return frozenset(self.host.hidden_components(user, self.course, list(self.components)))

    @cached_property
    def visible(self) -> dict[str, ProgressInfo]:
        shown = [component for key, component in self.components.items() if key not in self.hidden]
        return {one.component: one for one in progress.of_components(self.person, shown)} if shown else {}

    @cached_property
    def builds_on(self) -> dict[str, list[str]]:
        return prerequisites.by_keys(self.person.course)

    @cached_property
    def review_dates(self) -> dict[str, datetime]:
        mastered = {self.components[key]: one.row for key, one in self.visible.items() if one.mastered}
        if not (conf.REVIEW() and mastered and self.learner):
            return {}
        return review.due_dates(self.learner.pk, mastered)

    @cached_property
    def reviews_due(self) -> dict[str, datetime]:
        now = timezone.now()
        return {key: date for key, date in self.review_dates.items() if date <= now}

    def missing(self, key: str) -> list[str]:
        """A hidden prerequisite counts as missing, or a gate that opens would give an answer away."""
        return [
            other
            for other in self.builds_on.get(key, ())
            if other not in self.visible or not self.visible[other].mastered
        ]

    def practice_url(self, key: str) -> str | None:
        return self.host.practice_url(self.course, key) if self.course else None


def missing_prerequisites(person: Person, key: str) -> list[str]:
    builds_on = prerequisites.by_keys(person.course)
    board = Board(person, builds_on.get(key, ()))
    board.builds_on = builds_on
    return board.missing(key)
