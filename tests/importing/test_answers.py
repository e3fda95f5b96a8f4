"""How rows are known, ordered and undone, whatever their format."""

import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from mastery_app import api, registry, signals
from mastery_app.changes import removal
from mastery_app.importers import runs
from mastery_app.importers.options import Options
from mastery_app.importers.reading import spool, tables
from mastery_app.models import Answer, Course, Import, Learner, Progress
from tests.importing.stored import answers, attempts, everything, last_import
from tests.support.stored import assert_progress_is_a_replay

UNTIMED = "learner,component,item,score\n"
TIMED = "learner,component,item,score,time\n"
KEYED = "learner,component,item,score,time,key\n"


def record(**given):
    return api.record_answer(**{"learner": "ann", "course": "alg", "item": "q1", "score": 1} | given)


def test_an_import_moves_progress_and_sends_no_signal(load, django_capture_on_commit_callbacks):
    heard = []

    def listen(**arguments):
        heard.append(arguments)

    for signal in (signals.progress_changed, signals.mastery_achieved):
        signal.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        load(UNTIMED + "".join(f"ann,add,q{n},1\n" for n in range(7)) + "bob,add,q1,1\nbob,add,q2,0\n")
    ann, bob = (api.get_progress(learner=name, course="alg", component="add") for name in ("ann", "bob"))
    assert (ann.mastered, ann.mastered_at, ann.attempts) == (True, None, 7)
    assert bob.estimate == pytest.approx(0.21)
    assert not heard


def test_true_repeats_are_kept_and_a_second_import_changes_nothing(load):
    file = UNTIMED + "ann,add,q1,1\n" * 3
    load(file)
    before = everything()
    assert "Nothing new" in load(file)
    assert everything() == before
    assert attempts() == {("ann", "add"): 3}


def test_a_cumulative_export_adds_what_is_new_wherever_it_stands(load):
    load(UNTIMED + "ann,add,q1,0\nbob,add,q1,1\n")
    assert "New answers: 3" in load(
        UNTIMED + "al,add,q1,1\nann,add,q1,0\nann,add,q2,1\nann,add,q1,0\nbob,add,q1,1\n"
    )
    assert answers()[1:4] == [("ann", "q1", 0), ("ann", "q2", 1), ("ann", "q1", 0)]


def test_keys_from_content_never_change(load):
    # Other keys would make the next cumulative export double every answer.
    load(TIMED + "ann,add,q1,1,\nann,add,q1,1,2024-01-01T00:00Z\n")
    assert answers("key") == [("~d7aa77b227660971",), ("~97b5af28d8fbd81a",)]


def test_rows_without_a_time_keep_their_order_before_the_timed(load):
    record(item="live", components=["add"])
    load(TIMED + "ann,add,b,1,2024-03-02\nann,add,z,1,\nann,add,a,1,2024-03-01\nann,add,y,1,0\n")
    load(UNTIMED + "ann,add,x,1\n")
    assert [item for (item,) in answers("item__key")] == ["z", "y", "x", "a", "b", "live"]


def test_one_constant_time_is_no_time_even_when_a_later_export_has_more(load, command):
    week_one = TIMED + "ann,add,q1,1,2024-03-01\n" * 2
    load(week_one)
    assert answers("at") == [(None,), (None,)]
    assert "New answers: 1" in load(week_one + "ann,add,q1,1,2024-03-08\n")
    assert attempts() == {("ann", "add"): 2}  # with its time, the second is a retry
    command("--undo", last_import())
    assert (answers("at"), attempts()) == ([(None,), (None,)], {("ann", "add"): 2})


def test_one_constant_time_does_not_make_one_answer_of_two_components_rows(load):
    rows = [("A", n, 1) for n in range(8)] + [("B", n, int(n > 0)) for n in range(8)]
    week_one = TIMED + "".join(f"ann,{name},q{n},{score},2024-03-01\n" for name, n, score in rows)
    load(week_one)
    assert api.get_progress(learner="ann", course="alg", component="B").estimate == pytest.approx(1 - 0.7**7)
    week_two = week_one + "ann,A,q9,1,2024-03-08\n"
    for course in ("alg", "without week one"):
        for file in (week_two, week_one):
            load(file, course=course)
        assert {name: n for (_ann, name), n in attempts(course).items()} == {"A": 9, "B": 8}


@pytest.mark.parametrize("header", ["user_id,item_id,timestamp,correct", "learner,item,order,score"])
def test_a_counter_tells_equal_rows_of_two_files_apart(load, header):
    for counter in (100, 700_000, 100):
        load(f"{header}\na,1,{counter},1\n")
    assert len(answers()) == 2


def test_rows_of_one_answer_with_several_skills(load):
    load(TIMED + "ann,add,q1,1,2024-03-01\nann,carry,q1,1,2024-03-01\nann,add~~borrow,q2,0,2024-03-02\n")
    assert answers() == [("ann", "q1", 1), ("ann", "q2", 0)]
    assert attempts() == {("ann", "add"): 2, ("ann", "carry"): 1, ("ann", "borrow"): 1}


def test_a_second_file_adds_a_skill_to_an_answer_and_undo_takes_it_off(load, command):
    load(KEYED + "ann,add,q1,1,,k\n")
    before = everything(but_history=True)
    load(KEYED + "ann,carry,q1,1,,k\n")
    assert (len(answers()), attempts()) == (1, {("ann", "add"): 1, ("ann", "carry"): 1})
    command("--undo", last_import())
    assert everything(but_history=True) == before


def test_a_course_whose_import_changed_earlier_answers_can_be_deleted(load):
    load(KEYED + "ann,add,q1,1,,k\n")
    load(KEYED + "ann,carry,q1,1,,k\n")
    removal.delete(Course.objects.all())
    assert [table for table, rows in everything().items() if rows] == ["Erasure"]  # the digest of its key


def test_a_corrected_file_regrades_and_the_old_one_cannot_undo_that(load):
    old, new = (KEYED + f"ann,add,q1,{score},2024-03-01,k\n" for score in (0, 1))
    load(old)
    assert "Answers regraded: 1" in load(new)
    assert "a later graded_at would win): 1" in load(old)
    assert answers("score") == [(1,)]
    record(key="k", score=0.5)
    assert "Nothing new" in load(new)
    assert_progress_is_a_replay()


def test_undoing_a_regrade_keeps_a_newer_one(load, command):
    load(KEYED + "ann,add,q1,0,,k\nann,add,q2,0,,m\n")
    load(KEYED + "ann,add,q1,1,,k\nann,add,q2,1,,m\n")
    record(key="m", score=0.5)
    command("--undo", last_import())
    assert answers("score") == [(0,), (0.5,)]
    assert_progress_is_a_replay()


def test_retracted_answers_stay_retracted(load):
    record(key="k", components=["add"])
    for key in ("k", "early"):
        api.retract_answer(course="alg", key=key)
    load(KEYED + "ann,add,q1,1,,k\nann,add,q2,1,,early\nann,add,q3,1,,other\n")
    assert attempts() == {("ann", "add"): 1}


def test_a_key_shared_by_two_items_is_refused(load):
    with pytest.raises(CommandError, match=r"Row 3, column “key”: Row 2 has the same learner and key"):
        load(KEYED + "ann,add,q1,1,,quiz\nann,add,q2,0,,quiz\n")
    assert not Course.objects.exists()


def test_a_new_tag_reaches_other_learners_answers_until_it_is_undone(load, command):
    record(learner="bob")
    before = everything(but_history=True)
    load(UNTIMED + "ann,add,q1,1\n")
    assert attempts() == {("ann", "add"): 1, ("bob", "add"): 1}
    command("--undo", last_import())
    assert everything(but_history=True) == before


def test_undo_keeps_what_came_later(load, command):
    file = UNTIMED + "ann,add,q1,1\nbob,carry,q2,1\n"
    load(file)
    record(components=["add"])
    command("--undo", last_import())
    assert attempts() == {("ann", "add"): 1}
    assert [learner.outside_id for learner in Learner.objects.all()] == ["ann"]
    assert "Undone" in command("--list")
    with pytest.raises(CommandError, match="no import"):
        command("--undo", last_import())
    assert "New answers: 2" in load(file)


def test_undo_takes_away_mastery_that_a_rule_change_kept(load, command):
    load(UNTIMED + "ann,add,q1,1\n" * 7)
    api.set_rule(course="alg", criterion="ncc", threshold=20)
    assert Progress.objects.get().mastered
    command("--undo", last_import())
    assert not Progress.objects.exists()


def test_undo_takes_away_kept_mastery_that_the_remaining_answers_do_not_earn(load, command):
    record(components=["add"])
    load(UNTIMED + "ann,add,q1,1\n" * 7)
    api.set_rule(course="alg", criterion="ncc", threshold=20)
    command("--undo", last_import())
    assert not Progress.objects.get().mastered


def test_a_dry_run_counts_the_same_and_stores_nothing(load):
    load(KEYED + "ann,add,q1,0,,k\n")
    before = everything()
    file = KEYED + "ann,add,q1,1,,k\nbob,add,q1,,,m\nbob,new,q2,1,,n\nbob,new,q2,0,,n\n"
    dry = load(file, "--dry-run")
    assert everything() == before
    assert "Skipped, no score: 1 (row 3)" in dry
    assert dry.splitlines()[:-1] == load(file).splitlines()[:-1]


@pytest.mark.parametrize("match", ["username", "email", "pk"])
def test_accounts_are_linked_only_on_request_and_never_created(load, make_user, django_user_model, match):
    ann = make_user("ann", email="Ann@example.org")
    name = {"username": "ann", "email": "ann@EXAMPLE.org", "pk": ann.pk}[match]
    file = UNTIMED + f"{name},add,q1,1\nANN,add,q1,1\n{10**30},add,q1,1\n"
    load(file)
    assert not Learner.objects.exclude(user=None).exists()
    assert "Learners without an account: 2" in load(file, "--match", match)
    assert api.get_progress(user=ann, course="alg", component="add").attempts == 1
    assert (Answer.objects.count(), django_user_model.objects.count()) == (3, 1)


def test_undo_removes_a_wrong_link(load, command, make_user):
    ann = make_user("ann")
    load(UNTIMED + "ann,add,q1,1\n")
    load(UNTIMED + "ann,add,q1,1\n", "--match", "username")
    command("--undo", last_import())
    assert api.get_progress(user=ann, course="alg", component="add").attempts == 0


def test_history_joins_a_users_live_answers(load, make_user):
    ann = make_user("ann")
    record(user=ann, learner=None, components=["add"])
    load(UNTIMED + "ann,add,q1,1\n", "--match", "username")
    assert "Nothing new" in load(UNTIMED + "ann,add,q1,1\n")
    assert api.get_progress(user=ann, course="alg", component="add").attempts == 2


def test_a_namesake_of_an_enrolled_account_needs_a_decision(load, make_user):
    api.enrol(user=make_user("ann"), course="alg")
    file = UNTIMED + "ann,add,q1,1\n"
    with pytest.raises(CommandError, match=r"--match username.*--match none"):
        load(file)
    load(file, "--match=none")
    assert (Learner.objects.count(), Answer.objects.get().learner.user) == (2, None)
    assert "Nothing new" in load(file)


def test_an_address_that_two_accounts_share_is_refused(load, make_user):
    for _twin in range(2):
        make_user(email="home@example.org")
    with pytest.raises(CommandError, match="Several accounts"):
        load(UNTIMED + "home@example.org,add,q1,1\n", "--match", "email")


def test_undo_after_a_night_leaves_no_learner_and_a_report_that_opens(load, command, make_user, client_for):
    load(TIMED + "".join(f"ann,add,q{n},0,{timezone.now() - timedelta(hours=n)}\n" for n in range(12)))
    call_command("mastery_nightly", verbosity=0)
    command("--undo", last_import())
    assert not Learner.objects.exists()
    client = client_for(make_user(is_superuser=True))
    for tab in registry.tabs:
        assert client.get(reverse(tab.url_name, kwargs={"course": "alg"})).status_code == 200


@pytest.mark.skipif(connection.vendor != "sqlite", reason="other databases never block readers")
def test_sqlite_can_be_read_during_an_import(transactional_db):
    counts = set()

    def read(share):
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
            counts.update(other.execute("SELECT count(*) FROM mastery_app_answer").fetchone())

    file = io.BytesIO((UNTIMED + "ann,add,q1,1\n" * 30_000).encode())
    runs.run(file, Import(), "alg", Options(), [Import.Kind.ANSWERS], progress=read)
    assert counts == {0, 30_000}


def test_importing_equals_recording(load, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_CHUNK", 4)
    monkeypatch.setattr(spool, "ROWS_PER_GROUP", 3)
    row = st.tuples(
        st.sampled_from("abc"), st.integers(0, 7), st.sampled_from([0, 0.5, 1]), st.integers(1, 3)
    )

    def state(course):
        rows = Progress.objects.filter(component__course__key=course)
        return sorted(rows.values_list("learner__outside_id", "component__key", "attempts", "estimate"))

    @settings(max_examples=15)
    @given(st.lists(st.lists(row, max_size=12), min_size=1, max_size=3))
    def check(files):
        Course.objects.all().delete()
        for rows in files:
            text = "learner,component,item,score,time,key,graded_at\n"
            for learner, key, score, day in rows:
                at, graded_at = datetime(2024, 1, 1, key % 5, tzinfo=UTC), datetime(2024, 2, day, tzinfo=UTC)
                text += f"{learner},c{key % 2},q{key % 3},{score},{at},{key},{graded_at}\n"
                names = {"learner": learner, "item": f"q{key % 3}", "components": [f"c{key % 2}"]}
                record(course="live", **names, score=score, key=key, at=at, graded_at=graded_at)
            load(text + "z,,q9,1,2020-01-01,k,\n")
        assert [row[:3] for row in state("alg")] == [row[:3] for row in state("live")]
        assert [row[3] for row in state("alg")] == pytest.approx([row[3] for row in state("live")])

    check()
