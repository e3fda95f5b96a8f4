"""Confirm an action with a reason, list what was done, and undo it."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.generic.edit import FormMixin

from mastery_app.changes import actions
from mastery_app.core.errors import InvalidInputError
from mastery_app.host import get_host
from mastery_app.models import Action, Item
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        help_text=_("It goes in the course's log, and learners may see it."),
        widget=forms.Textarea({"rows": 2, "cols": 60}),
    )


class RestartForm(ReasonForm):
    def __init__(self, cohorts: list[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        choices = [("", _("The whole class")), *((name, name) for name in cohorts)]
        self.fields["cohort"] = forms.ChoiceField(label=_("For whom"), choices=choices, required=False)
        self.order_fields(["cohort"])


class VoidForm(ReasonForm):
    keep_earned = forms.BooleanField(
        label=_("Let learners keep mastery that they have already earned"),
        label_suffix="",
        required=False,
        initial=True,
    )


class ActionPage(FormMixin, ClassPage):  # type: ignore[type-arg]
    template_name = "mastery_app/instructors/action.html"
    tab = "mastery_app:actions"
    form_class: type[ReasonForm] = ReasonForm
    verb: Any
    effect: Any

    def act(self, **given: Any) -> Action:
        raise NotImplementedError

    def back(self) -> str:
        raise NotImplementedError

    def get_success_url(self) -> str:
        return self.url("actions")

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if form.is_valid():
            try:
                action = self.act(actor=request.user, **form.cleaned_data)
            except InvalidInputError as error:
                for field, problem in error.problems.items():
                    form.add_error(field if field in form.fields else None, problem)
            else:
                messages.success(request, f"{action}.", fail_silently=True)
                return self.form_valid(form)
        return self.form_invalid(form)


class LearnerAction(ActionPage):
    tab = "mastery_app:grid"
    WORDS = {
        Action.Kind.GRANT: (_("Grant mastery"), _("The component counts as mastered, whatever the answers.")),
        Action.Kind.REVOKE: (_("Revoke mastery"), _("Only a later answer can earn mastery again.")),
        Action.Kind.RESTART: (_("Restart"), _("The answers so far stay on record, but no longer count.")),
    }

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        if kwargs["kind"] not in self.WORDS:
            raise Http404
        self.verb, self.effect = self.WORDS[kwargs["kind"]]

    def subject(self) -> str:
        about = {"verb": self.verb, "learner": self.learner_name, "component": self.component}
        return _("%(verb)s: %(learner)s on %(component)s") % about

    def act(self, **given: Any) -> Action:
        return actions.override(self.kwargs["kind"], self.component, self.learner, **given)

    def back(self) -> str:
        return self.url("standing", learner=self.learner.pk, component=self.component.key)

    def get_success_url(self) -> str:
        return self.back()


class RestartClass(ActionPage):
    form_class = RestartForm
    verb = _("Restart")
    effect = _("Their bars empty and their mastery goes. The answers so far stay on record.")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"cohorts": list(get_host().cohorts(self.course))}

    def subject(self) -> str:
        return _("Restart %s for the class") % self.component

    def act(self, **given: Any) -> Action:
        return actions.override(Action.Kind.RESTART, self.component, None, **given)

    def back(self) -> str:
        return self.url("component", component=self.component.key)


class VoidItem(ActionPage):
    form_class = VoidForm
    verb = _("Void for everyone")
    effect = _("No answer to it counts, past or future, and everyone's progress is worked out again.")

    @cached_property
    def item(self) -> Item:
        return get_object_or_404(self.course.items, key=self.kwargs["item"])

    def subject(self) -> str:
        return _("Void the question %s") % self.item

    def act(self, **given: Any) -> Action:
        return actions.void(self.item, **given)

    def back(self) -> str:
        return self.url("content")


class ActionLog(ClassPage):
    template_name = "mastery_app/instructors/actions.html"
    title = _("Actions")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        history = actions.history(self.course)
        page = paged(self.request, history.select_related("component", "item", "actor", "undone_by"))
        names = get_host().display_names(
            self.course.learners.filter(pk__in={a.learner_id for a in page.rows})
        )
        entries = [(action, names.get(action.learner_id)) for action in page.rows]
        return super().get_context_data(**kwargs) | {"page": page, "entries": entries}


class UndoAction(ClassPage):
    http_method_names = ["post"]

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        action = get_object_or_404(actions.history(self.course), pk=kwargs["action"])
        try:
            actions.undo(self.course, action.pk, actor=request.user)
        except InvalidInputError as error:
            messages.warning(request, error.problems["action"], fail_silently=True)
        else:
            messages.success(request, _("Undone."), fail_silently=True)
        return redirect(self.url("actions"))
