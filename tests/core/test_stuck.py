"""The signs that a learner is stuck."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mastery_app.core import stuck
from mastery_app.core.sequences import Sequences


def signs(histories, factors=(math.nan,) * 3):
    passed = np.array([mark == "1" for mark in "".join(histories)])
    columns = np.tile(np.array(factors)[:, None], len(histories))
    return stuck.signs(Sequences([len(history) for history in histories]), passed, columns)


@given(st.lists(st.text("01", min_size=1, max_size=25), min_size=1, max_size=8))
def test_wheel_spinning_is_no_three_in_a_row_in_the_latest_ten(histories):
    found = signs(histories)
    assert found.wheel_spinning.tolist() == [len(h) >= 10 and "111" not in h[-10:] for h in histories]
    assert found.correct.tolist() == [history.count("1") for history in histories]
    assert not found.plateau.any()


def test_a_plateau_is_a_low_prediction_that_another_answer_would_not_move():
    # After 7 wrong answers p = σ(−3.3) = 0.036; a wrong one moves it by 0.009, and has chance 0.964.
    # After 6, p = 0.047 and the move is 0.012. One who is always right settles too, but high.
    found = signs(["0" * 7, "0" * 6, "1" * 20, "0101010"], (-1.2, 0.5, -0.3))
    assert found.plateau.tolist() == [True, False, False, False]
