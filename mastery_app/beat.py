"""The nightly job's place in Celery beat. Settings can import this: it needs no app to be loaded."""

from typing import Any

from celery.schedules import crontab

TASK = "mastery_app.nightly"
_NAME = "mastery-nightly"
_AT_NIGHT = crontab(hour=2, minute=30)

# For a host that keeps its schedule in a setting, whose name depends on how its app is configured.
BEAT_SCHEDULE = {_NAME: {"task": TASK, "schedule": _AT_NIGHT}}


def schedule_nightly(app: Any, when: Any = _AT_NIGHT) -> None:
    """Add the nightly job to a Celery app's own schedule, wherever the app takes its settings from.

    Args:
        app: Your Celery app.
        when: A `crontab`. By default the job runs at 02:30 in Celery's time zone.
    """
    app.add_periodic_task(when, app.signature(TASK), name=_NAME)
