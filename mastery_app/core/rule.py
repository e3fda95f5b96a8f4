"""A whole mastery rule: criterion, threshold, answer values, retry interval and levels."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria import Criterion
from mastery_app.core.errors import InvalidInputError, RuleError
from mastery_app.core.i18n import gettext, gettext_noop, ngettext, number
from mastery_app.core.parameters import Backend, Number, clean_all
from mastery_app.core.values import AnswerValue, ResponseTime

RETRY_INTERVAL = Number(
    gettext_noop("Retry interval in seconds"),
    default=3600,
    minimum=0,
    maximum=366 * 86_400,
    help=gettext_noop(
        "Another try at a question within this time of the last counted one is not counted. A drill sets 0."
    ),
)
DIFFICULTY = Number(gettext_noop("Difficulty"), default=0, minimum=-20, maximum=20)
MAX_LEVELS = 10
MAX_LEVEL_NAME = 50
# A run of equal answers that has not met the threshold by then is taken never to.
LONGEST_RUN = 2000
LONG_RUN = 25

B = TypeVar("B", bound=Backend)


@dataclass(frozen=True, eq=False)
class MasteryRule:
    """What it takes to master a component.

    Attributes:
        criterion: What turns the answers into an estimate. It has a `name` and `params`.
        threshold: The estimate at which the component is mastered.
        values: What changes the worth of each answer before the criterion sees it.
        retry_interval: For how many seconds another try at an item is not counted.
        levels: The estimate at which each level starts, by its name.
        difficulties: Each item's difficulty, by its key.
    """

    criterion: Criterion
    threshold: float
    values: tuple[AnswerValue, ...] = ()
    retry_interval: float = RETRY_INTERVAL.default
    levels: Mapping[str, float] = field(default_factory=dict)  # lowest first
    difficulties: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_spec(
        cls,
        spec: Mapping[str, Any],
        criteria: Mapping[str, type[Criterion]],
        values: Mapping[str, type[AnswerValue]],
    ) -> "MasteryRule":
        """Read the plain data that `spec()` writes. All but the criterion's name may be left out."""
        kind = _named(criteria, spec.get("criterion"), "criterion")
        problems: dict[str, str] = {}
        parts: dict[str, Any] = {}
        readers: dict[str, Callable[[], object]] = {
            "criterion": lambda: kind(**_mapping(spec, "params")),
            "threshold": lambda: kind.threshold.clean(_given(spec, "threshold", kind.threshold)),
            "values": lambda: _steps(_mapping(spec, "values"), values),
            "retry_interval": lambda: RETRY_INTERVAL.clean(_given(spec, "retry_interval", RETRY_INTERVAL)),
            "levels": lambda: _levels(_mapping(spec, "levels"), kind.level_scale()),
            "difficulties": lambda: _numbers(_mapping(spec, "difficulties"), DIFFICULTY),
        }
        for name, read in readers.items():
            try:
                parts[name] = read()
            except InvalidInputError as error:
                problems |= error.problems
            except ValueError as error:
                problems[name] = str(error)
        for name in spec.keys() - {*readers, "params"}:
            problems[name] = gettext("A rule has no such part.")
        if problems:
            raise InvalidInputError(problems)
        return cls(**parts)

    def spec(self) -> dict[str, Any]:
        """The rule as plain data, under the names that `set_rule` takes."""
        return {
            "criterion": self.criterion.name,
            "params": dict(self.criterion.params),
            "threshold": self.threshold,
            "values": {step.name: dict(step.params) for step in self.values},
            "retry_interval": float(self.retry_interval),
            "levels": dict(self.levels),
            "difficulties": dict(self.difficulties),
        }

    def value(self, score: Floats, response_time: Floats, hints: Floats) -> Floats:
        for step in self.values:
            with step.running():
                score = step.apply(score, response_time, hints)
        return score

    def is_met(self, estimate: float) -> bool:
        """Whether an estimate reaches the threshold."""
        return estimate >= self.threshold - TOLERANCE

    def level(self, estimate: float) -> str | None:
        """The highest level that the estimate has reached."""
        return next(
            (name for name, at in reversed([*self.levels.items()]) if estimate >= at - TOLERANCE), None
        )

    def answers_needed(
        self, state: Floats | None = None, value: float = 1.0, mark: float | None = None
    ) -> int | None:
        """How many more answers of this value meet the threshold, or `mark`; None if no number does."""
        mark = self.threshold if mark is None else mark
        with self.criterion.running():
            state = self.criterion.start(1) if state is None else state
            values, difficulty = np.array([value]), np.zeros(1)
            for count in range(1, LONGEST_RUN + 1):
                state, before = self.criterion.step(state, values, difficulty), state
                if self.criterion.estimate(state)[0] >= mark - TOLERANCE:
                    return count
                if np.array_equal(state, before):
                    break
        return None

    @cached_property
    def run_length(self) -> int | None:
        """Correct answers in a row that take a new learner to mastery."""
        return self.answers_needed()

    @cached_property
    def initial_estimate(self) -> float:
        return float(self.criterion.estimate(self.criterion.start(1))[0])

    @cached_property
    def empty_at(self) -> float:
        """The estimate at which the bar starts: a new learner's, or the most that wrong answers add to it."""
        return self._best_by_missing(self.criterion.start(1))

    def place(self, estimate: float) -> float:
        """Where an estimate lies on the bar, from 0 to 1."""
        if estimate <= self.empty_at + TOLERANCE:
            return 0.0
        return (
            1.0
            if estimate >= self.threshold
            else (estimate - self.empty_at) / (self.threshold - self.empty_at)
        )

    def filled(self, estimate: float, state: Floats) -> float:
        """How full a learner's bar is. It holds what a wrong answer would add, so none lengthens it."""
        with suppress(RuleError):  # a third party's criterion may fail on answers that nobody gave
            estimate = self._best_by_missing(state) if self._misses_can_raise else estimate
        return self.place(estimate)

    def _best_by_missing(self, state: Floats) -> float:
        best, nothing = -np.inf, np.zeros(1)
        with self.criterion.running():
            for _count in range(LONGEST_RUN):
                if not (estimate := float(self.criterion.estimate(state)[0])) > best:
                    break
                best, state = estimate, self.criterion.step(state, nothing, nothing)
        return best

    @cached_property
    def _misses_can_raise(self) -> bool:
        """Above `empty_at`, in any start of six answers. Most rules are so spared a step for each bar."""
        starts = np.array(list(product([0.0, 1.0], repeat=6))).T
        with self.criterion.running():
            state = self.criterion.start(starts.shape[1])
            for values in starts:
                before = np.maximum(self.criterion.estimate(state), self.empty_at)
                state = self.criterion.step(state, values, np.zeros_like(values))
                if (self.criterion.estimate(state) > before + TOLERANCE)[values == 0].any():
                    return True
        return False

    def with_levels_of(self, other: "MasteryRule") -> "MasteryRule":
        """Each level keeps its place on the bar. One that this scale has no room for is dropped."""
        if not other.levels:
            return replace(self, levels={})
        scale, levels = self.criterion.level_scale(), dict[str, float]()
        for name, start in other.levels.items():
            moved = round(self._from_scale_of(other, start), 0 if scale.whole else 4)
            with suppress(ValueError):
                if moved not in levels.values():
                    levels[name] = scale.clean(moved)
        return replace(self, levels=levels)

    def _from_scale_of(self, other: "MasteryRule", estimate: float) -> float:
        empty_at = min(self.empty_at, self.threshold)
        if estimate <= other.threshold:
            if place := other.place(estimate):
                return empty_at + place * (self.threshold - empty_at)
            return empty_at * estimate / other.empty_at if other.empty_at > 0 else empty_at
        # Beyond mastery, a share has only the room up to 1.
        beyond = (estimate - other.threshold) / max(other._room_above(), TOLERANCE)
        return self.threshold + beyond * self._room_above()

    def _room_above(self) -> float:
        return 1 - self.threshold if self.criterion.threshold.maximum <= 1 else self.threshold

    @cached_property
    def tried(self) -> "MasteryRule":
        """Itself, once it has run and described itself without a `RuleError`."""
        _ = self.summary(), self.details(), self.empty_at
        return self

    def ensure_sound(self) -> None:
        """Refuse a rule that cannot run, or that wrong answers alone would meet."""
        if count := self.tried.answers_needed(value=0.0):
            problem = ngettext(
                "Wrong answers alone would meet this rule, after %d answer.",
                "Wrong answers alone would meet this rule, after %d answers.",
                count,
            )
            raise InvalidInputError({"threshold": problem % count})

    def summary(self) -> str:
        """The rule in a teacher's words."""
        if self.run_length is None:
            return gettext("No run of correct answers is enough")
        with self.criterion.running():
            words = {"rule": self.criterion.headline(self.threshold), "count": self.run_length}
        if self.criterion.headline_counts or self.run_length == 1:
            return str(words["rule"])
        if self.difficulties:  # hard questions make it fewer
            return gettext("%(rule)s, after about %(count)d answers if all are correct") % words
        return gettext("%(rule)s, after at least %(count)d answers") % words

    def details(self) -> list[str]:
        """The sentences that tell a learner how the rule works."""
        with self.criterion.running():
            sentences = [self.criterion.describe(self.threshold), *(step.describe() for step in self.values)]
        if self.retry_interval:
            sentences.append(
                gettext("Another try at the same question within %s min is not counted.")
                % number(round(self.retry_interval / 60, 2))
            )
        return sentences

    def lack_of_questions(self, questions: int) -> list[str]:
        """A warning, if a topic with so many questions cannot be mastered in one sitting."""
        if not (self.retry_interval and 0 < questions < (self.run_length or 0)):
            return []
        problem = ngettext(
            "This topic has only %(questions)d question so far, and the rule needs %(needed)d correct "
            "answers, so nobody can master it in one sitting.",
            "This topic has only %(questions)d questions so far, and the rule needs %(needed)d correct "
            "answers, so nobody can master it in one sitting.",
            questions,
        )
        return [problem % {"questions": questions, "needed": self.run_length}]

    def warnings(self) -> list[str]:
        """Reasons why learners could hardly reach this rule, whatever the course."""
        if self.run_length is None:
            return [gettext("Nobody can reach this threshold, even with every answer correct.")]
        found = []
        if self.run_length > LONG_RUN:
            found.append(gettext("Few learners will give %d correct answers in a row.") % self.run_length)
        for step in self.values:
            if isinstance(step, ResponseTime):
                typical = self.value(np.ones(1), np.array([step.params["median"]]), np.zeros(1))[0]
                if self.answers_needed(value=typical) is None:
                    found.append(
                        gettext(
                            "A correct answer at the typical speed is worth %s, so a typical learner never "
                            "reaches this threshold."
                        )
                        % number(typical)
                    )
        return found


def _named(known: Mapping[str, type[B]], name: object, part: str) -> type[B]:
    if isinstance(name, str) and name in known:
        return known[name]
    problem = gettext("Unknown name %(name).80r. The known ones are: %(known)s.")
    raise InvalidInputError({part: problem % {"name": name, "known": ", ".join(known)}})


def _steps(given: Mapping[str, Any], known: Mapping[str, type[AnswerValue]]) -> tuple[AnswerValue, ...]:
    # Steps run in the order of their registration: a database may reorder the keys of stored JSON.
    steps = {name: _named(known, name, "values")(**_mapping(given, name)) for name in given}
    return tuple(steps[name] for name in known if name in steps)


def _given(spec: Mapping[str, Any], name: str, parameter: Number) -> object:
    return parameter.default if spec.get(name) is None else spec[name]


def _mapping(spec: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    part = {} if spec.get(name) is None else spec[name]
    if isinstance(part, Mapping) and all(isinstance(key, str) for key in part):
        return part
    raise InvalidInputError({name: gettext("Expected a mapping by name.")})


def _numbers(given: Mapping[str, Any], parameter: Number) -> dict[str, float]:
    try:
        return clean_all(dict.fromkeys(given, parameter), given)
    except InvalidInputError as error:
        raise ValueError(str(error)) from None


def _levels(given: Mapping[str, Any], threshold: Number) -> dict[str, float]:
    levels = _numbers(given, threshold)
    if len(levels) > MAX_LEVELS or len(set(levels.values())) < len(levels):
        raise ValueError(gettext("A rule has at most %d levels, each with its own threshold.") % MAX_LEVELS)
    if not all(name.strip() and name.isprintable() and len(name) <= MAX_LEVEL_NAME for name in levels):
        raise ValueError(gettext("A level's name has 1 to %d printable characters.") % MAX_LEVEL_NAME)
    return dict(sorted(levels.items(), key=lambda level: level[1]))
