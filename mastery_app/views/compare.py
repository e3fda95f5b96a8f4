"""Criteria side by side on the course's own answers."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.advice import comparisons
from mastery_app.catalog import outline
from mastery_app.core.errors import InvalidInputError, RuleError
from mastery_app.models import Course
from mastery_app.presenters.output import graphs
from mastery_app.progress import log
from mastery_app.rules import backends
from mastery_app.views.rule_forms import BackendsForm, Option
from mastery_app.views.thresholds import ThresholdsTab

AT_FIRST = {"rule": ["current", "advised", "bkt"], "criterion": ["ncc"]}


class CompareForm(BackendsForm):
    def __init__(self, course: Course, data: Any) -> None:
        super().__init__(data)
        self.specs: list[dict[str, Any]] = []
        self.fields["component"] = forms.ModelChoiceField(
            outline.topics(course).order_by("position", "pk"),
            label=_("Topic"),
            empty_label=_("All topics together"),
            required=False,
        )
        self.fields["rule"] = forms.MultipleChoiceField(
            choices=comparisons.named_rules().items(),
            label=_("From this course"),
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        self.fields["criterion"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in self.criteria], required=False
        )

    def criterion_options(self) -> list[Option]:
        return self.options("criterion", self.criteria)

    def clean(self) -> None:
        chosen = list(dict.fromkeys(self.cleaned_data.get("criterion", [])))
        self.cleaned_data["rule"] = list(dict.fromkeys(self.cleaned_data.get("rule", [])))
        self.check_chosen("criterion", self.criteria, chosen)
        if not 2 <= len(chosen) + len(self.cleaned_data["rule"]) <= graphs.MOST_SERIES:
            self.add_error(None, _("Choose from 2 to %d rules to compare.") % graphs.MOST_SERIES)
        for name in [] if self.errors else chosen:
            self.specs.append(self.criterion_spec(name))
            try:
                backends.build_rule(self.specs[-1])
            except InvalidInputError as error:
                self.blame(error, name, {})


class ComparePage(ThresholdsTab):
    template_name = "mastery_app/thresholds/compare.html"
    title = gettext_lazy("Compare rules")

    def _busiest_of_many(self) -> int | None:
        """The topic on which a large course opens. All its topics together would take seconds."""
        counts = log.answer_counts(self.outline.topics)
        return (
            max(counts, key=counts.__getitem__) if sum(counts.values()) > log.MOST_ANSWERS_UNASKED else None
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        given = self.request.GET.copy()
        if not given and (busiest := self._busiest_of_many()):
            given["component"] = str(busiest)
        if not given.keys() - {"component"}:
            for name, chosen in AT_FIRST.items():
                given.setlist(name, chosen)
        form = CompareForm(self.course, given)
        context = super().get_context_data(**kwargs) | {"form": form}
        if not form.is_valid():
            return context
        component = form.cleaned_data["component"]
        components = [component] if component else self.outline.topics
        comparison = comparisons.Comparison(components, self.sections)
        try:
            sides, missing = comparison.sides(form.cleaned_data["rule"], form.specs)
        except RuleError as error:
            form.add_error(None, str(error))
            return context
        four_ways = comparison.four_ways()
        return context | {
            "component": component,
            "left_out": comparison.left_out,
            "sides": sides,
            "adoptable": [
                (side, urlencode({"components": component.pk if component else ""} | dict(side.adoption)))
                for side in sides
                if side.adoption
            ],
            "missing": missing,
            "chart": graphs.overlay({side.name: side.curve for side in sides}),
            "pairs": comparisons.pairs(sides),
            "four_ways": four_ways,
            "four_way_pairs": comparisons.pairs(four_ways),
        }
