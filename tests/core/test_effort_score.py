import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mastery_app.core.criteria import ConsecutiveCorrect, ExponentialMovingAverage
from mastery_app.core.effort_score import effort_score
from mastery_app.core.json_data import plain as as_json
from mastery_app.core.sequences import Sequences, Trace
from tests.support import plain


def sweep(criterion, sequences, thresholds, *groups):
    scores = np.array([score for sequence in sequences for score in sequence], dtype=float)
    return effort_score(
        Trace(criterion, Sequences([*map(len, sequences)]), scores), scores, thresholds, *groups
    )


def test_worked_example():
    curves = sweep(
        ConsecutiveCorrect(), [[*map(int, text)] for text in ("1101", "011111101", "1010", "11")], [2]
    )
    assert (curves.learners, curves.reached, curves.scored) == (4, 3, 2)
    assert (curves.effort.item(), curves.score.item()) == pytest.approx((7 / 3, 5 / 7))


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.lists(st.sampled_from([0, 0.5, 1, 1]), max_size=20)), max_size=12
    )
)
def test_the_sweep_equals_a_loop_per_learner_and_threshold(learners):
    groups, thresholds = np.array([group for group, _ in learners], dtype=int), [0.3, 0.51, 0.75, 0.9]
    curves = sweep(
        ExponentialMovingAverage(alpha=0.7), [scores for _, scores in learners], thresholds, groups, 3
    )
    for group in range(3):
        own = [scores for number, scores in learners if number == group and scores]
        assert curves.learners[group] == len(own)
        for column, threshold in enumerate(thresholds):
            found = [
                part[group, column] for part in (curves.reached, curves.scored, curves.effort, curves.score)
            ]
            assert as_json(found) == pytest.approx(
                list(plain.effort_and_score(own, "ema", {"alpha": 0.7}, threshold))
            )
