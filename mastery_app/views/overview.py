"""The pages that open with what to do: across courses, in one course, and for those who need help."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from mastery_app import host
from mastery_app.catalog import roster
from mastery_app.catalog.outline import Outline
from mastery_app.models import Component, Course
from mastery_app.nightly import reports
from mastery_app.presenters.instructors import groups, health, needs_help, overview
from mastery_app.presenters.instructors.needs_help import Show, Troubles
from mastery_app.presenters.instructors.roll import Roll
from mastery_app.presenters.instructors.to_do import ToDo
from mastery_app.presenters.output.tables import Table
from mastery_app.progress import refolding
from mastery_app.views.base import Page
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged

COURSES_PER_PAGE = 4
GRAPHS = 2
TOPICS_PER_PAGE = 30
LESSONS_PER_PAGE, LEARNERS_PER_LESSON, LEARNERS_PER_PAGE = 6, 25, 50


class Home(Page):
    template_name = "mastery_app/instructors/home.html"
    title = _("My courses")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        taught = host.courses_taught(request.user)
        if not taught.exists() and not getattr(request.user, "is_superuser", False):
            return redirect("mastery_app:my_progress")
        running = taught.filter(archived=False)
        refolding.finish_for_reading(running)
        page = paged(request, overview.most_urgent_first(running), COURSES_PER_PAGE)
        archived = paged(request, taught.filter(archived=True).order_by("-pk"), parameter="archived")
        return self.render_to_response(
            {"page": page, "courses": list(map(self._card, page.rows)), "archived": archived}
        )

    def _card(self, course: Course) -> dict[str, Any]:
        roster.admit(course)
        roll, outline, report = Roll(course), Outline.of(course), reports.latest(course)
        may_change = host.may_change_rules(self.request.user, course)
        summary = health.Summary(course, reports.sections_of(report), outline.topics)
        to_do = ToDo(roll, outline, summary, may_change=may_change)
        return {
            "roll": roll,
            "report": report,
            "topics": outline.topics,
            "may_change": may_change,
            "to_do": to_do.lines(),
        }


class MasteryTable(ClassPage):
    """A page with `_mastery.html`: the class's mastery of a group's topics, or of the course's."""

    def mastery_context(self, group: Component | None) -> dict[str, Any]:
        page = paged(self.request, groups.shown_in(self.outline, group, TOPICS_PER_PAGE), TOPICS_PER_PAGE)
        return {
            "page": page,
            "mastery": overview.class_mastery(self.roll, self.outline, self.summary, page.rows),
        }

    def mastery_table(self, group: Component | None) -> Table:
        everything = self.outline.within(group)
        return overview.mastery_table(
            overview.class_mastery(self.roll, self.outline, self.summary, everything)
        )


class Overview(MasteryTable):
    template_name = "mastery_app/instructors/overview.html"
    title = _("Overview")

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        return {"mastery": lambda: self.mastery_table(None)}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "to_do": ToDo(self.roll, self.outline, self.summary, may_change=self.may_change).lines(),
            "topics": self.outline.topics,
            "may_change": self.may_change,
            "graphs": overview.graphs(self.summary, GRAPHS) if self.report else [],
            **self.mastery_context(None),
        }


class Help(ClassPage):
    template_name = "mastery_app/instructors/help.html"
    title = _("Needs help")

    @cached_property
    def troubles(self) -> Troubles:
        show = self.request.GET.get("show", "")
        roll = Roll(self.course, self.request.GET.get("cohort", ""))
        return Troubles(roll, self.outline, show if show in Show.values else Show.HELP)

    @cached_property
    def only(self) -> Component | None:
        if not (key := self.request.GET.get("topic")):
            return None
        if topic := next((each for each in self.outline.topics if each.key == key), None):
            return topic
        raise Http404

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        troubles = self.troubles
        if troubles.show == Show.NEVER_STARTED:
            return {"needs-help": lambda: needs_help.never_started_table(troubles.roll)}
        return {"needs-help": lambda: troubles.table([self.only] if self.only else troubles.topics())}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        troubles, lessons = self.troubles, []
        if troubles.show == Show.NEVER_STARTED:
            page = paged(self.request, needs_help.never_started(troubles.roll), LEARNERS_PER_PAGE)
        elif topic := self.only:
            learners = troubles.learners([topic])[topic.pk]
            page = paged(self.request, learners, LEARNERS_PER_PAGE)
            if cases := troubles.cases([(topic.pk, learner) for learner in page.rows]):
                lessons = [troubles.lesson(topic, len(learners), cases)]
        else:
            page = paged(self.request, troubles.topics(), LESSONS_PER_PAGE)
            lessons = troubles.lessons(page.rows, LEARNERS_PER_LESSON)
        return super().get_context_data(**kwargs) | {
            "show": troubles.show,
            "lists": Show.choices,
            "roll": troubles.roll,
            "only": self.only,
            "page": page,
            "lessons": lessons,
        }
