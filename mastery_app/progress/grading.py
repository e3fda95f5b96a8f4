"""A grade is the weighted share of the graded components that someone has mastered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from mastery_app import catalog, progress
from mastery_app.host import get_host
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Progress, Weight
from mastery_app.progress import log
from mastery_app.storage import bulk, steps


@dataclass(frozen=True)
class Grade:
    """One person's grade in one course.

    Attributes:
        course: The course's key.
        user_id: The primary key of their user, or None.
        learner: Their outside id, or None.
        fraction: The weighted share that they have mastered, from 0 to 1, or None while no component counts.
        hidden: Whether your `Host` hides a graded component from them. `fraction` is still the true one.
    """

    course: str
    user_id: Any
    learner: str | None
    fraction: float | None
    hidden: bool = False


class Grading:
    """What counts in a course, as of its first use."""

    def __init__(self, course: Course, weights: Mapping[int, float] | None = None) -> None:
        """`weights`, by component id, are for trying out others than those stored."""
        self.course = course
        self.weights = dict(bulk.raw_rows(self._stored("component")) if weights is None else weights)
        self.total = fsum(self.weights.values())

    def _stored(self, name: str) -> QuerySet[Weight, Any]:
        return Weight.objects.filter(course=self.course).order_by("pk").values_list(name, "value")

    @cached_property
    def by_key(self) -> dict[str, float]:
        return dict(bulk.raw_rows(self._stored("component__key")))

    def fraction(self, mastered: Iterable[int]) -> float | None:
        """An exact sum gives the same figure in any order, and 1 for everything."""
        return fsum(self.weights.get(pk, 0) for pk in mastered) / self.total if self.weights else None

    def fractions(self, learner_ids: Collection[int]) -> dict[int, float | None]:
        """From stored progress, so call `refolding.finish_for_reading` first."""
        mastered = mastered_by(learner_ids if self.weights else ())
        return {pk: self.fraction(mastered[pk]) for pk in learner_ids}

    def is_hidden_from(self, user: Any) -> bool:
        if user is None or not self.weights:
            return False
        hidden = get_host().hidden_components(user, self.course, list(self.by_key))
        return any(key in self.by_key for key in hidden)

    def standing(self, person: Person, user: Any = None) -> tuple[Grade, list[int]]:
        """The grade, and the ids of what is mastered. It is live, even for a learner who is `behind`.

        Giving `user` saves a query.
        """
        mastered: list[int] = []
        user_id, outside_id = person.user, person.learner
        if learner := catalog.find_learners(person).first():
            user_id, outside_id = learner.user_id, learner.outside_id
            mastered = self._folded_now(person) if learner.behind else mastered_by([learner.pk])[learner.pk]
        if user is None and user_id is not None:
            user = get_user_model()._base_manager.filter(pk=user_id).first()
        fraction, hidden = self.fraction(mastered), self.is_hidden_from(user)
        return Grade(person.course, user_id, outside_id, fraction, hidden), mastered

    def _folded_now(self, person: Person) -> list[int]:
        graded = list(Component.objects.filter(weight__course=self.course))
        infos = progress.of_components(person, graded)
        return [component.pk for component, info in zip(graded, infos, strict=True) if info.mastered]


def mastered_by(learner_ids: Iterable[int]) -> dict[int, list[int]]:
    """The ids of the components, by learner."""
    found = defaultdict(list)
    for share in steps.to_read(sorted(learner_ids), 200, bulk.IDS_PER_QUERY):
        rows = Progress.objects.filter(log.of_learners(share), mastered=True)
        for learner, component in bulk.raw_rows(rows.values_list("learner", "component")):
            found[learner].append(component)
    return found


def grade_of(person: Person) -> Grade:
    if course := Course.objects.filter(key=person.course).first():
        return Grading(course).standing(person)[0]
    return Grade(person.course, person.user, person.learner, None)


def weights_of(course_key: str) -> dict[str, float]:
    course = Course.objects.filter(key=course_key).first()
    return Grading(course).by_key if course else {}
