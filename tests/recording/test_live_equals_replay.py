"""Whatever arrives late, twice, regraded or retracted, progress is a function of the final answers."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from mastery_app import api
from mastery_app.models.fields import to_microseconds
from tests.support import plain
from tests.support.stored import assert_progress_is_a_replay

START = datetime(2025, 3, 30, tzinfo=UTC)
DIFFICULTIES = {"q0": -1.0, "q1": 0.5, "q2": 2.0}
RULES = [
    ("ncc", {"pass_mark": 0.5}, 2),
    ("moving_average", {"window": 3}, 0.6),
    ("weighted_average", {"window": 4, "decay": "harmonic"}, 0.6),
    ("ema", {"alpha": 0.5}, 0.7),
    ("bkt", {"init": 0.25, "learn": 0.08, "slip": 0.12, "guess": 0.3, "forget": 0.02}, 0.7),
    ("pfa", {"beta": -0.5, "gamma": 0.7, "delta": -0.3}, 0.65),
    ("elo", {"step": 1.0, "guess": 0.2}, 0.75),
    ("calibrated", plain.CALIBRATED, 0.6),
]

answers = st.fixed_dictionaries(
    {
        "learner": st.sampled_from(["a", "a", "a", "A"]),
        "item": st.sampled_from(list(DIFFICULTIES)),
        "components": st.sampled_from([("x",), ("x",), ("y",), ("x", "y"), ()]),
        "at": st.integers(0, 12).map(lambda n: START + timedelta(minutes=30 * n)),
        "hints": st.sampled_from([0, 0, 0, 1]),
        "grades": st.lists(st.sampled_from([1.0, 1.0, 1.0, 0.5, 0.0]), min_size=1, max_size=3),
        "retracted": st.sampled_from([False] * 5 + [True]),
    }
)


@st.composite
def histories(draw):
    """The answers, and the calls that report them: repeated, and in time order or shuffled."""
    given = sorted(draw(st.lists(answers, min_size=4, max_size=14)), key=lambda answer: answer["at"])
    calls = [(n, grade) for n, answer in enumerate(given) for grade in range(len(answer["grades"]))]
    calls += [(n, None) for n, answer in enumerate(given) if answer["retracted"]]
    calls += draw(st.lists(st.sampled_from(calls), max_size=3))
    return given, draw(st.permutations(calls)) if draw(st.booleans()) else calls


def send(given, calls):
    for number, grade in calls:
        answer = given[number]
        if grade is None:
            api.retract_answer(
                course="c", key=f"k{number}", learner=answer["learner"] if number % 2 else None
            )
        else:
            api.record_answer(
                **{name: answer[name] for name in ("learner", "item", "components", "at", "hints")},
                course="c",
                key=f"k{number}",
                score=answer["grades"][grade],
                graded_at=START + timedelta(days=1 + grade),
            )


def counted(given, calls, learner, component):
    arrival = list(dict.fromkeys(number for number, grade in calls if grade is not None))
    tagged = {answer["item"] for answer in given if component in answer["components"]}
    last_try = {}
    for answer in sorted((given[number] for number in arrival), key=lambda answer: answer["at"]):
        trains = component in answer["components"] or (not answer["components"] and answer["item"] in tagged)
        pause = answer["at"] - last_try.get(answer["item"], START - timedelta(days=1))
        if (
            answer["learner"] == learner
            and trains
            and not answer["retracted"]
            and pause >= timedelta(hours=1)
        ):
            yield answer
            last_try[answer["item"]] = answer["at"]


def assert_statuses(found, answers, estimates, rule):
    scores = [answer["grades"][-1] for answer in answers]
    met = [place for place, estimate in enumerate(estimates) if estimate >= rule["threshold"] - 1e-9]
    began = None if met else plain.stuck_from(scores, rule)
    assert found.slipped == (bool(met) and plain.has_slipped(scores[met[0] + 1 :], rule, estimates[-1]))
    assert found.stuck == (began is not None)
    assert found.row.stuck_since == (None if began is None else to_microseconds(answers[began]["at"]))
    assert found.long_practice == (not met and began is None and len(scores) >= 20)


@pytest.mark.parametrize(("criterion", "params", "threshold"), RULES, ids=[rule[0] for rule in RULES])
@settings(max_examples=15)
@given(history=histories())
def test_live_progress_equals_a_plain_replay(db, criterion, params, threshold, history):
    with transaction.atomic():
        transaction.get_connection().atomic_blocks[-1]._from_testcase = True  # it never commits
        rule = {"criterion": criterion, "params": params, "threshold": threshold}
        api.set_rule(course="c", **rule, values={"hint_penalty": {"penalty": 0.5}}, difficulties=DIFFICULTIES)
        send(*history)

        for learner, component in [("a", "x"), ("a", "y"), ("A", "x"), ("A", "y")]:
            expected = list(counted(*history, learner, component))
            values = [answer["grades"][-1] * (1 - 0.5 * answer["hints"]) for answer in expected]
            estimates = plain.estimates(
                criterion, params, values, [DIFFICULTIES[a["item"]] for a in expected]
            )
            met = [a["at"] for a, e in zip(expected, estimates, strict=True) if e >= threshold - 1e-9]
            found = api.get_progress(learner=learner, course="c", component=component)
            assert (found.attempts, found.mastered) == (len(expected), bool(met))
            assert not expected or found.estimate == pytest.approx(estimates[-1], abs=1e-12)
            assert not met or to_microseconds(found.mastered_at) == to_microseconds(met[0])
            assert_statuses(found, expected, estimates, rule)

        assert_progress_is_a_replay()
        transaction.set_rollback(True)


@pytest.mark.parametrize(("criterion", "params", "threshold"), RULES, ids=[rule[0] for rule in RULES])
def test_statuses_equal_a_plain_replay_after_every_answer_and_cost_no_query(db, criterion, params, threshold):
    rule = {"criterion": criterion, "params": params, "threshold": threshold}
    api.set_rule(course="c", **rule, retry_interval=0)
    given, queries, seen = [], set(), set()
    for number, mark in enumerate("00000010" + "10" * 6 + "1" * 9 + "00000111"):
        given.append({"at": START + timedelta(minutes=number), "grades": [int(mark)]})
        with CaptureQueriesContext(connection) as captured:
            api.record_answer(
                learner="a", course="c", item="q", components=["x"], score=int(mark), at=given[-1]["at"]
            )
        queries |= {len(captured)} if number else set()
        found = api.get_progress(learner="a", course="c", component="x")
        estimates = plain.estimates(criterion, params, [answer["grades"][0] for answer in given])
        assert_statuses(found, given, estimates, rule)
        if found.row.concern not in seen:
            seen.add(found.row.concern)
            assert_progress_is_a_replay()
    assert seen >= {"stuck", "slipped"}
    assert len(queries) == 1


def test_a_calibrated_rule_costs_no_extra_query(db):
    def queries(course, **rule):
        api.set_rule(course=course, **rule)
        counts = []
        for number in range(6):
            with CaptureQueriesContext(connection) as captured:
                api.record_answer(learner=course, course=course, item=f"q{number}", score=1, components=["x"])
            counts.append(len(captured))
        assert api.get_progress(learner=course, course=course, component="x").mastered
        return counts

    fitted = {"criterion": "calibrated", "params": plain.CALIBRATED, "threshold": 0.8}
    simple = {"criterion": "ncc", "threshold": 3}
    for course, rule in (("a", fitted), ("b", simple)):  # a process reads each rule once
        queries(course, **rule)
    assert queries("c", **fitted) == queries("d", **simple)
