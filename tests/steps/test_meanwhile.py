"""What happens between two steps gives the same as if it had happened before or after all of them."""

import threading
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.urls import reverse

from mastery_app import api, signals
from mastery_app.answers import loading
from mastery_app.changes import removal
from mastery_app.core.errors import MasteryError
from mastery_app.importers.answers import AnswerImporter
from mastery_app.models import Answer, Hidden, Item, Learner, Progress, Refold
from mastery_app.progress import refolding, replay
from tests.steps import classes
from tests.support.busy import scenario
from tests.support.lms.models import Attempt
from tests.support.stored import assert_progress_is_a_replay

pytestmark = pytest.mark.usefixtures("tiny_steps")


def everything(course):
    assert_progress_is_a_replay()
    return (
        classes.answers(course),
        classes.as_a_class(course),
        classes.history(course),
        classes.catalogue(course),
    )


def answer(course, key, score=0, learner="s0", item="q2-0", **more):
    at = classes.START + timedelta(days=2, seconds=5)
    return api.record_answer(
        **{"learner": learner, "course": course, "item": item, "key": key, "score": score, "at": at} | more
    )


def once_after(monkeypatch, owner, name, work):
    usual = getattr(owner, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(owner, name, usual)
        result = usual(*arguments, **options)
        work()
        return result

    monkeypatch.setattr(owner, name, interrupted)


DURING_AN_IMPORT = {
    "a newer grade for one of its keys": lambda c: answer(c, "2-0", 0.5, components=["a"]),
    "an older grade": lambda c: answer(c, "2-0", 0.5, components=["a"], graded_at=classes.START),
    "another try at one of its items": lambda c: answer(c, "mine", components=["a"]),
    "an answer that names no component": lambda c: answer(c, "mine", learner="newcomer"),
    "an answer by its new learner, on its new component": lambda c: answer(
        c, "mine", learner="new", item="q", components=["c"]
    ),
    "a tagging of one of its items": lambda c: api.set_item(course=c, item="q2-1", components=["c"]),
    "a retraction": lambda c: api.retract_answer(course=c, key="2-2"),
    "a restoration": lambda c: api.restore_answer(course=c, key="2-4"),
    "a rule": lambda c: api.set_rule(course=c, criterion="ncc", threshold=9),
    "a restart": lambda c: api.restart_class(course=c, component="a", reason="Again"),
}


@pytest.mark.parametrize("name", DURING_AN_IMPORT)
def test_an_import_arrives_when_it_is_published(tmp_path, monkeypatch, name):
    for course in ("before", "during"):
        classes.open_course(tmp_path, course)
        api.retract_answer(course=course, key="2-4")
    DURING_AN_IMPORT[name]("before")
    rows = [*classes.rows(2), ("new", "c", "q", 1, classes.START, "k")]

    def seen(course):
        return classes.answers(course), classes.one_by_one(course), classes.catalogue(course)

    unimported = seen("before")
    classes.import_rows(tmp_path, "before", rows)

    def meanwhile():
        assert Answer.everything.count() == Answer.objects.count() + len(rows)
        DURING_AN_IMPORT[name]("during")
        assert seen("during") == unimported

    once_after(monkeypatch, AnswerImporter, "stage", meanwhile)
    classes.import_rows(tmp_path, "during", rows)
    assert everything("during") == everything("before")
    assert Answer.everything.count() == Answer.objects.count()


def test_the_admin_does_not_add_what_an_import_is_adding(tmp_path, monkeypatch, admin_client):
    classes.open_course(tmp_path, "c")
    course = Item.objects.first().course_id

    def meanwhile():
        for model, field, value in [
            ("component", "key", "c"),
            ("item", "key", "q"),
            ("learner", "outside_id", "new"),
        ]:
            page = admin_client.post(
                reverse(f"admin:mastery_app_{model}_add"), {"course": course, field: value}
            )
            assert page.context["adminform"].form.errors == {
                field: ["An import that is still running adds this already."]
            }

    once_after(monkeypatch, AnswerImporter, "stage", meanwhile)
    classes.import_rows(tmp_path, "c", [*classes.rows(2), ("new", "c", "q", 1, classes.START, "k")])


def test_an_import_that_was_taken_for_dead_publishes_nothing(tmp_path, monkeypatch):
    classes.open_course(tmp_path, "c")
    before = everything("c")
    once_after(monkeypatch, AnswerImporter, "stage", lambda: Hidden.objects.update(alive_at=None))
    with pytest.raises(CommandError, match="Nothing was imported"):
        classes.import_rows(tmp_path, "c", classes.rows(2))
    assert everything("c") == before
    assert Answer.everything.count() == len(classes.rows(1))


def test_an_answer_during_the_survey_keeps_its_tag_when_the_import_is_undone(tmp_path, monkeypatch):
    classes.open_course(tmp_path, "c")
    once_after(
        monkeypatch, AnswerImporter, "prepare_undo", lambda: answer("c", "k", item="q1-0", components=["a"])
    )
    api.undo_action(course="c", action=api.get_history(course="c")[0].id)
    assert everything("c")[:2] == ([("s0", "k", 0, False)], {("s0", "a"): (1, 0, False)})


def test_an_answer_between_a_fold_and_its_storing_is_not_overwritten(tmp_path, monkeypatch):
    lost = []

    def listen(progress, **kwargs):
        lost.append((progress.course, progress.learner, progress.component))

    def stricter(course):
        api.set_rule(course=course, criterion="ncc", threshold=5, keep_earned=False)

    def live(course):
        return answer(course, "k", 1, at=None, components=["a"])

    for course in ("after", "during"):
        classes.open_course(tmp_path, course)
    signals.mastery_lost.connect(listen)
    stricter("after")
    live("after")
    once_after(monkeypatch, replay, "work_out", lambda: live("during"))
    stricter("during")
    signals.mastery_lost.disconnect(listen)
    assert everything("during") == everything("after")
    assert len(lost) == 2 * classes.history("after")[0][3] > 0


def test_inside_a_transaction_the_steps_follow_the_commit(tmp_path):
    classes.open_course(tmp_path, "c")
    with transaction.atomic():
        api.set_rule(course="c", criterion="ncc", threshold=5, keep_earned=False)
        assert Learner.objects.filter(behind=True).count() == len(classes.LEARNERS)
        seen = classes.one_by_one("c")
    assert not Refold.objects.exists()
    assert classes.as_a_class("c") == seen


def test_an_instructors_page_first_finishes_the_change(tmp_path, monkeypatch, make_user, client_for):
    classes.open_course(tmp_path, "c")
    with monkeypatch.context() as killed:
        killed.setattr(refolding, "finish", lambda course: None)
        api.set_rule(course="c", criterion="ncc", threshold=5, keep_earned=False)
    assert Refold.objects.exists()
    client = client_for(make_user(is_superuser=True))
    assert client.get(reverse("mastery_app:actions", args=["c"])).status_code == 200
    assert not Refold.objects.exists()
    assert_progress_is_a_replay()


def test_a_rule_that_fails_in_a_later_step_is_taken_back(tmp_path, monkeypatch):
    classes.open_course(tmp_path, "c")
    before = everything("c")

    def fail_next_time():
        once_after(monkeypatch, replay, "work_out", fail)

    def fail():
        raise MasteryError("The criterion failed.")

    once_after(monkeypatch, replay, "work_out", fail_next_time)
    with pytest.raises(MasteryError, match="criterion failed"):
        api.set_rule(course="c", criterion="ema", keep_earned=False)
    assert everything("c")[:2] == before[:2]
    assert classes.history("c")[0][:2] == ("rule", True)


def test_users_can_be_deleted_while_rules_change(tmp_path, make_user):
    users = [make_user(name) for name in classes.LEARNERS]
    for course in ("c", "d"):
        classes.import_rows(tmp_path, course, classes.rows(1), "--match", "username")
    is_done, errors = threading.Event(), []

    def change_rules():
        try:
            for threshold in range(2, 200):
                api.set_rule(course=[None, "c"][threshold % 2], criterion="ncc", threshold=threshold % 7 + 1)
                if is_done.is_set():
                    return
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    (thread := threading.Thread(target=change_rules)).start()
    try:
        for user in users[2:]:
            user.delete()
    finally:
        is_done.set()
        thread.join()
    assert (errors, Learner.objects.count()) == ([], 4)
    assert_progress_is_a_replay()


def test_a_rule_that_fails_elsewhere_does_not_stop_a_learner_who_is_behind(tmp_path, monkeypatch):
    classes.open_course(tmp_path, "c")
    usual = replay.work_out

    def fails_on_b(components, *arguments, **options):
        if any(component.key == "b" for component in components):
            raise MasteryError("The criterion failed.")
        return usual(components, *arguments, **options)

    with monkeypatch.context() as broken:
        broken.setattr(replay, "work_out", fails_on_b)
        with pytest.raises(CommandError, match="criterion failed"):
            classes.import_rows(tmp_path, "c", classes.rows(2))
        assert answer("c", "k", at=None, item="another", components=["a"]) == "recorded"
    assert everything("c")[1]["s0", "a"][0] == 13


@pytest.mark.parametrize("model", [Learner, Item])
def test_a_backfill_loses_nothing_if_what_it_prepared_is_deleted(connect, make_user, monkeypatch, model):
    connect(Attempt, scenario.adapter)
    Attempt.objects.bulk_create(Attempt(user=make_user(), question=f"0/{n}", points=1) for n in range(12))
    last = model.objects.order_by("-pk")[:1]
    once_after(monkeypatch, loading.Loader, "finish_step", lambda: removal.delete(last))
    call_command("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True)
    assert Progress.objects.count() == 12
    assert_progress_is_a_replay()


def test_a_backfill_counts_once_an_answer_that_came_after_it_looked(connect, make_user, monkeypatch):
    connect(Attempt, scenario.adapter)
    Attempt.objects.bulk_create(Attempt(user=make_user(), question=f"0/{n}", points=1) for n in range(12))

    def regrade_one_that_is_yet_to_be_written():
        row = Attempt.objects.exclude(user__in=Answer.objects.values("learner__user"))[0]
        row.points = 0
        row.save()

    once_after(monkeypatch, loading.Loader, "finish_step", regrade_one_that_is_yet_to_be_written)
    call_command("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True)
    assert sorted(Answer.objects.values_list("score", flat=True)) == [0] + [1] * 11
    assert_progress_is_a_replay()
