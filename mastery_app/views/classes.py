"""What the pages about a class share: the learner and the component that their address names."""

from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse

from mastery_app import conf
from mastery_app.catalog.outline import Outline, topics
from mastery_app.host import get_host
from mastery_app.models import Component, Learner
from mastery_app.presenters.instructors import health
from mastery_app.presenters.instructors.roll import Roll
from mastery_app.views.downloads import Downloads


class ClassPage(Downloads):
    @cached_property
    def learner(self) -> Learner:
        return get_object_or_404(get_host().enrolled(self.course), pk=self.kwargs["learner"])

    @cached_property
    def learner_name(self) -> str:
        return get_host().display_names(self.course.learners.filter(pk=self.learner.pk))[self.learner.pk]

    @cached_property
    def component(self) -> Component:
        return get_object_or_404(self.course.components, removed=False, key=self.kwargs["component"])

    @cached_property
    def named_topic(self) -> Component:
        """The component, on a page that means nothing for a group."""
        return get_object_or_404(topics(self.course), key=self.kwargs["component"])

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self.course)

    @cached_property
    def roll(self) -> Roll:
        """The whole class."""
        return Roll(self.course)

    @cached_property
    def summary(self) -> health.Summary:
        return health.Summary(self.course, self.sections, self.outline.topics)

    def url(self, name: str, **arguments: Any) -> str:
        return reverse(f"mastery_app:{name}", kwargs={"course": self.course.key, **arguments})

    def subject(self) -> str:
        return str(self.title)

    def get_title(self) -> str:
        return f"{self.subject()} · {self.course}"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "subject": self.subject(),
            "active_days": conf.ACTIVE_DAYS(),
        }
