from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import spearmanr

from mastery_app.core.agreement import Verdicts, agreement


def test_two_rules_are_compared_by_spearmans_correlation_with_ties():
    moments, estimates = np.random.default_rng(0).integers(0, 6, (2, 2, 40))
    one, other = (
        Verdicts([SimpleNamespace(moments=own, estimates=values / 5)])
        for own, values in zip(moments, estimates, strict=True)
    )
    found = agreement(one, other)
    assert found.moments == pytest.approx(spearmanr(*moments).statistic)
    assert found.estimates == pytest.approx(spearmanr(*estimates).statistic)
