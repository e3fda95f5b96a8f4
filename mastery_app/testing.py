"""Contract tests for the authors of criteria and answer values. Call them from your own tests."""

from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats
from mastery_app.core.criteria import Criterion
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.values import AnswerValue

__all__ = ["check_answer_value", "check_criterion"]


def _require(holds: object, promise: str) -> None:
    # Not `assert`, which `python -O` removes.
    if not holds:
        raise AssertionError(promise)


def _frozen(array: Floats) -> Floats:
    array = array.copy()
    array.flags.writeable = False
    return array


def _check_identity(backend: Criterion | AnswerValue) -> None:
    _require(getattr(backend, "name", "").isidentifier(), "`name` must be an identifier, such as 'my_rule'.")
    _require(getattr(backend, "label", ""), "`label` must say what it is, for the admin's menu.")


def check_criterion(kind: type[Criterion] | Criterion, /, **params: Any) -> None:
    """Check that a criterion keeps the contract on which live answers, replays and reports rely.

    Args:
        kind: Your subclass of `Criterion`, or an instance of it.
        **params: The parameters to try it with. The others take their defaults.

    Raises:
        AssertionError: It breaks the contract, for example by changing its arguments, by giving many learners
            other estimates than each alone, or by letting wrong answers reach mastery. The message says how.
    """
    criterion = kind if isinstance(kind, Criterion) else kind(**params)
    _check_identity(criterion)
    threshold = criterion.threshold.default
    _require(criterion.describe(threshold).strip(), "`describe` must return a sentence.")
    grid = list(criterion.threshold_grid())
    _require(grid, "`threshold_grid` must offer at least one threshold.")
    for value in (threshold, *grid):
        try:
            criterion.threshold.clean(value)
        except ValueError as error:
            raise AssertionError(
                f"The default threshold and the grid must be within bounds. {error}"
            ) from error

    _check_arrays_equal_single_learners(criterion)

    rule = MasteryRule(criterion, threshold)
    _require(
        rule.answers_needed(value=0.0) is None, "Wrong answers alone must not meet the default threshold."
    )
    _require(rule.run_length, "Enough correct answers must meet the default threshold.")


def _check_arrays_equal_single_learners(criterion: Criterion) -> None:
    random = np.random.default_rng(0)
    sequences = Sequences([1, 40, 7, 300, 7, 2])
    values = random.choice([0.0, 0.35, 0.5, 1.0, 1.0, 1.0], sequences.ends[-1])
    difficulties = random.normal(size=len(values))
    alone = []
    for start, end in zip(sequences.starts, sequences.ends, strict=True):
        state = criterion.start(1)
        for answer in range(start, end):
            difficulty = _frozen(difficulties[answer : answer + 1])
            state, *others = (
                _step(criterion, state, value, difficulty) for value in (values[answer], 1.0, 0.0)
            )
            right, wrong = (criterion.estimate(other)[0] for other in others)
            _require(right >= wrong - 1e-12, "A right answer must not leave the estimate below a wrong one.")
            alone.append(criterion.estimate(state)[0])
    together = Trace(criterion, sequences, values, difficulties).estimates
    _require(
        np.allclose(together, alone, rtol=0, atol=1e-11),
        "A learner's estimate must depend on their own state and answer alone, and on nothing random.",
    )


def _step(criterion: Criterion, state: Floats, value: float, difficulty: Floats) -> Floats:
    try:
        after = criterion.step(_frozen(state), _frozen(np.array([value])), difficulty)
    except ValueError as error:
        raise AssertionError(f"`step` must work on arrays and leave them unchanged: {error}") from error
    _require(np.shape(after) == state.shape, "`step` must return a state of the shape that it was given.")
    estimate = criterion.estimate(_frozen(after))
    _require(np.shape(estimate) == (1,), "`estimate` must return one number per learner.")
    _require(np.isfinite(estimate).all(), "An estimate must be a finite number.")
    return np.asarray(after, dtype=np.float64)


def check_answer_value(kind: type[AnswerValue], /, **params: Any) -> None:
    """Check that an answer value keeps the contract.

    Args:
        kind: Your subclass of `AnswerValue`.
        **params: The parameters to try it with. The others take their defaults.

    Raises:
        AssertionError: A value lies outside 0 to 1, a wrong answer is worth something, or one answer's value
            depends on another. The message says which.
    """
    step = kind(**params)
    _check_identity(step)
    _require(step.describe().strip(), "`describe` must return a sentence.")
    grid = np.meshgrid([0.0, 0.4, 1.0], [np.nan, 0.0, 5.0, 1e6], [0.0, 1.0, 50.0])
    score, response_time, hints = (_frozen(axis.ravel()) for axis in grid)
    value = step.apply(score, response_time, hints)
    _require(np.shape(value) == score.shape, "`apply` must return one value per answer.")
    _require(((value >= 0) & (value <= 1)).all(), "A value must lie in [0, 1], also where the time is NaN.")
    _require(not value[score == 0].any(), "A wrong answer must stay worth 0.")
    alone = [step.apply(score[[row]], response_time[[row]], hints[[row]])[0] for row in range(len(score))]
    _require(np.allclose(value, alone), "An answer's value must not depend on the other answers.")
