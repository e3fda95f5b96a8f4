"""A simulated class, with the troubles of a real one. It only makes the LMS's own `Attempt` rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import exp
from random import Random

import numpy as np

from demo.content import COURSE, TOPICS
from demo.models import Attempt, Question
from mastery_app import api

# For a typical learner, in logits: the skill at the first question, and its gain with each answer.
LEARNING = {
    "times-tables": (3.2, 0.05),  # too easy
    "common-factors": (0.2, 0.3),
    "equivalent-fractions": (0.0, 0.32),
    "simplifying": (-0.2, 0.26),
    "adding": (-1.6, 0.17),  # hard: here learners get stuck
    "decimals": (0.3, 0.26),
    "multiplying": (0.0, 0.24),
    "percentages": (0.5, 0.0),  # its lesson teaches nothing
}
GUESS = 0.12
WEEKS = 6

# What the account "learner" has done: the topic, how many days ago, and the answers.
OWN_HISTORY = [
    ("times-tables", 24, "1111111111111111"),  # due for review by now
    ("common-factors", 15, "1011111111"),
    ("equivalent-fractions", 14, "0110111111"),
    ("common-factors", 6, "1111"),
    ("equivalent-fractions", 1.5, "10010"),  # slipped
    ("adding", 1.2, "010010001010"),  # stuck
    ("simplifying", 0.9, "010111"),
]


@dataclass
class Course:
    questions: dict[str, list[Question]]
    true_answers: dict[int, str]  # by question id: what a learner who knows would choose
    now: datetime
    random: Random = field(default_factory=lambda: Random(2017))

    def __post_init__(self) -> None:
        self.rules = {slug: api.get_rule(course=COURSE, component=slug) for slug in self.questions}
        self.difficulty = {pk: self.random.gauss(0, 0.35) for pk in self.true_answers}

    def attempt(self, user_id: int, question: Question, knows: bool, shown_at: datetime) -> Attempt:
        truth = self.true_answers[question.pk]
        mistakes = [choice for choice in question.choices if choice != truth]
        given = truth if knows else self.random.choices(mistakes, weights=(6, 1, 1))[0]  # one is the usual
        return Attempt(
            user_id=user_id,
            question_id=question.pk,
            given=given,
            correct=given == question.answer,
            shown_at=shown_at,
            answered_at=shown_at + timedelta(seconds=self.random.lognormvariate(2.5 if knows else 2.9, 0.4)),
        )

    def own_history(self, user_id: int) -> Iterator[Attempt]:
        unseen = {slug: iter(questions) for slug, questions in self.questions.items()}
        for slug, days, answers in OWN_HISTORY:
            for minute, answer in enumerate(answers):
                shown_at = self.now - timedelta(days=days, minutes=-minute)
                yield self.attempt(user_id, next(unseen[slug]), answer == "1", shown_at)


class SimulatedLearner:
    """Works through the topics that the gate opens, a sitting every few days, until today or giving up."""

    def __init__(self, course: Course, user_id: int) -> None:
        self.course, self.user_id, self.random = course, user_id, course.random
        self.talent = self.random.gauss(0, 0.6)
        self.pace = self.random.lognormvariate(0, 0.3)
        self.days_between = self.random.uniform(3.2, 7.5)
        self.clock = course.now - timedelta(weeks=WEEKS, days=-self.random.uniform(0, 8))
        gives_up = self.random.random() < 0.1
        self.last_day = course.now - timedelta(days=self.random.uniform(16, 32) if gives_up else 0.1)
        self.states = {slug: rule.criterion.start(1) for slug, rule in course.rules.items()}
        self.orders = {slug: self.random.sample(all_, len(all_)) for slug, all_ in course.questions.items()}
        self.answered = dict.fromkeys(course.questions, 0)
        self.mastered: list[str] = []

    def attempts(self) -> Iterator[Attempt]:
        while self.clock < self.last_day and (topics := self.open_topics()):
            slug = min(topics[:2], key=self.answered.__getitem__)
            yield from self.sitting(slug, self.random.randint(14, 22))
            if self.mastered and self.random.random() < 0.3:
                rust = 2.5 if self.talent < -0.3 else 0.0  # this is how mastery slips
                yield from self.sitting(self.random.choice(self.mastered[-3:]), 3, rust)
            self.clock += timedelta(days=self.days_between * self.random.uniform(0.6, 1.4))

    def open_topics(self) -> Sequence[str]:
        done = set(self.mastered)
        return [topic.slug for topic in TOPICS if topic.slug not in done and done.issuperset(topic.requires)]

    def sitting(self, slug: str, length: int, rust: float = 0.0) -> Iterator[Attempt]:
        rule, (start, gain) = self.course.rules[slug], LEARNING[slug]
        if slug == "adding" and self.talent < -0.85:
            gain = 0  # they have missed the idea, and more of the same does not help
        while length:
            question = self.orders[slug][self.answered[slug] % len(self.orders[slug])]
            skill = start + self.talent + gain * self.pace * self.answered[slug] - rust
            chance = GUESS + (0.98 - GUESS) / (1 + exp(self.course.difficulty[question.pk] - skill))
            attempt = self.course.attempt(self.user_id, question, self.random.random() < chance, self.clock)
            yield attempt
            self.clock, length = attempt.answered_at + timedelta(seconds=4), length - 1
            self.answered[slug] += 1
            value = np.array([float(attempt.correct)])
            self.states[slug] = rule.criterion.step(self.states[slug], value, np.zeros(1))
            if slug not in self.mastered and rule.is_met(rule.criterion.estimate(self.states[slug])[0]):
                self.mastered.append(slug)
                length = self.random.choice([0, 2, 3, 5])  # most go on for a little
