"""The button that runs an outdated report again."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from mastery_app.models import Job
from mastery_app.nightly import reports, runner
from mastery_app.storage import jobs, locks
from mastery_app.views.base import CoursePage


class RerunReport(CoursePage):
    http_method_names = ["post"]

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        job = locks.retrying(self._job)
        if job and job.status != Job.Status.DONE:
            if job.actor_id == request.user.pk:
                return redirect("mastery_app:job", job=job.pk)
            # A job's page is closed to all but the person who started it.
            messages.info(request, _("The report is being computed already."), fail_silently=True)
        back = request.headers.get("Referer", "")
        if url_has_allowed_host_and_scheme(back, {request.get_host()}, request.is_secure()):
            return redirect(back)
        return redirect("mastery_app:course_report", course=self.course.key)

    def _job(self) -> Job | None:
        """The one under way, or else a new one. None if the report has been renewed since the page loaded."""
        reports.hold(self.course)
        if not reports.sections_of(reports.latest(self.course)).is_outdated:
            return None
        title = _("Running the report of %s again") % self.course
        job = jobs.submit(runner.run_job, title=title, course=self.course, actor=self.request.user)
        # A job that the broker has lost must not block the button for ever.
        alive = self.course.jobs.filter(finished_at=None, created_at__gt=timezone.now() - runner.LEASE)
        if earlier := alive.filter(handler=job.handler).exclude(pk=job.pk).first():
            transaction.set_rollback(True)  # a job starts only on commit
        return earlier or job
