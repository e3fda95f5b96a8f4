"""The parts of a course's set-up. Each is a mapping, so that it can be compared and undone by entry."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any, ClassVar

from django.db.models import Q
from django.utils.functional import Promise
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import catalog, inputs, registry
from mastery_app.catalog import groups, outline, prerequisites, setup
from mastery_app.changes import drafts, history, plans
from mastery_app.changes.drafts import Draft, RuleChange
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.training import Training
from mastery_app.models import Action, Component, Course, Import, Item, Rule, Tag
from mastery_app.progress import refolding
from mastery_app.rules import backends
from mastery_app.storage import bulk

MOST_VOIDED = bulk.IDS_PER_QUERY
_LAST_PLACE = 1_000_000

Entries = Mapping[str, Any]


class SetupPart:
    """Add a subclass to `registry.setup_parts`. Values are JSON, and name things by key."""

    name: ClassVar[str]
    label: ClassVar[Promise | str]
    is_left_out_if_empty: ClassVar[bool] = False

    def export(self, course: Course) -> Entries:
        raise NotImplementedError

    def clean(self, value: Any, current: Any) -> Any:
        """An entry from a file, as `export` would give it once it is stored, or a `ValueError`."""
        raise NotImplementedError

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        """Under the course's locks. When undoing, None is an entry that was not there before."""
        raise NotImplementedError


def parts() -> list[SetupPart]:
    return [
        Settings(),
        Components(),
        Groups(),
        Order(),
        Items(),
        Voided(),
        Rules(),
        Prerequisites(),
        *(import_string(p)() for p in registry.setup_parts),
    ]


def _fields(value: Any, current: Any, blank: Entries, cleaners: Mapping[str, inputs.Cleaner]) -> Any:
    """What a file leaves out stays as it is."""
    if not isinstance(value, dict):
        raise ValueError(_("Expected a JSON object."))
    return inputs.cleaned(cleaners, {**(current or blank), **value})


def _rename(model: Any, ids: Mapping[str, int], entries: Entries, fields: list[str]) -> None:
    for batch in bulk.batched(entries, bulk.IDS_PER_QUERY):
        changed = []
        for row in model.objects.filter(pk__in=[ids[key] for key in batch]):
            wanted = {name: (entries[row.key] or {}).get(name, "") for name in fields}
            if any(getattr(row, name) != value for name, value in wanted.items()):
                vars(row).update(wanted)
                changed.append(row)
        model.objects.bulk_update(changed, fields, batch_size=100)


class Settings(SetupPart):
    """Those that differ from a new course's. Its name is left out: a copy has its own."""

    name = "course"
    label = gettext_lazy("Settings of the course")
    is_left_out_if_empty = True
    blank: ClassVar[Entries] = {"family": "", "auto_update": False}

    def export(self, course: Course) -> Entries:
        stored = Course.objects.values(*self.blank).get(pk=course.pk)
        return {name: value for name, value in stored.items() if value != self.blank[name]}

    def clean(self, value: Any, current: Any) -> Any:
        return (value if isinstance(value, bool) else inputs.clean_name(value)) or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        if unknown := entries.keys() - self.blank.keys():
            raise InvalidInputError(dict.fromkeys(unknown, _("A course has no such setting.")))
        changes = setup.given(**{name: value or self.blank[name] for name, value in entries.items()})
        setup.update(Course.objects.filter(pk=record.course_id), changes)


class Components(SetupPart):
    name = "components"
    label = gettext_lazy("Components")

    def export(self, course: Course) -> Entries:
        rows = outline.listed(course).order_by("pk").values_list("key", "name", "description")
        return {key: {"name": name, "description": description} for key, name, description in rows}

    def clean(self, value: Any, current: Any) -> Any:
        cleaners = {"name": inputs.clean_name, "description": inputs.clean_text}
        return _fields(value, current, dict.fromkeys(cleaners, ""), cleaners)

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        ids = catalog.ensure_listed(record.course, inputs.clean_keys(entries))
        _rename(Component, ids, entries, ["name", "description"])


class Groups(SetupPart):
    """By component key, the key of its group."""

    name = "groups"
    label = gettext_lazy("Components in groups")
    is_left_out_if_empty = True

    def export(self, course: Course) -> Entries:
        return dict(course.components.exclude(parent=None).order_by("pk").values_list("key", "parent__key"))

    def clean(self, value: Any, current: Any) -> Any:
        return inputs.optional(inputs.clean_key_or_blank)(value) or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        course, keys = record.course, inputs.clean_keys([*filter(None, entries.values()), *entries])
        ids = (
            catalog.find_ids(outline.listed(course), keys) if undoing else catalog.ensure_listed(course, keys)
        )
        parents = {ids[key]: ids.get(parent) for key, parent in entries.items()}
        if undoing:
            groups.set_parents(course, dict.fromkeys(parents), come_last=False)
        with suppress(InvalidInputError) if undoing else nullcontext():  # the old group may be a topic by now
            groups.set_parents(course, parents, come_last=False)


class Order(SetupPart):
    """By component key, its place in its group, from 1. Those without one follow."""

    name = "order"
    label = gettext_lazy("Places in the order")
    is_left_out_if_empty = True

    def export(self, course: Course) -> Entries:
        return dict(outline.listed(course).exclude(position=0).order_by("pk").values_list("key", "position"))

    def clean(self, value: Any, current: Any) -> Any:
        if type(value) is not int or not 0 <= value <= _LAST_PLACE:
            raise ValueError(_("Expected a whole number from 0 to %d.") % _LAST_PLACE)
        return value or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        ids = catalog.ensure_listed(record.course, inputs.clean_keys(entries))
        groups.set_positions({ids[key]: place or 0 for key, place in entries.items()})


class Items(SetupPart):
    name = "items"
    label = gettext_lazy("Items")

    def export(self, course: Course) -> Entries:
        trained = defaultdict(list)
        of_topics = Tag.objects.filter(component__in=outline.topics(course))
        for item, key in of_topics.values_list("item", "component__key"):
            trained[item].append(key)
        rows = course.items.order_by("pk").values_list("pk", "key", "name", "pinned")
        return {
            key: {"name": name, "components": sorted(trained[pk]), "pinned": pinned}
            for pk, key, name, pinned in rows
        }

    def clean(self, value: Any, current: Any) -> Any:
        cleaners: dict[str, inputs.Cleaner] = {
            "name": inputs.clean_name,
            "components": inputs.clean_keys,
            "pinned": bool,
        }
        item = _fields(value, current, {"name": "", "components": [], "pinned": False}, cleaners)
        keys = set(item["components"])
        if current and not item["pinned"]:  # components that answers named never outrank what is there
            keys = set(current["components"]) | (set() if current["pinned"] else keys)
            item["pinned"] = current["pinned"]
        return item | {"components": sorted(keys), "pinned": item["pinned"] and bool(keys)}

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        course = record.course
        ids = catalog.ensure_items(course, inputs.clean_keys(entries))
        _rename(Item, ids, entries, ["name"])
        if not undoing:
            components = catalog.ensure_listed(
                course, [key for e in entries.values() for key in e["components"]]
            )
            tags = {
                ids[key]: Training(
                    frozenset(map(components.__getitem__, entry["components"])), entry["pinned"]
                )
                for key, entry in entries.items()
            }
            _enter(record, tags=tags)


class Voided(SetupPart):
    """By item key, true. A file never revives an item, and holds no reason, which might name a learner."""

    name = "voided"
    label = gettext_lazy("Voided items")
    is_left_out_if_empty = True

    def export(self, course: Course) -> Entries:
        return dict(course.items.filter(voided=True).order_by("pk").values_list("key", "voided"))

    def clean(self, value: Any, current: Any) -> Any:
        return inputs.clean_flag(value) or current

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        """Each voiding is an entry of its own in the history, so that one item can be brought back alone."""
        course, action = record.course, record.action
        assert action
        if undoing:
            theirs = Action.objects.filter(pk__in=[pk for pk, _item in action.details["voidings"]])
            Item.objects.filter(
                pk__in=list(theirs.filter(undone_at=None).values_list("item", flat=True))
            ).update(voided=False)
            theirs.delete()
            return
        if len(entries) > MOST_VOIDED:
            raise InvalidInputError({self.name: _("A file voids at most %d items.") % MOST_VOIDED})
        ids = catalog.ensure_items(course, inputs.clean_keys(entries)).values()
        voidings, reached = [], set[int]()
        for item in course.items.filter(pk__in=ids).order_by("pk"):
            draft = drafts.voiding(
                item, actor=record.actor_id, reason=_("It is voided in the imported set-up.")
            )
            plan = plans.of_draft(draft)
            assert plan
            history.enter(voiding := history.begin(draft), replace(plan, reached={}))
            voidings.append([voiding.pk, item.pk])
            reached.update(component.pk for component in plan.reached[course])
        action.details["voidings"] = voidings
        action.save(update_fields=["details"])
        refolding.begin(course, reached, impact=history.impact_of(action, course))


def _enter(record: Import, **parts: Any) -> None:
    """Add to the import's entry in the history."""
    assert record.action
    if plan := plans.of_draft(Draft(kind=record.action.kind, course=record.course, **parts)):
        history.enter(record.action, plan)


class Rules(SetupPart):
    """By component key. The course's own rule has the empty key."""

    name = "rules"
    label = gettext_lazy("Rules")

    def export(self, course: Course) -> Entries:
        rows = (
            Rule.objects.filter(Q(component=None) | Q(component__in=outline.topics(course)), course=course)
            .order_by("pk")
            .values_list("component__key", "revision__digest")
        )
        in_force = backends.rules_for(digest for _key, digest in rows)
        return {key or "": in_force[digest].spec() for key, digest in rows}

    def clean(self, value: Any, current: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError(_("Expected a JSON object."))
        rule = backends.build_rule(value)
        rule.ensure_sound()
        return rule.spec()

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        if not undoing:
            course = record.course
            catalog.ensure_listed(course, inputs.clean_keys(filter(None, entries)))
            components = {component.key: component for component in course.components.all()}
            rules = [
                RuleChange(course, components.get(key), backends.build_rule(spec))
                for key, spec in entries.items()
            ]
            _enter(record, rules=rules)


class Prerequisites(SetupPart):
    name = "prerequisites"
    label = gettext_lazy("Prerequisites")

    def export(self, course: Course) -> Entries:
        return {key: sorted(required) for key, required in prerequisites.by_keys(course.key).items()}

    def clean(self, value: Any, current: Any) -> Any:
        return sorted(inputs.clean_keys(value)) or None

    def store(self, record: Import, entries: Entries, *, undoing: bool) -> None:
        prerequisites.set_by_keys(record.course.key, {key: keys or [] for key, keys in entries.items()})
