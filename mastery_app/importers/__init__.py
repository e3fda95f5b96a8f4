"""Read the files that schools already have. `runs.py` is the way in; `base.py` adds a format.

As with `services`, code that loads at start-up calls `importers.module.function`.
"""

from typing import TYPE_CHECKING

from mastery_app import lazy

__getattr__ = lazy.submodules(__name__)

if TYPE_CHECKING:
    from mastery_app.importers import course_setup as course_setup
    from mastery_app.importers import runs as runs
    from mastery_app.importers import uploads as uploads
