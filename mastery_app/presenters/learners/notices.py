"""What a learner is told beside a bar, so that nothing happens to them in silence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from mastery_app.core.training import Training, named_ids
from mastery_app.models import Action, Answer, Learner, LearnerImpact, Restarted
from mastery_app.presenters.learners import wording
from mastery_app.progress import ProgressInfo
from mastery_app.storage import bulk

NEWS_FOR = timedelta(days=1)
_LATEST_ANSWERS = 200
_SETBACKS = Action.Kind.RESTART, Action.Kind.REVOKE

Shown = Mapping[int, ProgressInfo]  # by component id


def of_topics(learner: Learner, shown: Shown) -> dict[int, list[str]]:
    """By component id, in at most three queries."""
    found = defaultdict(list)
    for component, text in (*_setbacks(learner, shown).items(), *_uncounted(learner, shown)):
        found[component].append(text)
    return found


def actions_on(learner: Learner) -> QuerySet[Action]:
    """The grants, revocations and restarts in force."""
    with_the_class = Restarted.objects.filter(learner=learner).values("action")
    theirs = Action.objects.filter(Q(learner=learner) | Q(pk__in=with_the_class))
    return theirs.filter(course=learner.course_id, undone_at=None)


def of_action(action: Action) -> str:
    texts: dict[str, str] = {
        Action.Kind.GRANT: _("An instructor granted mastery on %s."),
        Action.Kind.REVOKE: _("An instructor took mastery back on %s. New answers can earn it again."),
        Action.Kind.RESTART: _(
            "An instructor restarted this topic on %s, so earlier answers no longer count."
        ),
    }
    return _with_reason(texts[action.kind] % wording.day(action.created_at), action.reason)


def _setbacks(learner: Learner, shown: Shown) -> dict[int, str]:
    """The latest one on each topic, until it is mastered again."""
    unmastered = {pk for pk, one in shown.items() if not one.mastered}
    events: list[tuple[datetime, int, str]] = []
    if any(shown[pk].attempts or shown[pk].row.horizon for pk in unmastered):
        for action in actions_on(learner).filter(kind__in=_SETBACKS):
            if action.component_id in unmastered:
                events.append((action.created_at, action.component_id, of_action(action)))
        events += _losses(learner, unmastered)
    return {component: text for _at, component, text in sorted(events)}


def _losses(learner: Learner, components: set[int]) -> Iterator[tuple[datetime, int, str]]:
    """Of mastery, by a change to the course that kept none, or by an undo."""
    impacts = LearnerImpact.objects.filter(learner=learner).exclude(lost="")
    for row in impacts.select_related("impact__action"):
        action = row.impact.action
        if row.impact.undoing and action.undone_at:
            at, reason = action.undone_at, action.undo_reason
            text = _("Mastery ended on %s, when an instructor undid an earlier change.")
        elif not action.undone_at and action.kind not in _SETBACKS:
            at, reason = action.created_at, action.reason
            text = _("Mastery ended on %s, when an instructor changed the rule or the answers that count.")
        else:
            continue
        for component in named_ids(row.lost) & components:
            yield at, component, _with_reason(text % wording.day(at), reason)


def _with_reason(text: str, reason: str) -> str:
    return f"{text} {_('Reason: %s') % reason}" if reason else text


def _uncounted(learner: Learner, shown: Shown) -> Iterator[tuple[int, str]]:
    """For each topic whose latest answer left the bar where it was."""
    answers = Answer.objects.filter(learner=learner, at__gte=timezone.now() - NEWS_FOR)
    rows = answers.order_by("-at", "-pk").values_list(
        "item__tags__component", "item", "item__pinned", "named", "item__voided", "retracted"
    )
    waiting = set(shown)
    for component, item, pinned, named, voided, retracted in bulk.raw_rows(rows[:_LATEST_ANSWERS]):
        if component not in waiting or not Training(frozenset([component]), pinned).counted_for(named):
            continue
        waiting.remove(component)
        if retracted:
            yield component, _("Your last answer was withdrawn, so it does not count.")
        elif voided:
            yield component, _("Your last answer did not count: that question was voided for everyone.")
        elif again := shown[component].counts_again_at(item):
            text = _("Your last answer did not count: you had only just tried that question.")
            yield component, f"{text} {wording.counts_again(again) or _('It counts again now.')}"
