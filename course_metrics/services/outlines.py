"""Set and read a course's outline. Units and slides keep their ids, and so their events."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from course_metrics.models import QuizItem, Slide, Unit
from mastery_app import catalog
from mastery_app.models import Course
from mastery_app.storage import bulk

Outline = list[dict[str, Any]]

_ROWS_PER_QUERY = 500


def store(course: Course, units: Outline, *, derived: bool = False, keep_order: bool = False) -> None:
    """Takes what `inputs.outline` gives. Hold the course's lock.

    With `keep_order`, the slides of a unit that is out of the outline keep their places, for its return.
    """
    unit_ids = _place(
        Unit,
        course,
        {
            unit["key"]: {"title": unit["title"], "position": n, "derived": derived}
            for n, unit in enumerate(units)
        },
    )
    slides = {
        slide["key"]: {"url": ""} | slide | {"unit_id": unit_ids[unit["key"]], "position": n}
        for unit in units
        for n, slide in enumerate(unit["slides"])
    }
    if keep_order:
        aside = Slide.objects.filter(course=course, unit__isnull=False, unit__position=None)
        slides = {key: {} for key in aside.values_list("key", flat=True)} | slides
    _place(Slide, course, slides)
    items = {unit_ids[unit["key"]]: unit["items"] for unit in units}
    set_quizzes(course, items, QuizItem.objects.filter(unit__course=course))


def set_quizzes(course: Course, items: Mapping[int, Sequence[str]], replaced: QuerySet[QuizItem]) -> None:
    """`items` holds keys by the id of their unit. Hold the course's lock."""
    item_ids = catalog.ensure_items(course, [key for keys in items.values() for key in keys])
    wanted = [(unit_id, item_ids[key]) for unit_id, keys in items.items() for key in keys]
    if list(replaced.order_by("pk").values_list("unit", "item")) != wanted:
        replaced.delete()
        bulk.insert_rows(QuizItem, ("unit", "item"), wanted)


def _place(model: Any, course: Course, wanted: Mapping[str, Mapping[str, Any]]) -> dict[str, int]:
    """Give the rows with these keys these values, and take the others out of the outline."""
    rows = model.objects.filter(course=course)
    existing = {row.key: row for row in rows}
    changed = []
    fields: set[str] = set()
    for key, row in existing.items():
        values = wanted.get(key, {"position": None})
        if differing := {name: value for name, value in values.items() if getattr(row, name) != value}:
            vars(row).update(differing)
            changed.append(row)
            fields |= differing.keys()
    if changed:
        model.objects.bulk_update(changed, sorted(fields), batch_size=100)
    new = (
        model(course=course, **{**values, "key": key})
        for key, values in wanted.items()
        if key not in existing
    )
    model.objects.bulk_create(new, batch_size=_ROWS_PER_QUERY)
    return dict(rows.values_list("key", "pk"))


def listed_units(course: Course | int) -> list[Unit]:
    return list(Unit.objects.filter(course=course, position__isnull=False).order_by("position", "pk"))


def is_guessed(course: Course) -> bool:
    """Whether an import of clicks made it, and nobody has checked it since."""
    return course.units.filter(derived=True, position__isnull=False).exists()


def read(course: Course) -> Outline:
    """In the shape that `api.set_outline` takes."""
    units: dict[int, dict[str, Any]] = {
        unit.pk: {"key": unit.key, "title": unit.title, "slides": [], "items": []}
        for unit in listed_units(course)
    }
    slides = Slide.objects.filter(unit__in=units, position__isnull=False).order_by("position", "pk")
    slide: Any
    for slide in slides.values("unit", "key", "title", "kind", "expected_seconds", "url"):
        if not slide["url"]:
            del slide["url"]
        units[slide.pop("unit")]["slides"].append(slide)
    for unit_id, key in (
        QuizItem.objects.filter(unit__in=units).order_by("pk").values_list("unit", "item__key")
    ):
        units[unit_id]["items"].append(key)
    return list(units.values())
