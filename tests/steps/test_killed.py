"""Bulk work that dies at any query shows nothing half done, and the night completes or removes it."""

import random
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection

from mastery_app import api, models
from mastery_app.changes import history, removal
from mastery_app.nightly import runner
from tests.steps import classes
from tests.support.busy import scenario
from tests.support.lms.models import Attempt
from tests.support.stored import assert_progress_is_a_replay

POINTS = 3


class Killed(BaseException):
    pass


@contextmanager
def dying_at(point):
    """From that query on none gets through, so no clean-up can run either. Yields the count of queries."""
    seen = []

    def execute(run, *query):
        seen.append(None)
        if len(seen) > point:
            raise Killed
        return run(*query)

    with suppress(Killed), connection.execute_wrapper(execute):
        yield seen


def points(name, queries):
    """One in each equal part of the work."""
    chance = random.Random(name)
    return [int((part + chance.random()) * queries / POINTS) for part in range(POINTS)]


def night(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("mastery_app.importers.sweeping.LEASE", 0)
        later.setattr("mastery_app.nightly.leftovers.BACKFILL_LEASE", 0)
        runner.tidy_up()
    for course in models.Course.objects.all():
        history.heal(course)
    unfinished = models.Hidden, models.Displaced, models.Refold, models.Tally, models.Backfill
    assert [model for model in unfinished if model.objects.exists()] == []
    assert not models.Learner.objects.filter(behind=True).exists()
    for model in (models.Answer, models.Course, models.Learner, models.Item, models.Component):
        assert model.everything.count() == model.objects.count(), model


def undo_the_last(course, folder):
    api.undo_action(course=course, action=api.get_history(course=course)[0].id, keep_earned=False)


def stricter(course, folder):
    api.set_rule(course=course, criterion="ncc", threshold=5, keep_earned=False)


def import_more(course, folder):
    regrade = [
        (*row[:3], 1 - row[3], classes.START.replace(year=2026), row[5]) for row in classes.rows(1)[:3]
    ]
    classes.import_rows(
        folder, course, [*classes.rows(2), *regrade, ("new", "c", "q", 1, classes.START, "k")]
    )


WORK = {
    "a rule": [stricter],
    "its undoing": [stricter, undo_the_last],
    "a restart": [lambda course, _: api.restart_class(course=course, component="a", reason="Again")],
    "a tagging": [lambda course, _: api.set_item(course=course, item="q1-0", components=["b"])],
    "an import": [import_more],
    "undoing it": [import_more, undo_the_last],
    "a deletion": [lambda course, _: removal.delete(models.Course.objects.filter(key=course))],
}


@pytest.mark.parametrize("name", WORK)
def test_killed_work_is_seen_whole_or_not_at_all(tiny_steps, tmp_path, monkeypatch, name):
    *preparations, work = WORK[name]
    keys = map("course{}".format, count())

    def prepared():
        with monkeypatch.context() as quickly:
            quickly.setattr("mastery_app.storage.steps.FEW_ROWS", 1000)
            quickly.setattr("mastery_app.progress.refolding.FEW_LEARNERS", 100)
            for step in (lambda course, folder: classes.open_course(folder, course), *preparations):
                step(key, tmp_path)

    def at_once():
        # What an undone import leaves empty is removed last.
        return classes.one_by_one(key), classes.answers(key), name == "undoing it" or classes.catalogue(key)

    def in_the_end():
        return classes.as_a_class(key), classes.history(key), classes.catalogue(key)

    key = next(keys)
    prepared()
    before = at_once(), in_the_end()
    with dying_at(10**9) as queries:
        work(key, tmp_path)
    after = at_once(), in_the_end()
    assert before[0] != after[0]
    for point in points(name, len(queries)):
        key = next(keys)
        prepared()
        with dying_at(point):
            work(key, tmp_path)
        seen = at_once()
        assert seen in (before[0], after[0]), point
        if point % 2:  # or else the night is the first to come by
            assert classes.as_a_class(key) == seen[0], point
        night(monkeypatch)
        assert (seen, in_the_end()) in (before, after), point
    assert_progress_is_a_replay()


def test_the_night_completes_a_killed_backfill(tiny_steps, connect, make_user, monkeypatch):
    users = [make_user() for _ in range(6)]
    connect(Attempt, scenario.adapter)
    Attempt.objects.bulk_create(
        Attempt(user=user, question=f"0/{n}", points=1, at=classes.START) for user in users for n in range(4)
    )

    def backfill(point):
        models.Course.objects.all().delete()
        with dying_at(point) as queries:
            call_command("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True)
        return len(queries)

    for point in points("backfill", backfill(10**9)):
        backfill(point)
        has_begun = models.Backfill.objects.exists() or models.Answer.objects.exists()
        shown = [api.get_progress(user=user, course="alg", component="component0").attempts for user in users]
        assert sum(shown) == models.Answer.objects.count()
        night(monkeypatch)
        assert sum(models.Progress.objects.values_list("attempts", flat=True)) == 24 * has_begun
        assert_progress_is_a_replay()
