"""What a component builds on, edited on the component's page."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from mastery_app.admin.base import InlineFormSet, TabularInline
from mastery_app.catalog import prerequisites
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Prerequisite
from mastery_app.storage import locks


class PrerequisiteFormSet(InlineFormSet):
    def add_fields(self, form: Any, index: int | None) -> None:
        super().add_fields(form, index)
        if "required" in form.fields:
            form.fields["required"].queryset = self.instance.course.components.exclude(pk=self.instance.pk)

    def clean(self) -> None:
        super().clean()
        if any(self.errors) or not self.has_changed():
            return
        kept = [form.cleaned_data for form in self.forms if not form.cleaned_data.get("DELETE")]
        wanted = [row["required"] for row in kept if row.get("required")]
        # The admin validates and saves in one transaction, so this lock holds until the rows are written.
        locks.lock_course(self.instance.course)
        try:
            prerequisites.check(self.instance.course, {self.instance.pk: [c.pk for c in wanted]})
        except InvalidInputError as error:
            raise ValidationError(list(error.problems.values())) from error


class PrerequisiteInline(TabularInline):
    model = Prerequisite
    fk_name = "component"
    formset = PrerequisiteFormSet
    extra = 1

    def get_queryset(self, request: HttpRequest) -> QuerySet[Prerequisite]:
        return super().get_queryset(request).select_related("required")

    # Prerequisites are part of their component, and a new component has no course to choose them from yet.
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None and request.user.has_perm("mastery_app.change_component")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None
