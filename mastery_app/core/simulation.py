"""Simulated learners, whose true moment of mastery is known (Pelánek and Řihák 2017, Table 1)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import Bools, Floats, Ints, sigmoid
from mastery_app.core.criteria import KnowledgeTracing
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.i18n import gettext, gettext_noop
from mastery_app.core.parameters import Backend, Number
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace

HORIZON = 50
TARGET_ACCURACY = 0.95


@dataclass(frozen=True)
class Luck:
    """The uniform random numbers behind a cohort, with a column per learner.

    Two scenarios that share them differ by their parameters alone.
    """

    traits: Floats  # two rows
    answers: Floats  # a row per answer; chances are worked out as precisely as these are
    seed: int  # for what few scenarios need

    @classmethod
    def drawn(cls, learners: int, answers: int, rng: np.random.Generator) -> "Luck":
        return cls(rng.random((2, learners)), rng.random((answers, learners)), int(rng.integers(2**32)))

    @cached_property
    def steps(self) -> Floats:
        """Each answer's number, as a column."""
        return np.arange(len(self.answers), dtype=self.answers.dtype)[:, None]

    @cached_property
    def normal_traits(self) -> Floats:
        from scipy.special import ndtri  # a web process starts without scipy

        return np.asarray(ndtri(self.traits), dtype=self.answers.dtype)


class Learners(Backend, ABC):
    """A population of learners. One with its parameters set is a scenario."""

    @abstractmethod
    def chances(self, luck: Luck) -> Floats:
        """Of being right, by answer and learner."""

    @abstractmethod
    def true_moments(self, luck: Luck, target: float) -> Ints:
        """Each learner's first answer with true mastery, from 0."""


class BktLearners(Learners):
    """Learners who go from not knowing to knowing in one step."""

    name = "bkt"
    label = gettext_noop("Sudden learning (BKT)")
    parameters = {
        name: KnowledgeTracing.parameters[name] for name in ("init", "learn", "slip", "guess", "forget")
    }

    def chances(self, luck: Luck) -> Floats:
        learn, slip, guess, forget = (self.params[name] for name in ("learn", "slip", "guess", "forget"))
        moments = self.true_moments(luck).astype(luck.steps.dtype)
        known = luck.steps >= moments
        if forget:
            changes = np.random.default_rng(luck.seed).random(known.shape)
            for step in range(1, len(known)):
                knows = np.where(known[step - 1], changes[step] >= forget, changes[step] < learn)
                np.copyto(known[step], knows, where=step > moments)
        return np.asarray(guess + (1 - slip - guess) * known.astype(moments.dtype))

    def true_moments(self, luck: Luck, target: float = TARGET_ACCURACY) -> Ints:
        unlearned = (1 - self.params["init"]) * (1 - self.params["learn"]) ** np.arange(len(luck.answers))
        return (1 - unlearned).searchsorted(luck.traits[0], side="right")


class LogisticLearners(Learners):
    """Learners whose skill, in logits, grows by their own amount with each answer."""

    name = "logistic"
    label = gettext_noop("Gradual learning (logistic)")
    parameters = {
        "skill": Number(gettext_noop("Mean skill at the start"), default=-1.0, minimum=-20, maximum=20),
        "skill_spread": Number(gettext_noop("Spread of the skill"), default=1.0, minimum=0, maximum=20),
        "gain": Number(gettext_noop("Mean gain per answer"), default=0.4, minimum=-20, maximum=20),
        "gain_spread": Number(gettext_noop("Spread of the gain"), default=0.0, minimum=0, maximum=20),
    }

    def chances(self, luck: Luck) -> Floats:
        return sigmoid(self._logits(luck))

    def true_moments(self, luck: Luck, target: float) -> Ints:
        from scipy.special import logit

        return np.count_nonzero(self._logits(luck) <= float(logit(target)), axis=0)

    def _logits(self, luck: Luck) -> Floats:
        skill = self.params["skill"] + self.params["skill_spread"] * luck.normal_traits[0]
        gain = np.maximum(0, self.params["gain"] + self.params["gain_spread"] * luck.normal_traits[1])
        return np.asarray(skill + luck.steps * gain)


SCENARIOS: dict[str, Learners] = {
    "B1": BktLearners(init=0.15, learn=0.35, slip=0.18, guess=0.25),
    "B2": BktLearners(init=0.25, learn=0.08, slip=0.12, guess=0.3),
    "B3": BktLearners(init=0.1, learn=0.2, slip=0.1, guess=0.15),
    "B4": BktLearners(init=0.1, learn=0.3, slip=0.4, guess=0.05),
    "B5": BktLearners(init=0.05, learn=0.1, slip=0.06, guess=0.2),
    "B6": BktLearners(init=0.1, learn=0.05, slip=0.1, guess=0.5),
    "L1": LogisticLearners(skill=-1.0, skill_spread=1.0, gain=0.4),
    "L2": LogisticLearners(skill=-0.4, skill_spread=2.0, gain=0.1),
    "L3": LogisticLearners(skill=-2.0, skill_spread=2.0, gain=0.15),
    "L4": LogisticLearners(skill=0.0, skill_spread=0.7, gain=0.15, gain_spread=0.1),
    "L5": LogisticLearners(skill=-2.0, skill_spread=1.3, gain=0.45, gain_spread=0.15),
    "L6": LogisticLearners(skill=-0.7, skill_spread=1.5, gain=0.6, gain_spread=0.3),
}


def read_scenario(text: str) -> tuple[str, Learners]:
    """Read `B2` or `bkt:init=0.2,learn=0.1`. Either may follow a name of its own, as in `fractions=B2`."""
    head, _, settings = text.partition(":")
    name, _, kind = (part.strip() for part in head.rpartition("="))
    kinds = {each.name: each for each in (BktLearners, LogisticLearners)}
    if kind.upper() in SCENARIOS and not settings:
        return name or kind.upper(), SCENARIOS[kind.upper()]
    if kind.lower() not in kinds:
        problem = gettext(
            "Expected one of %(known)s, or bkt:NAME=VALUE,… or logistic:NAME=VALUE,…, not %(text).80r."
        )
        raise InvalidInputError({"scenario": problem % {"known": ", ".join(SCENARIOS), "text": text}})
    try:
        pairs = (pair.split("=") for pair in settings.split(",") if settings)
        params = {key.strip(): float(value) for key, value in pairs}
    except ValueError:
        problem = gettext(
            "Expected NAME=NUMBER pairs with decimal points and commas between them, not %.80r."
        )
        raise InvalidInputError({"scenario": problem % settings}) from None
    return name or text, kinds[kind.lower()](**params)


@dataclass(frozen=True)
class Cohort:
    """Simulated answers, with a row per learner and a column per answer."""

    chances: Floats
    correct: Bools
    true_moments: Ints  # the first answer given with true mastery, from 0; the row's length if none is
    lengths: Ints  # how many of the row's answers the learner stayed to give

    def observed(self) -> tuple[Sequences, Floats]:
        """What a course would have logged: the sequences and their scores."""
        given = np.arange(self.correct.shape[1]) < self.lengths[:, None]
        return Sequences(self.lengths), self.correct[given].astype(np.float64)


def simulate(
    scenario: Learners,
    learners: int,
    *,
    seed: int | np.random.Generator = 0,
    answers: int = HORIZON,
    stop_at: MasteryRule | None = None,
    dropout: float = 0.0,
    target: float = TARGET_ACCURACY,
) -> Cohort:
    """Draw a cohort. Learners stop on meeting `stop_at`, and leave after an answer with chance `dropout`.

    For one seed the answers are the same whoever stops, so a cohort can be compared with its full self.
    """
    rng = np.random.default_rng(seed)
    luck = Luck.drawn(learners, answers, rng)
    chances, true_moments = scenario.chances(luck), scenario.true_moments(luck, target)
    correct = (luck.answers < chances).T
    lengths = np.full(learners, answers)
    if stop_at is not None:
        scores = correct.ravel().astype(np.float64)
        values = stop_at.value(scores, np.full_like(scores, np.nan), np.zeros_like(scores))
        trace = Trace(stop_at.criterion, Sequences(lengths), values)
        lengths = trace.moments([stop_at.threshold], never=answers - 1)[:, 0] + 1
    if dropout:
        lengths = np.minimum(lengths, rng.geometric(dropout, learners))
    return Cohort(chances.T, correct, true_moments, lengths)
