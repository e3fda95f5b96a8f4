"""What is from before an erasure stays out by every route, but for the explicit one."""

import json
from datetime import timedelta

import pytest
from django.contrib.auth import get_user_model
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from course_metrics import api as metrics
from course_metrics.models import Event
from mastery_app import api
from mastery_app.models import Learner, PendingCall
from mastery_app.signals import answer_graded
from mastery_app.storage import pending
from tests.support.commands import printed
from tests.support.lms import adapters
from tests.support.lms.models import Attempt, Grade, GroupWork, Sitting
from tests.support.stored import counted

YESTERDAY = timezone.now() - timedelta(days=1)


@pytest.fixture
def broken(connect):
    """`broken(source, adapter)` connects an adapter that fails until `broken.mend()`."""

    def connect_broken(source, adapter, **how):
        connect(source, lambda *row, **given: adapter(*row, **given) if mended else 1 / 0, name="it", **how)

    mended = []
    connect_broken.mend, connect_broken.fail = lambda: mended.append(True), mended.clear
    return connect_broken


def retry():
    return pending.retry(PendingCall.objects.all())


def items(user):
    return [item for item, _ in counted(user)]


def erased(user):
    api.record_answer(user=user, course="alg", item="first", score=1)
    api.erase_learner(user=user)


@pytest.mark.parametrize("course", [None, "alg"])
@pytest.mark.parametrize("source", [Attempt, Grade, Signal])
def test_a_failed_call_is_exported_and_erased(broken, ann, bob, source, course):
    source = Signal() if source is Signal else source
    broken(source, adapters.grade if source is Grade else lambda row, **_: adapters.attempt(row))
    for user in (ann, bob):
        row = Attempt.objects.create(user=user, question="q", points=1)
        row.grades.create(correctness=1)
        if isinstance(source, Signal):
            source.send(None, row=row)
    assert len(api.export_learner(user=ann, course=course)["mastery_app.pendingcall"]) == 1
    assert api.erase_learner(user=ann, course=course) == 1
    broken.mend()
    assert retry() == (1, 0)
    if not isinstance(source, Signal):
        assert "1 left erased" in printed("mastery_backfill")
    assert (api.export_learner(user=ann), items(bob)) == ({}, ["q"])


def test_a_call_belongs_to_whom_the_adapter_named(connect, ann):
    connect(Attempt, lambda row: {"learner": "s1", "course": "geo", "item": "q", "score": 7})
    Attempt.objects.create(user=ann, question="q")
    assert (api.export_learner(user=ann), api.erase_learner(learner="s1", course="geo")) == ({}, 1)


def test_a_groups_call_stays_for_the_others(broken, ann, bob):
    work = GroupWork.objects.create(exercise="e", score=1)
    broken(GroupWork, adapters.group_work)
    work.members.add(ann, bob)
    assert len(api.export_learner(user=ann)["mastery_app.pendingcall"]) == 1
    api.erase_learner(user=ann)
    assert api.export_learner(user=ann) == {}
    broken.mend()
    assert (retry(), api.export_learner(user=ann), items(bob)) == ((1, 0), {}, ["e"])


@pytest.mark.parametrize(
    "more", [{}, {"at": None}, {"retract": True}], ids=["timed", "untimed", "retraction"]
)
def test_saving_an_old_row_brings_nobody_back(broken, ann, more):
    broken(Attempt, lambda row: adapters.attempt(row) | more)
    broken.mend()
    row = Attempt.objects.create(user=ann, question="old", points=1)
    api.erase_learner(user=ann, course="alg")
    for row.points in (1, 0):
        row.save()
    broken.fail()
    row.save()
    broken.mend()
    assert (retry(), Learner.objects.count()) == ((1, 0), 0)


def test_a_quiz_that_goes_on_after_the_erasure_keeps_only_its_new_answers(connect, ann):
    connect(Sitting, adapters.sitting, keep_deleted=True)
    sitting = Sitting.objects.create(user=ann, results={"old": 1})
    api.erase_learner(user=ann)
    for sitting.results["new"] in (1, 0):
        sitting.save()
    assert counted(ann) == [("new", 0)]


def test_only_an_explicit_call_puts_an_answer_back(transactional_db, ann):
    erased(ann)
    old = {"user": ann, "course": "alg", "item": "old", "key": "a", "at": YESTERDAY}
    answer_graded.send(None, score=1, **old)
    assert not Learner.objects.exists()
    api.record_answer(score=1, **old)
    answer_graded.send(None, score=0, **old)
    assert counted(ann) == [("old", 0)]


@pytest.mark.parametrize("name", ["ann", "s1"])
def test_a_file_adds_only_what_came_since(ann, tmp_path, name):
    def load(*rows, header="learner,item,score,time"):
        (path := tmp_path / "answers.csv").write_text("\n".join([header, *rows]))
        return printed("mastery_import", path, match="username", course="alg")

    api.record_answer(user=ann, learner="s1", course="alg", item="first", score=1)
    api.erase_learner(user=ann)
    old = f"{name},old,1,{YESTERDAY.isoformat()}"
    assert "erasure: 1 (row 2)" in load(old, f"other,old,1,{YESTERDAY.isoformat()}")
    assert "erasure: 1 (row 2)" in load(f"{name},untimed,1", header="learner,item,score")
    assert Learner.objects.get().outside_id == "other"
    load(old, f"{name},new,1,{timezone.now().isoformat()}")
    assert [row["item"] for row in api.export_learner(learner=name, course="alg")["mastery_app.answer"]] == [
        "new"
    ]


class OpenHost(api.Host):
    def is_enrolled(self, user, course):
        return True


def test_old_clicks_stay_out(ann, client_for, settings, tmp_path):
    settings.MASTERY = {"HOST": f"{__name__}.OpenHost"}
    client, url = client_for(ann), reverse("course_metrics:events", kwargs={"course": "alg"})
    erased(ann)

    def from_the_browser(age):
        body = {"sent": age, "events": [{"id": str(age), "type": "slide", "slide": "s", "at": 0}]}
        assert client.post(url, json.dumps(body), "application/json").status_code == 200

    from_the_browser(60_000)
    old = {"id": "a", "type": "slide", "slide": "s", "at": YESTERDAY}
    assert metrics.record_events(user=ann, course="alg", events=[old]) == 0
    (path := tmp_path / "clicks.csv").write_text(
        f"learner,type,slide,time\nann,slide,s,{YESTERDAY.isoformat()}"
    )
    assert "erasure: 1" in printed("course_metrics_import", path, course="alg")
    assert not Learner.objects.exists()
    from_the_browser(0)
    assert metrics.record_events(user=ann, course="alg", events=[old, old | {"id": "b", "at": None}]) == 1
    assert Event.objects.count() == 2


class RosterHost(api.Host):
    def roster(self, course):
        return get_user_model().objects.filter(last_name="Lee")


@pytest.mark.parametrize("name", ["Lee, Ann", "bob@example.org"])
def test_a_file_that_is_matched_to_the_class_brings_nobody_back(make_user, settings, tmp_path, name):
    settings.MASTERY = {"HOST": f"{__name__}.RosterHost"}
    erased(make_user(first_name="Ann", last_name="Lee"))
    erased(make_user(email="bob@example.org"))
    for _twin in range(2):
        make_user(email="twins@example.org")
    (path := tmp_path / "answers.csv").write_text(f'learner,item,score\n"{name}",q,1\ntwins@example.org,q,1')
    assert "erasure: 1 (row 2)" in printed("mastery_import", path, match="class", course="alg")
    assert Learner.objects.get().outside_id == "twins@example.org"
