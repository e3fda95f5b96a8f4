import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection, transaction

from course_metrics import api
from course_metrics.core.event_types import EventType
from course_metrics.models import Clickstream, Event, ExternalValue, Recommendation, Slide
from course_metrics.services import streams
from mastery_app import api as mastery
from mastery_app.models import Course, Learner, PendingCall
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import locks

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)


def slide(id, key="s1", seconds=0):
    return {"id": id, "type": "slide", "slide": key, "at": NOON + timedelta(seconds=seconds)}


def test_an_outline_reads_back_and_can_be_set_again(outline):
    first, second = read = api.get_outline(course="alg")
    assert [(s["key"], s["kind"]) for s in first["slides"]] == [
        ("s1", "text"),
        ("s2", "video"),
        ("s3", "text"),
    ]
    assert (first["items"], second["title"], second["slides"][0]["expected_seconds"]) == (
        ["q1", "q2"],
        "Second",
        30,
    )
    api.set_outline(course="next", units=read)
    assert api.get_outline(course="next") == read
    assert api.get_outline(course="unknown") == []


def test_slides_keep_their_events_through_moves_and_absences(learner, outline):
    api.record_events(user=learner, course="alg", events=[slide("a", "s3"), slide("b", "new")])
    api.set_outline(course="alg", units=[{"key": "u2", "slides": ["s4"], "items": ["q2"]}])
    assert [(unit["key"], unit["items"]) for unit in api.get_outline(course="alg")] == [("u2", ["q2"])]
    api.set_outline(course="alg", units=[{"key": "u2", "slides": ["new", "s3"]}, {"key": "u1"}])
    places = Event.objects.order_by("pk").values_list("slide__unit__key", "slide__position")
    assert list(places) == [("u2", 1), ("u2", 0)]


@pytest.mark.parametrize(
    ("units", "field"),
    [
        ("u1", "units"),
        (
            [{"key": "u", "slides": [{"key": "s", "expected_seconds": 0}]}],
            "units[0].slides[0].expected_seconds",
        ),
        ([{"key": "u", "slide": []}], "units[0].slide"),
        ([{"key": "u", "slides": "s1"}], "units[0].slides"),
        ([{"key": "u", "slides": ["s"]}, {"key": "v", "slides": ["s"]}], "slides"),
        ([{"key": "u", "items": ["q"]}, {"key": "v", "items": ["q"]}], "items"),
        ([{"key": n} for n in range(501)], "units"),
    ],
)
def test_a_bad_outline_names_its_fault_and_writes_nothing(db, units, field):
    with pytest.raises(api.InvalidInputError) as raised:
        api.set_outline(course="alg", units=units)
    assert list(raised.value.problems) == [field]
    assert not Course.objects.exists()


def test_events_are_stored_once_in_order(learner):
    seek = {"id": 7, "type": "seek", "slide": "s2", "tab": "t", "from": 3, "to": 9.5, "at": NOON}
    assert api.record_events(user=learner, course="alg", events=[slide("a"), seek, slide("a", "s3")]) == 2
    assert api.record_events(user=learner.pk, course="alg", events=[slide("A", "s3"), slide("a")]) == 1
    rows = Event.objects.order_by("pk")
    assert list(rows.values_list("type", "slide__key", "position", "seek_to")) == [
        (EventType.SLIDE, "s1", None, None),
        (EventType.SEEK, "s2", 3, 9.5),
        (EventType.SLIDE, "s3", None, None),
    ]
    assert [(to_microseconds(row.at), row.tab != 0) for row in rows[:2]] == [
        (to_microseconds(NOON), False),
        (to_microseconds(NOON), True),
    ]
    assert api.record_events(learner="outsider", course="alg", events=[slide("a")]) == 1


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"type": "slide", "slide": "s1"}, "id"),
        ({"id": "b", "type": "click"}, "type"),
        ({"id": "b", "type": "slide"}, "slide"),
        ({"id": "b", "type": "unit_enter"}, "unit"),
        ({"id": "b", "type": "play", "position": float("nan")}, "position"),
        ({"id": "b", "type": "play", "at": "noon"}, "at"),
        ({"id": "b", "type": "play", "ip": "192.0.2.1"}, "ip"),
    ],
)
def test_one_bad_event_stops_the_call(learner, bad, field):
    with pytest.raises(api.InvalidInputError) as raised:
        api.record_events(user=learner, course="alg", events=[slide("a"), bad])
    assert list(raised.value.problems) == [f"events[1].{field}"]
    assert not Event.objects.exists()


def test_an_instructors_events_are_not_stored(outline, make_user):
    mastery.add_instructor(user=(instructor := make_user()), course="alg")
    assert api.record_events(user=instructor, course="alg", events=[slide("a")]) == 0
    assert not Learner.objects.exists()


def test_the_newest_external_value_stands(learner):
    for value, hours in [(5, 0), (9, 2), (7, 1)]:
        at = NOON + timedelta(hours=hours)
        api.record_quantity(user=learner, course="alg", quantity="chips", value=value, at=at)
    api.set_quantity(course="alg", quantity="chips", label="Chips", maximum=10)
    api.set_quantity(course="alg", quantity="chips", category="behavioural")
    stored = ExternalValue.objects.values_list(
        "value", "quantity__label", "quantity__maximum", "quantity__category"
    )
    assert list(stored) == [(9, "Chips", 10, "behavioural")]
    with pytest.raises(api.InvalidInputError, match="value"):
        api.record_quantity(user=learner, course="alg", quantity="chips", value=-1)


def record_one_of_each(user):
    api.record_events(user=user, course="alg", events=[slide("a")])
    api.record_recommendation(user=user, course="alg", unit="u2", at=NOON)
    api.record_quantity(user=user, course="alg", quantity="chips", value=1)


def counts():
    return [model.objects.count() for model in (Event, Recommendation, ExternalValue, PendingCall)]


def test_writes_mark_the_clickstream_and_leave_the_answer_paths_locks_alone(learner):
    record_one_of_each(learner)
    before = (
        Course.objects.get().version,
        Learner.objects.get().version,
        Clickstream.objects.get().version + 3,
    )
    record_one_of_each(learner)
    assert (
        Course.objects.get().version,
        Learner.objects.get().version,
        Clickstream.objects.get().version,
    ) == before
    assert counts() == [1, 1, 1, 0]


def test_deleting_the_user_or_the_course_takes_everything_along(learner):
    record_one_of_each(learner)
    api.record_events(learner="outsider", course="alg", events=[slide("a")])
    learner.delete()
    assert counts() == [1, 0, 0, 0]
    Course.objects.get().delete()
    assert counts() == [0, 0, 0, 0]
    assert not Slide.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_writes_share_the_fate_of_the_hosts_transaction(outline, make_user):
    user = make_user()
    with transaction.atomic():
        record_one_of_each(user)
        transaction.set_rollback(True)
    assert counts() == [0, 0, 0, 0]
    with transaction.atomic():
        record_one_of_each(user)
    assert counts() == [1, 1, 1, 0]


@contextmanager
def held_elsewhere(take_lock):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has one lock for everything")
    held, done = threading.Event(), threading.Event()

    def hold():
        with transaction.atomic():
            take_lock()
            held.set()
            released.append(done.wait(10))
        connection.close()

    released = []
    (thread := threading.Thread(target=hold)).start()
    held.wait(10)
    yield
    done.set()
    thread.join()
    assert released == [True], "the write waited for the lock"


@pytest.mark.django_db(transaction=True)
def test_a_taken_lock_defers_a_hosts_write_and_holds_up_no_login(learner, client_for):
    record_one_of_each(learner)
    with transaction.atomic(), held_elsewhere(lambda: streams.lock(Learner.objects.get().pk)):
        assert api.record_events(user=learner, course="alg", events=[slide("b")]) is None
    assert counts() == [2, 1, 1, 0]
    with held_elsewhere(lambda: streams.lock(Learner.objects.get().pk)):
        client_for(learner)
    assert Event.objects.filter(type=EventType.LOGIN).count() == 1


@pytest.mark.django_db(transaction=True)
def test_clicks_do_not_wait_for_answers(learner):
    record_one_of_each(learner)
    with held_elsewhere(lambda: locks.lock_whole_course(Course.objects.get())):
        assert api.record_events(user=learner, course="alg", events=[slide("b")]) == 1


@pytest.mark.django_db(transaction=True)
def test_threads_lose_and_double_nothing(outline):
    errors = []

    def work(first):
        try:
            for n in range(first, first + 20):
                with transaction.atomic() if first % 2 else connection.cursor():
                    api.record_events(learner=n % 2, course="alg", events=[slide(n, f"new{n % 3}")])
        except Exception as error:
            errors.append(error)
        connection.close()

    threads = [threading.Thread(target=work, args=[5 * n]) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (errors, counts()) == ([], [35, 0, 0, 0])
