"""Used only if CELERY_BROKER_URL is set: `celery -A demo.celery worker --beat`."""

import os

from celery import Celery

from mastery_app.beat import schedule_nightly

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "demo.settings")

app = Celery("demo")
app.set_default()  # for every thread of the web server
app.autodiscover_tasks()
schedule_nightly(app)
