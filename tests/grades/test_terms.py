"""Copying a course, archiving it, and changing its key."""

import json
from datetime import UTC, datetime

import pytest

from mastery_app import api, signals
from mastery_app.models import Answer, Course, Hidden, Learner, PendingCall
from mastery_app.nightly import fits
from tests.grades.conftest import answer
from tests.hosts.conftest import connect as connect
from tests.instructors.classes import night, simulated
from tests.support.commands import printed
from tests.support.lms.models import Attempt
from tests.support.manual import examples


def set_up(course):
    return json.loads(printed("mastery_export_setup", course=course))


def test_a_copy_has_the_set_up_and_no_learners(ann, make_user):
    api.add_instructor(user=(teacher := make_user()), course="alg", may_change_rules=True)
    api.set_component(course="alg", component="a", name="Adding", parent="sums")
    api.set_prerequisites(course="alg", component="b", requires=["a"])
    api.set_rule(course="alg", component="b", criterion="ncc", threshold=2)
    for item in ("good", "faulty"):
        api.record_answer(user=ann, course="alg", item=item, score=1, components=["a"])
    api.void_item(course="alg", item="faulty", reason="Two right answers")
    api.set_course(course="alg", name="Spring", archived=True)
    api.set_course(course="strangers", family="alg")

    api.copy_course(course="alg", to="alg-2")
    old, new = Course.objects.get(key="alg"), Course.objects.get(key="alg-2")
    assert set_up("alg-2") == set_up("alg")
    assert (new.name, new.archived, list(new.siblings()), new.learners.count()) == ("", False, [old], 0)
    assert api.Host().may_change_rules(teacher, new)
    for item, expected in (("faulty", 0), ("good", 0.25)):
        api.record_answer(user=ann, course="alg-2", item=item, score=1)
        assert api.get_grade(user=ann, course="alg-2").fraction == expected


def test_a_copy_fills_an_empty_course_and_overwrites_nothing(ann):
    api.enrol(user=ann, course="empty")
    api.set_component(course="full", component="x")
    for source, key in (("alg", "alg"), ("alg", "full"), ("nowhere", "new"), ("alg", "")):
        with pytest.raises(api.InvalidInputError):
            api.copy_course(course=source, to=key)
    assert (Course.objects.count(), Course.objects.exclude(family="").count()) == (3, 0)
    api.copy_course(course="alg", to="empty")
    assert api.get_grading(course="empty") == {"a": 1, "b": 3}


def test_undoing_a_set_up_file_restores_the_weights(ann, tmp_path):
    file = set_up("alg") | {"grading": {"a": 0, "new": 2}}
    (path := tmp_path / "set-up.json").write_text(json.dumps(file))
    printed("mastery_import", path, course="alg", verbosity=0)
    assert api.get_grading(course="alg") == {"b": 3, "new": 2}
    api.undo_action(course="alg", action=api.get_history(course="alg")[0].id)
    assert api.get_grading(course="alg") == {"a": 1, "b": 3}


def test_a_new_key_keeps_everything_and_frees_the_old_one(ann):
    answer("b", user=ann)
    signals.answer_graded.send(None, user=ann, course="alg", item="failed", score=7)
    api.set_course(course="taken")
    with pytest.raises(api.InvalidInputError, match="Another course"):
        api.change_course_key(course="alg", to="taken")
    Hidden.objects.create(course=Course.objects.get(key="alg"), origin="import:1", alive_at=1, changes={})
    with pytest.raises(api.MasteryError, match="import"):
        api.change_course_key(course="alg", to="alg-1")
    Hidden.objects.all().delete()
    api.change_course_key(course="alg", to="alg-1")
    answer("a", user=ann)
    assert [api.get_grade(user=ann, course=key).fraction for key in ("alg-1", "alg")] == [0.75, None]
    assert PendingCall.objects.get().course_key == "alg-1"


def test_a_backfill_under_the_new_key_adds_nothing_and_revives_nobody(ann, make_user, connect):
    key, bob = "alg", make_user()
    connect(Attempt, lambda a: {"user": a.user_id, "course": key, "item": "q", "score": 1, "at": a.at})
    past = datetime(2025, 1, 6, tzinfo=UTC)
    Attempt.objects.bulk_create(Attempt(user=user, question="q", points=1, at=past) for user in (ann, bob))
    printed("mastery_backfill", "lms.attempt", verbosity=0)
    api.erase_learner(user=bob, course="alg")
    for later in ("alg-1", "alg-2"):
        api.change_course_key(course=key, to=(key := later))
    printed("mastery_backfill", "lms.attempt", verbosity=0)
    assert list(Answer.objects.values_list("learner__user", "retracted")) == [(ann.pk, False)]
    assert not Learner.objects.filter(user=bob).exists()


def test_the_manuals_example(db):
    api.set_component(course="algebra", component="adding")
    exec(examples("docs/terms.md")[0], {})
    found = Course.objects.order_by("pk").values_list("key", "archived", "family")
    assert list(found) == [
        ("algebra-spring", True, "algebra-spring"),
        ("algebra-autumn", False, "algebra-spring"),
    ]


def test_a_copy_learns_from_the_archived_term(db):
    simulated([(0.8, 0.15)], learners=10, course="spring")
    learned = fits.latest(night("spring").course).by_key
    api.copy_course(course="spring", to="autumn")
    api.set_course(course="spring", archived=True)
    assert printed("mastery_nightly").startswith("autumn: published")
    assert fits.latest(Course.objects.get(key="autumn")).by_key == learned != {}
