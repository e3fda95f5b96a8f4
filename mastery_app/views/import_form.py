"""The form on which a file is uploaded."""

from dataclasses import fields
from typing import Any

from django import forms
from django.contrib.auth import get_permission_codename, get_user_model
from django.utils.translation import gettext_lazy as _

from mastery_app import conf
from mastery_app.core.errors import InvalidInputError
from mastery_app.importers import runs
from mastery_app.importers.options import CHOICES, Options, parse_columns, parse_points
from mastery_app.models import Course, Import
from mastery_app.models.fields import MAX_KEY_LENGTH

_CHANGE_SETUP = [f"mastery_app.change_{model}" for model in ("component", "item", "rule")]
_FROM_FILE = ("", _("As the file shows"))


def may_import(user: Any, kind: str) -> bool:
    """A set-up file changes rules, so it takes the permissions for that too."""
    return user.has_perms(["mastery_app.add_import", *(_CHANGE_SETUP if kind == Import.Kind.SETUP else ())])


def _text(label: Any, help_text: Any = "", **more: Any) -> forms.CharField:
    more.setdefault("max_length", MAX_KEY_LENGTH)
    return forms.CharField(label=label, help_text=help_text, required=False, **more)


def _choice(name: str, label: Any, blank: Any = _FROM_FILE, help_text: Any = "") -> forms.ChoiceField:
    choices = [blank, *CHOICES.get(name, {}).items()]
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False)


def option_fields() -> dict[str, forms.Field]:
    """For the options that a refusal may ask for. Their labels are the names by which it does."""
    return {
        "component": _text(_("Component"), _("For the answers that name none.")),
        "quiz": _text(
            _("Quiz"), _("Its name, which keeps its “Q1” apart from another quiz’s. It may stay empty.")
        ),
        "overlap": _choice(
            "overlap", _("Overlap"), help_text=_("What rows are that resemble an earlier file’s.")
        ),
        "lists": _choice("lists", _("Lists"), help_text=_("Whether one cell may name several topics.")),
        "max_score": forms.FloatField(
            label=_("Max score"), help_text=_("What a fully right answer scores, if not 1."), required=False
        ),
        "sheet": _text(_("Sheet"), _("Of a workbook. By default, the first.")),
        "time_zone": _text(
            _("Time zone"), _("Of times that name none, such as Europe/Prague. By default, the site's.")
        ),
        "dates": _choice("dates", _("Dates")),
        "decimal": _choice("decimal", _("Decimal")),
        "encoding": _text(_("Encoding"), _("By default, UTF-8. Windows often uses cp1252.")),
        "skill_model": _text(_("Skill model"), _("Which KC model of a DataShop export to use.")),
        "source_course": _text(_("Source course"), _("Which of the courses in a log to read.")),
    }


def _lines(label: Any, help_text: Any) -> forms.CharField:
    return _text(label, help_text, widget=forms.Textarea({"rows": 3}), max_length=5000)


class FileForm(forms.Form):
    file = forms.FileField(label=_("File"))
    too_large = _("The file is larger than the limit of %d MB. Gzip it, or use the import command.")

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > conf.MAX_UPLOAD_MB() << 20:
            raise forms.ValidationError(self.too_large % conf.MAX_UPLOAD_MB())
        return self.cleaned_data["file"]


class UploadForm(FileForm):
    kind = forms.ChoiceField(label=_("What to read"), widget=forms.RadioSelect, initial=Import.Kind.ANSWERS)
    course = forms.ModelChoiceField(Course.objects.order_by("name", "key"), label=_("Course"), required=False)
    new_course = _text(_("Or a new course"), _("Its key: how your site refers to it."))
    match = _choice(
        "match", _("Link to accounts"), ("", _("Do not link")), _("An import never creates accounts.")
    )
    columns = _lines(
        _("Column names"),
        _(
            "For a table with names of its own, one a line, as in learner=Student. Ours are learner, name, "
            "item, score, component, time, max_score, response_time, hints, key and order."
        ),
    )
    questions = _lines(_("Questions"), _("The columns of a sheet that hold marks: one a line, or Q1..Q9."))
    points = _lines(_("Points"), _("What a question is worth: one a line, as in Essay=5."))
    ignore = _lines(_("Ignore"), _("Columns not to read, one a line."))

    def __init__(self, user: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= option_fields() | {"format": _choice("format", _("Format"))}
        known = runs.importers([kind for kind in Import.Kind.values if may_import(user, kind)])
        formats = {
            label: [(i.name, i.label) for i in known if i.kind == kind] for kind, label in Import.Kind.choices
        }
        own: Any = self.fields
        own["kind"].choices = [(kind, label) for kind, label in Import.Kind.choices if formats[label]]
        own["format"].choices = [_FROM_FILE, *(group for group in formats.items() if group[1])]
        own["file"].help_text = (
            _(
                "A CSV, TSV or xlsx table; a Moodle, Canvas, Gradescope, ZipGrade, Forms, ASSISTments, "
                "DataShop, xAPI or Open edX export; or a set-up file. At most %d MB; it may be gzipped."
            )
            % conf.MAX_UPLOAD_MB()
        )
        users = get_user_model()._meta
        if not user.has_perm(f"{users.app_label}.{get_permission_codename('view', users)}"):
            # Linking would tell which accounts exist.
            own["match"].choices = [choice for choice in own["match"].choices if choice[0] in ("", "none")]
        if not user.has_perm("mastery_app.add_course"):
            del own["new_course"]

    def clean_new_course(self) -> str:
        if Course.objects.filter(key=self.cleaned_data["new_course"]).exists():
            raise forms.ValidationError(
                _("A course has this key already. Choose it above, or enter another key.")
            )
        return self.cleaned_data["new_course"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if bool(given.get("course")) == bool(given.get("new_course")):
            self.add_error("course", _("Choose one course."))
        try:
            chosen: dict[str, Any] = {
                field.name: given[field.name] for field in fields(Options) if field.name in given
            }
            for name in ("columns", "points", "questions", "ignore"):
                chosen[name] = [*filter(None, map(str.strip, given.get(name, "").splitlines()))]
            chosen |= {"columns": parse_columns(chosen["columns"]), "points": parse_points(chosen["points"])}
            given["options"] = Options(**chosen)
        except InvalidInputError as error:
            for name, problem in error.problems.items():
                self.add_error(name, problem)
        return given
