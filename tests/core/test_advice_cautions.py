import pytest

from mastery_app.core import advice_words


@pytest.mark.parametrize(
    ("confidence", "score", "expected"),
    [(0.99, 0.9, []), (0.0, 0.98, ["probably no better"]), (0.99, 0.65, ["No threshold mends"])],
)
def test_an_offer_comes_with_what_speaks_against_it(confidence, score, expected):
    found = advice_words.cautions(
        {"confidence": confidence, "offered": {"score": score}, "current": {"score": 0.68}}
    )
    assert len(found) == len(expected)
    assert all(words in sentence for words, sentence in zip(expected, found, strict=True))
