"""What every page shares: signing in, the host's frame, and for a course its permission, tabs and report."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django.contrib.auth.mixins import AccessMixin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template import engines
from django.template.backends.django import DjangoTemplates
from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils.cache import add_never_cache_headers
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_protect
from django.views.generic import TemplateView

from mastery_app import conf, host, registry
from mastery_app.models import Course, Report
from mastery_app.nightly import reports
from mastery_app.nightly.reports import Sections
from mastery_app.progress import refolding


class Page(AccessMixin, TemplateView):
    """Its template extends `mastery_app/page.html`, and is shown inside the host's base template."""

    title: Any = ""

    @method_decorator(csrf_protect)
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return self.handle_no_permission()
        if not self.is_allowed():
            raise PermissionDenied
        self.prepare()
        response = super().dispatch(request, *args, **kwargs)
        add_never_cache_headers(response)  # a site-wide cache must never hand one person's page to another
        return response

    def is_allowed(self) -> bool:
        return True

    def prepare(self) -> None:
        """Once the visitor is known to be allowed, and before anything is read."""

    def get_title(self) -> str:
        return str(self.title)

    def render_to_response(self, context: dict[str, Any], **response_kwargs: Any) -> HttpResponse:
        context = {"title": self.get_title(), **context}
        content = render_to_string(self.get_template_names(), context, self.request)
        frame = {"title": context["title"], "mastery_content": content, "mastery_base": conf.BASE_TEMPLATE()}
        return HttpResponse(_frame(conf.BASE_BLOCK()).render(frame, self.request), **response_kwargs)


def _frame(block: str) -> Any:
    # A block's name cannot be a variable, so this one template is made from a string.
    engine = next(e for e in engines.all() if isinstance(e, DjangoTemplates))
    return engine.from_string(
        "{% extends mastery_base %}{% block " + block + " %}{{ mastery_content }}{% endblock %}"
    )


class CoursePage(Page):
    """For those who teach the course. Its template extends `mastery_app/course_page.html`."""

    tab = ""  # the URL name of the tab that this page belongs under, if not its own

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

    def is_allowed(self) -> bool:
        return host.teaches(self.request.user, self.course)

    def prepare(self) -> None:
        refolding.finish_for_reading([self.course])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "course": self.course,
            "report": self.report,
            "tabs": self._tabs(),
        }

    def _tabs(self) -> list[dict[str, Any]]:
        current = self.tab or getattr(self.request.resolver_match, "view_name", "")
        tabs = []
        for tab in sorted(registry.tabs, key=lambda tab: tab.order):
            with suppress(NoReverseMatch):  # a system check names the missing include
                url = reverse(tab.url_name, kwargs={"course": self.course.key})
                tabs.append({"label": tab.label, "url": url, "current": tab.url_name == current})
        return tabs
