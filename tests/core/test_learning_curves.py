"""Verdicts on learning curves."""

from mastery_app.core import learning_curves


def test_a_rise_from_a_high_start_is_not_called_no_learning():
    assert learning_curves._verdict(0.83, 0.91, margin=0.1) == "too_little_data"
    assert learning_curves._verdict(0.5, 0.51, margin=0.1) == "no_learning"
