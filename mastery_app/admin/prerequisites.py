"""What a component builds on, edited on the component's page."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from mastery_app.admin.base import ListFormSet, ListInline
from mastery_app.catalog import outline, prerequisites
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Prerequisite


class PrerequisiteFormSet(ListFormSet):
    listed = "required"

    def add_fields(self, form: Any, index: int | None) -> None:
        super().add_fields(form, index)
        if "required" in form.fields:
            form.fields["required"].queryset = outline.topics(self.instance.course).exclude(
                pk=self.instance.pk
            )

    def check_list(self, ids: list[Any]) -> None:
        try:
            prerequisites.check(self.instance.course, {self.instance.pk: ids})
        except InvalidInputError as error:
            raise ValidationError(list(error.problems.values())) from error


class PrerequisiteInline(ListInline):
    model = Prerequisite
    fk_name = "component"
    formset = PrerequisiteFormSet

    def get_queryset(self, request: HttpRequest) -> QuerySet[Prerequisite]:
        return super().get_queryset(request).select_related("required")

    # Prerequisites are part of their component. Django asks without `obj` before it lists the saved rows.
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("mastery_app.change_component")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("mastery_app.view_component")
