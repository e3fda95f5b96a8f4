"""The public Python API.

`course`, `user` and `learner` mean the same as in `mastery_app.api`. Bad input raises `InvalidInputError`,
and writes nothing.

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

    Args:
        units: A dict for each unit, in order. It has a `key`, and may have a `title`, `slides` and `items`
            (the keys of its quiz). A slide is a key, or a dict that has a `key` and may have a `title`, a
            `kind` ("text" or "video"), `expected_seconds` and a `url`.
    """
    _set_up(course, outlines.store, inputs.outline(units))


def get_outline(*, course: Key) -> list[dict[str, Any]]:
    """Read a course's outline.

    Returns:
        The units as `set_outline` takes them, or an empty list if there is no such course.
    """
    found = Course.objects.filter(key=valid_key("course", course)).first()
    return outlines.read(found) if found else []


def record_events(
    *, user: Any = None, learner: Key | None = None, course: Key, events: Iterable[Mapping[str, Any]]
) -> int | None:
    """Log what a learner did in a course's slides.

    Args:
        events: A dict for each event. It has an `id`, which makes a repeat harmless, and a `type`. It may
            have `at` (by default, now), `slide`, `unit`, `tab` and a video's `position` in seconds, or for a
            seek `from` and `to`.

    Returns:
        How many events were new, or None if they are written after your commit.
    """
    return clicks.record(inputs.clicks(person(user=user, learner=learner, course=course), events))


def record_recommendation(
    *, user: Any = None, learner: Key | None = None, course: Key, unit: Key, at: datetime | None = None
) -> None:
    """Note that your own logic sent someone to a unit. Note every step, the first and the plain ones too.

    Args:
        unit: The unit's key.
        at: When they were sent there. It is now by default.
    """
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
    """Say how `finish_unit` chooses the next unit. Set the outline first.

    Args:
        diagnostic: The key of the unit whose quiz places learners.
        placement: By unit, the grade on that quiz from which a learner starts there. By default the later
            units with a quiz share the grades equally.
        basis: What passes any other unit: "grade" for its quiz's grade, or "mastery" for the share of its
            components that are mastered.
        pass_mark: A unit is repeated while that figure is below this.
        max_repeats: After so many repeats a learner goes on all the same. By default there is no limit.

    Returns:
        A warning for each quiz that is too short to be passed by mastery at one attempt. They are logged too.

    Raises:
        InvalidInputError: The diagnostic unit is not in the outline, or a placement does not come after it.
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

    Args:
        unit: The key of the unit that they have finished.
        at: When they finished it. It is now by default.

    Returns:
        Where they go next. If its reason is "queued", ask `get_recommendation` after your commit.

    Raises:
        InvalidInputError: The unit is not in the outline.
    """
    who = person(user=user, learner=learner, course=course)
    return adaptive.finish_unit(inputs.at_unit(who, unit=unit, at=at))


def get_recommendation(*, user: Any = None, learner: Key | None = None, course: Key) -> NextUnit:
    """Read where someone was last sent.

    Returns:
        The unit and the reason. At first that is the first unit, and at the end there is none.
    """
    return recommendations.latest(person(user=user, learner=learner, course=course))


def set_quantity(
    *,
    course: Key,
    quantity: Key,
    label: str | None = None,
    category: str | None = None,
    maximum: float | None = None,
) -> None:
    """Create an external quantity, which is a figure that your site measures, or change what is given.

    Args:
        quantity: Its key.
        label: What pages call it.
        category: "behavioural", "performance" or "navigation".
        maximum: The value that counts as full marks.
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
    """Set someone's value of an external quantity.

    Args:
        quantity: Its key.
        value: A number of 0 or more.
        at: When it was measured. It is now by default, and the newest value stands.
    """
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

    Args:
        learners: How many to add.
        seed: The same seed gives the same learners.
        fault: A `course_metrics.core.simulation.Fault` to plant in the course.
        cohorts: The names of the cohorts to divide them into.
        quantity: The key of an external quantity to make values up for.
        calendar: A `course_metrics.core.simulation.Calendar` on which the units open. Without one, learners
            have started at any time since the course began.
        days: How many days ago the course began.

    Raises:
        InvalidInputError: The outline has fewer than four units, or the course already has these learners.
            The units are taken for a welcome, a diagnostic quiz, core units and an end.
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
