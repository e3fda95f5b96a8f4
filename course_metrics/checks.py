"""System checks of the settings that the reports use."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.conf import settings
from django.core.checks import CheckMessage, Error, register
from django.utils.module_loading import import_string

from course_metrics import conf
from course_metrics.core.quantities import Quantity
from mastery_app.checks import check_class


@register("mastery")
def check_report_settings(**kwargs: Any) -> list[CheckMessage]:
    if not isinstance(getattr(settings, "MASTERY", {}), dict):
        return []
    paths, h = conf.QUANTITIES(), conf.CONCENTRATION()
    problems = (
        [problem for path in paths for problem in _quantity(path)] if conf.QUANTITIES.valid(paths) else []
    )
    if conf.CONCENTRATION.valid(h) and h != conf.CONCENTRATION.default:
        problems += _concentration(h)
    return problems


def _quantity(path: str) -> Iterator[CheckMessage]:
    if problems := list(check_class(conf.QUANTITIES.name, path, Quantity)):
        yield from problems
    elif faults := import_string(path).faults():
        yield Error(f"{path} cannot be used as a quantity.", hint=" ".join(faults), id="course_metrics.E101")


def _concentration(path: str) -> Iterator[CheckMessage]:
    hint = "Name a function from an array of shares to an array. It must be strictly convex, with h(0) = 0."
    try:
        values = np.asarray(import_string(path)(np.linspace(0, 1, 11)), dtype=np.float64).reshape(11)
    except (ImportError, TypeError, ValueError) as error:
        yield Error(f"MASTERY['CONCENTRATION'] cannot be used: {error}", hint=hint, id="course_metrics.E102")
        return
    if values[0] != 0 or not (np.diff(values, 2) > 1e-12).all():
        yield Error(f"{path} would not measure consistency.", hint=hint, id="course_metrics.E103")
