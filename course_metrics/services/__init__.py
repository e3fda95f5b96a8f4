"""Everything that reads or writes this app's tables. Each module is imported on first use."""

from typing import TYPE_CHECKING

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)

if TYPE_CHECKING:
    from course_metrics.services import exports as exports
    from course_metrics.services import figures as figures
    from course_metrics.services import wording as wording
