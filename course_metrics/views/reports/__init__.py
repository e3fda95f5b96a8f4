"""The instructor's reports. Only `pages` loads at start-up; the modules that fill them load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


def __getattr__(name: str) -> Any:
    if name not in ("choices", "distributions", "journeys", "panel", "scores"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")


if TYPE_CHECKING:
    from course_metrics.views.reports import choices as choices
    from course_metrics.views.reports import distributions as distributions
    from course_metrics.views.reports import journeys as journeys
    from course_metrics.views.reports import panel as panel
    from course_metrics.views.reports import scores as scores
