"""Who is stuck, has practised long, or has slipped."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import statuses
from mastery_app.core import concerns
from mastery_app.core.progress import ProgressRow, Step
from mastery_app.core.sequences import Sequences
from mastery_app.rules import backends

MASTERS = "1" * 7
BKT = {"criterion": "bkt", "threshold": 0.95}


def after(scores, **spec):
    rule = backends.build_rule(spec or {"criterion": "ema", "params": {"alpha": 0.7}})
    row = ProgressRow.fresh(rule)
    for number, score in enumerate(map(float, scores)):
        row = row.after(rule, number, Step(score, np.array([score]), 0.0), number, None)
    return row


@pytest.mark.parametrize(
    ("scores", "concern"),
    [
        ("0" * 5, ""),
        ("0" * 6, "stuck"),
        ("0" * 8, "stuck"),
        ("0" * 12, "stuck"),
        ("0101001001", "stuck"),
        ("111" + "0" * 6, "stuck"),
        ("0" * 12 + "11", "stuck"),
        ("0" * 12 + "111", ""),
        ("0" * 12 + "1110", ""),  # one miss does not bring it back
        ("0" * 6 + "1101101101", ""),
        ("110" * 6 + "1", ""),
        ("110" * 19, "long"),
        ("110" * 19 + "0" * 6, "stuck"),
        ("110" * 19 + MASTERS, ""),
        (MASTERS + "0", ""),
        (MASTERS + "00", ""),
        (MASTERS + "000", "slipped"),
        (MASTERS + "0101011", "slipped"),
        (MASTERS + "0111" * 5, ""),
        (MASTERS + "0" * 10, "slipped"),
        (MASTERS + "0" * 10 + "111", ""),
        (MASTERS + "0" * 10 + "1110", ""),
        ([0.5] * 6, "stuck"),
        ([0.8] * 6, ""),
        ([0.8] * 20, "long"),
    ],
)
def test_statuses_under_the_default_rule(scores, concern):
    assert after(scores).concern == concern


def test_being_stuck_dates_from_the_answer_that_began_it():
    assert after("0" * 9).stuck_since == 5
    assert after("0" * 6 + "111" + "0" * 7).stuck_since == 14
    assert after("0" * 6 + "111").stuck_since is None


def test_practice_is_not_long_while_the_rule_itself_takes_that_long():
    assert after("1" * 28, criterion="ema", params={"alpha": 0.9}, threshold=0.95).concern == ""


def test_nobody_slips_who_meets_a_rule_that_asks_for_a_pass():
    lenient = {"criterion": "moving_average", "params": {"window": 10}, "threshold": 0.6}
    assert after("1" * 10 + "0000", **lenient).concern == ""
    assert after("1" * 10 + "00000", **lenient).concern == "slipped"


def test_a_slip_shows_though_the_estimate_has_settled_at_the_top():
    row = after("1" * 40 + "000", **BKT)
    assert (row.estimate > 0.95, row.concern) == (True, "slipped")


@given(st.lists(st.text("01", min_size=1, max_size=25), min_size=1, max_size=8))
def test_a_window_holds_the_latest_ten_answers_of_its_own_sequence(histories):
    misses = np.array([mark == "1" for mark in "".join(histories)])
    found = concerns.windows(Sequences(list(map(len, histories))), misses, np.arange(len(misses)))
    assert found.tolist() == [int(h[: n + 1][-10:], 2) for h in histories for n in range(len(h))]


@pytest.mark.parametrize("spec", [{"criterion": "ema"}, {"criterion": "ncc"}, BKT])
def test_a_steady_learner_seldom_shows_as_slipped_and_one_who_falls_soon_does(spec):
    false_alarms, found = statuses.simulated_slips(backends.build_rule(spec), learners=2000)
    assert false_alarms <= 0.05
    assert found >= 0.8
