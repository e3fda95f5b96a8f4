"""A teacher and a student launch the tool over HTTP, and a grade goes back. It prints what it saw."""

import io
import json
import threading
from urllib.parse import urlsplit

import django
import requests
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

django.setup()

from lti_consumer.data import Lti1p3LaunchData  # noqa: E402
from lti_tool.models import LtiRegistration, LtiUser  # noqa: E402

from mastery_app import api, models  # noqa: E402
from tests.grades.lti.urls import platform  # noqa: E402

call_command("migrate", verbosity=0, skip_checks=True)
call_command("rotate_keys", verbosity=0, stdout=io.StringIO())
server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
server.set_app(get_wsgi_application())
threading.Thread(target=server.serve_forever, daemon=True).start()
site = f"http://127.0.0.1:{server.server_port}"

addresses = {f"{name}_url": f"{site}/platform/{name}" for name in ("auth", "token")}
registration = LtiRegistration.objects.create(
    name="Platform", issuer=site, client_id="tool", keyset_url=f"{site}/platform/keys", **addresses
)
registration.deployments.create(deployment_id="1", is_active=True)
platform.register(site, registration)


def launch(subject, role):
    """As a browser would, once it has found that it keeps cookies. Gives the page where it ends."""
    platform.consumer.set_user_data(subject, role)
    login = platform.consumer.prepare_preflight_url(Lti1p3LaunchData(subject, role, "config", "link"))
    with requests.Session() as browser:
        signed = browser.get(f"{login}&lti1p3_new_window=1").json()
        page = browser.post(platform.consumer.launch_url, signed)
    return [page.status_code, urlsplit(page.url).path]


seen = {"pages": [launch("t-1", "instructor"), launch("s-1", "student")]}
course, student = models.Course.objects.get().key, LtiUser.objects.get(sub="s-1").auth_user
api.set_rule(course=course, criterion="ncc", threshold=1)
api.set_grading(course=course, weights={"a": 1, "b": 3})
api.record_answer(user=student, course=course, item="q1", score=1, components=["b"])
platform.is_down = True
api.record_answer(user=student, course=course, item="q2", score=1, components=["a"])
platform.is_down, seen["while down"] = False, platform.scores[-1]
call_command("mastery_send_grades", changed=True, verbosity=0)
api.set_grading(course=course, weights={})
print(
    json.dumps(
        seen | {"scores": platform.scores, "columns": [column["label"] for column in platform.columns]}
    )
)
