"""Confirm a grant, a revocation, a restart or a voiding, with a reason."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _
from django.views.generic.edit import FormMixin

from mastery_app.changes import drafts, history
from mastery_app.changes.drafts import Draft
from mastery_app.core.errors import MasteryError
from mastery_app.host import get_host
from mastery_app.models import Action, Item, Submission
from mastery_app.presenters.history import Moves
from mastery_app.views import once
from mastery_app.views.classes import ClassPage


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        help_text=_("It goes in the course's history, and learners may see it."),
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

    def draft(self, **given: Any) -> Draft:
        raise NotImplementedError

    def back(self) -> str:
        raise NotImplementedError

    def get_success_url(self) -> str:
        return self.url("actions")

    def foreseen(self, draft: Draft) -> Moves:
        return Moves.foreseen(history.preview(draft), lambda course: True)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        moves = None
        with suppress(MasteryError):  # sending the form names the problem
            if not (draft := self.draft(reason="–")).learner:
                moves = self.foreseen(draft)
        return super().get_context_data(**kwargs) | {"moves": moves}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if form.is_valid():

            def work() -> Submission:
                action = history.apply(self.draft(actor=request.user, **form.cleaned_data))
                return once.outcome(action, self.get_success_url())

            with once.refusal_in(form):
                return once.act(request, work)
        return self.form_invalid(form)


class LearnerAction(ActionPage):
    tab = "mastery_app:grid"
    WORDS = {
        Action.Kind.GRANT: (_("Grant mastery"), _("The topic counts as mastered, whatever the answers.")),
        Action.Kind.REVOKE: (_("Revoke mastery"), _("Only a later answer can earn mastery again.")),
        Action.Kind.RESTART: (_("Restart"), _("The answers so far stay on record, but no longer count.")),
    }

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        if kwargs["kind"] not in self.WORDS:
            raise Http404
        self.verb, self.effect = self.WORDS[kwargs["kind"]]

    def subject(self) -> str:
        about = {"verb": self.verb, "learner": self.learner_name, "component": self.named_topic}
        return _("%(verb)s: %(learner)s on %(component)s") % about

    def draft(self, **given: Any) -> Draft:
        return drafts.intervention(self.kwargs["kind"], self.named_topic, self.learner, **given)

    def back(self) -> str:
        return self.url("standing", learner=self.learner.pk, component=self.named_topic.key)

    def get_success_url(self) -> str:
        return self.back()


class RestartClass(ActionPage):
    form_class = RestartForm
    verb = _("Restart")
    effect = _("Their bars empty, but the answers stay on record. The counts are for the whole class.")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"cohorts": list(get_host().cohorts(self.course))}

    def subject(self) -> str:
        return _("Restart %s for the class") % self.named_topic

    def draft(self, **given: Any) -> Draft:
        return drafts.intervention(Action.Kind.RESTART, self.named_topic, None, **given)

    def back(self) -> str:
        return self.url("component", component=self.named_topic.key)


class VoidItem(ActionPage):
    form_class = VoidForm
    verb = _("Void for everyone")
    effect = _("No answer to it counts, past or future, and everyone's progress is worked out again.")

    @cached_property
    def item(self) -> Item:
        return get_object_or_404(self.course.items, key=self.kwargs["item"])

    def subject(self) -> str:
        return _("Void the question %s") % self.item

    def draft(self, **given: Any) -> Draft:
        return drafts.voiding(self.item, **given)

    def foreseen(self, draft: Draft) -> Moves:
        """Clearing the box also takes mastery that rests on the item and that an earlier change keeps."""
        moves, taking = super().foreseen(draft), history.preview(replace(draft, keeps=False)).counts
        return replace(moves, counts=moves.counts._replace(kept=taking.lost - moves.counts.lost))

    def back(self) -> str:
        return self.url("content")
