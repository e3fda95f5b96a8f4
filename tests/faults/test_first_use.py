"""Learners, items, components and tags are created by several writers at once."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Event

import pytest
from django.db import connection, transaction

from mastery_app import api
from mastery_app.models import Answer, Course, PendingCall
from mastery_app.storage import locks
from tests.support.servers import wait_until
from tests.support.stored import assert_progress_is_a_replay

WRITERS, ROUNDS = 5, 30


def answer(writer):
    chance = random.Random(writer)
    for number in range(ROUNDS):
        with transaction.atomic() if writer % 2 else nullcontext():
            for learner in chance.sample(range(5), 2):
                api.record_answer(
                    learner=learner,
                    course="c",
                    item=chance.randrange(30),
                    components=chance.choice([None, [chance.randrange(4)]]),
                    key=f"{writer}-{number}",
                    score=chance.choice([0, 1, 1]),
                )
    connection.close()


def administer():
    for number in range(ROUNDS // 3):
        api.set_rule(course="c", criterion="ema", threshold=0.6 + number % 3 / 10)
        api.set_item(course="c", item=number, components=[number % 4])
        api.retract_answer(course="c", key=f"1-{number}")
    connection.close()


@pytest.mark.django_db(transaction=True)
def test_every_answer_arrives_and_progress_equals_a_replay():
    with ThreadPoolExecutor(WRITERS + 1) as pool:
        for done in [pool.submit(administer), *(pool.submit(answer, writer) for writer in range(WRITERS))]:
            done.result()
    wait_until(lambda: not PendingCall.objects.filter(failures=0).exists())  # those that met a lock
    assert list(PendingCall.objects.values_list("error", flat=True)) == []
    assert Answer.objects.count() == 2 * WRITERS * ROUNDS
    assert_progress_is_a_replay()


@pytest.mark.django_db(transaction=True)
def test_while_another_holds_the_course_a_hosts_calls_follow_its_commit_in_order():
    api.record_answer(learner="a", course="c", item="q", components=["x"], key="k", score=1)
    holding, release = Event(), Event()

    def hold():
        with transaction.atomic():
            locks.lock_course(Course.objects.get())
            holding.set()
            release.wait(60)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(hold)
        holding.wait(60)
        with transaction.atomic():
            api.enrol(learner="a", course="c", cohort="B")
            assert api.retract_answer(course="c", key="k") == "queued"
            release.set()
            if connection.vendor != "sqlite":  # there, its commit waits for ours
                holder.result()
            api.restore_answer(course="c", key="k")
    assert list(Answer.objects.values_list("retracted", "learner__cohort")) == [(False, "B")]
