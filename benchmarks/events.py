"""Events through the API, the endpoint, a login and an import, each against plain Django."""

import json
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.contrib.auth import get_user_model
from django.contrib.auth.signals import user_logged_in
from django.core.management import call_command
from django.http import HttpRequest, JsonResponse
from django.test import Client, override_settings
from django.urls import include, path, reverse
from django.utils import timezone

from benchmarks.harness import Bench, peak_megabytes, seconds
from benchmarks.metrics import SHAPE
from benchmarks.yardsticks import bulk_create_again, empty
from course_metrics import api
from course_metrics.core.event_types import EventType
from course_metrics.core.simulation import simulate
from course_metrics.models import Event, Slide
from course_metrics.receivers import record_sign_in_or_out
from mastery_app import api as mastery
from mastery_app.models import Learner

CALLS = 100
_EVENTS_PER_LEARNER = 200
_LEARNERS_PER_BLOCK = 5_000
_END = 1_750_000_000_000_000
_ids = count(1)


def _batch(size: int, at: object) -> list[dict[str, Any]]:
    place = {"type": "slide", "unit": "u", "tab": "t"}
    return [{"id": next(_ids), "slide": f"s{n % 10}", "at": at, **place} for n in range(size)]


def _store_plainly(user: Any, course: str, events: list[dict[str, Any]]) -> None:
    """Look the keys up and insert. It checks nothing, and tells no nightly job."""
    learner = Learner.objects.get(course__key=course, user=user)
    named = Slide.objects.filter(course=learner.course_id, key__in={event["slide"] for event in events})
    slides = dict(named.values_list("key", "pk"))
    rows = (
        Event(learner=learner, key=e["id"], at=e["at"], type=1, slide_id=slides[e["slide"]]) for e in events
    )
    Event.objects.bulk_create(rows, ignore_conflicts=True)


def _plain_view(request: HttpRequest) -> JsonResponse:
    _store_plainly(request.user, "live", json.loads(request.body)["events"])
    return JsonResponse({})


urlpatterns = [path("plain/", _plain_view), path("", include("course_metrics.urls"))]


def _live(bench: Bench, size: int, user: Any, client: Client) -> None:
    def post(url: str) -> None:
        body = {"sent": 0, "events": _batch(size, 0)}
        assert client.post(url, body, content_type="application/json").status_code == 200

    bench.compare(
        f"record_events, {size} at a time",
        lambda: api.record_events(user=user, course="live", events=_batch(size, timezone.now())),
        "two look-ups and bulk_create",
        lambda: _store_plainly(user, "live", _batch(size, timezone.now())),
        calls=CALLS,
        rounds=3,
    )
    ours = reverse("course_metrics:events", args=["live"])
    bench.compare(
        f"The endpoint, {size} at a time",
        lambda: post(ours),
        "a view that does only that",
        lambda: post("/plain/"),
        calls=CALLS,
        rounds=3,
    )


def _login(bench: Bench, user: Any) -> None:
    def log_in() -> None:
        Client().force_login(user)

    def without_us() -> None:
        user_logged_in.disconnect(record_sign_in_or_out)
        log_in()
        user_logged_in.connect(record_sign_in_or_out)

    bench.compare(
        "A login, less its password check", log_in, "the same without us", without_us, calls=CALLS, rounds=3
    )


def write_file(file: Path, events: int) -> None:
    """Our own CSV of about so many events, in the order of time within each block of learners."""
    names = np.array(["", *(kind.name.lower() for kind in EventType)])
    learners = events // _EVENTS_PER_LEARNER
    with file.open("w", encoding="utf-8") as out:
        out.write("learner,time,type,tab,unit,slide\n")
        for first in range(0, learners, _LEARNERS_PER_BLOCK):
            size = min(_LEARNERS_PER_BLOCK, learners - first)
            for rows in np.array_split(simulate(size, seed=first, end=_END, shape=SHAPE).events, 20):
                times = np.datetime_as_string(rows["at"].astype("datetime64[us]"), timezone="UTC")
                slides = np.where(rows["slide"] == 0, "", rows["slide"].astype(str))
                who = rows["learner"] + first - 1
                columns = who, times, names[rows["type"]], rows["tab"], rows["unit"], slides
                out.writelines(map("learner{},{},{},{},u{},{}\n".format, *(c.tolist() for c in columns)))


def _import(bench: Bench) -> None:
    empty(Event)
    with TemporaryDirectory() as folder:
        write_file(file := Path(folder) / "clicks.csv", bench.size(50_000, 1_000_000))
        first, again = (
            seconds(lambda: call_command("course_metrics_import", file, course="file", verbosity=0))
            for _ in range(2)
        )
    megabytes = peak_megabytes()
    events = Event.objects.count()
    plain = bulk_create_again(Event)
    bench.ratio(f"Importing {events:,} events", first, "a bare bulk_create", plain, at_most=1 / 2)
    bench.ratio("Importing them again", again, "a bare bulk_create", plain)
    bench.figure("Peak memory", megabytes, "MB", at_most=1024)


@override_settings(ROOT_URLCONF=__name__, MASTERY={"EVENTS_PER_MINUTE": 1_000_000})
def run(bench: Bench) -> None:
    user = get_user_model().objects.create_user("learner")
    api.set_outline(course="live", units=[{"key": "u", "slides": [f"s{n}" for n in range(10)]}])
    mastery.enrol(user=user, course="live")
    (client := Client()).force_login(user)
    for size in (3, 100):
        _live(bench, size, user, client)
    _login(bench, user)
    _import(bench)
