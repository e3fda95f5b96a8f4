"""Canvas's results are those of Canvas's own tests."""

import numpy as np
import pytest

from mastery_app.core.criteria import canvas
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.rules.backends import build_rule


def estimates(criterion, scores):
    return Trace(criterion, Sequences([len(scores)]), np.array(scores, dtype=float)).estimates.tolist()


@pytest.mark.parametrize(
    ("method", "calculation_int", "scores", "result"),
    [
        ("weighted_average", None, [2, 3, 4], 3.48),
        ("decaying_average", 65, [1, 2, 3, 4, 5], 4.13),
        ("weighted_average", 75, [3, 1, 5, 4], 3.75),
        ("weighted_average", None, [2], 2),
        ("standard_decaying_average", None, [2, 3, 4], 3.53),
        ("standard_decaying_average", 65, [1, 2, 3, 4, 5], 4.47),
        ("n_mastery", 3, [4, 5, 1, 3, 2, 3], 3.75),
        ("n_mastery", 3, [3, 1, 2], 0),
        ("latest", None, [1, 2, 4, 5, 3], 3),
        ("highest", None, [1, 2, 4, 5, 3], 5),
        ("average", None, [1, 2, 4, 5, 3], 3),
    ],
)
@pytest.mark.parametrize("points", [5, 7])
def test_canvas_results(method, calculation_int, scores, result, points):
    rule = build_rule(canvas.outcome_spec(method, calculation_int, points, 3))
    assert estimates(rule.criterion, [score / points for score in scores])[-1] == result
    assert rule.is_met(result) == (result >= 3)


def test_kolibri_counts_correct_answers_among_the_latest():
    rule = build_rule({"criterion": "m_of_n", "params": {"window": 3}, "threshold": 2})
    assert estimates(rule.criterion, [1, 0.5, 0, 1, 1, 1, 0]) == [1, 1, 1, 1, 2, 3, 2]
    assert rule.details()[0] == "2 of the last 3 answers must be correct."
