"""An instructor uploads a file into their course, checks how it is read, imports it and may undo that."""

import re
from functools import cached_property
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from mastery_app import conf
from mastery_app.catalog.outline import topics
from mastery_app.core.errors import MasteryError
from mastery_app.importers import previews, runs, uploads
from mastery_app.importers.options import Options
from mastery_app.models import Import, Job, Submission
from mastery_app.presenters.history import Moves, refusal
from mastery_app.presenters.imports import Findings
from mastery_app.routing import page
from mastery_app.views import once
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged
from mastery_app.views.upload_forms import MOST_COLUMNS, ChooseFileForm, ReadingForm

_FOR_THE_COMMAND_LINE = re.compile(r" \(--[^()]*\)")


class _ImportTab(ClassPage):
    tab = "mastery_app:uploads"
    title = _("Import")
    for_editors = True

    def check(self, record: Import, options: Options) -> None:
        """A file whose columns are not known yet waits for its mapping."""
        importer = previews.of(record, options).importer
        uploads.read_as(record, importer.kind if importer else record.kind, options)
        if importer:
            uploads.start(record, "check", self.request.user)


class UploadsPage(_ImportTab):
    template_name = "mastery_app/uploads/list.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = ChooseFileForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
        if form.is_valid():
            return once.act(request, lambda: self._keep(form.cleaned_data["file"]))
        imports = self.course.imports.defer("changes").select_related("actor").order_by("-pk")
        waiting = imports.filter(status__in=Import.WAITING)
        others = waiting.exclude(
            pk__in=waiting.filter(actor=request.user.pk, changes__has_key=uploads.CORRECTABLE).values("pk")
        )
        listed = paged(request, imports.exclude(pk__in=others.values("pk")))
        return self.render_to_response(
            self.get_context_data(form=form, page=listed, most_mb=conf.MAX_UPLOAD_MB())
        )

    post = get

    def _keep(self, file: Any) -> Submission:
        options, user = Options(match="class"), self.request.user
        record = uploads.keep(file, self.course.key, Import.Kind.ANSWERS, options, user, correctable=True)
        self.check(record, options)
        return Submission(url=self.url("upload", number=record.pk))


class UploadPage(_ImportTab):
    template_name = "mastery_app/uploads/upload.html"

    @cached_property
    def record(self) -> Import:
        record = get_object_or_404(self.course.imports.select_related("job"), pk=self.kwargs["number"])
        is_own = record.actor_id == self.request.user.pk and uploads.CORRECTABLE in record.changes
        if record.status in Import.WAITING and not is_own:
            raise Http404
        return record

    @property
    def here(self) -> str:
        return self.url("upload", number=self.record.pk)

    @property
    def is_running(self) -> bool:
        return bool(self.record.job and not self.record.job.finished_at)

    def subject(self) -> str:
        return self.record.file_name

    def form(self, data: Any = None) -> ReadingForm | None:
        """While the file is kept, and no job is reading it."""
        if self.is_running or self.record.status not in Import.WAITING or not self.record.parts.exists():
            return None
        options = Options(**self.record.options)
        return ReadingForm(previews.of(self.record, options), options, data)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "undo" not in request.GET or self.record.status != Import.Status.DONE or self.is_running:
            return self.show(self.form())
        try:
            moves = Moves.foreseen(runs.preview_undo(self.course, self.record.pk), lambda course: True)
        except MasteryError as error:
            return self.show(None, problem=refusal(error))
        return self.show(None, moves=moves)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if answer := once.earlier_answer(request):
            return answer
        record, step = self.record, request.POST.get("step")
        if step == "discard":
            return once.act(request, self._discard)
        if step == "undo" and record.status == Import.Status.DONE and not self.is_running:
            return once.act(request, lambda: self._start("undo"))
        if (form := self.form(request.POST)) is None:  # the page was out of date
            return redirect(self.here)
        if not form.is_valid():
            return self.show(form)
        options = form.cleaned_data["options"]
        # Only what has been checked is imported.
        if step == "import" and record.status == Import.Status.CHECKED and options == form.options:
            return once.act(request, lambda: self._start("import"))
        return once.act(request, lambda: self._check_again(options, "?changed" * (step == "import")))

    def _discard(self) -> Submission:
        uploads.discard(self.record)
        return Submission(url=self.url("uploads"))

    def _start(self, step: str) -> Submission:
        uploads.start(self.record, step, self.request.user)
        return Submission(url=self.here)

    def _check_again(self, options: Options, query: str) -> Submission:
        self.check(self.record, options)
        return Submission(url=self.here + query)

    def show(self, form: ReadingForm | None, problem: str = "", **more: Any) -> HttpResponse:
        record = self.record
        if record.job and record.job.status == Job.Status.FAILED:
            problem = problem or record.job.message
        if form:
            problem = _FOR_THE_COMMAND_LINE.sub("", form.preview.problem or problem)
            more["settings"], more["rare_settings"] = form.settings(problem)
            more["topics"] = topics(self.course).order_by("key").values_list("key", flat=True)[:MOST_COLUMNS]
        findings = (
            Findings(record.summary) if record.summary and not (form and (problem or form.errors)) else None
        )
        context = self.get_context_data(record=record, form=form, problem=problem, findings=findings, **more)
        response = self.render_to_response(context)
        if self.is_running:
            response["Refresh"] = "2"
        return response


urlpatterns = [
    page("uploads/", UploadsPage, "uploads"),
    page("uploads/<int:number>/", UploadPage, "upload"),
]
