"""The forms for one unit and one slide. They offer only what belongs to the course."""

from functools import partial
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics import inputs
from course_metrics.models import Slide
from course_metrics.services import outline_edits as edits
from course_metrics.services.outline_edits import Edit, Part
from course_metrics.services.outlines import Outline
from mastery_app.inputs import Cleaner, clean_key, clean_keys
from mastery_app.models import Course

# With the questions in the quiz, more would pass Django's limit on the fields of a form.
MOST_CHOICES = 400


def name_of(part: Part) -> str:
    return part["title"] or part["key"]


def _checked(clean: Cleaner, value: object) -> Any:
    try:
        return clean(value)
    except ValueError as error:
        raise forms.ValidationError(str(error)) from error


class PartForm(forms.Form):
    """`part` is the unit or slide that is edited. Without one, the form adds one."""

    key = forms.CharField(
        label=gettext_lazy("Key"),
        max_length=255,
        help_text=gettext_lazy("How your site refers to it. It cannot be changed later."),
    )
    title = forms.CharField(label=gettext_lazy("Title"), max_length=255, required=False)

    def __init__(self, course: Course, units: Outline, part: Part | None, data: Any, initial: Part) -> None:
        super().__init__(data, initial=initial | (part or {}), label_suffix="")
        self.course, self.units, self.part = course, units, part
        if part:
            self.fields["key"] = forms.CharField(label=_("Key"), disabled=True, strip=False)

    def is_listed(self, key: str) -> bool:
        raise NotImplementedError

    def edit(self) -> Edit:
        raise NotImplementedError

    def clean_key(self) -> str:
        key = _checked(clean_key, self.cleaned_data["key"])
        if not self.part and self.is_listed(key):
            raise forms.ValidationError(_("The outline has this key already."))
        return key


class UnitForm(PartForm):
    def __init__(self, course: Course, units: Outline, part: Part | None, data: Any, initial: Part) -> None:
        super().__init__(course, units, part, data, initial)
        others = [unit for unit in units if unit is not part]
        self.fields["before"] = forms.ChoiceField(
            label=_("Place"),
            choices=[
                *((unit["key"], _("Before “%s”") % name_of(unit)) for unit in others),
                ("", _("At the end")),
            ],
            required=False,
        )
        if part:
            self.initial["before"] = next((unit["key"] for unit in units[units.index(part) + 1 :]), "")
        self.taken = {item: name_of(unit) for unit in others for item in unit["items"]}
        own = part["items"] if part else []
        self.kept = own[MOST_CHOICES:]
        quiz = course.items.filter(key__in=own[:MOST_CHOICES]).values_list("key", "name")
        free = course.items.filter(quiz_item=None).order_by("pk").values_list("key", "name")[:MOST_CHOICES]
        names = dict.fromkeys(own[:MOST_CHOICES], "") | dict(quiz) | dict(free)
        if names:
            self.fields["items"] = forms.MultipleChoiceField(
                label=_("Questions in its quiz"),
                help_text=_("This course’s questions that no other quiz has."),
                choices=[(key, name or key) for key, name in names.items()],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
            self.initial["items"] = own[:MOST_CHOICES]
        self.fields["more_items"] = forms.CharField(
            label=_("Other questions"),
            help_text=_("For questions that are not listed: their keys, one to a line."),
            widget=forms.Textarea(attrs={"rows": 2}),
            required=False,
        )

    def is_listed(self, key: str) -> bool:
        return bool(edits.find(self.units, key))

    def clean_more_items(self) -> list[str]:
        keys = _checked(
            clean_keys, [*filter(None, map(str.strip, self.cleaned_data["more_items"].splitlines()))]
        )
        for key in keys:
            if key in self.taken:
                problem = _("%(item)s is already in the quiz of the unit %(unit)s.")
                raise forms.ValidationError(problem, params={"item": key, "unit": self.taken[key]})
        return list(keys)

    def edit(self) -> Edit:
        given = self.cleaned_data
        items = list(dict.fromkeys([*given.get("items", []), *self.kept, *given["more_items"]]))
        unit = {"key": given["key"], "title": given["title"], "items": items}
        if self.part:
            return partial(
                edits.change_unit, unit, given["before"] if "before" in self.changed_data else None
            )
        # A unit that was taken out comes back with its slides.
        former = self.course.slides.filter(unit__key=given["key"], position__isnull=False)
        slides = former.order_by("position", "pk").values("key", "title", "kind", "expected_seconds", "url")
        return partial(edits.add_unit, unit | {"slides": list(slides)}, given["before"])


class SlideForm(PartForm):
    unit = forms.ChoiceField(label=gettext_lazy("Unit"))
    number = forms.IntegerField(
        label=gettext_lazy("Number in the unit"),
        help_text=gettext_lazy("The later slides move along. Empty means at the end."),
        min_value=1,
        max_value=inputs.MAX_SLIDES,
        required=False,
    )
    kind = forms.ChoiceField(label=gettext_lazy("Kind"), choices=Slide.Kind.choices)
    expected_seconds = forms.FloatField(
        label=gettext_lazy("Expected seconds"),
        help_text=gettext_lazy("How long it should take. Empty means 60."),
        min_value=Slide.SHORTEST,
        max_value=Slide.LONGEST,
        required=False,
    )
    url = forms.CharField(
        label=gettext_lazy("Address"),
        help_text=gettext_lazy("Where learners see it. The reports link there."),
        required=False,
    )

    def __init__(self, course: Course, units: Outline, part: Part | None, data: Any, initial: Part) -> None:
        super().__init__(course, units, part, data, initial)
        self.fields["unit"].choices = [(unit["key"], name_of(unit)) for unit in units]  # type: ignore[attr-defined]
        if part and (unit := edits.unit_of(units, part["key"])):
            self.initial.update({"unit": unit["key"], "number": unit["slides"].index(part) + 1})

    def is_listed(self, key: str) -> bool:
        return bool(edits.unit_of(self.units, key))

    def clean_url(self) -> str:
        return _checked(inputs.clean_url, self.cleaned_data["url"])

    def edit(self) -> Edit:
        slide = dict(self.cleaned_data)
        unit, number = slide.pop("unit"), slide.pop("number")
        return partial(edits.put_slide, slide, unit, number)
