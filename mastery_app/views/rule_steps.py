"""Edit, preview and apply a rule: the steps that the admin and the instructors' pages share."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.views.generic import TemplateView

from mastery_app import host
from mastery_app.advice import proposals
from mastery_app.advice.proposals import Target
from mastery_app.changes import background, drafts
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.errors import RuleError
from mastery_app.core.presets import presets
from mastery_app.models import Component, Course
from mastery_app.presenters import rule_pages
from mastery_app.views import once
from mastery_app.views.rule_forms import ConfirmForm, RuleForm


def picked(components: QuerySet[Component], given: QueryDict) -> list[Component]:
    """Those that the `components` parameter names by id, once or with commas."""
    ids = {part for value in given.getlist("components") for part in value.split(",") if part}
    if not all(pk.isascii() and pk.isdigit() and len(pk) < 19 for pk in ids):
        raise Http404
    found = components.select_related("course").in_bulk(map(int, ids))
    if len(found) < len(ids):
        raise Http404
    return sorted(found.values(), key=lambda component: (component.course_id, component.pk))


def id_list(components: Iterable[Component]) -> str:
    return ",".join(str(component.pk) for component in components)


class Steps(TemplateView):
    """A subclass checks the permission, and puts the step's template in its own frame."""

    def back_url(self) -> str:
        raise NotImplementedError

    def may_see_names(self, course: Course) -> bool:
        return host.teaches(self.request.user, course)

    def show(self, step: str, **context: Any) -> HttpResponse:
        shared = {"step_template": f"mastery_app/{step}", "back_url": self.back_url()}
        return self.render_to_response(self.get_context_data(**shared, **context))


class ChangeSteps(Steps):
    """The rule comes from the form, or from a `source`: "advice", or "inherit" to remove it.

    `preset` fills the form, and `adopt` previews it with a fitted model. Only a POST applies anything.
    """

    target: Target

    @cached_property
    def given(self) -> QueryDict:
        return self.request.POST if self.request.method == "POST" else self.request.GET

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return once.earlier_answer(request) or self._take(request.POST.get("step"))
        except RuleError as error:
            form = RuleForm(self.target, request.POST if "criterion" in request.POST else None)
            return self._form(form, _("Nothing was changed. %s") % error)

    post = get

    def _take(self, step: str | None) -> HttpResponse:
        if (source := self.given.get("source")) in ("advice", "inherit"):
            changes = proposals.advised(self.target) if source == "advice" else self.target.removal()
            if not changes:
                return self._form(RuleForm(self.target), _("There is no advice to follow at the moment."))
            if step == "edit":
                rule = changes[0].rule
                return self._form(RuleForm(self.target, spec=rule.spec() if rule else None))
            return self._decide(changes, [("source", source)])
        form = RuleForm(self.target, self.request.POST) if step else self._started()
        if form.is_valid() and step != "edit":
            return self._decide(form.changes, form.carried())
        return self._form(form)

    def _started(self) -> RuleForm:
        if preset := presets().get(self.given.get("preset", "")):
            return RuleForm(self.target, spec=preset.spec)
        if self.target.only and (model := self.given.get("adopt")):
            if not (spec := proposals.adopted(self.target.only, model)):
                return RuleForm(self.target)  # the fit is gone, or withdrawn with its report
            return RuleForm(self.target, spec=spec).submitted()
        return RuleForm(self.target)

    def show(self, step: str, **context: Any) -> HttpResponse:
        return super().show(step, target=self.target, ids=id_list(self.target.components), **context)

    def _form(self, form: RuleForm, notice: str = "") -> HttpResponse:
        evidence = rule_pages.evidence(self.target)
        return self.show(
            "thresholds/_form.html", form=form, presets=presets(), notice=notice, evidence=evidence
        )

    def _decide(self, changes: Sequence[RuleChange], carried: list[tuple[str, Any]]) -> HttpResponse:
        seen, notice = self._fingerprint(changes), ""
        is_applying = self.request.POST.get("step") == "apply"
        confirm = ConfirmForm(self.request.POST if is_applying else None)
        if is_applying and self.given.get("seen") != seen:
            if answer := once.earlier_answer(self.request):  # the first of two clicks has just finished
                return answer
            notice = _("The rule or its data changed after your preview. Look again before you apply it.")
        elif confirm.is_valid():
            draft = drafts.rules(changes, actor=self.request.user, **confirm.how())
            return once.act(self.request, lambda: once.outcome(background.apply(draft), self.back_url()))
        outlook = rule_pages.Outlook(changes, self.may_see_names)
        # One form cannot hold a different advice for each component.
        is_adjustable = self.given.get("source") != "advice" or self.target.only is not None
        return self.show(
            "thresholds/_preview.html",
            is_adjustable=is_adjustable,
            outlook=outlook,
            carried=carried,
            seen=seen,
            confirm=confirm,
            notice=notice,
        )

    def _fingerprint(self, changes: Sequence[RuleChange]) -> str:
        before = self.target.digests
        return hashlib.sha256(repr([before, [(c.scope, c.digest) for c in changes]]).encode()).hexdigest()
