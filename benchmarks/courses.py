"""Simulated courses for benchmarks to work on."""

from dataclasses import dataclass

import numpy as np
from django.db import connection, transaction

from mastery_app import catalog
from mastery_app.catalog import tags
from mastery_app.core.arrays import Floats, Ints, ranges, sigmoid
from mastery_app.models import Answer, Course
from mastery_app.progress import replay
from mastery_app.storage import bulk

ITEMS_PER_COMPONENT = 40
_START = 1_740_000_000_000_000


@dataclass(frozen=True)
class Answers:
    """Everything is numbered from 0. Rows are sorted by learner, component and time."""

    learner: Ints
    component: Ints
    item: Ints
    score: Floats
    at: Ints


def simulate(
    answers: int, learners: int, components: int, *, mean_length: float = 10, seed: int = 0
) -> Answers:
    """Learners who improve with practice, each on some components for a random while."""
    random = np.random.default_rng(seed)
    possible = learners * components
    pairs = np.sort(random.choice(possible, min(round(answers / mean_length), possible), replace=False))
    shares = random.gamma(2, size=len(pairs))
    lengths = 1 + random.multinomial(answers - len(pairs), shares / shares.sum())
    learner, component = np.divmod(np.repeat(pairs, lengths), components)
    attempt = ranges(np.zeros_like(lengths), lengths)
    item = component * ITEMS_PER_COMPONENT + (learner + attempt) % ITEMS_PER_COMPONENT
    skill = random.normal(size=learners)[learner] + attempt * random.uniform(0.05, 0.4, components)[component]
    skill -= random.normal(0, 0.5, components)[component]
    difficulty = random.normal(0, 0.6, components * ITEMS_PER_COMPONENT)[item]
    score = (random.random(answers) < sigmoid(skill - difficulty)).astype(np.float64)
    at = _START + (component * 86_400 + attempt * 120 + learner) * 1_000_000
    return Answers(learner, component, item, score, at)


def analyse_tables() -> None:
    """As autovacuum would have by nightfall."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def store(key: str, answers: Answers, items_each: int = ITEMS_PER_COMPONENT) -> Course:
    """Write the answers and their progress straight into a new course."""

    def ids(found: dict[str, int], keys: list[str]) -> Ints:
        return np.array([found[key] for key in keys])

    with transaction.atomic():
        course = catalog.locked_course(key)
        names = [f"learner{n}" for n in range(answers.learner.max() + 1)]
        learners = ids(catalog.ensure_outside_learners(course, names), names)
        names = [f"component{n}" for n in range(answers.component.max() + 1)]
        components = ids(catalog.ensure_components(course, names), names)
        names = [f"item{n}" for n in range(len(components) * items_each)]
        items = ids(catalog.ensure_items(course, names), names)
        tags.add_named(zip(items.tolist(), components.repeat(items_each).tolist(), strict=True))
        columns = learners[answers.learner], items[answers.item], answers.score, answers.at
        bulk.insert_rows(
            Answer,
            ("learner", "item", "score", "at", "hints", "named", "retracted", "origin"),
            ((*row, 0, "", False, "") for row in zip(*(column.tolist() for column in columns), strict=True)),
        )
        replay.replay(course.components.all(), notify=False)
    analyse_tables()
    return course
