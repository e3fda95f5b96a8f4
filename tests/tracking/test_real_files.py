"""Published event logs, against a plain reading of each."""

import gzip
import json
from collections import Counter

import pytest
from django.urls import reverse

from course_metrics.core.event_types import EventType
from course_metrics.models import Event
from tests.tracking.commands import command, quantities


def xapi_counts(path):
    kinds = {
        "played": "play",
        "paused": "pause",
        "seeked": "seek",
        "initialized": "slide",
        "terminated": "background",
    }
    kinds |= {"interacted": "heartbeat", "completed": "heartbeat"}
    with gzip.open(path) as file:
        found = (
            (s["actor"]["account"]["name"], s["verb"]["id"].split("/")[-1]) for s in map(json.loads, file)
        )
        return Counter((name, kinds[verb]) for name, verb in found if verb in kinds)


def open_edx_counts(path):
    kinds = {"play_video": "play", "pause_video": "pause", "seek_video": "seek", "stop_video": "heartbeat"}
    kinds |= {"page_close": "background", "problem_check": "foreground"}
    kinds |= dict.fromkeys(["load_video", "seq_goto", "seq_next", "seq_prev"], "slide")
    found = set()
    for line in path.read_text().splitlines():
        event = json.loads(line) if line.startswith("{") else {"username": ""}
        if not event["username"]:
            continue
        kind, is_server = event["event_type"], event["event_source"] == "server"
        address = kind if is_server else event["page"] or ""
        in_subsection = address.partition("/courseware/")[2].strip("/").count("/") in (1, 2)
        if (is_server or kind in kinds) and (in_subsection or kind.endswith("_video")):
            found.add((event["username"], "slide" if is_server else kinds[kind], event["time"]))
    return Counter(row[:2] for row in found)


@pytest.mark.parametrize("name", ["xapi-video.json.gz", "openedx-engagement.log", "openedx-problems.log"])
def test_real_files_import_once_and_give_a_report(db, real_data, admin_client, name):
    path = real_data / "events" / name
    command("course_metrics_import", path)
    stored = Event.objects.values_list("learner__outside_id", "type")
    expected = (xapi_counts if name.startswith("xapi") else open_edx_counts)(path)
    assert Counter((learner, EventType(kind).name.lower()) for learner, kind in stored) == expected
    assert "Nothing new" in command("course_metrics_import", path)
    assert sum(row["time_spent"] or 0 for row in quantities()) > 0
    assert admin_client.get(reverse("course_metrics:course_report", args=["alg"])).status_code == 200
