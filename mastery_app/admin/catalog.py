"""Courses, components and people."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import ListedRowForm, ListFormSet, ListInline, MasteryAdmin, ModelForm
from mastery_app.admin.lists import USERNAME, count_of, links, report_link
from mastery_app.admin.prerequisites import PrerequisiteInline
from mastery_app.admin.rule_views import ChangeRuleView
from mastery_app.admin.usernames import UsernameField, UsernameForm
from mastery_app.advice import proposals
from mastery_app.catalog import groups, outline
from mastery_app.changes import removal
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Course, Instructor, Learner, Rule, Tag
from mastery_app.presenters import rule_pages
from mastery_app.presenters.history import refusal
from mastery_app.rules import stand_ins
from mastery_app.storage import locks


class StageableForm(ModelForm):
    """Django's check of unique names does not see the rows of an unfinished import."""

    unique_names = ["key"]

    def clean(self) -> None:
        super().clean()
        course = self.cleaned_data.get("course") or self.instance.course_id
        staged = type(self.instance).everything.filter(course=course, staged=True)
        for name in self.unique_names:
            if (value := self.cleaned_data.get(name)) and staged.filter(**{name: value}).exists():
                self.add_error(name, gettext("An import that is still running adds this already."))


class CatalogAdmin(MasteryAdmin):
    """Once a row exists its key and course are fixed: the host's answers arrive under them."""

    ordering = ["pk"]
    show_facets = admin.ShowFacets.NEVER

    def list_url(self, model: str, query: str) -> str:
        return f"{reverse(f'{self.admin_site.name}:mastery_app_{model}_changelist')}?{query}"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fixed = [name for name in ("course", "key") if hasattr(obj, name)]
        return [*fixed, *self.readonly_fields]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [name for name in self.fields or () if obj or name not in self.readonly_fields]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if course := getattr(obj, "course", None):
            locks.lock_course(course)
        # Saving every column would put back a lock counter or a flag that has moved since the page loaded.
        columns = {field.name for field in obj._meta.concrete_fields} & set(form.changed_data)
        if not change:
            obj.save()
        elif columns:
            obj.save(update_fields=columns)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, Any]:
        """Counts, where Django would load and list every answer."""
        counts = {self.opts.verbose_name_plural: len(objs), **removal.losses(self.model, objs)}
        return [f"{capfirst(self.opts.verbose_name)}: {obj}" for obj in objs], counts, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        removal.delete(queryset)


class InstructorFormSet(ListFormSet):
    listed = "user"


class InstructorForm(UsernameForm, ListedRowForm):
    user = UsernameField()


class InstructorInline(ListInline):
    model = Instructor
    form = InstructorForm
    formset = InstructorFormSet

    def get_queryset(self, request: HttpRequest) -> QuerySet[Instructor]:
        return super().get_queryset(request).select_related("user")


@admin.register(Course)
class CourseAdmin(CatalogAdmin):
    list_display = ["__str__", "key", "family", "contents", "pages"]
    list_filter = ["archived"]
    search_fields = ["key", "name", "family"]
    fields = ["key", "name", "family", "auto_update", "archived", "rule", "contents", "pages"]
    readonly_fields = ["rule", "contents", "pages"]
    inlines = [InstructorInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Course]:
        counts = {
            "component_count": count_of(Component.objects.all(), "course"),
            "learner_count": count_of(Learner.objects.all(), "course"),
        }
        return super().get_queryset(request).annotate(**counts)

    @admin.display(description=_("rule"))
    def rule(self, course: Course) -> str:
        return rule_pages.in_words(Rule.inherited_digest(course.pk), in_full=True)

    @admin.display(description=_("contents"))
    def contents(self, course: Any) -> str:
        query = f"course__id__exact={course.pk}"
        return links(
            [
                (self.list_url("component", query), gettext("Components (%d)") % course.component_count),
                (self.list_url("learner", query), gettext("Learners (%d)") % course.learner_count),
                (self.list_url("item", query), gettext("Items")),
                (self.list_url("answer", f"course={course.pk}"), gettext("Answers")),
            ]
        )

    @admin.display(description=_("go to"))
    def pages(self, course: Course) -> str:
        edit = reverse(f"{self.admin_site.name}:mastery_app_rule_edit")
        change = (f"{edit}?course={course.pk}", gettext("Change the rule"))
        target = (f"{edit}?course={course.pk}&source=question", gettext("Set the target"))
        return links([target, change, *report_link("course_report", gettext("Report"), course=course.key)])


class ComponentForm(StageableForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("parent"):
            others = outline.listed(self.instance.course).exclude(pk=self.instance.pk)
            field.queryset = others.order_by("pk")  # type: ignore[attr-defined]

    def clean_parent(self) -> Component | None:
        parent, component = self.cleaned_data["parent"], self.instance
        locks.lock_course(component.course)  # held until the admin has saved
        try:
            groups.checked_moves(component.course, {component.pk: getattr(parent, "pk", None)})
        except InvalidInputError as error:
            raise ValidationError(refusal(error)) from error
        return parent


@admin.register(Component)
class ComponentAdmin(CatalogAdmin):
    form = ComponentForm
    list_display = ["__str__", "key", "course", "rule_in_force", "items_count"]
    list_filter = ["removed", "course"]
    list_select_related = ["course"]
    search_fields = ["key", "name"]
    autocomplete_fields = ["course"]
    fields = ["course", "key", "name", "description"]
    inlines = [PrerequisiteInline]
    actions = ["change_rule"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*super().get_fields(request, obj), *(["parent"] if obj and not obj.removed else [])]

    def get_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.inlines if obj else []  # a new component has no course to choose prerequisites from yet

    def get_queryset(self, request: HttpRequest) -> QuerySet[Component]:
        own_rule = Exists(Rule.objects.filter(component=OuterRef("pk")))
        items = count_of(Tag.objects.all(), "component")
        return (
            super()
            .get_queryset(request)
            .annotate(has_own_rule=own_rule, is_group=outline.IS_GROUP, item_count=items)
        )

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        edit = reverse(f"{self.admin_site.name}:mastery_app_rule_edit")
        stand_ins.rules_for(component.rule_digest for component in listing.result_list)
        for component in listing.result_list:
            component.rule_url = f"{edit}?components={component.pk}"
        return listing

    @admin.display(description=_("rule"))
    def rule_in_force(self, component: Any) -> str:
        if component.removed or component.is_group:
            return gettext("None: it was removed") if component.removed else gettext("None: it is a group")
        origin = gettext("its own") if component.has_own_rule else gettext("inherited")
        words = rule_pages.in_words(component.rule_digest)
        return format_html('<a href="{}">{}</a> ({})', component.rule_url, words, origin)

    @admin.display(description=_("items"))
    def items_count(self, component: Any) -> str:
        return links([(self.list_url("item", f"component={component.pk}"), component.item_count)])

    def has_rule_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("mastery_app.change_rule")

    @admin.action(description=_("Change the rule of the selected components"), permissions=["rule"])
    def change_rule(self, request: HttpRequest, queryset: QuerySet[Component]) -> HttpResponseBase:
        # Shown here and now: a redirect's address could not hold thousands of ids.
        ids = ",".join(map(str, queryset.values_list("pk", flat=True)))
        return ChangeRuleView.as_view(site=self.admin_site, selected=ids)(request)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if component := kwargs.get("obj"):
            context |= {
                "evidence": rule_pages.evidence(proposals.Target(None, [component])),
                "may_change": self.has_rule_permission(request),
                "change_url": reverse(f"{self.admin_site.name}:mastery_app_rule_edit"),
                "ids": str(component.pk),
            }
        return super().render_change_form(request, context, *args, **kwargs)


class LearnerForm(UsernameForm, StageableForm):
    user = UsernameField(required=False)
    unique_names = ["user", "outside_id"]

    def clean(self) -> None:
        super().clean()
        names = {name: self.cleaned_data.get(name) for name in self.unique_names if name in self.fields}
        if not self.instance.pk and not any(names.values()) and not self.errors:
            self.add_error(None, gettext("Give a user, an outside id, or both."))
        # Django skips the unique constraints here, because the course is no field of the form.
        for name, value in names.items() if self.instance.pk else ():
            if value and self.instance.course.learners.filter(**{name: value}).exists():
                self.add_error(name, gettext("Another learner of this course has that already."))


@admin.register(Learner)
class LearnerAdmin(CatalogAdmin):
    form = LearnerForm
    list_display = ["__str__", "course", "outside_id", "cohort", "enrolled"]
    list_filter = ["enrolled", "course"]
    search_fields = [f"user__{USERNAME}", "outside_id", "cohort"]
    autocomplete_fields = ["course"]
    fields = ["course", "user", "outside_id", "cohort", "enrolled", "answer_log"]
    readonly_fields = ["answer_log"]
    list_select_related = ["course", "user"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """A name can be added, but not replaced: that would hand one person's answers to another."""
        named = [name for name in ("user", "outside_id") if getattr(obj, name, None)]
        return [*named, *super().get_readonly_fields(request, obj)]

    @admin.display(description=_("answers"))
    def answer_log(self, learner: Learner) -> str:
        return links([(self.list_url("answer", f"learner={learner.pk}"), gettext("Open the answer log"))])
