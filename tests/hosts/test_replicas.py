"""With the router that check E012 asks for, we act on nothing that a replica says."""

import pytest
from django.core.checks import run_checks
from django.db import router
from django.dispatch import Signal
from django.urls import reverse

from course_metrics import api as metrics
from mastery_app import api
from mastery_app.models import Job, PendingCall
from mastery_app.storage import handlers, jobs, pending
from tests.support.commands import printed
from tests.support.lms import adapters
from tests.support.lms.models import Attempt, Grade, GroupWork
from tests.support.stored import counted


class Replicas:
    """There is no such database, so any read from it fails."""

    def db_for_read(self, model, **hints):
        return "default" if model._meta.app_label in ("mastery_app", "course_metrics") else "replica"

    def db_for_write(self, model, **hints):
        return "default"


@pytest.fixture(autouse=True)
def _replicas(connect, ann, settings):
    settings.DATABASE_ROUTERS = [Replicas()]
    assert run_checks(tags=["mastery"]) == []
    yield
    assert router.db_for_read(Attempt) == "replica", "the site's own reads are left alone"


def test_hooks_and_backfills_and_the_adapters_own_queries(connect, ann):
    visit = Attempt.objects.create(user=ann, question="missed")
    Grade.objects.create(attempt=visit, correctness=0)
    connect(Grade, adapters.grade)
    connect(GroupWork, adapters.group_work)
    GroupWork.objects.create(exercise="group", score=1).members.add(ann)
    assert counted(ann) == [("group", 1)]
    printed("mastery_backfill")
    assert (counted(ann), PendingCall.objects.count()) == ([("missed", 0), ("group", 1)], 0)


def test_a_call_is_tried_again_on_the_primary(connect, ann):
    tries = []
    connect(signal := Signal(), lambda row: adapters.attempt(row) if tries else tries.append(1) or 1 / 0)
    row = Attempt.objects.create(user=ann, question="q", points=1)
    row._state.db = "replica"
    signal.send(None, row=row)
    assert (pending.retry(PendingCall.objects.filter(user=ann)), counted(ann)) == ((1, 0), [("q", 1)])


def test_a_new_user_is_found(ann, tmp_path, client, make_user):
    api.record_answer(user=ann.pk, course="alg", item="api", score=1)
    assert metrics.record_events(user=ann.pk, course="geo", events=[{"id": "a", "type": "login"}]) == 1
    (path := tmp_path / "answers.csv").write_text("learner,item,score\nann,file,1")
    printed("mastery_import", path, match="username", course="alg")
    make_user("server", is_superuser=True)
    headers = {"Authorization": f"Bearer {printed('mastery_token', 'server').strip()}"}
    url, body = reverse("mastery_app:v1:answers", kwargs={"course": "alg"}), {"item": "rest", "score": 1}
    client.post(url, body | {"username": "ann"}, "application/json", headers=headers)
    assert {item for item, _ in counted(ann)} == {"api", "file", "rest"}


def test_a_job_finds_its_author(ann, monkeypatch):
    monkeypatch.setitem(handlers._by_name, "greet", greet := lambda job: job.actor.get_username())
    job = jobs.submit(greet, title="Greet", course=None, actor=ann)
    assert (job.status, job.message) == (Job.Status.DONE, "ann")
