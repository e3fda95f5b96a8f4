"""The page on which someone waits for a background job."""

from functools import cached_property
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from mastery_app.models import Job
from mastery_app.views.base import Page


class JobPage(Page):
    template_name = "mastery_app/job.html"

    @cached_property
    def job(self) -> Job:
        return get_object_or_404(Job, pk=self.kwargs["job"])

    def is_allowed(self) -> bool:
        user = self.request.user
        return self.job.actor_id == user.pk or user.has_perm("mastery_app.view_job")

    def get_title(self) -> str:
        return self.job.title

    def render_to_response(self, context: dict[str, Any], **response_kwargs: Any) -> HttpResponse:
        headers = {} if self.job.finished_at else {"Refresh": "2"}
        return super().render_to_response(context | {"job": self.job}, headers=headers)
