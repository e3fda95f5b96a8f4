"""Nothing happens to a learner in silence."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from mastery_app import api
from tests.learners.conftest import text_of

BAR = '{% mastery_bar "alg" "a" %}'
PLACE = {"course": "alg", "component": "a"}


@pytest.fixture
def places(render, client_for, user):
    """The words of the bar, of the course's page and of the topic's."""
    pages = reverse("mastery_app:my_progress"), reverse("mastery_app:my_component", args=["alg", "a"])
    return lambda: [text_of(render(BAR)), *(text_of(client_for(user).get(page).content) for page in pages)]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda user, **why: api.restart_component(user=user, **PLACE, **why), "restarted this topic"),
        (lambda user, **why: api.restart_class(**PLACE, **why), "restarted this topic"),
        (lambda user, **why: api.revoke_mastery(user=user, **PLACE, **why), "took mastery back"),
        (
            lambda user, **why: api.set_rule(**PLACE, criterion="ncc", threshold=5, keep_earned=False, **why),
            "changed the rule",
        ),
    ],
    ids=["restart", "class restart", "revocation", "stricter rule"],
)
def test_a_setback_is_shown_with_its_reason_until_it_is_undone(
    answer, user, three_in_a_row, places, change, says
):
    answer("a", "111")
    change(user, reason="<b>Copied</b>")
    for text in places():
        assert (text.count(says), text.count("Reason: <b>Copied</b>")) == (1, 1)
    api.undo_action(course="alg", action=api.get_history(course="alg")[0].id)
    assert not any("Copied" in text for text in places())


def test_a_setback_leaves_the_bar_with_new_mastery_and_is_never_on_someone_elses(
    answer, user, three_in_a_row, render, make_user
):
    answer("a", "111")
    api.revoke_mastery(user=user, **PLACE, reason="Copied")
    assert "Copied" not in render('{% mastery_bar "alg" "a" user=other %}', make_user(), other=user)
    answer("a", "1", at=timezone.now())
    assert "Copied" not in render(BAR)


def test_a_quick_retry_says_from_when_the_question_counts_again(user, places, settings):
    settings.TIME_ZONE = "UTC"

    def give(item):
        api.record_answer(user=user, course="alg", item=item, components=["a"], score=1)
        return api.get_progress(user=user, **PLACE).attempts

    with time_machine.travel(datetime(2030, 5, 6, 9, 0, 20, tzinfo=UTC), tick=False) as clock:
        give("q")
        clock.shift(timedelta(minutes=20))
        assert give("q") == 1
        for text in places():
            assert "Your last answer did not count" in text
            assert "It counts again from 10:01 a.m. (in 41 minutes)." in text
        clock.shift(timedelta(minutes=41))
        assert "It counts again now." in places()[0]
        assert give("q") == 2
        assert not any("last answer" in text for text in places())


def test_an_answer_to_a_voided_question_or_a_withdrawn_one_says_so(answer, render):
    answer("a", "1", item="faulty")
    api.void_item(course="alg", item="faulty", reason="Typo")
    assert "did not count: that question was voided" in render(BAR)
    api.retract_answer(course="alg", key=answer("a", "1")[0])
    assert "was withdrawn" in render(BAR)
    answer("a", "1")
    assert "last answer" not in render(BAR)


def test_no_notice_shows_while_progress_is_hidden(quiz_host, answer, render):
    answer("secret", "11", item="same")
    assert "last answer" not in render('{% mastery_bars "alg" %}')


def test_a_count_says_in_a_row_only_where_a_miss_would_raise_it(answer, render):
    answer("a", "111111")
    assert "1 more correct answer to master this." in render(BAR)
    answer("a", "0")
    assert "4 more correct answers in a row to master this." in render(BAR)
    api.set_rule(**PLACE, criterion="moving_average", params={"window": 20}, threshold=0.5)
    assert "4 more correct answers to master this." in render(BAR)


def test_reaching_mastery_is_cheered_but_old_or_granted_mastery_is_not(answer, user, three_in_a_row, render):
    answer("b", "111", days=1)
    answer("c", "0")
    api.grant_mastery(user=user, course="alg", component="c", reason="Seen")
    answer("a", "11")
    assert "Well done" not in render('{% mastery_bars "alg" %}')
    answer("a", "1", at=timezone.now())
    assert "Well done! You have mastered “a”." in render(BAR)


def test_a_locked_topic_names_what_it_needs_and_a_ready_one_has_its_link(
    quiz_host, answer, user, three_in_a_row, places, client_for
):
    def links():
        html = client_for(user).get(reverse("mastery_app:my_progress")).content.decode()
        return html.partition("Everything in this course")[2].count('href="/practise/1/"')

    api.set_component(course="alg", component="first", name="Counting")
    api.set_prerequisites(**PLACE, requires=["first", "second"])
    api.enrol(user=user, course="alg")
    for text in places():
        assert "Locked Master “Counting” and “second” first." in text
    assert "What comes first Counting" in places()[2]
    assert links() == 0
    answer("first", "111")
    assert "Master “second” first." in places()[0]
    answer("second", "111")
    assert not any("Locked" in text for text in places())
    assert links() == 2  # the bar and the map
