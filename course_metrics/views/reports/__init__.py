"""The instructor's reports. Only `pages` loads at start-up; the modules that fill them load on first use."""

from typing import TYPE_CHECKING

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)

if TYPE_CHECKING:
    from course_metrics.views.reports import choices as choices
    from course_metrics.views.reports import distributions as distributions
    from course_metrics.views.reports import journeys as journeys
    from course_metrics.views.reports import panel as panel
    from course_metrics.views.reports import scores as scores
