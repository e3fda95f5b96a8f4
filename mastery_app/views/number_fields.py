"""Form fields for declared numbers. A share is written as the pages write it: 90%."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from mastery_app.core import i18n
from mastery_app.core.parameters import Number

TYPED_NUMBER = {"inputmode": "decimal", "autocomplete": "off"}


class NumberField(forms.FloatField):
    def prepare_value(self, value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def to_python(self, value: Any) -> Any:
        # Some browsers pass a decimal comma on as it was typed.
        return super().to_python(value.replace(",", ".") if isinstance(value, str) else value)


class ShareField(NumberField):
    """It takes "90%", "90" and "0.9" alike. Decimals move the point, so that no digit changes on the way."""

    def __init__(self, parameter: Number, **options: Any) -> None:
        super().__init__(widget=forms.TextInput(TYPED_NUMBER), **options)
        self._parameter = parameter

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int | float):
            return value
        return i18n.catalogue.localize(f"{Decimal(str(value)).scaleb(2).normalize():f}") + "%"

    def to_python(self, value: Any) -> Any:
        text = "" if value is None else str(value).strip()
        amount = super().to_python(text.removesuffix("%").strip())
        is_percentage = amount is not None and (text.endswith("%") or amount > 1)
        return float(Decimal(str(amount)).scaleb(-2)) if is_percentage else amount

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value is not None:
            try:
                self._parameter.clean(value)
            except ValueError:
                raise ValidationError(_("Enter %s.") % self._parameter.bounds(i18n.percent)) from None


def number_field(parameter: Number, **options: Any) -> NumberField:
    if parameter.is_share:
        return ShareField(parameter, **options)
    bounds = {"min": parameter.minimum, "max": parameter.maximum, "step": 1 if parameter.whole else "any"}
    return NumberField(widget=forms.NumberInput(bounds), **options)
