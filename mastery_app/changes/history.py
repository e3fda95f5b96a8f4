"""Preview, apply and undo a change. Each is the same fold: with one more entry, or with one less."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from mastery_app import catalog
from mastery_app.catalog import removed, tags
from mastery_app.changes import drafts, impacts, plans, weights
from mastery_app.changes.drafts import Draft, Kind
from mastery_app.changes.impacts import Counts, Outcome
from mastery_app.changes.plans import Plan, Reached
from mastery_app.core.errors import MasteryError
from mastery_app.core.history import Change, History
from mastery_app.core.times import NO_TIME
from mastery_app.models import (
    Action,
    Answer,
    Course,
    Impact,
    Item,
    Learner,
    RecordedMastery,
    Refold,
    Report,
    Restarted,
    Rule,
    RuleRevision,
    Tagging,
)
from mastery_app.models.fields import now_microseconds, to_datetime, to_microseconds
from mastery_app.progress import log, refolding, replay, tallies
from mastery_app.progress.replay import Shift
from mastery_app.rules import backends, in_force
from mastery_app.storage import bulk, locks

logger = logging.getLogger(__name__)

T = TypeVar("T")


def of_course(course: Course | None) -> QuerySet[Action]:
    """Every change that touched it, the newest first. With None, those of the site or of several courses."""
    wider = Impact.objects.filter(course=course, action__course=None).values("action")
    return Action.objects.filter(Q(course=course) | Q(pk__in=wider)).order_by("-at", "-pk")


def preview(draft: Draft) -> Outcome:
    """It stores nothing of its own, and nobody has to wait."""
    refolding.finish_for_reading(plans.courses_of(draft))
    if not (plan := plans.of_draft(draft)):
        return Outcome()
    backends.remember(change.rule for change in plan.draft.rules if change.rule)
    return _foresee(plan.reached, plan.change.id, lambda past: past.plus(plan.change), _only(draft.learner))


def preview_undo(
    action: Action, *, keep_earned: bool = True, amendments: log.Amendments | None = None
) -> Outcome:
    """`amendments` are what undoing an import does to the answers."""
    refolding.finish_for_reading(plans.courses_of_action(action))
    reached = plans.of_undoing(action, amendments.components if amendments else ())
    end = plans.end_of(action, reached) if keep_earned and action.rule_revisions.exists() else None
    voidings = [pk for pk, _item in action.details.get("voidings", ())]  # that came with a set-up

    def without(past: History) -> History:
        return reduce(History.without, voidings, past.without(action.pk, end))

    return _foresee(reached, action.pk, without, _only(action.learner), amendments)


def _foresee(
    reached: Reached,
    change_id: int,
    edit: Callable[[History], History],
    learners: log.Learners,
    amendments: log.Amendments | None = None,
) -> Outcome:
    every = [component for components in reached.values() for component in components]
    affordable, shifts = set(log.affordable(every)), {}
    for course, components in reached.items():
        shift = shifts[course] = Shift()
        for batch in log.batches([c for c in components if c in affordable], learners):
            part = log.Slice(batch, learners, edit, amendments, for_folding=True)
            shift.add(replay.mastered(part.stored), part.folded(), change_id)
    return replace(Outcome.among_enrolled(shifts), left_out=len(every) - len(affordable))


def apply(draft: Draft) -> Action | None:
    """Returns the entry, or None if everything already was as asked."""
    return _completed(_locked(plans.courses_of(draft), draft.learner, partial(_entered, draft)))


def in_course(key: str, work: Callable[[Course], T]) -> T:
    """Run `work` under all the locks of the course, which is created if need be."""
    return refolding.exclusively(Course.objects.filter(key=key), lambda: work(catalog.locked_course(key)))


def apply_in_course(key: str, prepare: Callable[[Course], Draft | None]) -> Action | None:
    """`prepare` may create what the change names, in the same transaction."""
    return _completed(in_course(key, lambda course: _entered(draft) if (draft := prepare(course)) else None))


def _entered(draft: Draft) -> Action | None:
    if not (plan := plans.of_draft(draft)):
        return None
    action = begin(draft)
    enter(action, plan)
    _fold_if_short(action)
    return action


def _fold_if_short(action: Action) -> None:
    if action.course and not action.learner_id:
        refolding.finish_if_short(action.course)


def unfinished(action: Action) -> QuerySet[Course]:
    """The courses in which some learners have yet to be folded for it."""
    return Course.objects.filter(pk__in=Refold.objects.filter(impact__action=action).values("course"))


def _completed(action: Action | None) -> Action | None:
    """Inside a caller's transaction the steps follow its commit, and readers need not wait for that."""
    if action and locks.in_transaction():
        transaction.on_commit(partial(_complete_quietly, action))
    elif action:
        _complete(action)
    return action


def _complete(action: Action) -> None:
    try:
        for course in unfinished(action).order_by("pk"):
            refolding.finish(course)
    except MasteryError as error:  # a rule fails on somebody's answers, as a small class would show at once
        undo(action, keep_earned=False, reason=str(error)[: drafts.LONGEST_REASON])
        raise


def _complete_quietly(action: Action) -> None:
    try:
        _complete(action)
    except Exception:
        logger.exception("Could not complete change %d.", action.pk)


def begin(draft: Draft) -> Action:
    """An entry with no parts yet, at the end of the history. The caller holds the locks."""
    at, last_answer = _end_of_history(draft.course)
    about = ("kind", "course", "actor_id", "reason", "keeps", "item", "component", "learner")
    details = {"cohort": draft.cohort} if draft.cohort else {}
    fields = {name: getattr(draft, name) for name in about}
    return Action.objects.create(at=to_datetime(at), last_answer=last_answer, details=details, **fields)


def enter(action: Action, plan: Plan) -> None:
    """Store the plan's parts under the entry, and begin to bring all that follows from it up to date."""
    draft, change = plan.draft, plan.change
    if draft.tags:
        action.details |= impacts.retagging(plan.trainings, draft.tags)
        if action.kind == Kind.TAG and not any(
            [*plan.reached.values(), *(t.components for t in plan.trainings.values())]
        ):
            action.details["is_set_up"] = True
        action.save(update_fields=["details"])
    if draft.removal:
        removed.carry_out(action, draft.removal)
    RuleRevision.objects.bulk_create(_revisions(action, draft), batch_size=100)
    taggings = (
        (action.pk, item, component, training.pinned)
        for item, training in draft.tags.items()
        for component in sorted(training.components) or [None]  # type: ignore[list-item]
    )
    bulk.insert_rows(Tagging, ("action", "item", "component", "pins"), taggings)
    if not draft.learner:
        bulk.insert_rows(Restarted, ("action", "learner"), ((action.pk, pk) for pk in change.learners))
    _record(action, change)
    if draft.item or (draft.component and not draft.learner) or (draft.tags and any(plan.reached.values())):
        _outdate(action)
    _settle(action, plan.reached, to_microseconds(action.at))


def _revisions(action: Action, draft: Draft) -> Iterator[RuleRevision]:
    if not draft.rules:
        return
    before = Rule.book(Q(course__in=plans.courses_of(draft)))
    after = before.revised({change.scope: change.digest for change in draft.rules})
    for change in draft.rules:
        yield RuleRevision(
            action=action,
            course=change.course,
            component=change.component,
            spec=change.rule.spec() if change.rule else None,
            digest=change.digest,
            before=before.holding(*change.scope),
            after=after.holding(*change.scope),
        )


def undo(action: Action, **how: Any) -> Counts:
    """`how` is as for `take_back`. The counts need every learner, so all are folded before it returns."""
    _locked(plans.courses_of_action(action), action.learner, partial(take_back, action, **how))
    for course in unfinished(action).order_by("pk"):
        refolding.finish(course)
    return impacts.counts_of(Action.objects.get(pk=action.pk), undoing=True)


def take_back(
    action: Action,
    *,
    keep_earned: bool = True,
    also: Callable[[], Collection[int]] = tuple,
    **signature: Any,
) -> None:
    """Mark the entry, under the locks. `also` takes an import's rows back, and names components to fold."""
    signed = drafts.signed(**signature)
    action.refresh_from_db()
    reached = plans.of_undoing(action, () if action.undone_at else also())
    at, last_answer = _end_of_history(action.course)
    if keep_earned and action.rule_revisions.exists():
        action.ended_at, action.ended_answer = at, last_answer
        _record(action, plans.end_of(action, reached))
    action.undone_at = timezone.now()
    action.undone_by_id, action.undo_reason = signed["actor_id"], signed["reason"]
    action.save()
    action.submissions.all().delete()  # so that the same form can make the change again
    if "removal" in action.details:
        removed.put_back(action)
    if action.kind == Kind.GRADING:
        weights.put_back(action)
    if action.kind in (Kind.TAG, Kind.MERGE, Kind.REMOVE):
        _outdate(action)
    _settle(action, reached, at)
    _fold_if_short(action)


def impact_of(action: Action, course: Course) -> Impact:
    """Of making it or, once it is undone, of that."""
    return Impact.objects.get_or_create(action=action, course=course, undoing=bool(action.undone_at))[0]


def _settle(action: Action, reached: Reached, at: int) -> None:
    """Fill the caches that the entry bears on, now that it is made or undone. Progress follows in steps."""
    if action.item_id:
        Item.objects.filter(pk=action.item_id).update(voided=not action.undone_at)
    earlier: dict[int, dict[int, str]] = {}
    if not action.component_id:
        courses = plans.courses_of_action(action)
        courses.update(changed_at=at)
        tags.refresh(action.taggings.values_list("item", flat=True).distinct())
        if action.rule_revisions.exists():
            in_force.refresh(action)
            earlier = _reassign_rules(courses)
    for course, components in reached.items():
        impact = impact_of(action, course)
        if action.learner_id:
            tallies.store(impact, course, replay.replay(components, [action.learner_id], change_id=action.pk))
        else:
            own = earlier.get(course.pk, {})
            ids = {component.pk for component in components} | own.keys()
            refolding.begin(course, ids, impact=impact, earlier_rules=own)


def heal(course: Course) -> None:
    """Finish what a killed process left, and catch components that missed a rule, as if made in bulk."""
    own = Course.objects.filter(pk=course.pk)

    def work() -> None:
        earlier = _reassign_rules(own).get(course.pk, {})
        refolding.begin(course, earlier, earlier_rules=earlier)

    if in_force.differing(own, {}):
        refolding.exclusively(own, work)
    refolding.finish_for_reading([course])


def _reassign_rules(courses: QuerySet[Course]) -> dict[int, dict[int, str]]:
    """Give each component the rule now in force. Returns the digests that were replaced, by course."""
    in_force.assign(digests := in_force.differing(courses, {}))
    earlier: dict[int, dict[int, str]] = {}
    for component in digests:
        earlier.setdefault(component.course_id, {})[component.pk] = component.rule_digest
    return earlier


def _only(learner: Learner | None) -> log.Learners:
    return [learner.pk] if learner else None


def _locked(courses: QuerySet[Course], learner: Learner | None, work: Callable[[], T]) -> T:
    if learner is None:
        return refolding.exclusively(courses, work)

    def for_one() -> T:
        refolding.lock_and_catch_up(Learner.objects.filter(pk=learner.pk))
        return work()

    return locks.retrying(for_one)


def _end_of_history(course: Course | None) -> tuple[int, int]:
    """A time after every change so far, and the id of the last answer."""
    actions = Action.objects.filter(Q(course=course) | Q(course=None)) if course else Action.objects.all()
    times = actions.aggregate(made=Max("at"), ended=Max("ended_at")).values()
    at = max([now_microseconds(), *(to_microseconds(moment) + 1 for moment in times if moment)])
    return at, Answer.everything.aggregate(last=Max("pk"))["last"] or 0


def _record(action: Action, change: Change) -> None:
    rows = (
        (action.pk, change.is_end, *pair, True, None if at == NO_TIME else at)
        for pair, at in change.recorded.items()
    )
    bulk.insert_rows(RecordedMastery, ("action", "undoing", "component", "learner", "mastered", "at"), rows)


def _outdate(action: Action) -> None:
    """For a change that takes answers from what the last report was made of."""
    if action.course:
        Report.outdate(action.course)
