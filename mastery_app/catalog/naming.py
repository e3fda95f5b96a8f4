"""Topics and groups that an instructor names on a page, with no key in mind."""

from itertools import count

from django.utils.text import slugify
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.catalog.outline import Outline
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Component, Course

_LONGEST_KEY = 60


def find(components: list[Component], name: str) -> Component | None:
    found = [component for component in components if str(component).casefold() == name.casefold()]
    if len(found) > 1:
        raise InvalidInputError({"name": _("Several are called “%s”. Choose one from the list.") % name})
    return found[0] if found else None


def create(course: Course, name: str) -> Component:
    """Under the course's lock. Its key is made from its name, and is never that of a removed one."""
    stem = slugify(name, allow_unicode=True)[:_LONGEST_KEY] or "topic"
    taken = set(
        Component.everything.filter(course=course, key__startswith=stem).values_list("key", flat=True)
    )
    key = next(key for n in count(1) if (key := stem if n == 1 else f"{stem}-{n}") not in taken)
    created = course.components.filter(pk=catalog.ensure_components(course, [key])[key])
    created.update(name=name)
    return created.get()


def topic(course: Course, name: str) -> Component:
    """The one of that name, or a new one."""
    return find(Outline.of(course).topics, name) or create(course, name)


def group(course: Course, name: str) -> Component:
    return find(Outline.of(course).groups, name) or create(course, name)
