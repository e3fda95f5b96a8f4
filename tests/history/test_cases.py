"""Worked examples of changes that meet each other. Three correct answers in a row bring mastery."""

import pytest

from mastery_app import api
from mastery_app.models import Learner
from tests.history.scripts import Row
from tests.history.stage import counts, import_rows, minute_of, set_clock, time_of
from tests.support.commands import printed

AHEAD = 200 * 24 * 60
WHY = {"course": "alg", "reason": "We talked"}


class Class:
    """The clock moves on by a minute with each answer, and before each change."""

    def __init__(self, clock):
        self._clock, self.minute = clock, 0

    def wait(self, minutes=1):
        self.minute += minutes
        set_clock(self._clock, self.minute)

    def answer(self, learner, **scores_by_item):
        """Returns the minute of the last answer."""
        for item, score in scores_by_item.items():
            self.record(learner, item, score)
        return self.minute

    def record(self, learner, item, score, **more):
        self.wait()
        return api.record_answer(
            learner=learner, course="alg", item=item, score=score, components=["x"], **more
        )

    def change(self, call, **given):
        self.wait()
        call(**given)
        return api.get_history(course="alg")[0].id

    def undo(self, action, **how):
        self.wait()
        return counts(api.undo_action(course="alg", action=action, **how))


@pytest.fixture
def alg(transactional_db, time_machine):
    set_clock(time_machine, 0)
    api.set_rule(course="alg", criterion="ncc", threshold=3)
    yield Class(time_machine)
    assert printed("mastery_verify") == "alg: equals a replay\n"


def on(learner, component="x"):
    return api.get_progress(learner=learner, course="alg", component=component)


def masters(component="x"):
    """Since which minute each has had mastery."""
    everyone = [on(name, component) for name in Learner.objects.values_list("outside_id", flat=True)]
    return {found.learner: minute_of(found.mastered_at) for found in everyone if found.mastered}


def test_undoing_a_restart_leaves_what_a_later_voiding_would_have_kept(alg):
    ann, bob = alg.answer("ann", q1=1, q2=1, q3=1), alg.answer("bob", q2=1, q3=1, q4=1)
    restart = alg.change(api.restart_class, component="x", **WHY)
    alg.change(api.void_item, item="q1", **WHY)
    assert masters() == {}
    assert alg.undo(restart)[:2] == (2, 0)
    assert masters() == {"ann": ann, "bob": bob}
    assert on("ann").attempts == 2


def test_undoing_the_first_of_two_voidings_leaves_what_the_second_would_have_kept(alg):
    ann = alg.answer("ann", q1=1, q2=1, q3=1)
    first = alg.change(api.void_item, item="q1", **WHY)
    bob = alg.answer("bob", q1=1, q2=1, q3=1)
    alg.answer("cat", q3=1, q1=0, q4=1, q5=1)
    alg.change(api.void_item, item="q2", **WHY)
    assert masters().keys() == {"ann", "cat"}
    assert alg.undo(first)[:2] == (1, 1)
    assert masters() == {"ann": ann, "bob": bob}


def test_a_voiding_hides_no_slip_before_or_after_it(alg):
    alg.answer("ann", q1=1, q2=1, q3=1, q4=0, q5=0, q6=0)
    alg.answer("bob", q1=1, q2=1, q3=1)
    alg.change(api.void_item, item="q1", **WHY)
    assert masters().keys() == {"ann", "bob"}
    assert (on("ann").slipped, on("bob").slipped) == (True, False)
    alg.answer("bob", q4=0, q5=0, q6=0, q7=1, q8=1)
    assert (on("bob").mastered, on("bob").slipped) == (True, True)
    alg.answer("bob", q9=1)
    assert not on("bob").slipped


def test_granted_mastery_slips_only_by_later_mistakes(alg):
    alg.answer("ann", q1=0, q2=0, q3=0)
    alg.change(api.grant_mastery, learner="ann", component="x", **WHY)
    alg.answer("ann", q4=0, q5=0)
    assert (on("ann").mastered, on("ann").slipped) == (True, False)
    alg.answer("ann", q6=0)
    assert (on("ann").mastered, on("ann").slipped, on("ann").stuck) == (True, True, False)
    alg.answer("ann", q7=1, q8=1, q9=1)
    assert not on("ann").slipped


def test_undoing_an_import_after_a_tagging_leaves_nothing_of_its_learners(alg, tmp_path):
    rows = [Row(f"k{n}", "ann", f"q{n}", ("x",), 1, at=n - 1000) for n in range(3)]
    imported = alg.change(import_rows, folder=tmp_path, rows=rows)
    alg.change(api.set_item, course="alg", item="q0", components=["y"])
    alg.change(api.set_item, course="alg", item="q1", components=["x", "y"])
    assert masters() == {"ann": -998}
    assert alg.undo(imported)[:2] == (0, 1)
    assert not Learner.objects.exists()


def test_a_wrong_tag_and_back_leaves_no_mastery_on_the_wrong_component(alg):
    ann = alg.answer("ann", q1=1, q2=1, q3=1)
    for component, other in ["yx", "xy"]:
        for item in ("q1", "q2", "q3"):
            alg.change(api.set_item, course="alg", item=item, components=[component])
        assert (masters(component), masters(other)) == ({"ann": ann}, {})
    alg.change(api.set_item, course="alg", item="q4", components=["y"])
    alg.answer("ann", q4=1)
    assert (on("ann", "y").attempts, masters("y")) == (1, {})


@pytest.mark.parametrize(
    ("call", "given"),
    [
        (api.revoke_mastery, {"learner": "ann", "component": "x"}),
        (api.restart_component, {"learner": "ann", "component": "x"}),
        (api.restart_class, {"component": "x"}),
        (api.set_rule, {"criterion": "ncc", "threshold": 4, "keep_earned": False}),
        (api.remove_rule, {"keep_earned": False}),
        (api.void_item, {"item": "q1", "keep_earned": False}),
        (api.set_item, {"item": "q1", "components": [], "keep_earned": False}),
    ],
)
def test_a_change_that_takes_mastery_says_so_and_so_does_its_undo(alg, heard, call, given):
    alg.answer("ann", q1=1, q2=1, q3=1)
    alg.answer("bob", q1=1)
    action = alg.change(call, **given, **WHY)
    assert heard == [("achieved", "ann", "x"), ("lost", "ann", "x")]
    alg.undo(action)
    assert heard[2:] == [("achieved", "ann", "x")]


def test_kept_mastery_sends_no_signal_until_the_answer_behind_it_goes(alg, heard):
    alg.answer("ann", q1=1, q2=1)
    alg.record("ann", "q3", 1, key="k")
    alg.change(api.set_rule, course="alg", criterion="ncc", threshold=9)
    assert heard == [("achieved", "ann", "x")]
    alg.record("ann", "q3", 0, key="k")
    assert heard[1:] == [("lost", "ann", "x")]


@pytest.mark.parametrize(("call", "attempts"), [(api.restart_component, 0), (api.revoke_mastery, 3)])
def test_an_answer_dated_200_days_ahead_survives_no_restart_or_revocation(alg, call, attempts):
    alg.answer("ann", q1=1, q2=1)
    alg.record("ann", "q3", 1, at=time_of(AHEAD))
    assert masters() == {"ann": alg.minute}
    alg.change(call, learner="ann", component="x", **WHY)
    assert (masters(), on("ann").attempts) == ({}, attempts)
    alg.answer("ann", q4=0, q5=1, q6=1, q7=1)
    assert (masters(), on("ann").attempts) == ({"ann": alg.minute}, attempts + 4)


def test_later_answers_come_after_one_dated_200_days_ahead(alg):
    alg.record("ann", "q1", 0, at=time_of(AHEAD))
    alg.answer("ann", q2=1, q3=1, q4=1)
    assert (on("ann").estimate, on("ann").slipped, minute_of(on("ann").last_at)) == (3, False, alg.minute)


def test_a_grade_dated_200_days_ahead_can_be_regraded(alg):
    alg.record("ann", "q1", 0, key="k", graded_at=time_of(AHEAD))
    assert alg.record("ann", "q1", 1, key="k") == "regraded"
    assert on("ann").estimate == 1


def test_a_file_from_a_clock_that_runs_fast_is_imported_once(alg, tmp_path):
    rows = "".join(f"ann,q{n},x,1,{time_of(5 + n)}\n" for n in range(3))
    (path := tmp_path / "answers.csv").write_text(f"learner,item,component,score,time\n{rows}")
    for _again in range(2):
        alg.wait(1)
        printed("mastery_import", path, course="alg")
    assert (on("ann").attempts, masters()) == (3, {"ann": 1})


@pytest.mark.parametrize("order", [list, reversed])
def test_of_30_tries_50_minutes_apart_every_second_one_counts(alg, order):
    for minute in order(range(50, 1550, 50)):
        alg.wait(max(0, minute - alg.minute))
        alg.record("ann", "q1", 1, at=time_of(minute))
    assert (on("ann").attempts, masters()) == (15, {"ann": 250})


def test_the_preview_of_undoing_a_tagging_counts_the_answers_that_come_back(alg):
    alg.answer("ann", q1=1, q2=1)
    tagging = alg.change(api.set_item, course="alg", item="q1", components=["y"])
    alg.answer("ann", q3=1)
    assert counts(api.preview_undo(course="alg", action=tagging)) == alg.undo(tagging) == (1, 0, 0)


def test_a_tagging_that_keeps_nothing_leaves_mastery_where_it_takes_no_answer(alg):
    ann = alg.answer("ann", q1=1, q2=1, q3=1)
    alg.change(api.set_item, course="alg", item="q1", components=["y"])
    alg.change(api.set_item, course="alg", item="q1", components=["z"], keep_earned=False)
    assert masters() == {"ann": ann}


def test_a_tagging_that_keeps_nothing_takes_no_mastery_by_adding_a_wrong_answer(alg):
    alg.change(api.set_item, course="alg", item="q2", components=["y"])
    ann = alg.answer("ann", q1=1, q2=0, q3=1, q4=1)
    alg.change(api.set_item, course="alg", item="q2", components=["x"], keep_earned=False)
    assert (on("ann").attempts, masters()) == (4, {"ann": ann})
