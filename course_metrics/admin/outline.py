"""Units, slides, adaptive paths and external quantities."""

from itertools import groupby
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, F, Max, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from course_metrics.models import AdaptivePath, ExternalQuantity, QuizItem, Slide, Unit
from course_metrics.services import outlines, retakes
from mastery_app.admin.base import InlineFormSet, MasteryAdmin, ModelForm, TabularInline
from mastery_app.inputs import clean_keys
from mastery_app.storage import locks

_MOST_INLINE_SLIDES = 100  # more would pass Django's limit on the fields of a form


class InCourseForm(ModelForm):
    """A row stays in its course, and points at no unit of another."""

    unit_field = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "course" in self.fields:
            self.fields["course"].disabled = True
        if self.unit_field in self.fields:
            self._offer_units(self.fields[self.unit_field])

    def _offer_units(self, field: Any) -> None:
        """Those of the row's own course. Until that is known, each course's under its name."""
        units = Unit.objects.select_related("course").order_by(
            "course", F("position").asc(nulls_last=True), "pk"
        )
        course = str(self.instance.course_id or self.initial.get("course", ""))
        if course.isdecimal() and (self.instance.pk or not self.is_bound):
            units = units.filter(course=int(course))
        groups = groupby(units, lambda unit: unit.course)
        field.choices = [
            ("", field.empty_label),
            *((str(c), [(u.pk, str(u)) for u in own]) for c, own in groups),
        ]

    def clean(self) -> None:
        super().clean()
        unit, course = self.cleaned_data.get(self.unit_field), self.cleaned_data.get("course")
        if unit and course and unit.course_id != course.pk:
            self.add_error(self.unit_field, _("This unit is in another course."))


class InCourseAdmin(MasteryAdmin):
    form: Any = InCourseForm
    list_filter = [("course", admin.RelatedOnlyFieldListFilter)]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        locks.lock_course(obj.course)
        super().save_model(request, obj, form, change)


def _warn_of_short_quizzes(request: HttpRequest, row: Any) -> None:
    for warning in retakes.short_quizzes(row.course):
        messages.warning(request, warning, fail_silently=True)


class UnitForm(InCourseForm):
    items = forms.CharField(
        label=_("Quiz items"),
        widget=forms.Textarea(attrs={"rows": 6}),
        required=False,
        strip=False,
        help_text=_("The key of each question in this unit's quiz, one to a line."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        quiz = self.instance.quiz_items.order_by("pk") if self.instance.pk else QuizItem.objects.none()
        self.stored_items = list(quiz.values_list("item__key", flat=True))
        self.initial["items"] = "\n".join(self.stored_items)
        if not self.instance.pk and "position" in self.fields:
            self.fields["position"].help_text = _("Leave it empty to add the unit at the end.")

    def clean_items(self) -> tuple[str, ...]:
        stored, lines = set(self.stored_items), self.cleaned_data["items"].splitlines()
        try:
            keys = clean_keys(line if line in stored else line.strip() for line in lines if line.strip())
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        others = QuizItem.objects.filter(unit__course=self.cleaned_data.get("course"))
        units = dict(others.exclude(unit=self.instance.pk or 0).values_list("item__key", "unit__key"))
        if taken := next((key for key in keys if key in units), None):
            problem = gettext("%(item)s is already in the quiz of the unit %(unit)s.")
            raise forms.ValidationError(problem, params={"item": taken, "unit": units[taken]})
        return keys


class SlideFormSet(InlineFormSet):
    def clean(self) -> None:
        """A slide's key is unique in the whole course, which is no field of these forms."""
        super().clean()
        slides = Slide.objects.filter(course=self.instance.course_id)
        owners: dict[str, object] = dict(slides.values_list("key", "pk"))
        for form in self.forms:
            key, owner = form.cleaned_data.get("key"), form.instance.pk or form
            if key and owners.setdefault(key, owner) != owner:
                form.add_error(
                    "key", _("The course has a slide with this key. You can move it under Slides.")
                )

    def save(self, commit: bool = True) -> Any:
        saved = super().save(commit)
        moved = [form for form in self.forms if form.instance.pk and "position" in form.changed_data]
        others = self.instance.slides.exclude(pk__in=[form.instance.pk for form in moved])
        for form in moved:
            _make_room(others, form.instance.position, form.initial.get("position"))
        return saved

    def save_new(self, form: Any, commit: bool = True) -> Any:
        form.instance.course_id = self.instance.course_id
        if form.instance.position is None:
            form.instance.position = _next_position(self.instance.slides.all())
        return super().save_new(form, commit)


def _next_position(siblings: QuerySet[Any]) -> int:
    return siblings.aggregate(last=Max("position", default=0))["last"] + 1


def _make_room(others: QuerySet[Any], position: int | None, former: int | None) -> None:
    """If the position is taken, move the rows between it and the former one along."""
    if position is None or not others.filter(position=position).exists():
        return
    if former is not None and former < position:
        others.filter(position__gt=former, position__lte=position).update(position=F("position") - 1)
    else:
        later = others.filter(position__gte=position)
        (later.filter(position__lt=former) if former else later).update(position=F("position") + 1)


class SlideInline(TabularInline):
    model = Slide
    formset = SlideFormSet
    fields = ["position", "key", "title", "kind", "expected_seconds"]
    ordering = [F("position").asc(nulls_last=True), "pk"]
    can_delete = False
    extra = 1
    max_num = _MOST_INLINE_SLIDES + 20


class InOutlineFilter(admin.SimpleListFilter):
    title = _("place")
    parameter_name = "listed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("In the outline")), ("no", _("Not in the outline"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(position__isnull=self.value() == "no") if self.value() else queryset


class PlacedAdmin(InCourseAdmin):
    may_delete = False  # events point at it
    list_filter = [InOutlineFilter, *InCourseAdmin.list_filter]
    search_fields = ["key", "title"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        obj.course.units.update(derived=False)  # from now on, no import changes this outline


@admin.register(Unit)
class UnitAdmin(PlacedAdmin):
    form = UnitForm
    fields = ["course", "key", "title", "position", "items", "placement_grade"]
    list_display = ["__str__", "key", "course", "position", "slide_count"]
    list_select_related = ["course"]
    ordering = ["course", F("position").asc(nulls_last=True), "pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Unit]:
        listed = Count("slides", filter=Q(slides__position__isnull=False))
        return super().get_queryset(request).annotate(listed_slides=listed)

    def get_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        return [] if obj and obj.slides.count() > _MOST_INLINE_SLIDES else [SlideInline]

    @admin.display(description=_("slides"), ordering="listed_slides")
    def slide_count(self, unit: Any) -> str:
        url = reverse(f"{self.admin_site.name}:course_metrics_slide_changelist")
        return format_html('<a href="{}?unit__id__exact={}">{}</a>', url, unit.pk, unit.listed_slides)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change and obj.position is None:
            obj.position = _next_position(obj.course.units.all())
        super().save_model(request, obj, form, change)
        if "position" in form.changed_data:
            _make_room(obj.course.units.exclude(pk=obj.pk), obj.position, form.initial.get("position"))
        outlines.set_quizzes(obj.course, {obj.pk: form.cleaned_data["items"]}, obj.quiz_items.all())
        _warn_of_short_quizzes(request, obj)


class SlideForm(InCourseForm):
    unit_field = "unit"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.position is None and "position" in self.fields:
            self.fields["position"].help_text = _("Leave it empty to add the slide at the end of its unit.")

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("position") is not None and self.cleaned_data.get("unit", ...) is None:
            self.add_error("unit", _("A slide in the outline belongs to a unit."))


@admin.register(Slide)
class SlideAdmin(PlacedAdmin):
    form = SlideForm
    fields = ["course", "unit", "position", "key", "title", "kind", "expected_seconds"]
    list_display = ["__str__", "key", "course", "unit", "position", "kind", "expected_seconds"]
    list_select_related = ["course", "unit"]
    ordering = ["course", "unit__position", "position", "pk"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        former = None if "unit" in form.changed_data else form.initial.get("position")
        if obj.unit and obj.position is None and former is None:
            obj.position = _next_position(obj.unit.slides.all())
        super().save_model(request, obj, form, change)
        if obj.unit and obj.position != former:
            _make_room(obj.unit.slides.exclude(pk=obj.pk), obj.position, former)


class AdaptivePathForm(InCourseForm):
    unit_field = "diagnostic"


@admin.register(AdaptivePath)
class AdaptivePathAdmin(InCourseAdmin):
    form = AdaptivePathForm
    list_display = ["course", "diagnostic", "basis", "pass_mark", "max_repeats"]
    list_select_related = ["course", "diagnostic"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        _warn_of_short_quizzes(request, obj)


@admin.register(ExternalQuantity)
class ExternalQuantityAdmin(InCourseAdmin):
    list_display = ["__str__", "key", "course", "category", "maximum"]
    list_select_related = ["course"]
    search_fields = ["key", "label"]
