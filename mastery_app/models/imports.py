"""Imported files, kept so that an import can be undone."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.answers import Answer
from mastery_app.models.catalog import Course
from mastery_app.models.changes import Action
from mastery_app.models.jobs import Job


class Import(models.Model):
    class Kind(models.TextChoices):
        ANSWERS = "answers", _("Answers")
        CLICKS = "clicks", _("Clicks")
        SETUP = "setup", _("Components or a course's set-up")

    class Status(models.TextChoices):
        UPLOADED = "uploaded", _("Uploaded")
        CHECKED = "checked", _("Checked, not imported yet")
        DONE = "done", _("Imported")
        UNCHANGED = "unchanged", _("Nothing new")
        UNDONE = "undone", _("Undone")

    WAITING = (Status.UPLOADED, Status.CHECKED)
    ORIGIN = "import:"

    course = models.ForeignKey(Course, models.CASCADE, related_name="imports", verbose_name=_("course"))
    file_name = models.CharField(_("file"), max_length=255)
    kind = models.CharField(_("contents"), max_length=10, choices=Kind)
    format = models.CharField(_("format"), max_length=40, blank=True)
    options = models.JSONField(default=dict, editable=False)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.UPLOADED)
    # Neither names a learner, so that erasing one is a cascade.
    summary = models.JSONField(default=dict, editable=False)
    changes = models.JSONField(default=dict, editable=False)
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("by")
    )
    action = models.OneToOneField(Action, models.SET_NULL, null=True, related_name="record", editable=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", editable=False)
    created_at = models.DateTimeField(_("time"), default=timezone.now)

    survey: Any = None  # what its importer's `prepare_undo` found, for `undo`

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("imports")

    def __str__(self) -> str:
        return self.file_name

    @property
    def origin(self) -> str:
        """What marks the rows that it added."""
        return f"{self.ORIGIN}{self.pk}"


class UploadPart(models.Model):
    """A piece of a file that waits to be imported. In the database, every worker can read it and no URL."""

    record = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    data = models.BinaryField()


class AnswerChange(models.Model):
    """An earlier answer that an import retracted, or gave more components or its time."""

    record = models.ForeignKey(Import, models.CASCADE, related_name="answer_changes")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    added = models.TextField(blank=True)  # component ids, as in `Answer.named`; none for a retraction
    dated = models.BooleanField(default=False)
    was_withdrawn = models.BooleanField(default=False)
