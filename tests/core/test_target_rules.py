import numpy as np
import pytest

from mastery_app.core import guessing, target_rules
from mastery_app.core.criteria import Calibrated
from mastery_app.core.criteria.calibrated import CURVE, WEIGHTS
from mastery_app.core.rule import MasteryRule


class EveryGuesser(Calibrated):
    """A subclass may step otherwise, so nobody is left out of its simulation."""


@pytest.mark.parametrize("target", [0.5, 0.7, 0.85, 0.99])
def test_leaving_out_the_hopeless_changes_no_chance(target):
    random = np.random.default_rng(0)
    for _ in range(4):
        params = dict(
            zip([*CURVE, *WEIGHTS], [*random.uniform(-2, 6, 6), *random.uniform(0, 2, 3)], strict=True)
        )
        for choices in (4, 1000):
            found, plain = (
                guessing.pass_chances(kind(**params), [target], choices=choices)
                for kind in (Calibrated, EveryGuesser)
            )
            assert found == plain


def test_many_rules_at_once_get_the_figures_of_each_alone():
    def rules():
        random = np.random.default_rng(1)
        return [
            MasteryRule(Calibrated(**dict(zip(CURVE, random.uniform(-2, 4, 6), strict=True))), target)
            for target in (0.6, 0.8, 0.85, 0.85, 0.99)
        ]

    together, alone = rules(), rules()
    target_rules.fill_run_lengths(together)
    assert [vars(rule)["run_length"] for rule in together] == [rule.run_length for rule in alone]
    assert list(target_rules.pass_chances(together).values()) == list(map(guessing.pass_chance, alone))
