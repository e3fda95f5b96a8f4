"""Apply or revert rule changes for a page: at once if they are small, and otherwise in the background."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.advice import previews
from mastery_app.changes import reverts, rulebook
from mastery_app.changes.rulebook import RuleChange
from mastery_app.core.errors import MasteryError
from mastery_app.models import Action, Component, Course, Job
from mastery_app.rules import backends
from mastery_app.storage import jobs

MOST_ANSWERS_AT_ONCE = 100_000


def apply(changes: Sequence[RuleChange], *, actor: Any, **how: Any) -> Job | str:
    """Returns the job to wait for, or the outcome in words. `how` is as for `rulebook.apply`."""
    if not _is_large(rulebook.rules_after(changes)):
        return outcome(rulebook.apply(changes, actor=actor, **how))
    specs = {change.digest: change.rule.spec() for change in changes if change.rule}
    places = [(getattr(c.course, "pk", None), getattr(c.component, "pk", None), c.digest) for c in changes]
    course = changes[0].course if len({change.course for change in changes}) == 1 else None
    title = _("Applying the rule")
    return jobs.submit(
        run_apply, title=title, course=course, actor=actor, places=places, specs=specs, how=how
    )


def revert(action: Action, *, actor: Any, **how: Any) -> Job | str:
    if not _is_large(reverts.touched(action, reverts.changes_back(action))):
        return outcome(reverts.revert(action, actor=actor, **how))
    title = _("Reverting the rule")
    return jobs.submit(run_revert, title=title, course=action.course, actor=actor, action=action.pk, how=how)


def _is_large(components: Iterable[Component]) -> bool:
    return sum(previews.answer_counts(components).values()) > MOST_ANSWERS_AT_ONCE


def run_apply(job: Job) -> str:
    places = job.payload["places"]
    built = {digest: backends.build_rule(spec) for digest, spec in job.payload["specs"].items()}
    courses = {None: None, **Course.objects.in_bulk({place[0] for place in places} - {None})}
    components = {None: None, **Component.objects.in_bulk({place[1] for place in places} - {None})}
    if any(course not in courses or component not in components for course, component, _digest in places):
        raise MasteryError(_("A course or a component has been deleted meanwhile, so no rule was changed."))
    changes = [RuleChange(courses[c], components[k], built.get(digest)) for c, k, digest in places]
    return outcome(rulebook.apply(changes, actor=job.actor, **job.payload["how"]))


def run_revert(job: Job) -> str:
    action = Action.objects.get(pk=job.payload["action"])
    if action.undone_at:  # by a worker that died before it could say so
        return _("This change has been reverted already.")
    return outcome(reverts.revert(action, actor=job.actor, **job.payload["how"]))


def outcome(action: Action | None) -> str:
    if action is None:
        return _("The rule already was as you asked, so nothing changed.")
    done = _("The change is reverted.") if "reverts" in action.details else _("The new rule is in force.")
    return f"{done} {counts(action)}"


def counts(action: Action) -> str:
    """What a change did to learners. One learner counts once for each component."""
    if "gained" not in action.details:
        return ""
    return _("Mastery gained: %(gained)d, lost: %(lost)d, kept: %(kept)d.") % action.details
