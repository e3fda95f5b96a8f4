"""Whatever goes wrong in a hook, the host's submission commits and the answer can be recovered."""

import math
import threading
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.db import DatabaseError, connection, connections, transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from mastery_app.models import Answer, Learner, PendingCall
from mastery_app.signals import answer_graded
from mastery_app.storage import pending
from tests.support.lms import adapters
from tests.support.lms.models import Attempt
from tests.support.stored import attempts, counted

either_way = pytest.mark.parametrize(
    "host_block", [transaction.atomic, nullcontext], ids=["atomic", "autocommit"]
)


def raises(row):
    raise RuntimeError("no \0 luck")


def breaks_a_query(row):
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM no_such_table")


def gives_a_bad_score(row):
    return adapters.attempt(row) | {"score": 7}


def gives_no_dict(row):
    return row


def shares_a_key(row):
    return [adapters.attempt(row) | {"item": item} for item in "ab"]


@pytest.fixture
def flaky(connect):
    """An adapter of attempts that calls whatever is last in this list."""
    behaviours = [adapters.attempt]
    connect(Attempt, lambda row: behaviours[-1](row))
    return behaviours


def retry():
    return pending.retry(PendingCall.objects.all())


@either_way
@pytest.mark.parametrize("fault", [raises, breaks_a_query, gives_a_bad_score, gives_no_dict, shares_a_key])
def test_a_failing_adapter(flaky, ann, host_block, fault):
    flaky.append(fault)
    with host_block():
        row = Attempt.objects.create(user=ann, question="q1", points=0)
        row.points = 1
        row.save()
        Attempt.objects.create(user=ann, question="q2", points=1).delete()
    assert (Attempt.objects.get().points, counted(ann), retry()) == (1, [], (1, 2))
    flaky.pop()
    call_command("mastery_backfill", verbosity=0)
    assert (counted(ann), attempts(ann), PendingCall.objects.count()) == ([("q1", 1)], 1, 0)


@contextmanager
def renamed(*models):
    def rename(pattern_from, pattern_to):
        with connection.cursor() as cursor:
            for table in (model._meta.db_table for model in models):
                cursor.execute(f"ALTER TABLE {pattern_from % table} RENAME TO {pattern_to % table}")

    rename("%s", "%s_away")
    try:
        yield
    finally:
        rename("%s_away", "%s")


@either_way
@pytest.mark.parametrize("missing", [[Answer], [Answer, Learner, PendingCall]], ids=["one", "more"])
def test_our_tables_are_missing(flaky, ann, host_block, missing):
    with renamed(*missing), host_block():
        Attempt.objects.create(user=ann, question="q1", points=1)
        Attempt.objects.create(user=ann, question="q2", points=1).delete()
    assert Attempt.objects.count() == 1
    call_command("mastery_backfill", verbosity=0)
    assert (counted(ann), attempts(ann)) == ([("q1", 1)], 1)


@pytest.mark.standalone
def test_a_site_that_has_not_migrated_us_yet(make_site):
    site = make_site("postgresql", migrate=False)
    seen = site.python("""
        import sys
        from django.core.management import call_command
        from django.db import transaction
        from tests.support.lms import adapters
        from tests.support.lms.models import Attempt

        api.connect(Attempt, adapters.attempt)
        seen = ["pandas" in sys.modules]
        for app in ("auth", "lms"):
            call_command("migrate", app, verbosity=0, skip_checks=True)
        with transaction.atomic():
            ann = get_user_model().objects.create_user("ann")
            Attempt.objects.create(user=ann, question="q1", points=1)
        seen.append(Attempt.objects.count())
        call_command("migrate", "mastery_app", verbosity=0, skip_checks=True)
        call_command("mastery_backfill", verbosity=0, skip_checks=True)
        print(json.dumps([*seen, api.get_progress(user=ann, course="alg", component="sums").attempts]))
    """)
    assert seen == [False, 1, 1]


@pytest.mark.standalone
def test_rows_in_another_database_count_once_that_one_commits(make_site):
    seen = make_site().python("""
        from django.db import connections, transaction
        from tests.support.lms.models import GroupWork

        connections.settings["other"] = connections.settings["default"] | {"NAME": ":memory:"}
        with connections["other"].schema_editor() as editor:
            editor.create_model(get_user_model())
            editor.create_model(GroupWork)
        api.connect(GroupWork, lambda row: {"learner": "x", "course": "c", "item": row.exercise, "score": 1})
        for exercise in ("kept", "rolled back", "deleted"):
            with transaction.atomic("other"):
                row = GroupWork.objects.using("other").create(exercise=exercise)
                transaction.set_rollback(exercise == "rolled back", "other")
        row.delete()
        print(json.dumps(dict(models.Answer.objects.values_list("item__key", "retracted"))))
    """)
    assert seen == {"kept": False, "deleted": True}


def test_the_hosts_rollback_takes_the_answer_with_it(flaky, ann):
    with transaction.atomic():
        Attempt.objects.create(user=ann, question="q1", points=1)
        transaction.set_rollback(True)
    assert (Answer.objects.count(), PendingCall.objects.count()) == (0, 0)


@pytest.mark.parametrize("when", ["saving", "saved"])
def test_an_error_that_ended_the_hosts_transaction_reaches_the_host(flaky, ann, when):
    def ends_it(row):
        flaky.pop()
        with connection.cursor() as cursor:
            cursor.execute("ROLLBACK")  # as a deadlock does on MySQL, and a full disk on SQLite
        raise DatabaseError("the transaction is gone")

    row = Attempt(user=ann, question="q1", points=1)
    if when == "saving":
        row.save()
    flaky.append(ends_it)
    with pytest.raises(DatabaseError, match="the transaction is gone"), transaction.atomic():
        row.save()


def test_opposite_orders_in_two_transactions_lose_nothing(flaky, ann, bob):
    for user in (ann, bob):
        Attempt.objects.create(user=user, question="first", points=1)
    halfway, errors = threading.Barrier(1 if connection.vendor == "sqlite" else 2), []

    def submit(question, first, second):
        try:
            with transaction.atomic():
                Attempt.objects.create(user=first, question=question, points=1)
                halfway.wait(30)
                Attempt.objects.create(user=second, question=question, points=1)
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    threads = [threading.Thread(target=submit, args=order) for order in (("a", ann, bob), ("b", bob, ann))]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert (errors, attempts(ann), attempts(bob), PendingCall.objects.count()) == ([], 3, 3, 0)


def test_a_signals_call_is_made_again_with_the_same_arguments_and_time(connect, ann):
    calls = []

    def scored(sender, request, **more):
        calls.append({"sender": sender, **more})
        assert len(calls) > 1
        return {"user": more["user"], "course": "alg", "item": "q1", "score": more["points"]}

    connect(signal := Signal(), scored)
    more = {
        "when": timezone.now(),
        "took": timedelta(days=-1, seconds=1.5),
        "id": uuid4(),
        "odd": ["é\0\\n", math.inf],
    }
    signal.send(Attempt, request=object(), user=ann, points=Decimal("0.5"), **more)
    between = timezone.now()
    assert retry() == (1, 0)
    assert calls[0] == calls[1]
    assert (counted(ann), Answer.objects.get().at < between) == ([("q1", 0.5)], True)


def test_another_try_doubles_no_answer_without_a_key(connect, ann, make_user, django_user_model):
    missing = (late := make_user()).pk
    late.delete()

    def scored():
        return [{"user": user, "course": "alg", "item": "q1", "score": 1} for user in (ann, missing)]

    connect(signal := Signal(), scored)
    signal.send(None)
    assert retry() == (0, 1)
    django_user_model.objects.create_user("late", pk=missing)
    retry()
    assert (len(counted(ann)), len(counted(missing)), PendingCall.objects.count()) == (1, 1, 0)


@either_way
def test_bad_input_to_our_signal_is_kept_and_goes_with_its_user(transactional_db, ann, host_block):
    with host_block():
        answer_graded.send(None, user=ann, course="alg", item="q1", score=math.nan)
    call = PendingCall.objects.get()
    assert (call.course_key, "from 0 to 1, not nan" in call.error) == ("alg", True)
    ann.delete()
    assert not PendingCall.objects.exists()


def test_the_admin_shows_and_retries_failed_calls(flaky, ann, make_user, client_for):
    flaky.append(raises)
    row = Attempt.objects.create(user=ann, question="q1", points=1)
    answer_graded.send(None, user=ann, course="<b>", item="q1", score=2)
    flaky.pop()
    staff = make_user(is_staff=True, permissions=["view_pendingcall"])
    client, url = client_for(staff), reverse("admin:mastery_app_pendingcall_changelist")
    assert "RuntimeError: no  luck" in (listed := client.get(url).text)
    assert "<b>" not in listed
    first = PendingCall.objects.earliest("pk").pk
    assert f"lms.Attempt {row.pk}" in client.get(f"{url}{first}/change/").text

    action = {
        "action": "try_again",
        "_selected_action": list(PendingCall.objects.values_list("pk", flat=True)),
    }
    client.post(url, action)
    assert counted(ann) == []
    staff.user_permissions.add(Permission.objects.get(codename="change_pendingcall"))
    said = client.post(url, action, follow=True).text
    assert ("1 call went through" in said, "1 call failed again" in said, counted(ann)) == (
        True,
        True,
        [("q1", 1)],
    )


def test_the_waiting_thread_closes_its_connection_after_a_failure(transactional_db, monkeypatch):
    closed, close_all = threading.Event(), connections.close_all
    monkeypatch.setattr(connections, "close_all", lambda: (close_all(), closed.set()))
    pending.run_soon(PendingCall(handler="unknown", payload={}))
    assert closed.wait(10)
    assert PendingCall.objects.get().failures == 1
