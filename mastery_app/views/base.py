"""What every page shares: signing in, the host's frame, and for a course its permission, tabs and report."""

from functools import cached_property
from http import HTTPStatus
from typing import Any

from django.contrib.auth.mixins import AccessMixin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_protect
from django.views.generic import TemplateView

from mastery_app import host, registry
from mastery_app.catalog import roster
from mastery_app.models import Course, Report
from mastery_app.nightly import reports
from mastery_app.nightly.reports import Sections
from mastery_app.presenters.addresses import url_or_blank
from mastery_app.progress import refolding
from mastery_app.views import frame

_REFUSED = ["mastery_app/refused.html"]


class Page(AccessMixin, TemplateView):
    """Its template extends `mastery_app/page.html`, and is shown inside the host's base template."""

    title: Any = ""

    @method_decorator(csrf_protect)
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return self.handle_no_permission()
        try:
            if not self.is_allowed():
                raise PermissionDenied
            self.prepare()
            response = super().dispatch(request, *args, **kwargs)
        except PermissionDenied as error:
            title = _("You cannot open this page")
            response = self._refused(HTTPStatus.FORBIDDEN, title, str(error) or self.why_refused())
        except Http404:  # also how a stranger is refused, so it must not say what is missing
            reason = _("There is nothing at this address, or nothing that you may see.")
            response = self._refused(HTTPStatus.NOT_FOUND, _("Page not found"), reason)
        add_never_cache_headers(response)  # a site-wide cache must never hand one person's page to another
        return response

    def is_allowed(self) -> bool:
        return True

    def why_refused(self) -> str:
        """Shown unless the `PermissionDenied` has a text of its own."""
        return _("Your account has no permission for this.")

    def prepare(self) -> None:
        """Once the visitor is known to be allowed, and before anything is read."""

    def get_title(self) -> str:
        return str(self.title)

    def taught_course(self) -> Course | None:
        """A refusal is shown in a course's frame only to those who teach it."""
        return None

    def render_to_response(self, context: dict[str, Any], **response_kwargs: Any) -> HttpResponse:
        context = {"title": self.get_title(), **context}
        return self._framed(self.get_template_names(), context, **response_kwargs)

    def _refused(self, status: int, title: str, reason: str) -> HttpResponse:
        context = {"title": title, "reason": reason, "visitor": self.request.user}
        try:
            return self._framed(_REFUSED, context | {"course": self.taught_course()}, status=status)
        except (PermissionDenied, Http404):  # there is no such course, or the host's frame refuses it
            return self._framed(_REFUSED, context, status=status)

    def _framed(self, templates: list[str], context: dict[str, Any], **response_kwargs: Any) -> HttpResponse:
        """The frame is that of the context's `course`, if it has one."""
        content = render_to_string(templates, context, self.request)
        page = frame.around(content, context["title"], self.request, context.get("course"))
        return HttpResponse(page, **response_kwargs)


class CoursePage(Page):
    """For those who teach the course. Its template extends `mastery_app/course_page.html`."""

    tab = ""  # the URL name of the tab that this page belongs under, if not its own
    for_editors = False  # open only to those who may change the course

    @cached_property
    def course(self) -> Course:
        return get_object_or_404(Course, key=self.kwargs["course"])

    @cached_property
    def report(self) -> Report | None:
        return reports.latest(self.course)

    @cached_property
    def sections(self) -> Sections:
        """Empty until the first report is published."""
        return reports.sections_of(self.report)

    @cached_property
    def may_change(self) -> bool:
        return host.may_change_rules(self.request.user, self.course)

    def is_allowed(self) -> bool:
        return self.may_change if self.for_editors else host.teaches(self.request.user, self.course)

    def taught_course(self) -> Course | None:
        return self.course if host.teaches(self.request.user, self.course) else None

    def why_refused(self) -> str:
        if not self.taught_course():
            return _("This page is for the course’s instructors, and you are not listed as one of them.")
        if not self.may_change:
            return _(
                "You may read this course’s reports, but not change its rules or set-up. "
                "Whoever runs your site can give you that right."
            )
        return super().why_refused()

    def prepare(self) -> None:
        roster.admit(self.course)
        refolding.finish_for_reading([self.course])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "course": self.course,
            "report": self.report,
            "is_editor": self.may_change,
            "tabs": self._tabs(),
        }

    def _tabs(self) -> list[dict[str, Any]]:
        current = self.tab or getattr(self.request.resolver_match, "view_name", "")
        shown = (tab for tab in registry.tabs if self.may_change or not tab.for_editors)
        return [
            {"label": tab.label, "url": url, "current": tab.url_name == current}
            for tab in sorted(shown, key=lambda tab: tab.order)
            if (url := url_or_blank(tab.url_name, course=self.course.key))
        ]
