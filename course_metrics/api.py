"""The public Python API.

As in `mastery_app.api`, things are known by the host's own keys, someone is named by `user`, by `learner`
(an outside id) or by both, and bad input raises `InvalidInputError` and writes nothing.

The functions that record are safe inside your transaction. They wait for no lock there: what cannot be
written at once follows your commit.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from course_metrics import inputs
from course_metrics.core.activity import Activity
from course_metrics.core.quantities import Quantity
from course_metrics.core.simulation import Calendar, Fault
from course_metrics.script import tracking_script
from course_metrics.services import adaptive, clicks, external, outlines, recommendations, retakes, simulation
from course_metrics.services.recommendations import NextUnit
from mastery_app.catalog import setup
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Key, person, valid_key
from mastery_app.models import Course

__all__ = [
    "Activity",
    "InvalidInputError",
    "NextUnit",
    "Quantity",
    "finish_unit",
    "get_outline",
    "get_recommendation",
    "record_events",
    "record_quantity",
    "record_recommendation",
    "set_adaptive_path",
    "set_outline",
    "set_quantity",
    "simulate_cohort",
    "tracking_script",
]

logger = logging.getLogger(__name__)


def _set_up(course: Key, store: Any, value: object) -> None:
    setup.in_course(valid_key("course", course), lambda locked: store(locked, value))


def set_outline(*, course: Key, units: Iterable[Mapping[str, Any]]) -> None:
    """Replace the outline. Whatever leaves it keeps its events, which count again if it returns.

    A unit has a `key`, and may have a `title`, `slides` and `items` (the keys of its quiz). A slide is a key,
    or has a `key` and may have a `title`, a `kind` ("text" or "video"), `expected_seconds` and a `url`.
    """
    _set_up(course, outlines.store, inputs.outline(units))


def get_outline(*, course: Key) -> list[dict[str, Any]]:
    """The units as `set_outline` takes them. Reading creates nothing."""
    found = Course.objects.filter(key=valid_key("course", course)).first()
    return outlines.read(found) if found else []


def record_events(
    *, user: Any = None, learner: Key | None = None, course: Key, events: Iterable[Mapping[str, Any]]
) -> int | None:
    """Log events, and return how many were new, or None if they follow your commit.

    Each has an `id`, which makes a repeat harmless, and a `type`. It may have `at` (by default, now),
    `slide`, `unit`, `tab` and a video's `position` in seconds, or for a seek `from` and `to`.
    """
    return clicks.record(inputs.clicks(person(user=user, learner=learner, course=course), events))


def record_recommendation(
    *, user: Any = None, learner: Key | None = None, course: Key, unit: Key, at: datetime | None = None
) -> None:
    """Note that your own logic sent someone to a unit. Note every step, the first and the plain ones too."""
    who = person(user=user, learner=learner, course=course)
    recommendations.record(inputs.at_unit(who, unit=unit, at=at))


def set_adaptive_path(
    *,
    course: Key,
    diagnostic: Key | None = None,
    placement: Mapping[Key, float] | None = None,
    basis: str = "grade",
    pass_mark: float = 0.6,
    max_repeats: int | None = None,
) -> list[str]:
    """Say how `finish_unit` decides. Set the outline first.

    `placement` gives, by unit, the grade on the `diagnostic` unit's quiz from which a learner starts there.
    By default the later units with a quiz share the grades equally. Any other unit is repeated while its
    grade, or with `basis="mastery"` the share of its components that are mastered, is below `pass_mark`.

    Returns, and logs, a warning for each quiz that is too short to be passed by mastery at one attempt.
    """
    options = {name: value for name, value in locals().items() if name != "course"}
    _set_up(course, adaptive.configure, inputs.adaptive_path(options))
    warnings = retakes.short_quizzes(Course.objects.get(key=valid_key("course", course)))
    for warning in warnings:
        logger.warning("Course %r: %s", course, warning)
    return warnings


def finish_unit(
    *, user: Any = None, learner: Key | None = None, course: Key, unit: Key, at: datetime | None = None
) -> NextUnit:
    """Choose and record someone's next unit. Call it once the answers to this unit's quiz are recorded.

    Inside a transaction the reason may be "queued": ask `get_recommendation` after the commit.
    """
    who = person(user=user, learner=learner, course=course)
    return adaptive.finish_unit(inputs.at_unit(who, unit=unit, at=at))


def get_recommendation(*, user: Any = None, learner: Key | None = None, course: Key) -> NextUnit:
    """Where someone was last sent: at first the first unit, and at the end none. Reading creates nothing."""
    return recommendations.latest(person(user=user, learner=learner, course=course))


def set_quantity(
    *,
    course: Key,
    quantity: Key,
    label: str | None = None,
    category: str | None = None,
    maximum: float | None = None,
) -> None:
    """Create an external quantity, or change what is given.

    `category` is "behavioural", "performance" or "navigation". `maximum` counts as full marks.
    """
    changes = inputs.quantity({"label": label, "category": category, "maximum": maximum})
    _set_up(course, partial(external.declare, valid_key("quantity", quantity)), changes)


def record_quantity(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    quantity: Key,
    value: float,
    at: datetime | None = None,
) -> None:
    """Set someone's value of an external quantity, 0 or more. The one with the newest `at` stands."""
    who = person(user=user, learner=learner, course=course)
    external.record(inputs.measurement(who, quantity=quantity, value=value, at=at))


def simulate_cohort(
    *,
    course: Key,
    learners: int,
    seed: int = 0,
    fault: Fault | None = None,
    cohorts: Sequence[str] = (),
    quantity: str | None = None,
    calendar: Calendar | None = None,
    days: int = 120,
) -> None:
    """Add simulated learners, for trying the reports out.

    The outline must be a welcome, a diagnostic quiz, core units and an end. `fault` and `calendar`
    are from `course_metrics.core.simulation`, and `quantity` is an external one to make values up for.
    The course began `days` ago. Without a calendar, learners have started at any time since.
    """
    simulation.fill_course(
        valid_key("course", course),
        learners,
        seed=seed,
        fault=fault,
        cohorts=cohorts,
        external=quantity,
        calendar=calendar,
        days=days,
    )
