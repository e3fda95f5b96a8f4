"""Fill a course with simulated learners."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.catalog import setup, tags
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.simulation import HORIZON, Learners, simulate
from mastery_app.core.training import as_named
from mastery_app.models import Answer, Component, Course
from mastery_app.progress import replay
from mastery_app.rules import backends
from mastery_app.storage import bulk, locks

ORIGIN = "simulated"
MOST_ANSWERS = 10_000_000


@dataclass(frozen=True)
class Plan:
    scenarios: Mapping[str, Learners]  # by component key
    learners: int
    answers: int = HORIZON
    stop_at_mastery: bool = False
    dropout: float = 0.0
    seed: int = 0


def fill(course_key: str, plan: Plan) -> int:
    """Write all of the answers or none, and return their number. They have no times, and send no signals."""
    if len(plan.scenarios) * plan.learners * plan.answers > MOST_ANSWERS:
        raise InvalidInputError({"learners": _("One run simulates at most %d answers.") % MOST_ANSWERS})
    for key in plan.scenarios:
        inputs.valid_key("scenario", f"{key}-{plan.answers}")  # the longest item key
    return setup.in_course(inputs.valid_key("course", course_key), lambda course: _fill(course, plan))


def _fill(course: Course, plan: Plan) -> int:
    locks.lock_whole_course(course)
    earlier = Answer.objects.filter(learner__course=course)
    if earlier.exclude(origin=ORIGIN).exists():
        problem = _("It has real answers, and simulated ones would distort its reports. Name a new course.")
        raise InvalidInputError({"course": problem})
    ids = catalog.ensure_components(course, plan.scenarios)
    components = Component.objects.in_bulk(ids.values())
    if taken := course.components.filter(pk__in=components, tags__item__answers__isnull=False).first():
        problem = _("The component %r has answers already. Name another, as in other=B1.") % taken.key
        raise InvalidInputError({"scenario": problem})
    names = [f"{ORIGIN}-{number}" for number in range(1, plan.learners + 1)]
    learners = np.array([*map(catalog.ensure_outside_learners(course, names).get, names)])
    rng, written = np.random.default_rng(plan.seed), 0
    for key, scenario in plan.scenarios.items():
        stop_at = backends.rule_for(components[ids[key]].rule_digest) if plan.stop_at_mastery else None
        cohort = simulate(
            scenario, plan.learners, seed=rng, answers=plan.answers, stop_at=stop_at, dropout=plan.dropout
        )
        sequences, scores = cohort.observed()
        names = [f"{key}-{number}" for number in range(1, plan.answers + 1)]
        items = np.array([*map(catalog.ensure_items(course, names).get, names)])
        tags.add_named((item, ids[key]) for item in items.tolist())
        # Each learner starts at another item, so that no item looks hard for coming first.
        asked = items[(sequences.owner + sequences.position) % plan.answers]
        rows = zip(learners[sequences.owner].tolist(), asked.tolist(), scores.tolist(), strict=True)
        named = as_named([ids[key]])
        bulk.insert_rows(
            Answer,
            ("learner", "item", "score", "hints", "named", "retracted", "origin"),
            ((*row, 0, named, False, ORIGIN) for row in rows),
        )
        written += len(scores)
    replay.replay(components.values(), notify=False)
    return written
