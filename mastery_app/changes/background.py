"""Apply or undo a change for a page: at once if it is small, and otherwise as a job."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.changes import drafts, history, impacts, plans
from mastery_app.changes.drafts import Draft, Kind, RuleChange
from mastery_app.changes.impacts import Counts
from mastery_app.core.errors import MasteryError
from mastery_app.models import Action, Component, Course, Job
from mastery_app.progress import log, refolding
from mastery_app.rules import backends
from mastery_app.storage import handlers, jobs

MOST_ANSWERS_AT_ONCE = 100_000


def apply(draft: Draft) -> Job | Action | None:
    """None if everything already was as asked. Only a change of rules can be large enough for a job."""
    plan = plans.of_draft(draft) if draft.rules else None
    if not (plan and _is_large(plan.reached)):
        return history.apply(draft)
    return jobs.submit(
        _apply_rules,
        title=_("Applying the rule"),
        course=draft.course,
        actor=draft.actor_id,
        places=[(*change.scope, change.digest) for change in draft.rules],
        specs={change.digest: change.rule.spec() for change in draft.rules if change.rule},
        how={"keep_earned": draft.keeps, "reason": draft.reason},
    )


def undo(action: Action, *, actor: Any, **how: Any) -> Job | str:
    """The job to wait for, or the outcome in words."""
    if action.learner_id or not _is_large(plans.of_undoing(action)):
        return _undone(history.undo(action, actor=actor, **how))
    title = _("Undoing a change")
    return jobs.submit(_undo, title=title, course=action.course, actor=actor, action=action.pk, how=how)


def _is_large(reached: Mapping[Course, list[Component]]) -> bool:
    components = [component for own in reached.values() for component in own]
    return sum(log.answer_counts(components).values()) > MOST_ANSWERS_AT_ONCE


@handlers.named("apply_rules")
def _apply_rules(job: Job) -> str:
    places = job.payload["places"]
    built = {digest: backends.build_rule(spec) for digest, spec in job.payload["specs"].items()}
    courses = {None: None, **Course.objects.in_bulk({place[0] for place in places} - {None})}
    components = {None: None, **Component.objects.in_bulk({place[1] for place in places} - {None})}
    if any(course not in courses or component not in components for course, component, _digest in places):
        raise MasteryError(_("A course or a component has been deleted meanwhile, so no rule was changed."))
    changes = [RuleChange(courses[c], components[k], built.get(digest)) for c, k, digest in places]
    return applied(history.apply(drafts.rules(changes, actor=job.actor, **job.payload["how"])))


@handlers.named("undo")
def _undo(job: Job) -> str:
    action = Action.objects.filter(pk=job.payload["action"]).first()
    if action is None:
        raise MasteryError(_("This change is no longer on record."))
    if not action.undone_at:  # or else by a worker that died before it could say so
        history.undo(action, actor=job.actor, **job.payload["how"])
    refolding.finish_for_reading(history.unfinished(action))
    return _undone(impacts.counts_of(action, undoing=True))


def applied(action: Action | None) -> str:
    if action is None:
        return _("Everything already was as you asked, so nothing changed.")
    done = _("The new rule is in force.") if action.kind == Kind.RULE else f"{action}."
    if history.unfinished(action).exists():
        return f"{done} {_('The history shows who gained and lost mastery.')}"
    return done if action.learner_id else f"{done} {in_words(impacts.counts_of(action))}"


def _undone(counts: Counts) -> str:
    return f"{_('The change is undone.')} {in_words(counts)}"


def in_words(counts: Counts) -> str:
    return _("Mastery gained: %(gained)d, lost: %(lost)d, kept: %(kept)d.") % counts._asdict()
