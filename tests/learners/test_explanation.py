from datetime import timedelta

import pytest
from django.utils import timezone

from mastery_app import api
from mastery_app.models import Component, Learner
from mastery_app.presenters.learners import explanation


def explain(page=None):
    return explanation.explain(Learner.objects.get(), Component.objects.get(key="a"), page)


def test_it_shows_the_worked_example(answer):
    api.set_rule(course="alg", criterion="ema", threshold=0.6)
    answer("a", "10111")
    entries = explain().entries[::-1]
    assert [entry.estimate for entry in entries] == pytest.approx([0.3, 0.21, 0.447, 0.6129, 0.72903])
    assert [entry.number for entry in entries if entry.mastered_here] == [4]


def test_it_says_what_was_not_counted_and_why(answer, user):
    api.set_rule(course="alg", criterion="ema", values={"hint_penalty": {"penalty": 0.25}})
    answer("a", "1", item="same", hints=2, days=1)
    answer("a", "1", item="same", days=1)
    answer("b", "1", item="same", days=1)  # it names another component, so it is no part of this story
    api.retract_answer(course="alg", key=answer("a", "0")[0])
    key = answer("a", "0")[0]
    api.record_answer(user=user, course="alg", item=key, key=key, score=1)
    assert [(entry.value, entry.notes) for entry in explain().entries[::-1]] == [
        (0.5, []),
        (None, ["Not counted: too soon after another try at this question."]),
        (None, ["Not counted: the answer was retracted."]),
        (1, ["Regraded from 0%."]),
    ]


def test_only_an_instructor_gets_links_to_questions_and_responses(quiz_host, answer):
    answer("a", "1")
    place = Learner.objects.get(), Component.objects.get()
    [own], [taught] = (explanation.explain(*place, for_instructor=each).entries for each in (False, True))
    assert (own.item_url, own.response_url) == (None, None)
    assert (taught.item_url, taught.response_url) == ("/questions/q0/", "/responses/q0/")


def test_late_work_stands_at_its_own_time(answer, three_in_a_row):
    answer("a", "11")
    answer("a", "1", at=timezone.now() - timedelta(days=3), item="make-up")
    entries = explain().entries
    assert (entries[-1].item, entries[-1].number) == ("make-up", 1)
    assert entries[0].mastered_here


def test_a_long_history_is_paged(answer, three_in_a_row):
    answer("a", "111" + "0" * 50)
    assert [entry.number for entry in explain().entries] == list(range(53, 3, -1))
    assert [(e.number, e.mastered_here) for e in explain("2").entries] == [(3, True), (2, False), (1, False)]
    assert explain("nonsense").page.number == 1
