"""What one learner may see of their progress in one course. Everything shown to a learner starts here."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from mastery_app import catalog, conf, progress
from mastery_app.catalog import prerequisites
from mastery_app.catalog.outline import IS_GROUP, Outline
from mastery_app.host import Host, get_host
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Learner, Prerequisite
from mastery_app.presenters.learners import notices, review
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
    def _named(self) -> dict[str, Any]:
        """The components for `keys`, each with whether it needs more of the course to be read."""
        rows = Component.objects.filter(course=self.course, key__in=self.keys or ()).annotate(
            is_group=IS_GROUP, builds_on_any=Exists(Prerequisite.objects.filter(component=OuterRef("pk")))
        )
        return {component.key: component for component in rows} if self.course else {}

    @cached_property
    def _is_whole(self) -> bool:
        return self.keys is None or any(component.is_group for component in self._named.values())

    @cached_property
    def _read(self) -> dict[str, Component]:
        rows = Component.objects.filter(course=self.course).defer("description")
        if self._is_whole:
            return {component.key: component for component in rows} if self.course else {}
        required = {other for key in self._named for other in self.builds_on.get(key, ())}
        return {component.key: component for component in rows.filter(key__in=required)} | self._named

    @cached_property
    def outline(self) -> Outline:
        """At least what `keys` name, with all that those contain or build on."""
        return Outline(self._read.values())

    @cached_property
    def components(self) -> dict[str, Component]:
        """The outline's topics."""
        return {component.key: component for component in self.outline.topics}

    @cached_property
    def asked(self) -> dict[str, Component]:
        """The topics that `keys` name, or that are in a group that they name."""
        if self.keys is None:
            return self.components
        named = [component for component in self.outline.components if component.key in self.keys]
        return {topic.key: topic for component in named for topic in self.outline.topics_in(component)}

    def find(self, key: str) -> Component | None:
        """It may be a topic, a group, or removed."""
        return self._read.get(key)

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
        is_needed = self._is_whole or any(component.builds_on_any for component in self._named.values())
        return prerequisites.by_keys(self.person.course) if is_needed else {}

    @cached_property
    def review_dates(self) -> dict[str, datetime]:
        shown = ((topic, self.visible.get(key)) for key, topic in self.asked.items())
        mastered = {topic: one.row for topic, one in shown if one and one.mastered} if conf.REVIEW() else {}
        if not (mastered and self.learner):
            return {}
        return review.due_dates(self.learner.pk, mastered)

    @cached_property
    def reviews_due(self) -> dict[str, datetime]:
        now = timezone.now()
        return {key: date for key, date in self.review_dates.items() if date <= now}

    @cached_property
    def notices(self) -> dict[int, list[str]]:
        """By component id."""
        shown = {topic.pk: self.visible[key] for key, topic in self.asked.items() if key in self.visible}
        return notices.of_topics(self.learner, shown) if self.learner else {}

    def missing(self, key: str) -> list[str]:
        """A hidden prerequisite counts as missing, or a gate that opens would give an answer away."""
        return [
            other
            for other in self.builds_on.get(key, ())
            if other in self.hidden or (other in self.visible and not self.visible[other].mastered)
        ]

    def practice_url(self, key: str) -> str | None:
        return self.host.practice_url(self.course, key) if self.course else None


def missing_prerequisites(person: Person, key: str) -> list[str]:
    return Board(person, [key]).missing(key)
