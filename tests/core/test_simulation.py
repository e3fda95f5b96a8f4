import numpy as np
import pytest

from mastery_app.core.criteria import ConsecutiveCorrect
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.rule import MasteryRule
from mastery_app.core.simulation import SCENARIOS, BktLearners, LogisticLearners, simulate


@pytest.mark.parametrize("forget", [0, 0.1])
def test_bkt_learners_follow_the_markov_chain(forget):
    cohort = simulate(
        BktLearners(init=0.2, learn=0.1, slip=0.1, guess=0.3, forget=forget), 40_000, answers=12
    )
    known = 0.2
    for answer in range(12):
        assert cohort.correct[:, answer].mean() == pytest.approx(0.9 * known + 0.3 * (1 - known), abs=0.01)
        known = known * (1 - forget) + (1 - known) * 0.1
    assert (cohort.true_moments == 0).mean() == pytest.approx(0.2, abs=0.01)
    assert (cohort.true_moments == 12).mean() == pytest.approx(0.8 * 0.9**11, abs=0.01)


def test_logistic_learners_master_when_their_chance_passes_the_target():
    alike = LogisticLearners(skill=-1, skill_spread=0, gain=0.4)
    assert set(simulate(alike, 5).true_moments) == {10}  # logit(0.95) = 2.94
    assert set(simulate(alike, 5, target=0.7).true_moments) == {5}  # logit(0.7) = 0.85


def test_nobody_unlearns():
    cohort = simulate(LogisticLearners(gain=0, gain_spread=1), 200)
    assert (np.diff(cohort.chances, axis=1) >= 0).all()


def test_learners_stop_at_mastery_with_the_answers_they_would_have_given():
    full = simulate(SCENARIOS["B2"], 200, seed=3)
    sequences, scores = simulate(
        SCENARIOS["B2"], 200, seed=3, stop_at=MasteryRule(ConsecutiveCorrect(), 3)
    ).observed()
    for row, start, end in zip(full.correct, sequences.starts, sequences.ends, strict=True):
        before, run, _ = "".join(str(int(answer)) for answer in row).partition("111")
        assert "".join(str(int(score)) for score in scores[start:end]) == before + run


def test_learners_drop_out():
    lengths = simulate(SCENARIOS["L1"], 20_000, dropout=0.1).lengths
    assert lengths.min() == 1
    assert (lengths > 5).mean() == pytest.approx(0.9**5, abs=0.01)


def test_a_custom_scenario_reports_all_its_bad_parameters():
    with pytest.raises(InvalidInputError) as raised:
        BktLearners(init=2, speed=1)
    assert set(raised.value.problems) == {"init", "speed"}
