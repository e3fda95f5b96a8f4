"""Tagging, merging and removing as a host asks for them: by its own keys, to preview or to apply."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.catalog import outline
from mastery_app.changes import history, topics
from mastery_app.changes.drafts import Draft
from mastery_app.changes.impacts import Counts
from mastery_app.models import Course


@dataclass(frozen=True)
class Request:
    course: str
    draft: Callable[[Course], Draft]
    trial: Callable[[Course], Draft] | None = None  # if `draft` may create what it names

    def apply(self) -> int | None:
        """The change's id, or None if everything already was as asked."""
        return getattr(history.apply_in_course(self.course, self.draft), "pk", None)

    def preview(self) -> Counts:
        course = catalog.existing_course(self.course)
        return history.preview((self.trial or self.draft)(course)).counts


def tagging(*, course: object, items: object, components: object, mode: Any = "set", **how: Any) -> Request:
    """Items and components are created on first use."""
    cleaners: dict[str, inputs.Cleaner] = {
        "course": inputs.clean_key,
        "items": _listed,
        "components": _few,
        "mode": inputs.OneOf(topics.MODES),
    }
    given = inputs.cleaned(
        cleaners, {"course": course, "items": items, "components": components, "mode": mode}
    )
    item_keys, keys = given["items"], given["components"]

    def draft(found: Course) -> Draft:
        if mode != "remove":
            catalog.ensure_items(found, item_keys)
            catalog.ensure_listed(found, keys)
        item_ids = catalog.existing_ids("items", found.items.all(), item_keys)
        return topics.tagging(found, item_ids, _ids("components", found, keys), mode, **how)

    def trial(found: Course) -> Draft:
        item_ids = catalog.find_ids(found.items.all(), item_keys).values()  # new ones have no answers
        return topics.trying(found, item_ids, topics.imagined(found, keys), mode, **how)

    return Request(given["course"], draft, None if mode == "remove" else trial)


def merging(*, course: object, components: object, into: object, **how: Any) -> Request:
    cleaners = {"course": inputs.clean_key, "components": _listed, "into": inputs.clean_key}
    given = inputs.cleaned(cleaners, {"course": course, "components": components, "into": into})

    def draft(found: Course) -> Draft:
        target = found.components.get(pk=_ids("into", found, [given["into"]])[0])
        return topics.merging(found, _ids("components", found, given["components"]), target, **how)

    return Request(given["course"], draft)


def removal(*, course: object, components: object, **how: Any) -> Request:
    cleaners = {"course": inputs.clean_key, "components": _listed}
    given = inputs.cleaned(cleaners, {"course": course, "components": components})

    def draft(found: Course) -> Draft:
        return topics.removal(found, _ids("components", found, given["components"]), **how)

    return Request(given["course"], draft)


def _ids(field: str, course: Course, keys: Collection[str]) -> list[int]:
    return catalog.existing_ids(field, outline.listed(course), keys)


def _listed(keys: object) -> tuple[str, ...]:
    """None must not pass for "no topics"."""
    if keys is None:
        raise ValueError(_("Expected a list of keys."))
    return inputs.clean_keys(keys)


def _few(keys: object) -> tuple[str, ...]:
    return inputs.clean_components(_listed(keys))
