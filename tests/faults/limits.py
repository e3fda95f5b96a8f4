"""Send the REST API and the event endpoint more than they allow, in a process with little memory to spare."""

import io
import json
import resource
from pathlib import Path

from django.contrib.auth import get_user_model
from django.test import Client
from django.urls import reverse

from mastery_app import api

GIGABYTE = 1 << 30


def cap_memory(spare_megabytes):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare_megabytes << 20),) * 2)


class Endless(io.RawIOBase):
    def readinto(self, buffer):
        buffer[:] = b" " * len(buffer)
        return len(buffer)


def run():
    users = get_user_model().objects
    server, learner = Client(), Client()
    server.force_login(users.create_superuser("server"))
    learner.force_login(user := users.create_user("learner"))
    api.enrol(user=user, course="c")
    answer = {"learner": "a", "item": "q", "score": 1}
    event = {"id": "e", "type": "foreground", "at": 0}
    targets = {
        "rest": (
            server,
            reverse("mastery_app:v1:answer_batch", args=["c"]),
            lambda n: {"answers": [answer] * n},
        ),
        "events": (
            learner,
            reverse("course_metrics:events", args=["c"]),
            lambda n: {"sent": 0, "events": [event] * n},
        ),
    }

    def post(name, body, **request):
        client, url, _batch = targets[name]
        return client.post(url, body, "application/json", **request).status_code

    statuses = {f"{name}, one": post(name, json.dumps(batch(1))) for name, (*_, batch) in targets.items()}
    cap_memory(50)
    for name, (*_, batch) in targets.items():
        statuses |= {
            f"{name}, size": post(name, "{}", **{"wsgi.input": Endless(), "CONTENT_LENGTH": GIGABYTE}),
            f"{name}, depth": post(name, "[" * 60_000),
            f"{name}, batch": post(name, json.dumps(batch(1001))),
            f"{name}, rate": max(post(name, json.dumps(batch(1))) for _ in range(45)),
        }
    return statuses
