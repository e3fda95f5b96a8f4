import json
import time

import pytest
from django.db import DatabaseError
from django.template import Context, RequestContext, Template
from django.test import Client
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from course_metrics.core.event_types import EventType
from course_metrics.inputs import EVENT_TYPES
from course_metrics.models import Clickstream, Event, Slide
from course_metrics.services import event_log, tracking
from mastery_app import api as mastery
from mastery_app.models import Learner
from mastery_app.models.fields import now_microseconds, to_microseconds


class OpenHost(mastery.Host):
    def is_enrolled(self, user, course):
        return True


def post(client, events=(), *, sent=0, body=None, course="alg"):
    url = reverse("course_metrics:events", kwargs={"course": course})
    body = json.dumps({"sent": sent, "events": events}) if body is None else body
    return client.generic("POST", url, body, content_type="application/json")


def slide(id, at=0, key="s1"):
    return {"id": id, "type": "slide", "slide": key, "at": at}


def clicks():
    return Event.objects.exclude(type__in=[EventType.LOGIN, EventType.LOGOUT]).order_by("pk")


@pytest.fixture
def client(learner, client_for):
    return client_for(learner)


@pytest.fixture
def clock(monkeypatch):
    """The server's time, in a list of one: 10 seconds into a minute."""
    now = [now_microseconds() // 60_000_000 * 60_000_000 + 10_000_000]
    monkeypatch.setattr(tracking, "now_microseconds", lambda: now[0])
    return now


def test_good_events_are_kept_once_and_bad_ones_explained(client):
    old = slide("old", at=-31 * 86_400_000)
    batch = [slide("a"), {"id": "b", "type": "login", "at": 0}, old, 5, slide("c") | {"user": 1}]
    answer = post(client, batch).json()
    assert (answer["recorded"], list(answer["refused"])) == (1, ["1", "2", "3", "4"])
    assert post(client, [slide("a")]).json() == {"recorded": 0, "refused": {}}
    assert clicks().get().learner.user.username == "learner"


def test_a_wrong_clock_is_corrected_and_network_delay_reorders_nothing(client, clock):
    start = clock[0]
    post(client, [slide("a", at=1_000), slide("b", at=4_000)], sent=5_000)  # the browser thinks it is 1970
    clock[0] += 100_000  # this one was sent 600 ms later, and travelled faster
    post(client, [slide("c", at=4_100), slide("future", at=9e12)], sent=5_600)
    post(client, [slide("d", at=3_599_000)], sent=3_600_000)  # the clock has been put forward
    seconds = [(to_microseconds(event.at) - start) / 1e6 for event in clicks()]
    assert seconds == [-4, -1, -0.9, 2.1, -0.9]


def test_a_request_that_is_held_up_does_not_move_its_events_past_the_next(client, clock):
    start = clock[0]
    for name, sent, delay in (("a", 0, 0), ("b", 10, 8), ("c", 12, 0)):
        clock[0] = start + (sent + delay) * 1_000_000
        post(client, [slide(name, at=1000 * sent)], sent=1000 * sent)
    assert [(to_microseconds(event.at) - start) / 1e6 for event in clicks()] == [0, 10, 12]


def test_only_the_signed_in_and_enrolled_are_recorded(client, client_for, learner, make_user):
    stranger, instructor = make_user(), make_user()
    mastery.add_instructor(user=instructor, course="alg")
    without_token = Client(enforce_csrf_checks=True)
    without_token.force_login(learner)
    for refused in (Client(), client_for(stranger), without_token):
        assert post(refused, [slide("a")]).status_code == 403
    assert post(client, [slide("a")], course="other").status_code == 403
    for staff in (instructor, make_user(is_superuser=True)):
        assert post(client_for(staff), [slide("a")]).json()["recorded"] == 0
    mastery.enrol(user=learner, course="alg", enrolled=False)
    assert post(client, [slide("a")]).status_code == 403
    assert (clicks().count(), Learner.objects.count()) == (0, 1)


def test_the_host_can_admit_someone_with_no_row_yet(outline, make_user, client_for, settings):
    settings.MASTERY = {"HOST": f"{__name__}.OpenHost"}
    assert post(client_for(make_user("new")), [slide("a")]).json()["recorded"] == 1
    assert clicks().get().learner.user.username == "new"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (json.dumps({"sent": 0, "events": [slide(n) for n in range(201)]}), 413),
        (" " * 20_000_000, 413),
        ("[" * 60_000, 400),
        ('{"sent": NaN, "events": []}', 400),
        ('{"sent": ' + "9" * 5000 + ', "events": []}', 400),
        ('{"events": []}', 400),
        (b"\xff\xfe\x00", 400),
        ("", 400),
    ],
    ids=range(8),
)
def test_a_bad_batch_is_refused_whole(client, body, status):
    response = post(client, body=body)
    assert (response.status_code, clicks().count()) == (status, 0)
    assert response.json()["error"]


def test_an_oversized_body_is_not_read_to_its_end(client):
    request = post(client, body=" " * 1_000_000).wsgi_request
    assert len(request.read()) == 1_000_000 - tracking.MAX_BYTES - 1


def test_the_rate_is_limited_until_the_next_minute(client, clock, settings):
    settings.MASTERY = {"EVENTS_PER_MINUTE": 50}
    assert post(client, [slide(n) for n in range(35)]).status_code == 200
    assert [post(client).status_code for _ in range(3)] == [200, 200, 429]
    refused = post(client, [slide("late")])
    assert (refused["Retry-After"], clicks().count()) == ("50", 35)
    assert refused.wsgi_request.read(), "the body was read before the refusal"
    clock[0] += 50_000_000
    assert post(client, [slide("late")]).json()["recorded"] == 1


def test_made_up_names_are_limited(client, monkeypatch):
    monkeypatch.setattr(tracking, "MAX_UNLISTED", 1)
    assert post(client, [slide("a", key="early")]).json()["recorded"] == 1
    answer = post(client, [slide("b", key="early"), slide("c", key="junk"), slide("d")]).json()
    assert (answer["recorded"], list(answer["refused"])) == (2, ["1"])
    assert not Slide.objects.filter(key="junk").exists()


TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(["s1", "u1", "\ud800", "\0", "x" * 256])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)
GOOD = st.fixed_dictionaries(
    {"id": st.uuids().map(str), "type": st.sampled_from(list(EVENT_TYPES)), "at": st.integers(-1000, 0)},
    optional={"slide": st.just("s1"), "unit": st.just("u1"), "position": st.floats(0, 100)},
)
FIELDS = st.sampled_from(["id", "type", "at", "tab", "slide", "unit", "position", "from", "to"]) | TEXT
DAMAGED = st.builds(lambda event, field, value: event | {field: value}, GOOD, FIELDS, ANYTHING)


def test_any_request_gets_a_right_result_or_a_clear_error(client, settings):
    settings.MASTERY = {"EVENTS_PER_MINUTE": 1_000_000}
    fuzz(client)


@settings(max_examples=200)
@given(
    events=st.lists(GOOD | DAMAGED | ANYTHING, max_size=6),
    sent=st.just(0) | st.just(1) | ANYTHING,
    cut=st.none() | st.none() | st.integers(0, 200),
)
def fuzz(client, events, sent, cut):
    Event.objects.all().delete()
    response = post(client, body=json.dumps({"sent": sent, "events": events})[:cut])
    answer = response.json()
    if response.status_code != 200:
        assert (response.status_code, bool(answer["error"]), Event.objects.count()) == (400, True, 0)
        return
    kept = {str(event["id"]) for n, event in enumerate(events) if str(n) not in answer["refused"]}
    assert answer["recorded"] == len(kept) == Event.objects.count()
    assert not Event.objects.filter(at__gt=round((time.time() + 3) * 1e6)).exists()


def test_logins_and_logouts_are_events_and_stir_only_a_course_in_use(client, learner):
    mastery.enrol(user=learner, course="no outline")
    post(client, [slide("a")])
    client.logout()
    version = Clickstream.objects.get().version
    client.force_login(learner)
    assert (version, Clickstream.objects.get().version) == (2, 2)
    kinds = Event.objects.order_by("pk").values_list("type", flat=True)
    assert list(kinds) == [EventType.LOGIN, EventType.SLIDE, EventType.LOGOUT, EventType.LOGIN]


def test_a_failure_of_ours_does_not_stop_a_login(learner, client_for, monkeypatch, caplog):
    def fail(rows):
        raise DatabaseError("no such table")

    monkeypatch.setattr(event_log, "append", fail)
    assert client_for(learner).session["_auth_user_id"]
    assert "Could not record a login" in caplog.text


def test_the_tag_names_a_queue_for_each_user_and_makes_no_query(rf, make_user, django_assert_num_queries):
    def render(user):
        (request := rf.get("/")).user = user
        with django_assert_num_queries(0):
            return template.render(RequestContext(request, {"key": 'a/"b'}))

    template = Template("{% load course_metrics %}{% track_course key %}")
    first, second = (render(make_user()).split("data-queue=")[1][:18] for _ in range(2))
    assert first != second
    assert "/a~2F%22b/events/" in render(make_user())
    with pytest.raises(Exception, match="rendered with a request"):
        template.render(Context({"key": "a"}))
