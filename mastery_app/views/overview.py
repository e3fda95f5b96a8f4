"""The pages that open with what needs attention: across courses, in one course, and the whole list."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from mastery_app import host
from mastery_app.nightly import reports
from mastery_app.presenters.instructors import alerts, overview
from mastery_app.progress import refolding
from mastery_app.views.base import Page
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged

COURSES_PER_PAGE = 4
GRAPHS = 2


class Home(Page):
    template_name = "mastery_app/instructors/home.html"
    title = _("My courses")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        taught = host.courses_taught(request.user)
        if not taught.exists() and not getattr(request.user, "is_superuser", False):
            return redirect("mastery_app:my_progress")
        refolding.finish_for_reading(taught)
        page = paged(request, overview.most_urgent_first(taught), COURSES_PER_PAGE)
        courses = [overview.attention(c, reports.latest(c)) for c in page.rows]
        return self.render_to_response({"page": page, "courses": courses})


class Overview(ClassPage):
    template_name = "mastery_app/instructors/overview.html"
    title = _("Overview")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        attention = overview.attention(self.course, self.report)
        page = paged(self.request, attention.components)
        mastery = overview.class_mastery(self.course, self.report, page.rows)
        return super().get_context_data(**kwargs) | {
            "attention": attention,
            "page": page,
            "mastery": mastery,
            "graphs": overview.graphs(attention, self.sections, GRAPHS),
        }


class Help(ClassPage):
    template_name = "mastery_app/instructors/help.html"
    title = _("Needs help")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        stopped = self.request.GET.get("show") == "stopped"
        find = alerts.stopped_in if stopped else alerts.stuck_in
        page = paged(self.request, find(self.course, self.report))
        cases = alerts.cases(self.course, page.rows)
        return super().get_context_data(**kwargs) | {"stopped": stopped, "page": page, "cases": cases}
