"""What a change or its undoing comes to, as things stand. Previewing and applying both start here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from mastery_app.catalog import groups, tags
from mastery_app.changes.drafts import Draft, Kind
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.history import Change
from mastery_app.core.mastery import Source
from mastery_app.core.practice import Pair
from mastery_app.core.rulebook import SITE, Scope
from mastery_app.core.training import Training
from mastery_app.host import get_host
from mastery_app.models import Action, Answer, Component, Course, Item, Progress, Rule, RuleRevision
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import replay
from mastery_app.rules import backends, in_force
from mastery_app.storage import bulk

UNSTORED = 2**62  # as the id of a change, and as that of the last answer before it

Reached = dict[Course, list[Component]]


@dataclass(frozen=True)
class Plan:
    draft: Draft  # without whatever already is as asked
    change: Change
    reached: Reached  # the components to fold again
    digests: Mapping[Component, str]  # of those among them that get another rule
    trainings: Mapping[int, Training]  # of the items to tag, until now


def courses_of(draft: Draft) -> QuerySet[Course]:
    named = {change.course for change in draft.rules} or {draft.course}
    return Course.objects.all() if None in named else Course.objects.filter(pk__in=[c.pk for c in named if c])


def of_draft(draft: Draft) -> Plan | None:
    """None if it would change nothing. Raises `InvalidInputError` if it makes no sense now."""
    trainings, courses = tags.trainings(draft.tags), courses_of(draft)
    draft = _without_repeats(draft, trainings)
    if not (draft.rules or draft.tags or draft.item or draft.component or draft.removal):
        return None
    given = {pk for training in draft.tags.values() for pk in training.components}
    groups.refuse_groups("components", given - {component.pk for component in draft.unlisted})
    groups.refuse_groups("component", [draft.component.pk] if draft.component else [])
    revised = {change.scope: change.digest for change in draft.rules}
    digests = in_force.differing(courses, revised) if revised else {}
    ids = {component.pk for component in digests} | _through(draft.tags, draft.item, draft.component)
    if draft.tags and _has_answers(draft.tags):
        ids = ids | given
    named = {change.course.pk for change in draft.rules if change.course} | {c.course_id for c in digests}
    reached = _reached(courses if draft.course else [c for c in courses if c.pk in named], ids)
    for own in reached.values():
        own += [component for component in draft.unlisted if component.pk in ids and component not in own]
    change = Change(
        id=UNSTORED,
        kind=draft.kind,
        at=now_microseconds(),
        last_answer=UNSTORED,
        keeps=draft.keeps,
        rules=revised,
        tags=draft.tags,
        voided=getattr(draft.item, "pk", None),
        component=getattr(draft.component, "pk", None),
        learners=_learners(draft) if draft.component else (),
        recorded=at_risk(reached) if draft.keeps and not draft.component else {},
    )
    return Plan(draft, change, reached, digests, trainings)


def _without_repeats(draft: Draft, now: Mapping[int, Training]) -> Draft:
    if draft.item and Item.objects.filter(pk=draft.item.pk, voided=True).exists():
        raise InvalidInputError({"item": _("This item is already voided.")})
    own = Rule.book(Q(course__in=courses_of(draft))).digests if draft.rules else {}
    return replace(
        draft,
        rules=[change for change in draft.rules if change.digest != own.get(change.scope, "")],
        tags={
            item: later
            for item, later in draft.tags.items()
            if item in now
            and now[item].then(later) != now[item]
            and (later.components or now[item].components)
        },
    )


def _learners(draft: Draft) -> list[int]:
    if draft.kind != Kind.RESTART:
        mastered = Progress.objects.filter(
            component=draft.component, learner=draft.learner, mastered=True
        ).exists()
        if mastered == (draft.kind == Kind.GRANT):
            problem = _("This is already mastered.") if mastered else _("There is no mastery to revoke.")
            raise InvalidInputError({"component": problem})
    if draft.learner:
        return [draft.learner.pk]
    assert draft.course
    host = get_host()
    learners = host.cohorts(draft.course).get(draft.cohort) if draft.cohort else host.enrolled(draft.course)
    if learners is None:
        raise InvalidInputError({"cohort": _("The course has no cohort named %.80r.") % (draft.cohort,)})
    return list(learners.values_list("pk", flat=True))


def _has_answers(items: Iterable[int]) -> bool:
    return any(
        Answer.objects.filter(item__in=batch).exists() for batch in bulk.batched(items, bulk.IDS_PER_QUERY)
    )


def _through(tagged: Collection[int], voided: Item | None, component: Component | None) -> set[int]:
    """The components that a change reaches by other ways than their rule."""
    items = [*tagged, voided.pk] if voided else tagged
    return (tags.ever_trained(items) if _has_answers(items) else set()) | (
        {component.pk} if component else set()
    )


def _reached(courses: Iterable[Course], ids: Collection[int]) -> Reached:
    return {course: replay.components_of(course, ids) for course in courses}


def courses_of_action(action: Action) -> QuerySet[Course]:
    if action.course_id:
        return Course.objects.filter(pk=action.course_id)
    if action.rule_revisions.filter(course=None).exists():
        return Course.objects.all()
    return Course.objects.filter(
        pk__in=list(action.rule_revisions.values_list("course", flat=True).distinct())
    )


def why_not_undoable(action: Action, has_rules_or_tags: bool) -> str:
    """Empty if it can be undone."""
    if action.undone_at:
        return _("This has already been undone.")
    is_hollow = action.kind in (Kind.RULE, Kind.TAG) and not has_rules_or_tags
    return _("What this changed is not on record, so it cannot be undone.") if is_hollow else ""


def of_undoing(action: Action, also: Collection[int] = ()) -> Reached:
    """The components to fold again, with `also` among them."""
    courses = courses_of_action(action)
    items = list(action.taggings.values_list("item", flat=True).distinct())
    scopes = set(action.rule_revisions.values_list("course", "component"))
    if problem := why_not_undoable(action, bool(items or scopes)):
        raise InvalidInputError({"action": problem})
    items += [item for _voiding, item in action.details.get("voidings", ())]
    ids = {*also, *_through(items, action.item, action.component)}
    ids.update(action.recorded.values_list("component", flat=True).distinct())
    ids.update(_ruled_by(action, scopes, courses) if scopes else ())
    reached, touched = _reached(courses, ids), set(action.impacts.values_list("course", flat=True))
    return {course: own for course, own in reached.items() if own or action.course_id or course.pk in touched}


def _ruled_by(action: Action, scopes: Collection[Scope], courses: QuerySet[Course]) -> Iterator[int]:
    """The components in these scopes, but for those that have had a narrower rule ever since before it."""
    revisions = RuleRevision.objects.filter(course__in=courses, action__undone_at=None)
    shielded = set(revisions.filter(action__at__lt=action.at).values_list("course", "component"))
    shielded -= set(revisions.filter(digest="").values_list("course", "component"))
    for course, pk in Component.objects.filter(course__in=courses).values_list("course", "pk"):
        narrowest_first = (course, pk), (course, None), SITE
        if next((scope for scope in narrowest_first if scope in scopes or scope in shielded), None) in scopes:
            yield pk


def end_of(action: Action, reached: Reached) -> Change:
    """For undoing a change whose rules leave mastery with those who met them by answering."""
    return Change(
        id=action.pk,
        kind=action.kind,
        at=now_microseconds(),
        last_answer=UNSTORED,
        recorded=at_risk(reached, Q(source=Source.EARNED.value)),
        is_end=True,
    )


def at_risk(reached: Reached, *conditions: Q) -> dict[Pair, int | None]:
    """Who has mastery under a third party's rule, which may not run by the time of a later fold."""
    by_rule = defaultdict(list)
    for components in reached.values():
        for component in components:
            by_rule[component.rule_digest].append(component.pk)
    found: dict[Pair, int | None] = {}
    ids = (pk for digest in backends.of_third_parties(by_rule) for pk in by_rule[digest])
    for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
        rows = Progress.objects.filter(*conditions, component__in=batch, mastered=True)
        earned = rows.exclude(source=Source.GRANTED.value)
        for component, learner, at in bulk.raw_rows(
            earned.values_list("component", "learner", bulk.microseconds("mastered_at"))
        ):
            found[component, learner] = at
    return found
