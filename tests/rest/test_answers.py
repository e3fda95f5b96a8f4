from datetime import UTC, datetime

import pytest
from django.db import OperationalError

from mastery_app import signals
from mastery_app.answers import recording
from mastery_app.models import Answer, Course
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import locks
from tests.support.stored import attempts, counted

ANSWER = {"username": "ann", "item": "q3", "score": 1, "components": ["sums"], "key": "a"}


def test_record_regrade_retract_and_restore(server, ann):
    which = {"key": "a", "user": str(ann.user.pk)}
    for name, body, outcome, expected in [
        ("answers", ANSWER, "recorded", 3),
        ("answers", ANSWER, "unchanged", 3),
        ("answers", ANSWER | {"score": 0.5}, "regraded", 3),
        ("retractions", which, "retracted", 2),
        ("retractions", which | {"restore": True}, "restored", 3),
    ]:
        assert server.ok("post", name, body, course="alg") == {"outcome": outcome}
        assert attempts(ann.user) == expected


def test_times_keep_their_offset_both_ways(server, ann):
    for key, day in (("first", 23), ("second", 24), ("a", 25)):
        given = {"key": key, "item": key, "at": f"2019-10-{day}T02:30:00+05:00"}
        server.ok("post", "answers", ANSWER | given, course="alg")
    moment = datetime(2019, 10, 24, 21, 30, tzinfo=UTC)
    assert to_microseconds(Answer.objects.get(key="a").at) == to_microseconds(moment)
    [progress] = ann.ok("get", "progress", course="alg")["results"]
    assert datetime.fromisoformat(progress["mastered_at"]) == moment


def test_a_batch_is_live_answers_in_order(server, ann, django_capture_on_commit_callbacks):
    heard = []

    def listen(progress, **_):
        heard.append(progress.component)

    signals.mastery_achieved.connect(listen)
    batch = [ANSWER, ANSWER, {"learner": "x", "item": "q3", "score": 0, "key": "a"}]
    with django_capture_on_commit_callbacks(execute=True):
        outcomes = server.ok("post", "answer_batch", {"answers": batch}, course="alg")["outcomes"]
    assert (outcomes, heard) == (["recorded", "unchanged", "recorded"], ["sums"])
    body = {"retractions": [{"key": "a"}, {"key": "a"}]}
    assert server.ok("post", "retraction_batch", body, course="alg")["outcomes"] == ["retracted", "unchanged"]
    assert Answer.objects.filter(retracted=True).count() == 2


def test_a_bad_batch_names_each_problem_and_writes_nothing(server, ann, make_user):
    batch = [ANSWER, ANSWER | {"score": 2}, ANSWER | {"at": "yesterday"}, ANSWER | {"username": "?"}, 7]
    response = server("post", "answer_batch", {"answers": batch}, course="alg")
    expected = ["answers[1].score", "answers[2].at", "answers[3].username", "answers[4].body"]
    assert (response.status_code, list(response.json()["problems"])) == (400, expected)

    missing = str((gone := make_user()).pk)
    gone.delete()
    batch = [ANSWER, {"user": missing, "item": "q1", "score": 1}]
    response = server("post", "answer_batch", {"answers": batch}, course="new")
    assert list(response.json()["problems"]) == ["answers[1].user"]
    assert (len(counted(ann.user)), Course.objects.count()) == (2, 1)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (ANSWER | {"origin": "x"}, 400, "origin: Unknown name"),
        (ANSWER | {"user": 1.5, "username": None}, 400, "user: "),
        (ANSWER | {"user": 10**40, "username": None}, 400, "user: "),
        (ANSWER | {"item": "\ud800"}, 400, "surrogate"),
        ({"item": "q"}, 400, "score: This is required"),
        ('{"username": "ann", "item": "q", "score": NaN}', 400, "from 0 to 1"),
        ("{'item': 1}", 400, "not JSON"),
        (b"\xff", 400, "not JSON"),
        ("[]", 400, "JSON object"),
        pytest.param("[" * 200_000, 400, "nested too deeply", id="deep"),
        pytest.param(" " * 5_000_000, 413, "at most 4194304 bytes", id="long"),
    ],
)
def test_bad_input_is_explained(server, ann, body, status, said):
    response = server("post", "answers", body, course="alg")
    assert (response.status_code, attempts(ann.user)) == (status, 2)
    assert said in response.json()["detail"]


def test_the_batch_limit(server, ann):
    response = server("post", "answer_batch", {"answers": [ANSWER] * 1001}, course="alg")
    assert response.json()["problems"] == {"answers": "Expected a list of at most 1000."}


def test_the_rate_limit_is_per_account(server, ann, settings, monkeypatch):
    monkeypatch.setattr("mastery_app.rest.protocol.time", lambda: 6015.0)
    settings.MASTERY = {"REST_REQUESTS_PER_MINUTE": 2}
    responses = [server("post", "answers", ANSWER, course="alg") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert responses[-1]["Retry-After"] == "45"
    ann.ok("get", "progress", course="alg")
    monkeypatch.setattr("mastery_app.rest.protocol.time", lambda: 6060.0)
    server.ok("post", "answers", ANSWER, course="alg")


def test_a_busy_database_asks_for_another_try(server, ann, monkeypatch):
    def submit(change):
        raise OperationalError

    monkeypatch.setattr(recording, "submit", submit)
    monkeypatch.setattr(locks, "is_busy", lambda error: True)
    response = server("post", "answers", ANSWER, course="alg")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
