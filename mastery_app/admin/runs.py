"""Nightly runs and background jobs."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from mastery_app.admin.base import ReadOnlyAdmin
from mastery_app.models import Course, Job, Report, Submission
from mastery_app.nightly import runner
from mastery_app.storage import jobs
from mastery_app.templatetags.mastery_ui import figure
from mastery_app.views import once

MOST_STALE_LISTED = 20


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin):
    list_display = ["course", "status", "started_at", "duration", "error"]
    list_filter = ["status"]
    list_select_related = ["course"]
    search_fields = ["course__key", "course__name"]
    fields = ["course", "status", "started_at", "finished_at", "error"]
    ordering = ["-pk"]

    @admin.display(description=_("duration"))
    def duration(self, report: Report) -> str:
        return gettext("%s s") % figure(report.seconds, 1)

    def may_run(self, request: HttpRequest) -> bool:
        return request.user.has_perm("mastery_app.add_report")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        published = Max("reports__finished_at", filter=Q(reports__status=Report.Status.PUBLISHED))
        stale = (
            runner.due_courses()
            .annotate(published=published)
            .filter(Q(published=None) | Q(published__lt=timezone.now() - Report.STALE_AFTER))
        )
        context = {
            "stale": stale.order_by("pk")[:MOST_STALE_LISTED],
            "stale_count": stale.count(),
            "may_run": self.may_run(request),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    def get_urls(self) -> list[URLPattern]:
        run_now = self.admin_site.admin_view(require_POST(self.run_now))
        return [path("run/", run_now, name="mastery_app_report_run"), *super().get_urls()]

    def run_now(self, request: HttpRequest) -> HttpResponse:
        if not self.may_run(request):
            raise PermissionDenied
        key = request.POST.get("course", "").replace("\0", "")
        course = get_object_or_404(Course, key=key) if key else None
        title = gettext("Nightly job for %s") % course if course else gettext("Nightly job for every course")

        def work() -> Submission:
            return once.outcome(
                jobs.submit(runner.run_job, title=title, course=course, actor=request.user), ""
            )

        return once.act(request, work)


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["title", "course", "status", "created_at", "finished_at", "message"]
    list_filter = ["status"]
    list_select_related = ["course"]
    fields = ["title", "course", "actor", "status", "created_at", "finished_at", "message"]
    ordering = ["-pk"]
