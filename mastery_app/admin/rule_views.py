"""The steps of changing a rule and of undoing a change, in the admin's frame."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import may_see_names
from mastery_app.advice.proposals import Target
from mastery_app.models import Action, Component, Course, Rule
from mastery_app.views.history import UndoSteps
from mastery_app.views.rule_steps import ChangeSteps, Steps, picked


class AdminSteps(Steps):
    template_name = "admin/mastery_app/rule/step.html"
    site = admin.site
    title: Any = ""
    model: Any = Rule

    def permission(self) -> str:
        return "mastery_app.change_rule"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.has_perm(self.permission()):
            raise PermissionDenied
        request.current_app = self.site.name
        return super().dispatch(request, *args, **kwargs)

    def may_see_names(self, course: Course) -> bool:
        return may_see_names(self.request.user, course)

    def back_url(self) -> str:
        return reverse(f"{self.site.name}:mastery_app_rule_changelist")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        change_url = reverse(f"{self.site.name}:mastery_app_rule_edit")
        own = {"title": self.title, "opts": self.model._meta, "change_url": change_url}
        return self.site.each_context(self.request) | own | super().get_context_data(**kwargs)


class ChangeRuleView(AdminSteps, ChangeSteps):
    title = _("Change a rule")
    selected = ""  # ids from the component list's action

    @cached_property
    def target(self) -> Target:  # type: ignore[override]
        given = QueryDict(f"components={self.selected}") if self.selected else self.given
        components = picked(Component.objects.all(), given)
        courses = {component.course for component in components}
        if not components and "course" in given:
            try:
                courses = {Course.objects.get(pk=given.get("course", ""))}
            except (Course.DoesNotExist, ValueError):
                raise Http404 from None
        return Target(courses.pop() if len(courses) == 1 else None, components)


UNDO_PERMISSIONS: dict[str, str] = {
    Action.Kind.RULE: "mastery_app.change_rule",
    Action.Kind.TAG: "mastery_app.change_item",
    Action.Kind.MERGE: "mastery_app.change_component",
    Action.Kind.REMOVE: "mastery_app.change_component",
}


class UndoView(AdminSteps, UndoSteps):
    """For the changes that are made in the admin. An import is undone on its own page."""

    title, model = _("Undo a change"), Action

    @cached_property
    def action(self) -> Action:  # type: ignore[override]
        return get_object_or_404(Action, pk=self.kwargs["action"], kind__in=UNDO_PERMISSIONS)

    def permission(self) -> str:
        if not any(map(self.request.user.has_perm, UNDO_PERMISSIONS.values())):
            raise PermissionDenied
        return UNDO_PERMISSIONS[self.action.kind]

    def back_url(self) -> str:
        may_see_history = self.request.user.has_perm("mastery_app.view_action")
        listed = "action" if may_see_history else "item" if self.action.kind == Action.Kind.TAG else "rule"
        return reverse(f"{self.site.name}:mastery_app_{listed}_changelist")
