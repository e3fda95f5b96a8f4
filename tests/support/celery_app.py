"""A host's Celery app. Its broker comes from CELERY_BROKER_URL in the environment."""

from celery import Celery

from mastery_app.beat import schedule_nightly

app = Celery("host")
app.conf.update(broker_connection_retry_on_startup=True, worker_lost_wait=0.2)
app.autodiscover_tasks()
schedule_nightly(app)
