"""Declared parameters: one declaration serves both validation and forms."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, ClassVar

from mastery_app.core.errors import InvalidInputError, RuleError, describe_error
from mastery_app.core.i18n import gettext, number, percent


@dataclass(frozen=True)
class Number:
    """A parameter that is a number within bounds.

    Attributes:
        label: What forms call it.
        default: Its value where none is given.
        minimum: The lower bound.
        maximum: The upper bound.
        help: A sentence that forms show beside it.
        whole: Whether it must be a whole number.
        open_minimum: Whether the lower bound itself is refused.
        open_maximum: Whether the upper bound itself is refused.
        fitted: Whether it comes from data, so that forms do not ask for it.
    """

    label: str
    default: float
    minimum: float
    maximum: float
    help: str = ""
    whole: bool = False
    open_minimum: bool = False
    open_maximum: bool = False
    fitted: bool = False

    def clean(self, value: object) -> float:
        if isinstance(value, Real | Decimal) and math.isfinite(value):
            amount = float(value)
            above = amount > self.minimum if self.open_minimum else amount >= self.minimum
            below = amount < self.maximum if self.open_maximum else amount <= self.maximum
            if above and below and (amount.is_integer() or not self.whole):
                return int(amount) if self.whole else amount
        raise ValueError(
            gettext("Expected %(bounds)s, not %(value).80r.") % {"bounds": self.bounds(), "value": value}
        )

    @property
    def is_share(self) -> bool:
        """A number that cannot leave 0 to 1. Pages and forms give it as a percentage."""
        return self.minimum >= 0 and self.maximum <= 1 and not self.whole

    def in_words(self, value: float) -> str:
        return percent(value) if self.is_share and value <= 1 else number(value)

    def bounds(self, written: Callable[[float], str] = number) -> str:
        low = gettext("above %s") if self.open_minimum else gettext("at least %s")
        high = gettext("below %s") if self.open_maximum else gettext("at most %s")
        kind = (
            gettext("a whole number that is %(low)s and %(high)s")
            if self.whole
            else gettext("a number that is %(low)s and %(high)s")
        )
        return kind % {"low": low % written(self.minimum), "high": high % written(self.maximum)}


@dataclass(frozen=True)
class Choice:
    """A parameter that is one of a few options.

    Attributes:
        label: What forms call it.
        default: The name of the option that holds where none is given.
        options: Each option's label, by its name.
        help: A sentence that forms show beside it.
    """

    label: str
    default: str
    options: Mapping[str, str]
    help: str = ""

    def clean(self, value: object) -> str:
        if isinstance(value, str) and value in self.options:
            return value
        raise ValueError(
            gettext("Expected one of %(options)s, not %(value).80r.")
            % {"options": ", ".join(self.options), "value": value}
        )


Parameter = Number | Choice


def clean_all(declared: Mapping[str, Parameter], given: Mapping[str, object]) -> dict[str, Any]:
    """Fill in defaults, and report every bad or unknown parameter at once."""
    cleaned = {}
    problems = {
        name: gettext("Unknown parameter. The known ones are: %s.") % (", ".join(declared) or "–")
        for name in given
        if name not in declared
    }
    for name, parameter in declared.items():
        try:
            cleaned[name] = parameter.clean(given.get(name, parameter.default))
        except ValueError as error:
            problems[name] = str(error)
    if problems:
        raise InvalidInputError(problems)
    return cleaned


class Backend:
    """A plug-in that is chosen by name and set up by its declared parameters."""

    name: ClassVar[str]
    label: ClassVar[str]
    parameters: ClassVar[Mapping[str, Parameter]] = {}

    def __init__(self, /, **params: object) -> None:
        self.params = clean_all(self.parameters, params)
        with self.running():
            problems = self.conflicts()
        if problems:
            raise InvalidInputError(problems)

    @classmethod
    def chosen_parameters(cls) -> dict[str, Parameter]:
        """Those that a person sets."""
        return {name: each for name, each in cls.parameters.items() if not getattr(each, "fitted", False)}

    def fitted_params(self) -> dict[str, Any]:
        chosen = self.chosen_parameters()
        return {name: value for name, value in self.params.items() if name not in chosen}

    def conflicts(self) -> dict[str, str]:
        """Problems between parameters that are each within bounds, by parameter name."""
        return {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around calls of its methods, which may be a third party's, so that a failure names it."""
        try:
            yield
        except Exception as error:
            facts = {"name": getattr(self, "name", type(self).__name__), "error": describe_error(error)}
            raise RuleError(gettext("The rule failed in “%(name)s”: %(error)s") % facts) from error

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"
