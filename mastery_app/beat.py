"""The entry for the host's `CELERY_BEAT_SCHEDULE`. Settings can import this: it needs no app to be loaded."""

from celery.schedules import crontab

BEAT_SCHEDULE = {"mastery-nightly": {"task": "mastery_app.nightly", "schedule": crontab(hour=2, minute=30)}}
