"""A course's history, undoing a change, and removing a component that a change left empty."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from mastery_app.catalog import tags
from mastery_app.changes import background, history, topics
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import MasteryError
from mastery_app.models import Action, Course, Submission
from mastery_app.presenters.addresses import url_or_blank
from mastery_app.presenters.history import Entry, Moves, entries, refusal
from mastery_app.views import once
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged
from mastery_app.views.rule_forms import ConfirmForm
from mastery_app.views.rule_steps import Steps

Kind = Action.Kind

_OPEN_TO_EVERY_INSTRUCTOR = (Kind.GRANT, Kind.REVOKE, Kind.RESTART, Kind.VOID)


class UndoSteps(Steps):
    """A GET shows who would gain and lose, and a POST undoes."""

    action: Action

    def entry(self) -> Entry:
        return entries([self.action])[0]

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        confirm, action = ConfirmForm(request.POST if request.method == "POST" else None), self.action
        try:
            if confirm.is_valid():
                how = confirm.how() | {"actor": request.user}
                return once.act(
                    request, lambda: once.outcome(background.undo(action, **how), self.back_url())
                )
            moves = Moves.foreseen(history.preview_undo(action), self.may_see_names)
            return self.show("history/_undo.html", entry=self.entry(), moves=moves, confirm=confirm)
        except MasteryError as error:
            return self.show("history/_undo.html", entry=self.entry(), problem=refusal(error))

    post = get


class HistoryTab(ClassPage):
    tab = "mastery_app:actions"

    def may_undo_here(self, action: Action) -> bool:
        is_own = action.course_id == self.course.pk and action.kind != Kind.IMPORT
        return is_own and (action.kind in _OPEN_TO_EVERY_INSTRUCTOR or self.may_change)

    def listed(self, actions: list[Action]) -> list[tuple[Entry, str]]:
        """Each with the address at which this user may undo it, if any."""
        return [(e, self._undo_url(e.action) if e.is_undoable else "") for e in entries(actions, self.course)]

    def _undo_url(self, action: Action) -> str:
        if self.may_undo_here(action):
            return self.url("undo_action", action=action.pk)
        if action.kind != Kind.IMPORT:
            is_for_admin = action.course_id is None and self._is_staff_with("change_rule")
            return url_or_blank("admin:mastery_app_action_undo", action=action.pk) if is_for_admin else ""
        if self.may_change:
            return self.url("upload", number=action.record.pk) + "?undo"
        url = url_or_blank("admin:mastery_app_import_change", object_id=action.record.pk)
        return f"{url}?undo" if url and self._is_staff_with("delete_import") else ""

    def _is_staff_with(self, permission: str) -> bool:
        user: Any = self.request.user
        return getattr(user, "is_staff", False) and user.has_perm(f"mastery_app.{permission}")


class HistoryPage(HistoryTab):
    template_name = "mastery_app/history/list.html"
    title = _("History")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        changes, shows_all = history.of_course(self.course), "all" in self.request.GET
        # A host may tag thousands of questions one by one before a term.
        set_up = 0 if shows_all else changes.filter(details__has_key="is_set_up").count()
        page = paged(self.request, changes.exclude(details__has_key="is_set_up") if set_up else changes)
        return super().get_context_data(**kwargs) | {
            "page": page,
            "set_up": set_up,
            "history": self.listed(page.rows),
            "emptied": tags.emptied_components(self.course),
        }


class UndoPage(HistoryTab, UndoSteps):
    template_name = "mastery_app/thresholds/step.html"
    title = _("Undo a change")

    @cached_property
    def action(self) -> Action:  # type: ignore[override]
        action = get_object_or_404(history.of_course(self.course), pk=self.kwargs["action"])
        if not self.may_undo_here(action):
            raise PermissionDenied
        return action

    def entry(self) -> Entry:
        return entries([self.action], self.course)[0]

    def back_url(self) -> str:
        return self.url("actions")


class RemoveComponent(HistoryTab):
    http_method_names = ["post"]
    for_editors = True

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        def draft(course: Course) -> Draft | None:
            """The page that offers this may be older than the topic's newest question."""
            emptied: Any = tags.emptied_components(course)
            if self.component not in [each for each in emptied if not each.is_granted]:
                return None
            return topics.removal(course, [self.component.pk], actor=request.user)

        def work() -> Submission:
            is_gone = history.apply_in_course(self.course.key, draft)
            text = _("“%s” is removed.") if is_gone else _("“%s” is in use again, so it stays.")
            return once.outcome(text % self.component, self.url("actions"))

        try:
            return once.act(request, work)
        except MasteryError as error:
            messages.error(request, refusal(error), fail_silently=True)
            return redirect(self.url("actions"))
