"""Drafts that give many items their topics, and that merge or remove topics."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

from django.utils.translation import gettext as _

from mastery_app.catalog import groups, questions
from mastery_app.catalog.removed import Removal
from mastery_app.changes import drafts
from mastery_app.changes.drafts import Draft, Kind
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import MAX_COMPONENTS_PER_ANSWER
from mastery_app.models import Component, Course, Rule

MOST_TAGS = 200_000  # in one change
_UNSTORED = 2**40  # past every component's id

Mode = Literal["set", "add", "remove"]
MODES = ("set", "add", "remove")


def tagging(course: Course, items: Collection[int], topics: Collection[int], mode: Mode, **how: Any) -> Draft:
    """The items get exactly these topics, get them too, or lose them."""
    chosen = frozenset(topics)
    if mode != "remove" and len(items) * len(chosen) > MOST_TAGS:
        problem = _("One change gives at most %d topics to questions in all. Choose fewer.") % MOST_TAGS
        raise InvalidInputError({"items": problem})
    if mode == "set":
        wanted = dict.fromkeys(items, chosen)
    else:
        now = questions.topics_of(items)
        wanted = {
            item: chosen.union(now[item]) if mode == "add" else frozenset(now[item]) - chosen
            for item in items
            if (not chosen.issubset(now[item]) if mode == "add" else chosen.intersection(now[item]))
        }
    if any(len(ids) > MAX_COMPONENTS_PER_ANSWER for ids in wanted.values()):
        problem = _("A question has at most %d topics.") % MAX_COMPONENTS_PER_ANSWER
        raise InvalidInputError({"components": problem})
    return drafts.tagging(course, wanted, **how)


def trying(
    course: Course, items: Collection[int], topics: Sequence[Component], mode: Mode, **how: Any
) -> Draft:
    """A tagging to preview, whose topics may be `imagined`. So a preview writes nothing and takes no lock."""
    draft = tagging(course, items, [topic.pk for topic in topics], mode, **how)
    return replace(draft, unlisted=[topic for topic in topics if topic.removed or topic.pk >= _UNSTORED])


def merging(course: Course, topics: Collection[int], into: Component, **how: Any) -> Draft:
    """`into` keeps its name, its rule and its place, and gets the questions of the others."""
    if not (others := set(topics) - {into.pk}):
        raise InvalidInputError({"components": _("Choose at least two topics to merge.")})
    groups.refuse_groups("components", {*others, into.pk})
    return _without(Kind.MERGE, course, others, into, **how)


def removal(course: Course, components: Collection[int], **how: Any) -> Draft:
    """The questions of a topic lose it, and the contents of a group move up."""
    if not components:
        raise InvalidInputError({"components": _("Choose at least one topic or group.")})
    return _without(Kind.REMOVE, course, set(components), None, **how)


def _without(kind: str, course: Course, ids: set[int], into: Component | None, **how: Any) -> Draft:
    removed = Removal.of(course, ids, into)
    if not ids <= {component.pk for component in removed.components}:
        raise InvalidInputError({"components": _("Not found in this course.")})
    now, instead = questions.topics_of(items := questions.training(ids)), {into.pk} if into else set()
    wanted = {item: set(now[item]) - ids | instead for item in sorted(items) if ids.intersection(now[item])}
    return replace(drafts.tagging(course, wanted, **how), kind=kind, removal=removed)


def unstored(course: Course, key: str, number: int = 0) -> Component:
    """A new topic for `trying`. Several in one draft need different numbers."""
    return Component(
        pk=_UNSTORED + number, course=course, key=key, rule_digest=Rule.inherited_digest(course.pk)
    )


def imagined(course: Course, keys: Collection[str]) -> list[Component]:
    """For `trying`: the topics that `catalog.ensure_listed` would give."""
    stored = {each.key: each for each in course.components.filter(key__in=keys)}
    return [stored.get(key) or unstored(course, key, number) for number, key in enumerate(keys)]
