"""Forms made from what criteria and answer values declare, so that a third party's gets one too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app.advice import proposals
from mastery_app.advice.proposals import Target
from mastery_app.changes.drafts import RuleChange
from mastery_app.core import rule
from mastery_app.core.errors import InvalidInputError, RuleError
from mastery_app.core.parameters import Backend, Choice, Number, Parameter
from mastery_app.rules import backends, stand_ins
from mastery_app.views.number_fields import TYPED_NUMBER, number_field

SPARE_LEVELS = 4
_TYPICAL_TIME = "value.response_time.median"


def field_for(parameter: Parameter) -> forms.Field:
    """Never required: only the chosen criterion's fields count, and the rule itself checks those."""
    options: dict[str, Any] = {
        "label": _(parameter.label),
        "help_text": _(parameter.help) if parameter.help else "",
        "initial": parameter.default,
        "required": False,
    }
    if isinstance(parameter, Choice):
        return forms.ChoiceField(choices=[(k, _(label)) for k, label in parameter.options.items()], **options)
    return number_field(parameter, **options)


@dataclass(frozen=True)
class Option:
    """A criterion or an answer value, with the fields that open when it is chosen."""

    group: str
    name: str
    label: str
    is_chosen: bool
    fields: list[forms.BoundField]


class BackendsForm(forms.Form):
    """Fields have names like `criterion.ema` (its threshold) and `criterion.ema.alpha`."""

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.criteria = backends.criteria()
        for name, kind in self.criteria.items():
            self.fields[f"criterion.{name}"] = field_for(kind.threshold)
        self.declare("criterion", self.criteria)

    def declare(self, group: str, kinds: Mapping[str, type[Backend]]) -> None:
        for name, kind in kinds.items():
            for key, parameter in kind.chosen_parameters().items():
                self.fields[f"{group}.{name}.{key}"] = field_for(parameter)

    def full_clean(self) -> None:
        if self.is_bound:
            # A preview or a link carries only what is chosen. The rest takes its defaults.
            self.data = self.data.copy()  # type: ignore[attr-defined]
            for name, field in self.fields.items():
                is_absent = name not in self.data and not isinstance(field, forms.BooleanField)
                if is_absent and field.initial is not None:
                    self.data[name] = field.initial
        super().full_clean()

    def _fields_of(self, group: str, name: str) -> list[str]:
        return [field for field in self.fields if f"{field}.".startswith(f"{group}.{name}.")]

    def options(self, group: str, kinds: Mapping[str, type[Backend]]) -> list[Option]:
        chosen = self[group].value() or []
        return [
            Option(
                group,
                name,
                _(kind.label),
                name == chosen if isinstance(chosen, str) else name in chosen,
                [self[field] for field in self._fields_of(group, name)],
            )
            for name, kind in kinds.items()
        ]

    def check_chosen(self, group: str, kinds: Mapping[str, type[Backend]], chosen: list[str]) -> None:
        """Require the fields of what is chosen, and forgive whatever stands in the others."""
        for name in kinds:
            for field in self._fields_of(group, name):
                if name not in chosen:
                    self.errors.pop(field, None)
                elif self.cleaned_data.get(field, 0) in (None, "") and field != _TYPICAL_TIME:
                    self.add_error(field, self.fields[field].error_messages["required"])

    def params(self, group: str, name: str, kind: type[Backend]) -> dict[str, Any]:
        return {key: self.cleaned_data[f"{group}.{name}.{key}"] for key in kind.chosen_parameters()}

    def criterion_spec(self, name: str) -> dict[str, Any]:
        params = self.params("criterion", name, self.criteria[name])
        return {"criterion": name, "params": params, "threshold": self.cleaned_data[f"criterion.{name}"]}

    def blame(self, error: InvalidInputError, criterion: str, values: Mapping[str, Any]) -> None:
        """Show each of a rule's problems at the field that it is about."""
        for part, problem in error.problems.items():
            places = [f"criterion.{criterion}.{part}", *(f"value.{name}.{part}" for name in values), part]
            if part == "threshold":
                places = [f"criterion.{criterion}"]
            self.add_error(next((field for field in places if field in self.fields), None), problem)


class RuleForm(BackendsForm):
    """Once valid, `changes` holds the rule for each of the target's places."""

    def __init__(self, target: Target, data: Any = None, spec: Mapping[str, Any] | None = None) -> None:
        super().__init__(data)
        self.target, self.most_levels = target, rule.MAX_LEVELS
        self.changes: list[RuleChange] = []
        self.values = backends.answer_values()
        self.fields["criterion"] = forms.ChoiceField(choices=[(name, name) for name in self.criteria])
        self.fields["value"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in self.values], required=False
        )
        self.declare("value", self.values)
        self._offer_fitted_inputs()
        self.fields["retry_interval"] = field_for(rule.RETRY_INTERVAL)
        self.fields["retry_interval"].required = True
        for row in range(1, self.most_levels + 1):
            self.fields[f"level.{row}.name"] = forms.CharField(
                label=_("Name of level %d") % row,
                max_length=rule.MAX_LEVEL_NAME,
                required=False,
                widget=forms.TextInput({"placeholder": _("Name")}),
            )
            self.fields[f"level.{row}.from"] = forms.CharField(  # read once the criterion's scale is known
                label=_("Threshold of level %d") % row,
                required=False,
                widget=forms.TextInput({"placeholder": _("From"), **TYPED_NUMBER}),
            )
        self.initial = self._initial(spec or target.starting_spec)

    def _offer_fitted_inputs(self) -> None:
        if typical_time := self.fields.get(_TYPICAL_TIME):
            typical_time.initial = None
            typical_time.help_text += " " + _("Leave it empty to take the median of the answers so far.")
        for name, kind in self.criteria.items():
            if stand_ins.uses_difficulty(kind):
                self.fields[f"criterion.{name}.+refit"] = forms.BooleanField(
                    label=_("Take question difficulties from last night’s fit"),
                    help_text=_("They then stay as they are until you change the rule again."),
                    initial=self.target.rules[0].criterion.name != name,
                    required=False,
                )

    def _initial(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        name, values = spec["criterion"], spec.get("values", {})
        initial = {
            "criterion": name,
            f"criterion.{name}": spec.get("threshold"),
            **{f"criterion.{name}.{key}": value for key, value in spec.get("params", {}).items()},
            "value": list(values),
            **{f"value.{step}.{key}": value for step in values for key, value in values[step].items()},
            "retry_interval": spec.get("retry_interval"),
        }
        if kind := self.criteria.get(name):
            written = number_field(kind.level_scale()).prepare_value
            for row, (level, start) in enumerate(spec.get("levels", {}).items(), start=1):
                initial |= {f"level.{row}.name": level, f"level.{row}.from": written(start)}
        if spec.get("difficulties") and spec["difficulties"] != self.target.rules[0].difficulties:
            initial[f"criterion.{name}.+refit"] = True
        return {field: value for field, value in initial.items() if value is not None}

    def submitted(self) -> "RuleForm":
        """As if someone had sent this form as it stands."""
        return RuleForm(self.target, {field.name: field.value() for field in self})

    def criterion_options(self) -> list[Option]:
        return sorted(self.options("criterion", self.criteria), key=lambda option: not option.is_chosen)

    def value_options(self) -> list[Option]:
        return self.options("value", self.values)

    def level_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        rows = [(self[f"level.{n}.name"], self[f"level.{n}.from"]) for n in range(1, self.most_levels + 1)]
        used = max((n for n, row in enumerate(rows, start=1) if row[0].value() or row[1].value()), default=0)
        return rows[: used + SPARE_LEVELS]

    def has_levels(self) -> bool:
        return len(self.level_rows()) > SPARE_LEVELS

    def clean(self) -> None:
        name, steps = self.cleaned_data.get("criterion", ""), self.cleaned_data.get("value", [])
        self.check_chosen("criterion", self.criteria, [name])
        self.check_chosen("value", self.values, steps)
        levels = self._levels(self.criteria[name].level_scale()) if name else {}
        if self.errors:
            return
        values = {step: self.params("value", step, self.values[step]) for step in steps}
        spec = self.criterion_spec(name) | {
            "values": values,
            "levels": levels,
            "retry_interval": self.cleaned_data["retry_interval"],
        }
        try:
            refit = self.cleaned_data.get(f"criterion.{name}.+refit", False)
            self.changes = proposals.changes(self.target, spec, refit=refit)
        except InvalidInputError as error:
            self.blame(error, name, values)
        except RuleError as error:
            self.add_error(None, str(error))

    def _levels(self, scale: Number) -> dict[str, float]:
        levels: dict[str, float] = {}
        for row in range(1, self.most_levels + 1):
            fields = f"level.{row}.name", f"level.{row}.from"
            name, start = map(self.cleaned_data.get, fields)
            if any(map(self.has_error, fields)) or not (name or start):
                continue
            try:
                if not (name and start) or name in levels:
                    raise ValueError(_("Each level needs a name of its own and a threshold."))
                levels[name] = scale.clean(number_field(scale).clean(start))
            except ValidationError as error:
                self.add_error(fields[1], error)
            except ValueError as error:
                self.add_error(fields[1], str(error))
        return levels

    def carried(self) -> list[tuple[str, Any]]:
        """What a preview must send on, as hidden inputs."""
        chosen = [option for option in self.criterion_options() + self.value_options() if option.is_chosen]
        fields = [
            *(field for option in chosen for field in option.fields),
            *(field for row in self.level_rows() for field in row),
            self["retry_interval"],
        ]
        given = [(field.name, field.value()) for field in fields]
        return [(option.group, option.name) for option in chosen] + [
            (name, str(value)) for name, value in given if value is not None and value is not False
        ]


class ConfirmForm(forms.Form):
    """It asks whether to take mastery away, so that a box left alone or a field left out keeps it."""

    take_away = forms.BooleanField(required=False)
    reason = forms.CharField(label=gettext_lazy("Reason, for the history"), max_length=500, required=False)

    def how(self) -> dict[str, Any]:
        return {"keep_earned": not self.cleaned_data["take_away"], "reason": self.cleaned_data["reason"]}
