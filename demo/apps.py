import os
from importlib import import_module

from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "demo"
    default = True

    def ready(self) -> None:
        from demo.host import as_answer
        from demo.models import Attempt
        from mastery_app import api

        api.connect(Attempt, as_answer)
        if os.environ.get("CELERY_BROKER_URL"):
            import_module("demo.celery")
