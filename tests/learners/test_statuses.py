"""Statuses are true now, with no night in between."""

from importlib import import_module

from django.apps import apps

from mastery_app import api, progress
from mastery_app.core.concerns import Concern
from mastery_app.models import Course, Progress
from mastery_app.progress import refolding
from tests.support.stored import assert_progress_is_a_replay


def test_stuck_begins_and_ends_with_the_answer_and_can_be_asked_in_sql(answer, user):
    def is_stuck():
        stuck = api.get_progress(user=user, course="alg", component="a").stuck
        assert progress.with_concern(Concern.STUCK).exists() == stuck
        return stuck

    answer("a", "00000")
    assert not is_stuck()
    [sixth] = answer("a", "0")
    assert is_stuck()
    api.retract_answer(course="alg", key=sixth)
    assert not is_stuck()
    answer("a", "000000011")
    assert is_stuck()
    answer("a", "1")
    assert not is_stuck()


def test_next_up_keeps_a_recovered_learner_on_their_topic(answer, user):
    api.set_prerequisites(course="alg", component="b", requires=["a"])
    answer("a", "1111111000")
    answer("b", "000000000000")
    assert api.next_up(user=user, course="alg")[0].component == "a"
    answer("b", "11111")
    first = api.next_up(user=user, course="alg")[0]
    assert (first.component, first.reason) == ("b", "continue")


def test_progress_stored_without_statuses_gets_them_by_the_migration(answer, user):
    answer("a", "000000")
    answer("b", "1111111000")
    Progress.objects.update(missed=0, since_mastery=0, concern="", stuck_since=None)
    migration = import_module("mastery_app.migrations.0019_fold_statuses")
    migration.put_behind(lambda name: apps.get_model("mastery_app", name).objects.all())
    a, b = api.get_course_progress(user=user, course="alg")
    assert (a.stuck, b.slipped) == (True, True)
    refolding.finish(Course.objects.get())
    assert progress.with_concern(Concern.STUCK, Concern.SLIPPED).count() == 2
    assert_progress_is_a_replay()
