"""Everything that reads or writes this app's tables. Each module is imported on first use."""

from typing import TYPE_CHECKING

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)

if TYPE_CHECKING:
    from course_metrics.services import adaptive as adaptive
    from course_metrics.services import events as events
    from course_metrics.services import exports as exports
    from course_metrics.services import external as external
    from course_metrics.services import figures as figures
    from course_metrics.services import outlines as outlines
    from course_metrics.services import recommendations as recommendations
    from course_metrics.services import sign_ins as sign_ins
    from course_metrics.services import simulation as simulation
    from course_metrics.services import tracking as tracking
    from course_metrics.services import wording as wording
