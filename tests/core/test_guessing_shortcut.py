import numpy as np
import pytest

from mastery_app.core import guessing
from mastery_app.core.criteria import Calibrated
from mastery_app.core.criteria.calibrated import CURVE, WEIGHTS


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
