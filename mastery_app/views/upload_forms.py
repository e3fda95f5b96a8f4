"""The forms on which an instructor chooses a file, and says how to read it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from mastery_app.core.errors import InvalidInputError
from mastery_app.importers.formats import sheets
from mastery_app.importers.options import Options
from mastery_app.importers.previews import MANY, Column, Preview
from mastery_app.views.import_form import FileForm, option_fields

MOST_COLUMNS = 480  # with two fields each, they stay below Django's default limit on a form's fields

_OF_ANY = {
    "": _("Do not import"),
    "learner": _("Learner: id, email or name"),
    "name": _("Learner’s full name"),
    "first_name": _("Learner’s first name"),
    "last_name": _("Learner’s last name"),
    "time": _("Date, or date and time"),
    "clock": _("Time of day"),
}
_BY_COLUMN = {"question": _("Marks for one question"), "tags": _("Ticks for one topic")}
_BY_ROW = {
    "item": _("Question"),
    "item_name": _("Question’s text"),
    "component": _("Topic"),
    "score": _("Score"),
    "max_score": _("Maximum score"),
    "response_time": _("Seconds taken"),
    "hints": _("Hints used"),
    "order": _("Number that gives the order"),
    "key": _("Answer’s own id"),
    "graded_at": _("When it was graded"),
    "component_name": _("Topic’s name"),
    "value": _("Whether the topic applies (1 or 0)"),
}
_LABELS = _OF_ANY | _BY_COLUMN | _BY_ROW
_ROLES = [
    *_OF_ANY.items(),
    (_("A column for each question or topic"), [*_BY_COLUMN.items()]),
    (_("A row for each answer or question"), [*_BY_ROW.items()]),
]
_OF_TAGS = {"item", "item_name", "component", "component_name", "value"}
_USUAL = ("component", "quiz")


class ChooseFileForm(FileForm):
    too_large = _("The file is larger than the limit of %d MB. Split it, or compress it with gzip.")


class ReadingForm(forms.Form):
    """Its `cleaned_data` has "options"."""

    def __init__(self, preview: Preview, options: Options, data: Any = None) -> None:
        super().__init__(data, initial=asdict(options))
        self.preview, self.options = preview, options
        self.fields |= option_fields()
        self.fields["component"].label = _("Topic")
        self.fields["component"].help_text = _(
            "For all answers that name none. You can also tag the questions later."
        )
        self.fields["component"].widget.attrs["list"] = "mastery-topics"
        self.fields["match"] = forms.ChoiceField(
            label=_("Learners"),
            choices=[
                ("class", _("Match them to the class by username, email address or name")),
                ("none", _("Do not match them to accounts")),
            ],
        )
        self.has_roles = preview.is_mappable and len(preview.columns) <= MOST_COLUMNS
        for place, column in enumerate(preview.columns if self.has_roles else ()):
            self._add_column(place, column)

    def _add_column(self, place: int, column: Column) -> None:
        heading = column.heading[:80] or f"#{place + 1}"
        self.fields[f"role{place}"] = forms.ChoiceField(
            label=_("What “%s” holds") % heading, choices=_ROLES, initial=column.role, required=False
        )
        if column.role == "question" or (column.holds_marks and not self.preview.importer):
            given = self.options.points.get(column.reference)
            self.fields[f"points{place}"] = forms.FloatField(
                label=_("Points for “%s”") % heading,
                min_value=0.001,
                required=False,
                initial=given and f"{given:g}",
                widget=forms.NumberInput({"placeholder": f"{column.points:g}" if column.points else ""}),
            )

    def column_rows(self) -> Iterator[tuple[Column, Any, Any]]:
        for place, column in enumerate(self.preview.columns):
            names = (f"role{place}", f"points{place}")
            role, points = (self[name] if name in self.fields else None for name in names)
            yield column, role, points

    def settings(self, problem: str) -> tuple[list[Any], list[Any]]:
        """Those to show at once, as one that a refusal asks for, and the others."""
        fields = [self[name] for name in ("match", *option_fields())]
        first = [
            f for f in fields if f.name in _USUAL or f.errors or f"“{f.label}”".lower() in problem.lower()
        ]
        return first, [field for field in fields if field not in first]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        try:
            options = replace(self.options, **{name: given[name] for name in ("match", *option_fields())})
        except InvalidInputError as error:
            for name, problem in error.problems.items():
                self.add_error(name, problem)
            return given
        if (options.sheet, options.encoding) != (self.options.sheet, self.options.encoding):  # other columns
            options = replace(options, format="", columns={}, questions=[], ignore=[], points={})
        elif self.has_roles:
            options = self._with_roles(options)
        return given | {"options": options}

    def _with_roles(self, options: Options) -> Options:
        given, columns = self.cleaned_data, self.preview.columns
        roles = {place: given[f"role{place}"] for place in range(len(columns))}
        worth = {
            c.reference: given.get(f"points{n}") for n, c in enumerate(columns) if roles[n] == "question"
        }
        options = replace(options, points={name: points for name, points in worth.items() if points})
        if (self.preview.importer or self.preview.problem) and all(
            column.role == roles[n] for n, column in enumerate(columns)
        ):
            return options
        if problem := _contradiction(Counter(filter(None, roles.values()))):
            raise forms.ValidationError(problem)
        return self.preview.mapped(options, roles)


def _contradiction(roles: Counter[str]) -> Any:
    for role, count in roles.items():
        if count > 1 and role not in MANY:
            return _("Only one column can be “%s”.") % _LABELS[role]
    if "question" in roles:
        main, fitting = "question", {*sheets.COLUMNS}
    elif "tags" in roles:
        main, fitting = "tags", {"item", "item_name"}
    elif "score" in roles:
        main, fitting = "score", {*_OF_ANY, *_BY_ROW} - {"component_name", "value"}
    elif {"item", "component"} <= roles.keys() <= _OF_TAGS:
        return ""
    else:
        return (
            _("Choose the columns with the marks: “%(question)s” for each, or “%(score)s” for one.") % _LABELS
        )
    for role in roles.keys() - fitting - {main}:
        return _("A file cannot have both “%(one)s” and “%(other)s”.") % {
            "one": _LABELS[main],
            "other": _LABELS[role],
        }
    if main != "tags" and not roles.keys() & {"learner", "last_name"}:
        return _("Choose the column that says who the learner is.")
    if main != "question" and not roles.keys() & {"item", "component"}:
        return _("Choose the column that says which question a row is about.")
    return ""
