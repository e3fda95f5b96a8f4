"""The one question of the Thresholds page, with what each answer to it would do."""

from collections.abc import Sequence
from functools import cached_property

from mastery_app.advice.targets import Prospect, Prospects
from mastery_app.core import promise
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Component, Course


class Question:
    """For the whole course, or for `only` some of its topics."""

    def __init__(self, course: Course, accuracy: float | None, only: Sequence[Component] = ()) -> None:
        self.prospects, self.is_for_course = Prospects(course, accuracy), not only
        self._targets = self.prospects.targets
        self._components = only or self._targets.components

    @cached_property
    def topics(self) -> list[Prospect]:
        """Those that need a look come first."""
        found = self.prospects.of(self._components)
        return sorted(
            found, key=lambda t: (t.falls_short, t.is_too_hard, bool(t.lack_of_questions)), reverse=True
        )

    @property
    def falling_short(self) -> int:
        return sum(topic.falls_short for topic in self.topics)

    @cached_property
    def in_force(self) -> float | None:
        """The target that every topic in question has today, and with the course those yet to come."""
        places = [*self._components, *([None] if self.is_for_course else [])]
        found = {self._targets.accuracy(place) for place in places}
        return found.pop() if len(found) == 1 else None

    @property
    def has_a_target(self) -> bool:
        return any(map(self._targets.accuracy, [None, *self._components]))

    @property
    def falls_short(self) -> bool:
        today = self.prospects.today
        return bool(today and promise.falls_short(today["after"], self.promised))

    @property
    def promised(self) -> float:
        return self.in_force or self.prospects.accuracy

    @cached_property
    def updates(self) -> int:
        """How many rules have a newer fit on offer."""
        return len(self._targets.updates())

    @property
    def laxest(self) -> MasteryRule:
        """The offered rule of the easiest topic."""
        rules = [topic.offered for topic in self.topics] or [
            self._targets.offered(None, self.prospects.accuracy)
        ]
        return min(rules, key=lambda rule: (rule.run_length or 0, -sum(rule.criterion.params.values())))

    @property
    def basis(self) -> dict[str, int]:
        """The answers behind the fit."""
        answers = dict(self._targets.fit.answers)
        own = answers.pop(self._targets.course.pk, 0)
        return {"own": own, "shared": sum(answers.values()), "siblings": len(answers)}
