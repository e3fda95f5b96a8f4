"""An answer may bring the names of its course, item and components."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.models import Answer, Component, Course, Item
from tests.support.commands import printed
from tests.support.lms.models import Attempt

NAMES = {
    "course_name": "Algebra",
    "item_name": "What is\n 2 + 2?",
    "component_names": {7: "Sums", 8: "Other"},
}
STORED = [["Algebra"], ["What is 2 + 2?"], ["Sums"]]


def names():
    return [
        list(model.objects.order_by("key").values_list("name", flat=True))
        for model in (Course, Item, Component)
    ]


def answer(**given):
    return api.record_answer(
        **{"learner": "a", "course": "c", "item": 1, "score": 0, "components": [7]} | given
    )


def test_the_first_answer_names_what_it_creates(db, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True), transaction.atomic():
        answer(**NAMES)
    assert names() == STORED


@pytest.mark.parametrize("name", NAMES)
def test_a_later_answer_fills_a_blank(db, name):
    answer(**{other: value for other, value in NAMES.items() if other != name})
    assert names() != STORED
    answer(**NAMES)
    assert (names(), Answer.objects.count()) == (STORED, 2)


def test_a_chosen_name_stays_and_costs_no_query(db):
    answer(**NAMES)
    api.set_component(course="c", component=7, name="Adding up")
    counts = []
    for given in ({}, NAMES | {"item_name": "Another"}):
        with CaptureQueriesContext(connection) as queries:
            answer(**given)
        counts.append(len(queries))
    assert (names(), counts[1]) == ([*STORED[:2], ["Adding up"]], counts[0])


def test_a_long_name_is_cut_and_a_bad_one_is_refused(db):
    answer(item_name="x" * 1000, course_name="  ", component_names={7: None})
    assert names() == [[""], ["x" * 254 + "…"], [""]]
    with pytest.raises(api.InvalidInputError) as refusal:
        answer(item_name=5, course_name="\0", component_names=["Sums"])
    assert set(refusal.value.problems) == set(NAMES)


def test_an_adapter_names_by_backfill_and_live(connect, ann):
    given = {}

    def adapter(row):
        answer = {"user": row.user_id, "course": "c", "score": 1, "components": [7], **given}
        return [answer | {"item": item, "key": f"{row.pk}{item}"} for item in row.question]

    connect(Attempt, adapter)
    Attempt.objects.create(user=ann, question="a", points=1, out_of=1)
    given |= NAMES
    printed("mastery_backfill")
    assert names() == STORED
    Course.objects.update(name="")
    Attempt.objects.create(user=ann, question="bc", points=1, out_of=1)
    assert names() == [STORED[0], STORED[1] * 3, STORED[2]]
