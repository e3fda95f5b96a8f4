"""Small changes to an outline. Each names its parts by key, so it leaves others' recent changes alone."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from course_metrics import inputs
from course_metrics.services import outlines
from course_metrics.services.outlines import Outline
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course
from mastery_app.storage import locks

Part = dict[str, Any]  # a unit or a slide
Edit = Callable[[Outline], object]


def apply(course: Course, edit: Edit) -> None:
    """Inside a transaction. Raises `InvalidInputError` if the result is no outline."""
    locks.lock_course(course)
    units = outlines.read(course)
    edit(units)
    outlines.store(course, inputs.outline(units), keep_order=True)


def find(parts: list[Part], key: str) -> Part | None:
    return next((part for part in parts if part["key"] == key), None)


def unit_of(units: Outline, slide: str) -> Part | None:
    return next((unit for unit in units if find(unit["slides"], slide)), None)


def _required(part: Part | None) -> Part:
    if part is None:
        raise InvalidInputError(
            {"outline": _("The outline has changed since this page was opened. Look again.")}
        )
    return part


def _siblings(units: Outline, kind: str, key: str) -> list[Part]:
    return units if kind == "unit" else _required(unit_of(units, key))["slides"]


def _insert(parts: list[Part], part: Part, before: str) -> None:
    """At the end, without `before`."""
    parts.insert(parts.index(_required(find(parts, before))) if before else len(parts), part)


def move(kind: str, key: str, steps: int, units: Outline) -> None:
    parts = _siblings(units, kind, key)
    place = parts.index(_required(find(parts, key)))
    parts.insert(max(place + steps, 0), parts.pop(place))


def remove(kind: str, key: str, units: Outline) -> None:
    parts = _siblings(units, kind, key)
    parts.remove(_required(find(parts, key)))


def add_unit(unit: Part, before: str, units: Outline) -> None:
    _insert(units, unit, before)


def change_unit(changes: Part, before: str | None, units: Outline) -> None:
    """It stays where it is if `before` is None."""
    unit = _required(find(units, changes["key"]))
    unit |= changes
    if before is not None:
        units.remove(unit)
        _insert(units, unit, before)


def put_slide(slide: Part, unit: str, number: int | None, units: Outline) -> None:
    """Add or replace it, as the slide of this number from 1, or else as the last."""
    if unit_of(units, slide["key"]):
        remove("slide", slide["key"], units)
    slides = _required(find(units, unit))["slides"]
    slides.insert(number - 1 if number else len(slides), slide)
