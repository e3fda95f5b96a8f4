"""Changes as a host asks for them: by its own keys."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.catalog import groups, setup
from mastery_app.catalog.outline import IS_GROUP
from mastery_app.changes import drafts, history
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.rule import MasteryRule
from mastery_app.inputs import Person
from mastery_app.models import Action, Component, Course, Item, Tag
from mastery_app.rules import in_force


def get_rule(course_key: str | None, component_key: str | None) -> MasteryRule:
    group = Component.objects.filter(IS_GROUP, course__key=course_key, key=component_key)
    groups.refuse_groups("component", list(group.values_list("pk", flat=True)))
    return in_force.at(course_key, component_key)


def set_rule(course_key: str | None, component_key: str | None, rule: MasteryRule | None, **how: Any) -> None:
    """Creates the course and the component on first use."""

    def draft(course: Course | None) -> drafts.Draft:
        component = None
        if course and component_key is not None:
            component = course.components.get(
                pk=catalog.ensure_listed(course, [component_key])[component_key]
            )
        return drafts.rules([drafts.RuleChange(course, component, rule)], **how)

    history.apply(draft(None)) if course_key is None else history.apply_in_course(course_key, draft)


def set_item(
    course_key: str, key: str, *, name: object = None, components: object = None, **how: Any
) -> None:
    changes = setup.given(name=name, components=components)
    component_keys = changes.pop("components", None)
    item = Item.objects.filter(course__key=course_key, key=key)

    def has_its_components() -> bool:
        if component_keys is None:
            return True
        tagged = set(Tag.objects.filter(item__in=item).values_list("component__key", flat=True))
        return tagged == set(component_keys) and (not tagged or setup.is_so(item, {"pinned": True}))

    def update(course: Course) -> int:
        pk = catalog.ensure_items(course, [key])[key]
        setup.update(Item.objects.filter(pk=pk), changes)
        return pk

    def draft(course: Course) -> drafts.Draft | None:
        pk = update(course)
        if has_its_components():
            return None
        return drafts.tagging(course, {pk: catalog.ensure_listed(course, component_keys).values()}, **how)

    if not has_its_components():
        history.apply_in_course(course_key, draft)
    elif not setup.is_so(item, changes):
        setup.in_course(course_key, update)


def intervene(kind: str, person: Person, component: str, **how: Any) -> int:
    """A person with neither a user nor an outside id is the whole class."""
    found = _existing("component", catalog.existing_course(person.course).components.filter(key=component))
    learner = _existing("learner", catalog.find_learners(person)) if person.is_named else None
    return _applied(drafts.intervention(kind, found, learner, **how))


def void(course: str, item: str, **how: Any) -> int:
    return _applied(
        drafts.voiding(_existing("item", catalog.existing_course(course).items.filter(key=item)), **how)
    )


def action(course_key: str | None, action_id: object) -> Action:
    """One that was made in this course or, without one, for the site or several courses."""
    course = None if course_key is None else catalog.existing_course(course_key)
    found = history.of_course(course).filter(pk=action_id).first() if type(action_id) is int else None
    if found is None:
        raise InvalidInputError({"action": _("This course has no such action.")})
    if found.course != course:
        raise InvalidInputError({"course": _("This change reaches other courses too, so give no course.")})
    return found


def _applied(draft: drafts.Draft) -> int:
    entry = history.apply(draft)
    assert entry  # only rules and tags can already be as asked
    return entry.pk


def _existing(field: str, rows: QuerySet[Any]) -> Any:
    if len(found := list(rows[:2])) != 1:
        raise InvalidInputError({field: _("Not found in this course.")})
    return found[0]
