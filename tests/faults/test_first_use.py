"""Learners, items, components and tags are created by several writers at once."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from django.db import connection, transaction

from mastery_app import api
from mastery_app.models import Answer, Course, PendingCall
from mastery_app.services import verify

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
    assert list(PendingCall.objects.values_list("error", flat=True)) == []
    assert Answer.objects.count() == 2 * WRITERS * ROUNDS
    assert verify.verify(Course.objects.get()) == []
