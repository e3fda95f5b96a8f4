"""What an instructor can do to progress. Each action is audited, replayed, and can be undone."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.changes import earlier_rules
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.times import DAY
from mastery_app.host import get_host
from mastery_app.inputs import Person
from mastery_app.models import Action, Component, Course, Item, Learner, Override, Progress
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks

LONGEST_REASON = 1000
_MOST_CLOCK_SKEW = DAY

Kind = Action.Kind
OVERRIDES = {
    Kind.GRANT: Override.Kind.GRANTED,
    Kind.REVOKE: Override.Kind.REVOKED,
    Kind.RESTART: Override.Kind.RESTARTED,
}


def history(course: Course) -> QuerySet[Action]:
    """The newest first."""
    return course.actions.filter(kind__in=[*OVERRIDES, Kind.VOID]).order_by("-pk")


def override(
    kind: Action.Kind,
    component: Component,
    learner: Learner | None,
    *,
    cohort: str = "",
    reason: str,
    actor: Any = None,
) -> Action:
    """Grant, revoke or restart. Only a restart may leave the learner out, for the class or one cohort."""
    action = _draft(kind, component.course, reason, actor, component=component, learner=learner)

    def change(saved: Action) -> None:
        learner_ids = [learner.pk] if learner else _class_of(component.course, cohort)
        if kind != Kind.RESTART:
            mastered = Progress.objects.filter(component=component, learner=learner, mastered=True).exists()
            if mastered == (kind == Kind.GRANT):
                problem = _("This is already mastered.") if mastered else _("There is no mastery to revoke.")
                raise InvalidInputError({"component": problem})
        now = now_microseconds()
        ahead = {} if kind == Kind.GRANT else _dated_ahead(component, now)
        rows = ((component.pk, pk, OVERRIDES[kind].value, ahead.get(pk, now), saved.pk) for pk in learner_ids)
        bulk.insert_rows(Override, ("component", "learner", "kind", "at", "action"), rows)
        saved.details = {"learners": len(learner_ids), "cohort": cohort}

    return _carry_out(action, change)


def void(item: Item, *, keep_earned: bool = True, reason: str, actor: Any = None) -> Action:
    """Stop counting everyone's answers to the item, past and future."""

    def change(saved: Action) -> None:
        if not Item.objects.filter(pk=item.pk, voided=False).update(voided=True):
            raise InvalidInputError({"item": _("This item is already voided.")})

    return _carry_out(_draft(Kind.VOID, item.course, reason, actor, item=item), change, keep=keep_earned)


def undo(course: Course, action_id: int, *, actor: Any = None) -> Action:
    """Progress becomes what it would be had the action never been taken."""
    action = history(course).filter(pk=action_id).first() if isinstance(action_id, int) else None
    if action is None:
        raise InvalidInputError({"action": _("This course has no such action.")})
    undone = {"undone_at": timezone.now(), "undone_by": _actor_id(actor)}

    def work() -> None:
        _lock(course, action)
        if not Action.objects.filter(pk=action.pk, undone_at=None).update(**undone):
            raise InvalidInputError({"action": _("This has already been undone.")})
        if action.item_id:
            Item.objects.filter(pk=action.item_id).update(voided=False)
        earlier_rules.keep_uncovered(action, *_scope(action))
        replay.replay(*_scope(action))

    locks.retrying(work)
    action.refresh_from_db()
    return action


def override_by_keys(kind: str, person: Person, component: str, **how: Any) -> Action:
    """A person with neither a user nor an outside id is the whole class."""
    learner = None
    found = _existing("component", catalog.existing_course(person.course).components.filter(key=component))
    if person.is_named:
        learner = _existing("learner", catalog.find_learners(person))
    return override(Kind(kind), found, learner, **how)


def void_by_keys(course: str, item: str, **how: Any) -> Action:
    return void(_existing("item", catalog.existing_course(course).items.filter(key=item)), **how)


def _existing(field: str, rows: QuerySet[Any]) -> Any:
    if len(found := list(rows[:2])) != 1:
        raise InvalidInputError({field: _("Not found in this course.")})
    return found[0]


def _clean_reason(value: object) -> str:
    if not 0 < len(reason := inputs.clean_text(value).strip()) <= LONGEST_REASON:
        raise ValueError(_("Give a reason, in at most %d characters.") % LONGEST_REASON)
    return reason


def _actor_id(actor: Any) -> Any:
    pk = inputs.cleaned({"actor": inputs.optional(inputs.clean_user)}, {"actor": actor})["actor"]
    if pk is not None:
        catalog.require_user(pk)
    return pk


def _draft(kind: str, course: Course, reason: str, actor: Any, **about: Any) -> dict[str, Any]:
    cleaned = inputs.cleaned({"reason": _clean_reason}, {"reason": reason})
    return {"kind": kind, "course": course, "actor_id": _actor_id(actor), **cleaned, **about}


def _class_of(course: Course, cohort: str) -> list[int]:
    learners = get_host().cohorts(course).get(cohort) if cohort else get_host().enrolled(course)
    if learners is None:
        raise InvalidInputError({"cohort": _("The course has no cohort named %.80r.") % (cohort,)})
    return list(learners.values_list("pk", flat=True))


def _dated_ahead(component: Component, now: int) -> dict[int, int]:
    """By learner, the time that covers answers which a host's fast clock has put in the future."""
    rows = component.progress.filter(last_at__gt=now).values_list("learner", "last_at")
    return {pk: min(at, now + _MOST_CLOCK_SKEW) for pk, at in bulk.raw_rows(rows)}


def _carry_out(draft: dict[str, Any], change: Callable[[Action], None], *, keep: bool = False) -> Action:
    def work() -> Action:
        action = Action(**draft)
        _lock(draft["course"], action)
        action.save()
        change(action)
        shift = replay.replay(*_scope(action), keep_for=action if keep else None)
        action.details |= {name: len({pair[1] for pair in pairs}) for name, pairs in vars(shift).items()}
        action.save(update_fields=["details"])
        return action

    return locks.retrying(work)


def _lock(course: Course, action: Action) -> None:
    if action.learner_id:
        locks.lock_learners(Learner.objects.filter(pk=action.learner_id))
    else:
        locks.lock_whole_course(course)


def _scope(action: Action) -> tuple[QuerySet[Component], list[int] | None]:
    """Components are read again under the lock, for the rule that is in force now."""
    about = {"tags__item": action.item_id} if action.item_id else {"pk": action.component_id}
    learners = [action.learner_id] if action.learner_id else None
    return Component.objects.filter(**about), learners
