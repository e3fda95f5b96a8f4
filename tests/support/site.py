"""The test site in processes of its own, as in production."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.support import servers

ROOT = Path(__file__).resolve().parents[2]

_PRELUDE = """
import django, json
django.setup()
from django.contrib.auth import get_user_model
from mastery_app import api, models
"""


class Site:
    def __init__(self, database, **environment):
        self.environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "tests.settings",
            "TEST_DATABASE_SETTINGS": json.dumps(database),
            "PYTHONPATH": str(ROOT),
            "C_FORCE_ROOT": "1",
            **environment,
        }

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=self.environment,
            capture_output=True,
            text=True,
            cwd=ROOT,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def manage(self, *arguments):
        """What a management command prints."""
        return self.run("-m", "django", *arguments).stdout

    def export(self, table, course):
        arguments = ["--course", course, "--format", "json", "--skip-checks"]
        return json.loads(self.manage("mastery_export", table, *arguments))

    def python(self, code):
        """Run code with Django set up and `api` and `models` imported. Returns the JSON that it prints."""
        return json.loads(self.run("-c", _PRELUDE + dedent(code)).stdout or "null")

    def start(self, code, is_ready=lambda output: True):
        """Like `python`, in the background for the length of a `with` block."""
        command = [sys.executable, "-uc", _PRELUDE + dedent(code)]
        return servers.running(command, is_ready, env=self.environment, cwd=ROOT)

    def worker(self, *options):
        """A real Celery worker, for the length of a `with` block. Set CELERY_BROKER_URL first."""
        command = [sys.executable, "-m", "celery", "-A", "tests.support.celery_app", "worker", "-l", "info"]
        command += ["--without-gossip", "--without-mingle", "--concurrency=2", *options]
        return servers.running(command, lambda log: " ready." in log, env=self.environment, cwd=ROOT)
