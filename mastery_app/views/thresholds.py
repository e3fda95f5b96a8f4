"""Instructors' pages about thresholds: the target, the advice, graphs, models, and changing a rule."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.advice import offers, proposals, targets
from mastery_app.advice.offers import Concern
from mastery_app.advice.proposals import Target
from mastery_app.catalog import outline, setup
from mastery_app.models import Submission
from mastery_app.presenters import rule_pages, rule_tables
from mastery_app.presenters.output import graphs
from mastery_app.presenters.output.tables import Table
from mastery_app.views import once
from mastery_app.views.history import HistoryTab
from mastery_app.views.rule_steps import ChangeSteps, id_list, picked, question_context

MOST_IN_FULL = 5
OVERLAID_AT_FIRST = 4


class ThresholdsTab(HistoryTab):
    tab = "mastery_app:thresholds"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        change_url = reverse("mastery_app:change_rule", kwargs={"course": self.course.key})
        return super().get_context_data(**kwargs) | {"may_change": self.may_change, "change_url": change_url}


class ThresholdsPage(ThresholdsTab):
    template_name = "mastery_app/thresholds/target.html"
    title = gettext_lazy("Thresholds")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        history = {"history": self.listed(rule_pages.recent_changes(self.course))}
        return super().get_context_data(**kwargs) | question_context(self.request, self.course) | history


class AutoUpdate(ThresholdsTab):
    """The tick box that lets the night apply a newer fit."""

    http_method_names = ["post"]
    for_editors = True

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        def work() -> Submission:
            setup.set_course(self.course.key, auto_update=(is_on := "auto_update" in request.POST))
            on, off = _("The nightly run now applies updates."), _("Updates now wait for you to apply them.")
            return once.outcome(on if is_on else off, self.url("thresholds"))

        return once.act(request, work)


class RuleDetailsPage(ThresholdsTab):
    template_name = "mastery_app/thresholds/course.html"
    title = gettext_lazy("Graphs and simple rules")

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        shown = self.get_context_data()
        return {
            "rules": lambda: rule_tables.rules(shown["concerns"]),
            "effort-and-score": lambda: rule_tables.effort_and_score(
                shown["graphs"], is_corrected=shown["is_corrected"]
            ),
        }

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        advice = offers.CourseAdvice(self.sections)
        concerns = advice.concerns(self.outline.topics)
        urgent = offers.most_urgent_first(concerns)
        listed = urgent + [concern for concern in concerns if not concern.needs_a_look]
        pooled = [concern.component for concern in concerns if advice.pooled(concern.component)]
        advised = [concern.component for concern in urgent if concern.is_advised]
        return super().get_context_data(**kwargs) | {
            "concerns": listed,
            "shows_guessers": rule_pages.are_few(concern.rule for concern in concerns),
            "urgent": urgent[:MOST_IN_FULL],
            "more_urgent": len(urgent[MOST_IN_FULL:]),
            "advised": {"count": len(advised), "is_many": len(advised) > 1, "ids": id_list(advised)},
            "pooled": pooled
            and {"words": advice.pooled(pooled[0]), "count": len(pooled), "ids": id_list(pooled)},
            **self._overlay(listed),
        }

    def _overlay(self, concerns: list[Concern]) -> dict[str, Any]:
        chosen = picked(outline.topics(self.course), self.request.GET)
        answered = [c.component for c in concerns if c.words is None or c.words.advice["answers"]]
        shown = chosen[: graphs.MOST_SERIES] or answered[:OVERLAID_AT_FIRST]
        curves = self.sections.all("curve", [component.pk for component in shown])
        names = Counter(map(str, shown))
        drawn = [
            graphs.of_component(c, curves[str(c.pk)], with_key=names[str(c)] > 1)
            for c in shown
            if str(c.pk) in curves
        ]
        is_corrected = self.request.GET.get("curve") == "corrected"
        return {
            "chosen": set(chosen),
            "shown_ids": id_list(shown),
            "graphs": drawn,
            "too_many": len(chosen) > len(shown),
            "is_corrected": is_corrected,
            "overlay": graphs.overlay({g.name: g.curve for g in drawn if g.curve}, corrected=is_corrected),
        }


class ComponentThresholdsPage(ThresholdsTab):
    template_name = "mastery_app/thresholds/component.html"

    def subject(self) -> str:
        return _("Threshold of %s") % self.named_topic

    @cached_property
    def fits(self) -> dict[str, Any]:
        return offers.models_in_words(self.sections.get("models", self.named_topic.pk))

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        return {"models": lambda: rule_tables.models(self.fits.get("models", []))}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        component = self.named_topic
        failure = self.sections.get("failure", component.pk)
        evidence = rule_pages.evidence(proposals.Target(self.course, [component]))
        family = rule_pages.family_graphs(component, self.sections.get("curve", component.pk))
        return super().get_context_data(**kwargs) | {
            "topic": targets.Prospects(self.course).of([component])[0],
            "compared": [model["model"] for model in self.fits.get("models", ()) if model.get("criterion")],
            "family": family,
            "family_chart": graphs.overlay({each.name: each.curve for each in family if each.curve}),
            "component": component,
            "ids": id_list([component]),
            "failure": failure,
            "evidence": evidence,
            "parameters": rule_pages.parameters(evidence.rule),
            "fits": self.fits,
            "calibration": graphs.calibration(self.fits.get("models", [])),
            "history": self.listed(rule_pages.recent_changes(self.course, component)),
        }


class StepsTab(ThresholdsTab):
    template_name = "mastery_app/thresholds/step.html"
    for_editors = True

    def back_url(self) -> str:
        return reverse("mastery_app:thresholds", kwargs={"course": self.course.key})


class ChangeRulePage(StepsTab, ChangeSteps):
    title = gettext_lazy("Change the rule")

    @cached_property
    def target(self) -> Target:  # type: ignore[override]
        return proposals.Target(self.course, picked(outline.topics(self.course), self.given))

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # With nothing ticked, the button for the ticked components must not mean the whole course.
        if "ticked" in self.given and not self.target.components:
            return self.show("thresholds/_untargeted.html")
        return super().get(request, *args, **kwargs)

    def back_url(self) -> str:
        if component := self.target.only:
            keys = {"course": self.course.key, "component": component.key}
            return reverse("mastery_app:component_thresholds", kwargs=keys)
        return super().back_url()
