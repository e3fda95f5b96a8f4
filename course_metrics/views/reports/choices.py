"""The form on which an instructor chooses what the course score is made of."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from course_metrics.core.metric import RESULTS_ALONE
from course_metrics.services import score_setup
from course_metrics.services.figures import quantity_label
from mastery_app.models import Course

MOST_WEIGHT = 100


class ChoicesForm(forms.Form):
    def __init__(self, course: Course, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.course = course
        self.setup = setup = score_setup.Setup.of(course)
        # A host's key may hold any character, so fields are not named by it directly.
        self.quantities = {f"weight_{q.name.encode().hex()}": q for q in setup.quantities}
        for name, quantity in self.quantities.items():
            self.fields[name] = forms.FloatField(
                label=quantity_label(quantity.name, str(quantity.label)),
                help_text=quantity.help and _(str(quantity.help)),
                initial=setup.weights.get(quantity.name, 1),
                min_value=0,
                max_value=MOST_WEIGHT,
            )
        self.fields["balance"] = forms.TypedChoiceField(
            label=_("What should the score reward?"),
            help_text=_(
                "A class is consistent when its learners have similar results. Results are those in every "
                "quantity that has a weight, so to rank by grades, give the others a weight of 0."
            ),
            choices=[
                (f"{RESULTS_ALONE:g}", _("Results alone: the class with the better average scores higher")),
                ("8", _("Consistent top results: middling results earn little")),
                ("3", _("Consistent good results: a consistent class can still outscore a better one")),
                ("", _("Standard, both at once: a consistent class can outscore a better one")),
                ("0.5", _("Mostly consistency: results count only a little")),
                ("0", _("Consistency alone: results do not count")),
            ],
            initial="" if setup.balance is None else f"{setup.balance:g}",
            coerce=float,
            empty_value=None,
            required=False,
            widget=forms.RadioSelect,
        )
        if setup.units:
            self.fields["units"] = forms.MultipleChoiceField(
                label=_("Units that count"),
                choices=[(unit["id"], unit["title"]) for unit in setup.units],
                initial=[unit["id"] for unit in setup.units if not unit["skipped"]],
                widget=forms.CheckboxSelectMultiple,
                error_messages={"required": _("Choose at least one unit.")},
            )

    def weight_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.quantities]

    def clean(self) -> None:
        if all(self.cleaned_data.get(name) == 0 for name in self.quantities):
            raise forms.ValidationError(_("Give at least one quantity a weight above 0."))

    def save(self) -> None:
        given = self.cleaned_data
        score_setup.choose(
            self.course,
            {q.name: given[name] for name, q in self.quantities.items() if given[name] != 1},
            given["balance"],
            [unit["key"] for unit in self.setup.units if str(unit["id"]) not in given["units"]],
        )
