"""A learner's own pages. None takes a learner as an argument, so none can show someone else's progress."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F, Max
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy

from mastery_app import host, inputs
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Course, Learner
from mastery_app.presenters import grades
from mastery_app.presenters.learners import bars, course_map, explanation, suggestions
from mastery_app.presenters.learners.bars import Drawer, Renderer
from mastery_app.presenters.learners.board import Board
from mastery_app.views.base import Page

_RECENTLY_MASTERED = 5


class OwnPage(Page):
    @cached_property
    def courses(self) -> list[Course]:
        """The user's own, with the one in which they last answered first."""
        learners = Learner.objects.filter(user=self.request.user.pk).annotate(last=Max("progress__last_at"))
        latest_first = learners.select_related("course").order_by(F("last").desc(nulls_last=True), "pk")
        return [learner.course for learner in latest_first]

    @cached_property
    def course(self) -> Course:
        """A stranger learns nothing, not even that the course exists."""
        course = get_object_or_404(Course, key=self.kwargs["course"])
        if host.takes_part(self.request.user, course):
            return course
        raise Http404

    def board(self, course: Course, keys: list[str] | None = None) -> Board:
        user = self.request.user
        board = Board(inputs.person(user=user, course=course.key), keys, user)
        board.course = course
        return board

    def contents(self, board: Board, group: Component | None) -> dict[str, Any]:
        """For `mastery_app/_contents.html`: one page of what is in the group, or at the top of the course."""
        page = Paginator(board.outline.children(group), bars.MOST_BARS).get_page(self.request.GET.get("page"))
        shown = Drawer(board, practice_links=True, opens_groups=True).bars(list(page))
        return {"bars": shown, "bar_page": page, "map": course_map.draw(board, shown)}


class MyProgress(OwnPage):
    template_name = "mastery_app/my_progress.html"
    title = gettext_lazy("My progress")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        course = self.course if "course" in kwargs else next(iter(self.courses), None)
        if course is None:
            return {}
        board = self.board(course)
        mastered = [one for one in board.visible.values() if one.mastered]
        dated = [one for one in mastered if one.mastered_at]
        return {
            "course": course,
            "courses": sorted({course, *self.courses}, key=str),
            "grade": grades.own_card(course, self.request.user),
            "topics": len(board.components),
            "suggestions": suggestions.suggest(board),
            "mastered": len(mastered),
            "answers": sum(one.attempts for one in board.visible.values()),
            "reviews_due": len(board.reviews_due),
            "history": sorted(dated, key=lambda one: -(one.row.mastered_at or 0))[:_RECENTLY_MASTERED],
            **self.contents(board, None),
        }


class MyComponent(OwnPage):
    template_name = "mastery_app/my_component.html"

    @cached_property
    def component(self) -> Component:
        return get_object_or_404(self.course.components, key=self.kwargs["component"], removed=False)

    def get_title(self) -> str:
        return str(self.component)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        key = self.component.key
        board = self.board(self.course, [key])
        [bar] = Drawer(board).bars([self.component])
        bar.why_url = bar.group_url = ""
        context = {
            "course": self.course,
            "course_url": reverse("mastery_app:my_course", args=[self.course.key]),
            "component": self.component,
            "bar": bar,
        }
        if board.outline.is_group(self.component):
            bar.notices = []  # its topics show their own
            return context | self.contents(board, self.component)
        if bar.state == "locked":
            needs = [board.components[other] for other in board.missing(key)]
            context["needs"] = Drawer(
                self.board(self.course, [c.key for c in needs]), practice_links=True
            ).bars(needs)
        else:
            context["practice_url"] = board.practice_url(key)
        if board.learner and key not in board.hidden:
            page = self.request.GET.get("page")
            context["explanation"] = explanation.explain(board.learner, self.component, page)
        return context


class Fragment(OwnPage):
    """What a live tag fetches to refresh itself."""

    def html(self, renderer: Renderer) -> SafeString:
        raise NotImplementedError

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return HttpResponse(self.html(Renderer(request.user, request=request, assets=False)))
        except InvalidInputError as error:
            return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")


class MyBars(Fragment):
    def html(self, renderer: Renderer) -> SafeString:
        return renderer.bars(self.course.key, self.request.GET.getlist("component") or None)


class MyNextUp(Fragment):
    def html(self, renderer: Renderer) -> SafeString:
        return renderer.next_up(self.course.key, inputs.as_id(self.request.GET.get("limit", "3")) or 0)
