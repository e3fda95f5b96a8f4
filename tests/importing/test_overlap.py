"""Files that repeat, correct or merely resemble an earlier one."""

import pytest
from django.core.management import CommandError

from mastery_app.storage import steps
from tests.importing.stored import answers, everything, last_import
from tests.support.stored import assert_progress_is_a_replay


def file(*rows, more=""):
    return f"learner,component,item,score{more}\n" + "".join(f"ann,add,{row}\n" for row in rows)


def scores():
    return [score for (score,) in answers("score")]


def test_keys_that_are_used_again_for_other_items(load):
    load(file("q1,1,1", "q2,1,2", more=",key"))
    second = file("q3,0,1", "q4,0,2", more=",key")
    with pytest.raises(CommandError, match=r"Row 2, column “key”: .*--overlap new"):
        load(second)
    assert scores() == [1, 1]
    load(second, "--overlap=new")
    assert "Nothing new" in load(second)
    assert answers("item__key", "score") == [("q1", 1), ("q2", 1), ("q3", 0), ("q4", 0)]


def test_a_corrected_grade_at_the_same_time_is_a_regrade(load, command):
    old = file("q1,0,2024-03-14 09:00", "q2,1,2024-03-14 09:01", more=",time")
    new = old.replace("q1,0", "q1,1") + "ann,add,q1,0,2024-03-21 09:00\n"
    load(old)
    assert "Answers regraded: 1" in load(new)
    for again in (new, old):
        assert "Nothing new" in load(again)
    assert scores() == [1, 1, 0]
    assert_progress_is_a_replay()
    command("--undo", last_import())
    assert scores() == [0, 1]


@pytest.mark.parametrize(("overlap", "expected"), [("same", [1]), ("new", [0, 1])])
def test_another_score_on_the_same_day_is_asked_about(load, overlap, expected):
    load(file("q1,0,2024-03-14", "q2,,2024-03-15", more=",time"))
    second = file("q1,1,2024-03-14", more=",time")
    with pytest.raises(CommandError, match=r"Row 2: .*--overlap same.*--overlap new"):
        load(second)
    load(second, f"--overlap={overlap}")
    assert scores() == expected


@pytest.mark.parametrize(("overlap", "expected"), [("same", [1, 1, 0, 1]), ("new", [0, 1, 1, 1, 0, 1])])
def test_a_partial_repeat_without_times_is_asked_about(load, overlap, expected):
    load(file("q1,0", "q2,1"))
    before, second = (
        everything(but_history=True),
        file("q1,1", "q2,1", "q1,0", "q2,1").replace("q1,0", "q3,0"),
    )
    with pytest.raises(CommandError, match=r"--overlap same.*--overlap new"):
        load(second)
    assert everything(but_history=True) == before
    load(second, f"--overlap={overlap}")
    assert "Nothing new" in load(second)
    assert scores() == expected


def test_a_large_file_that_is_asked_about_leaves_nothing(load, transactional_db, monkeypatch):
    load(file("q1,0", "q2,1"))
    before = everything(but_history=True)
    monkeypatch.setattr(steps, "FEW_ROWS", 0)
    for options in (["--dry-run"], []):
        with pytest.raises(CommandError, match="--overlap same"):
            load(file("q2,1", "q3,1"), *options)
    assert everything(but_history=True) == before


def test_a_correction_without_times_keeps_the_order_of_tries(load):
    load(file("q1,0", "q1,1", "q1,0"))
    load(file("q1,1", "q1,1", "q1,0", "q1,0"), "--overlap=same")
    load(file("q1,1", "q1,1", "q1,0", "q1,0", "q1,1"), "--overlap=same")
    assert scores() == [1, 1, 0, 0, 1]


def test_weeks_with_equal_results_are_kept_apart_on_request(load):
    load(week := file("q1,1"))
    assert "--overlap new" in load(week)
    for name in ("week2", "week3", "week3"):
        load(week, "--overlap=new", name=name)
    assert scores() == [1, 1, 1]
