"""Edit, preview and apply a rule: the steps that the admin and the instructors' pages share."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.views.generic import TemplateView

from mastery_app import host, inputs
from mastery_app.advice import adoption, proposals, targets
from mastery_app.advice.proposals import Target
from mastery_app.changes import background, drafts
from mastery_app.changes.drafts import RuleChange
from mastery_app.core.errors import InvalidInputError, RuleError
from mastery_app.core.presets import presets
from mastery_app.models import Component, Course
from mastery_app.presenters import rule_pages, target_page
from mastery_app.views import once
from mastery_app.views.paging import paged
from mastery_app.views.rule_forms import ConfirmForm, RuleForm

_OF_SOURCE = ("source", "accuracy", "rule")


def picked(components: QuerySet[Component], given: QueryDict) -> list[Component]:
    """Those that the `components` parameter names by id, once or with commas."""
    ids = {inputs.as_id(part) for value in given.getlist("components") for part in value.split(",") if part}
    found = components.select_related("course").in_bulk(ids - {None})
    if len(found) < len(ids):
        raise Http404
    return sorted(found.values(), key=lambda component: (component.course_id, component.pk))


def id_list(components: Iterable[Component]) -> str:
    return ",".join(str(component.pk) for component in components)


def asked_accuracy(given: QueryDict) -> float | None:
    try:
        return float(given.get("accuracy", ""))
    except ValueError:
        return None


def question_context(request: HttpRequest, course: Course, only: Sequence[Component] = ()) -> dict[str, Any]:
    """For `thresholds/_question.html`."""
    question = target_page.Question(course, asked_accuracy(request.GET), only)
    kept = (
        {"source": "question", "course": course.pk, "components": id_list(only)}
        if "source" in request.GET
        else {}
    )
    links = [(each, f"?{urlencode(kept | {'accuracy': each})}") for each in question.prospects.choices]
    page = paged(request, question.topics)
    adoption.simulate_guessers(topic.rule for topic in page.rows)
    return {"question": question, "choices": links, "page": page, "course": course}


def _as_spec(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(spec := json.loads(text), dict):
            return spec
    raise InvalidInputError({"rule": _("Expected a JSON object.")})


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
    """The rule comes from the form, or from a `source`.

    That is "target" with an `accuracy`, "update" for its newer fit, "advice", "compared" with a `rule`, or
    "inherit" to remove it. The source "question" asks for the target. `preset` fills the form, and `adopt`
    previews it with a fitted model. Only a POST applies anything.
    """

    target: Target

    @cached_property
    def given(self) -> QueryDict:
        return self.request.POST if self.request.method == "POST" else self.request.GET

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return once.earlier_answer(request) or self._take(request.POST.get("step"))
        except (RuleError, InvalidInputError) as error:
            form = RuleForm(self.target, request.POST if "criterion" in request.POST else None)
            return self._form(form, _("Nothing was changed. %s") % error)

    post = get

    def _take(self, step: str | None) -> HttpResponse:
        source, course = self.given.get("source"), self.target.course
        if source == "question" and course:
            page = question_context(self.request, course, self.target.components)
            return self.show("thresholds/_question.html", may_change=True, is_step=True, **page)
        if (changes := self._from(source)) is not None:
            if not changes:
                return self._form(RuleForm(self.target), _("There is no advice to follow at the moment."))
            if step == "edit":
                rule = changes[0].rule
                return self._form(RuleForm(self.target, spec=rule.spec() if rule else None))
            return self._decide(
                changes, [(name, self.given[name]) for name in _OF_SOURCE if name in self.given]
            )
        form = RuleForm(self.target, self.request.POST) if step else self._started()
        if form.is_valid() and step != "edit":
            return self._decide(form.changes, form.carried())
        return self._form(form)

    def _from(self, source: str | None) -> list[RuleChange] | None:
        target = self.target
        match source:
            case "target" if target.course or target.components:
                return targets.setting(target.course, target.components, asked_accuracy(self.given))
            case "update" if target.course:
                return targets.of_course(target.course).updates()
            case "advice":
                return proposals.advised(target)
            case "compared":
                return proposals.compared(target, _as_spec(self.given.get("rule", "")))
            case "inherit":
                return target.removal()
        return None

    def _started(self) -> RuleForm:
        if preset := presets().get(self.given.get("preset", "")):
            return RuleForm(self.target, spec=preset.spec)
        if self.target.only and (model := self.given.get("adopt")):
            if not (spec := adoption.adoptable(self.target.only).get(model)):
                return RuleForm(self.target)  # the fit is gone, withdrawn with its report, or of no use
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
        # One form cannot hold a different rule for each component, nor a fit.
        source = self.given.get("source")
        is_adjustable = source not in ("target", "update") and (
            source not in ("advice", "compared") or len(changes) == 1
        )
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
