"""What the logs of Moodle, Open edX's learning front end and record stores mean as clicks."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from django.core.management import CommandError

from course_metrics import api
from course_metrics.core.event_types import EventType
from course_metrics.models import Event
from mastery_app.models import Learner
from tests.importing.samples import statement

COURSE = "course-v1:A+B+C"


@pytest.fixture
def load(run_import):
    return partial(run_import, "course_metrics_import")


def stored(*fields):
    rows = Event.objects.order_by("at", "pk").values_list("type", *fields)
    return [(EventType(kind).name.lower(), *rest) for kind, *rest in rows]


def titles(course="alg"):
    return {u["key"]: [slide["title"] for slide in u["slides"]] for u in api.get_outline(course=course)}


def test_moodles_log_names_learners_in_its_descriptions(load):
    assert "whole minutes" in load("moodle-log.csv", "--time-zone=UTC")
    expected = [("11", "module-1", 2, 0), ("12", "module-1", 15, 2), ("12", "module-2", 15, 9)]
    assert stored("learner__outside_id", "slide__key") == [("slide", *row[:2]) for row in expected]
    times = [datetime(2024, 3, day, 9, minute, tzinfo=UTC).timestamp() for *_, day, minute in expected]
    assert [Event.objects.filter(at=int(time * 1e6)).count() for time in times] == [1, 1, 1]
    assert titles() == {"module-1": ["Page: One"], "module-2": ["Page: Two"]}
    assert "Nothing new" in load("moodle-log.csv", "--time-zone=UTC")


def test_a_placeholder_is_no_learner(load):
    with pytest.raises(CommandError, match="Row 2, column “User full name”"):
        load("moodle-log.csv", "--column=learner=User full name", "--column=slide=Event context")


def test_a_moodle_log_in_another_language_keeps_its_order_within_a_minute(load):
    descriptions = [
        "The user with id '5' has logged out.",
        "The user with id '5' viewed the course with id '2'.",
        "The user with id '2' updated the grade with id '9' for the user with id '5'.",
        "The user with id '5' has viewed the attempt with id '3' belonging to the user with id '5' "
        "for the quiz with course module id '8'.",
        "The user with id '0' viewed the 'page' activity with course module id '7'.",
        "The user with id '5' viewed the 'page' activity with course module id '7'.",
        "The user with id '5' has logged in.",
    ]
    header = (
        "Zeit;Vollständiger Name;Betroffen;Ereigniskontext;Komponente;Ereignisname;Beschreibung;Herkunft;IP"
    )
    printed = load("\n".join([header, *(f"15.03.24, 09:02;A B;-;Seite;x;y;{d};web;" for d in descriptions)]))
    seen = [
        ("login", None),
        ("slide", "module-7"),
        ("slide", "module-8"),
        ("background", None),
        ("logout", None),
    ]
    assert stored("slide__key") == seen
    assert list(Learner.objects.values_list("outside_id", "name")) == [("5", "A B")]
    assert "or signing in: 2 (row 4, 6)" in printed


def test_xapi_navigation_and_signing_in(load):
    left = {"object": {"id": f"https://lms/xblock/{block('vertical', 'one')}"}}
    left["context"] = {"extensions": {"http://id.tincanapi.com/extension/ending-point": "next unit"}}
    log = [
        statement(1, None, "login"),
        statement(2, None, "navigated"),
        statement(3, None, "navigated", **left),
    ]
    load([*log, statement(4, None, "logout")])
    assert [kind for (kind,) in stored()] == ["login", "slide", "background", "logout"]


def block(kind, name):
    return f"block-v1:A+B+C+type@{kind}+block@{name}"


def line(second, kind, payload, page=None, **more):
    """The platform finds no course in the front end's addresses."""
    at = datetime(2024, 3, 1, tzinfo=UTC) + timedelta(seconds=second)
    line = {"username": "ann", "event_type": kind, "event_source": "browser" if page else "server"}
    return line | {"time": at.isoformat(), "page": page, "event": json.dumps(payload), "context": {}} | more


def loaded(second, page, **more):
    return line(second, f"/xblock/{block('vertical', page)}", {"GET": {"view": ["student_view"]}}, **more)


def turned(second, kind, subsection, page, tab, **more):
    address = (
        f"https://apps/learning/course/{COURSE}/{block('sequential', subsection)}/{block('vertical', page)}"
    )
    payload = {"id": block("vertical", page), "current_tab": tab, "tab_count": 2} | more
    return line(second, kind, payload, address)


def within(second, kind, page, **payload):
    return line(second, kind, payload, f"https://lms/xblock/{block('vertical', page)}?show_title=0")


JUMP = {"target_id": block("vertical", "sums3"), "target_tab": 3, "widget_placement": "left"}
TURNS = [
    turned(60, "seq_next", "intro", "intro1", 1, old=1, new=2),
    turned(120, "seq_goto", "intro", "intro2", 2, old=2, new=3, **JUMP),
    turned(180, "edx.ui.lms.sequence.next_selected", "sums", "sums3", 3, tab_count=3),
]


def test_the_learning_front_end(load):
    log = [
        line(0, f"/courses/{COURSE}/courseware/week/intro/", {}, context={"course_id": COURSE}),
        loaded(1, "intro1"),
        within(20, "play_video", "intro1", id="v1", currentTime=0),
        loaded(60.2, "intro2"),
        within(60.4, "page_close", "intro1"),
        loaded(119.9, "sums3"),
        line(180.1, f"/api/courseware/sequence/{block('sequential', 'last')}", {}),
        loaded(181, "last1"),
        within(240, "page_close", "last1"),
        line(300, f"/xblock/container/{block('vertical', 'draft')}", {}),
        loaded(301, "draft", event="{}", referer="https://studio/container/x"),
    ]
    load([*log, *TURNS], course=COURSE)
    assert stored("unit__key", "slide__key") == [
        ("slide", "intro", "intro1"),
        ("play", "intro", "v1"),
        ("slide", "intro", "intro2"),
        ("slide", "sums", "sums3"),
        ("slide", "last", "last1"),
        ("background", "last", None),
    ]
    assert titles(COURSE) == {
        "intro": ["Page 1", "Video v1", "Page 2"],
        "sums": ["Page 3"],
        "last": ["Page last1"],
    }
    assert "Nothing new" in load([*log, *TURNS], course=COURSE)


def test_without_the_servers_lines_a_turn_leads_to_a_known_page_or_to_none(load):
    assert "not on a page of a subsection: 1 (row 3)" in load(TURNS)
    assert stored("unit__key", "slide__key") == [("slide", "intro", "intro2"), ("slide", "sums", "sums3")]
