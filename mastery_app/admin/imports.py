"""Upload a file, see what it holds, import it and undo that. Also the download of a course's set-up."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from mastery_app import host, inputs
from mastery_app.admin.base import ReadOnlyAdmin, may_see_names
from mastery_app.core.errors import MasteryError
from mastery_app.importers import course_setup, runs, uploads
from mastery_app.models import Course, Import, Job, Submission
from mastery_app.presenters.history import Moves, refusal
from mastery_app.views import import_form, once

_FIRST_FIELDS = ("file", "kind", "course", "new_course", "match")
_VIEW_SETUP = [f"mastery_app.view_{model}" for model in ("import", "component", "item", "rule")]


class SetupForm(forms.Form):
    course = forms.ModelChoiceField(Course.objects.order_by("name", "key"), label=_("Course"))


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["file_name", "course", "kind", "state", "actor", "created_at"]
    list_filter = ["status", "kind"]
    list_select_related = ["course", "actor", "job"]
    search_fields = ["file_name", "course__key", "course__name"]
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Import]:
        return super().get_queryset(request).defer("changes")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("mastery_app.add_import")

    @admin.display(description=_("status"), ordering="status")
    def state(self, record: Import) -> str:
        job = record.job
        return (
            record.get_status_display()
            if not job or job.status == Job.Status.DONE
            else job.get_status_display()
        )

    def get_urls(self) -> list[URLPattern]:
        download = path(
            "setup/", self.admin_site.admin_view(self.setup_view), name="mastery_app_import_setup"
        )
        return [download, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": _("Imports"), "may_export": request.user.has_perms(_VIEW_SETUP)}
        return super().changelist_view(request, context | (extra_context or {}))

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        bound = (request.POST, request.FILES) if request.method == "POST" else ()
        form = import_form.UploadForm(request.user, *bound, initial={"course": request.GET.get("course")})
        if form.is_valid():
            return once.act(request, lambda: self._upload(request, form.cleaned_data))
        rest = [name for name in form.fields if name not in _FIRST_FIELDS]
        fieldsets: Any = [
            (None, {"fields": [name for name in _FIRST_FIELDS if name in form.fields]}),
            (_("If the file needs explaining"), {"fields": rest, "classes": ["collapse"]}),
        ]
        return self.page(request, "upload", _("Import a file"), form=AdminForm(form, fieldsets, {}))  # type: ignore[arg-type]

    def _upload(self, request: HttpRequest, given: dict[str, Any]) -> Submission:
        course = given["new_course"] if given["course"] is None else given["course"].key
        record = uploads.keep(given["file"], course, given["kind"], given["options"], request.user)
        return self._start(request, record, "import" if "import" in request.POST else "check")

    def _start(self, request: HttpRequest, record: Import, step: str) -> Submission:
        """A refused upload goes with the course that it made, and then only its job says why."""
        job = uploads.start(record, step, request.user)
        more = f"?job={job.pk}" if "made_course" in record.changes else ""
        return Submission(url=self._url("change", record.pk) + more)

    def _refusal(self, request: HttpRequest) -> HttpResponse | None:
        own = Job.objects.filter(actor=request.user.pk, status=Job.Status.FAILED)
        if not (job := own.filter(pk=inputs.as_id(request.GET.get("job", "")) or 0).first()):
            return None
        self.message_user(request, f"{job.message} {_('No course was created.')}", messages.ERROR)
        return redirect(self._url("add"))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if answer := once.earlier_answer(request):  # a discarded upload is gone by now
            return answer
        record = self.get_object(request, object_id)
        if record is None and (refused := self._refusal(request)):
            return refused
        is_own = record and record.actor_id == request.user.pk and self.has_add_permission(request)
        if not (is_own or self.has_view_permission(request)):
            raise PermissionDenied
        if record is None:
            raise Http404
        is_running = bool(record.job and not record.job.finished_at)
        steps = self._steps(request, record)
        if request.method == "POST":
            return self._take_step(request, record, steps)
        if "undo" in request.GET and "undo" in steps:
            may_see = partial(may_see_names, request.user)
            try:
                moves = Moves.foreseen(runs.preview_undo(record.course, record.pk), may_see)
            except MasteryError as error:
                self.message_user(request, refusal(error), messages.ERROR)
            else:
                return self.page(request, "undo", record.file_name, record=record, moves=moves)
        response = self.page(
            request,
            "import",
            record.file_name,
            record=record,
            steps=steps,
            is_running=is_running,
            teaches=host.teaches(request.user, record.course),
        )
        if is_running:
            response["Refresh"] = "2"
        return response

    def _steps(self, request: HttpRequest, record: Import) -> list[str]:
        if not import_form.may_import(request.user, record.kind):
            return []
        if record.status in Import.WAITING:
            return ["import", "discard"] if record.parts.exists() else ["discard"]
        may_undo = record.status == Import.Status.DONE and request.user.has_perm("mastery_app.delete_import")
        return ["undo"] if may_undo else []

    def _take_step(self, request: HttpRequest, record: Import, steps: list[str]) -> HttpResponse:
        step = request.POST.get("step", "")
        if not import_form.may_import(request.user, record.kind) or (
            step == "undo" and not request.user.has_perm("mastery_app.delete_import")
        ):
            raise PermissionDenied

        def work() -> Submission:
            if step == "discard" and step in steps:
                uploads.discard(record)
                return Submission(url=f"{self._url('add')}?course={record.course_id}")
            if step in steps:  # otherwise the page was out of date
                return self._start(request, record, step)
            return Submission(url=self._url("change", record.pk))

        return once.act(request, work)

    def setup_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perms(_VIEW_SETUP):
            raise PermissionDenied
        form = SetupForm(request.GET or None)
        if not form.is_valid():
            return self.page(request, "setup", _("Download a course's set-up"), form=form)
        course = form.cleaned_data["course"]
        disposition = content_disposition_header(True, f"{slugify(course.key) or 'course'}-setup.json")
        text = course_setup.export(course)
        return HttpResponse(text, "application/json", headers={"Content-Disposition": disposition})

    def _url(self, view: str, *args: Any) -> str:
        return reverse(f"admin:mastery_app_import_{view}", args=args, current_app=self.admin_site.name)
