"""What the two apps add to the start of a web process that already uses DRF and Celery."""

import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench

USES_DATABASE = False

SITE = """
import sys
from celery import Celery
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from demo import settings as usual

ours = sys.argv[1:]
settings.configure(
    SECRET_KEY="-",
    ROOT_URLCONF="__main__",
    INSTALLED_APPS=[*(a for a in usual.INSTALLED_APPS if a.startswith("django")), "rest_framework", *ours],
    MIDDLEWARE=[name for name in usual.MIDDLEWARE if name.startswith("django")],
    TEMPLATES=usual.TEMPLATES,
    DATABASES=usual.DATABASES,
)
celery = Celery("site")
celery.config_from_object("django.conf:settings", namespace="CELERY")
celery.autodiscover_tasks()
get_wsgi_application()

from django.contrib import admin
from django.template import engines
from django.urls import include, path, reverse
from rest_framework import routers, viewsets

urlpatterns = [path("admin/", admin.site.urls), path("api/", include(routers.DefaultRouter().urls))]
urlpatterns += [path(f"{app}/", include(f"{app}.urls")) for app in ours]
reverse("admin:index"), engines.all()
"""


def start(cache: str, *apps: str) -> None:
    # As on a server, bytecode is compiled once and then reused.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", SITE, *apps], check=True, env=environment)


def run(bench: Bench) -> None:
    with TemporaryDirectory() as cache:
        ours, bare = partial(start, cache, "mastery_app", "course_metrics"), partial(start, cache)
        ours()
        bench.compare("a site with the two apps", ours, "one without", bare, rounds=bench.size(5, 61))
