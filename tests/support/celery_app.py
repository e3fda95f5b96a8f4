"""A host's Celery app. Its broker comes from CELERY_BROKER_URL in the environment."""

from celery import Celery

from mastery_app.beat import BEAT_SCHEDULE

app = Celery("host")
app.conf.update(beat_schedule=BEAT_SCHEDULE, broker_connection_retry_on_startup=True)
app.autodiscover_tasks()
