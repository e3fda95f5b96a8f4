"""The public Python API.

Courses, components, items and answers are known by the host's own keys, and created on first use.
Someone is named by `user` (a user or a user's primary key), by `learner` (an outside id), or by both.
Bad input raises `InvalidInputError`, and writes nothing.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs, progress
from mastery_app.advice import targets
from mastery_app.answers import recording
from mastery_app.answers.live import Outcome
from mastery_app.catalog import prerequisites, privacy, setup, subscriptions
from mastery_app.changes import by_keys, history, impacts, reweighing, sending, terms, topics_by_keys
from mastery_app.changes.impacts import Counts
from mastery_app.changes.targets import DEFAULT as DEFAULT_TARGET
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.core.rule import MasteryRule
from mastery_app.hooks import connect
from mastery_app.host import Host
from mastery_app.importers import copying, runs
from mastery_app.inputs import Key
from mastery_app.models import Action, Course, Item
from mastery_app.presenters import topics
from mastery_app.presenters.learners import bars, board, suggestions
from mastery_app.presenters.learners.suggestions import Suggestion
from mastery_app.presenters.output import frames, tables
from mastery_app.presenters.topics import ComponentInfo, ItemInfo
from mastery_app.progress import ProgressInfo, grading, refolding
from mastery_app.progress.grading import Grade
from mastery_app.rules import backends, in_force

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "Grade",
    "Host",
    "InvalidInputError",
    "MasteryError",
    "add_instructor",
    "change_course_key",
    "connect",
    "copy_course",
    "enrol",
    "erase_learner",
    "export_learner",
    "get_components",
    "get_course_progress",
    "get_grade",
    "get_grading",
    "get_history",
    "get_items",
    "get_prerequisites",
    "get_progress",
    "get_rule",
    "get_voided_items",
    "grant_mastery",
    "is_unlocked",
    "merge_components",
    "missing_prerequisites",
    "next_up",
    "order_components",
    "preview_merge",
    "preview_removal",
    "preview_tagging",
    "preview_undo",
    "record_answer",
    "remove_components",
    "remove_instructor",
    "remove_rule",
    "render_bar",
    "render_bars",
    "restart_class",
    "restart_component",
    "restore_answer",
    "retract_answer",
    "revoke_mastery",
    "send_grades",
    "set_component",
    "set_course",
    "set_grading",
    "set_item",
    "set_prerequisites",
    "set_rule",
    "set_target",
    "set_weekly_mail",
    "table",
    "tag_items",
    "undo_action",
    "void_item",
]


def record_answer(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    item: Key,
    score: float,
    components: Iterable[Key] | None = None,
    key: Key | None = None,
    at: datetime | None = None,
    graded_at: datetime | None = None,
    response_time: float | timedelta | None = None,
    hints: int = 0,
    course_name: str | None = None,
    item_name: str | None = None,
    component_names: Mapping[Any, str] | None = None,
) -> Outcome:
    """Log an answer with a score from 0 to 1, and move the learner's progress.

    The answer counts for `components`, or without them for all that the item trains. A repeated `key`
    with the same score changes nothing; with another it is a regrade, and the newest `graded_at` wins.
    `at` and `graded_at` default to now, and are never later. Each name is used if there is none yet.
    """
    return recording.submit(inputs.graded_answer(**locals()))


def retract_answer(*, course: Key, key: Key, user: Any = None, learner: Key | None = None) -> Outcome:
    """Stop counting an answer, even one yet to arrive. Naming nobody means everyone with that key."""
    return recording.submit(inputs.retraction(**locals()))


def restore_answer(*, course: Key, key: Key, user: Any = None, learner: Key | None = None) -> Outcome:
    """Count a retracted answer again."""
    return recording.submit(inputs.retraction(restore=True, **locals()))


def get_progress(
    *, user: Any = None, learner: Key | None = None, course: Key, component: Key
) -> ProgressInfo:
    """Someone who has not started has 0 attempts. Reading creates nothing.

    For a group, `topics` holds the progress on each topic in it, and `fraction` is the share mastered.
    """
    person = inputs.person(user=user, learner=learner, course=course)
    return progress.of_keys(person, [inputs.valid_key("component", component)])[0]


def get_course_progress(*, user: Any = None, learner: Key | None = None, course: Key) -> list[ProgressInfo]:
    """Progress on every topic of the course, in the instructor's order. Groups are left out."""
    return progress.of_course(inputs.person(**locals()))


def set_rule(
    *,
    course: Key | None = None,
    component: Key | None = None,
    criterion: str,
    threshold: float | None = None,
    params: Mapping[str, Any] | None = None,
    values: Mapping[str, Mapping[str, Any]] | None = None,
    levels: Mapping[str, float] | None = None,
    retry_interval: float | timedelta | None = None,
    difficulties: Mapping[str, float] | None = None,
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> MasteryRule:
    """Set the rule of a component, of a course, or with neither of the site, and replay what it affects.

    Whatever is left out takes its default. Mastery that learners have earned stays, unless `keep_earned`
    is False.
    """
    rule = backends.build_rule(
        {
            "criterion": criterion,
            "threshold": threshold,
            "params": params,
            "values": values,
            "levels": levels,
            "retry_interval": inputs.in_seconds(retry_interval),
            "difficulties": difficulties,
        }
    )
    _change_rule(course, component, rule, keep_earned=keep_earned, actor=actor, reason=reason)
    return rule


def set_target(
    *,
    course: Key,
    accuracy: float = DEFAULT_TARGET,
    components: Iterable[Key] | None = None,
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> int | None:
    """Let mastery mean that a learner is expected to get this share of the next five questions right.

    It holds for `components`, or without them for the whole course and for components created later. Each
    gets the `calibrated` criterion with the latest fit, and keeps its answer values, retry interval and
    levels. Returns the change's id for `undo_action`, or None if everything already was as asked.
    """
    how = {"keep_earned": keep_earned, "actor": actor, "reason": reason}
    return targets.set_by_keys(inputs.valid_key("course", course), accuracy, components, **how)


def remove_rule(
    *,
    course: Key | None = None,
    component: Key | None = None,
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> None:
    """Let the wider rule apply again."""
    _change_rule(course, component, None, keep_earned=keep_earned, actor=actor, reason=reason)


def get_rule(*, course: Key | None = None, component: Key | None = None) -> MasteryRule:
    """The rule in force there."""
    return in_force.at(*_place(course, component))


def _place(course: Key | None, component: Key | None) -> tuple[str | None, str | None]:
    if course is None and component is not None:
        raise InvalidInputError({"course": _("A component belongs to a course: name it.")})
    given = {"course": course, "component": component}
    keys = inputs.cleaned(dict.fromkeys(given, inputs.optional(inputs.clean_key)), given)
    return keys["course"], keys["component"]


def _change_rule(course: Key | None, component: Key | None, rule: MasteryRule | None, **how: Any) -> None:
    by_keys.set_rule(*_place(course, component), rule, **how)


def set_course(
    *,
    course: Key,
    name: str | None = None,
    family: Key | None = None,
    auto_update: bool | None = None,
    archived: bool | None = None,
) -> None:
    """Create a course, or change what is given.

    The courses of one `family`, such as sections and terms, are fitted together; "" leaves the family.
    With `auto_update`, the nightly run applies a fit of the target that has moved enough to matter.
    An `archived` course leaves the home page and the nightly run, and still lends its evidence.
    """
    key = inputs.valid_key("course", course)
    setup.set_course(key, name=name, family=family, auto_update=auto_update, archived=archived)


def copy_course(*, course: Key, to: Key, name: str | None = None, actor: Any = None) -> None:
    """Make the course `to` with this one's set-up, grading and instructors, in one family with it.

    No learner and no answer is copied. If `to` exists, it must have no components and no items yet.
    """
    copying.copy(inputs.valid_key("course", course), inputs.valid_key("to", to), name=name, actor=actor)


def change_course_key(*, course: Key, to: Key) -> None:
    """Give a course another key. An answer that then names the old one starts a new course."""
    terms.change_key(inputs.valid_key("course", course), inputs.valid_key("to", to))


def set_grading(
    *, course: Key, weights: Mapping[Key, float], actor: Any = None, reason: str = ""
) -> int | None:
    """Replace the components that count towards the grade, each with its weight. `{}` ends grading.

    Returns the change's id for `undo_action`, or None if everything already was as asked.
    """
    key = inputs.valid_key("course", course)
    change = reweighing.replace_by_keys(key, weights, actor=actor, reason=reason)
    return change.pk if change else None


def get_grading(*, course: Key) -> dict[str, float]:
    """The weight of each component that counts, by its key."""
    return grading.weights_of(inputs.valid_key("course", course))


def get_grade(*, user: Any = None, learner: Key | None = None, course: Key) -> Grade:
    """The weighted share mastered, as `fraction`: None while nothing counts. Reading creates nothing."""
    return grading.grade_of(inputs.person(**locals()))


def send_grades(*, course: Key, user: Any = None, learner: Key | None = None, again: bool = False) -> None:
    """Once you commit, send `grade_changed` for grades that are undelivered or no longer hidden.

    Naming nobody means the whole class. With `again`, grades that were delivered are sent too.
    """
    if user is None and learner is None:
        person = inputs.Person(course=inputs.valid_key("course", course))
    else:
        person = inputs.person(user=user, learner=learner, course=course)
    sending.request(person, again=bool(again))


def set_component(
    *,
    course: Key,
    component: Key,
    name: str | None = None,
    description: str | None = None,
    parent: Key | None = None,
) -> None:
    """Create a component, or change what is given.

    `parent` puts it in that group, which is created on first use; "" takes it out. A group has no items and
    no rule: it shows how many of the components beneath it are mastered.
    """
    keys = inputs.valid_key("course", course), inputs.valid_key("component", component)
    setup.set_component(*keys, name=name, description=description, parent=parent)


def set_item(
    *,
    course: Key,
    item: Key,
    name: str | None = None,
    components: Iterable[Key] | None = None,
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> None:
    """Create an item, or change what is given.

    `components` holds for all its answers, past and future, whichever components those name themselves.
    That is a change in the course's history, which keeps earned mastery unless `keep_earned` is False.
    """
    keys = inputs.valid_key("course", course), inputs.valid_key("item", item)
    by_keys.set_item(
        *keys, name=name, components=components, keep_earned=keep_earned, actor=actor, reason=reason
    )


def get_components(*, course: Key) -> list[ComponentInfo]:
    """Topics and groups in the instructor's order, each group before its contents."""
    return topics.component_infos(catalog.existing_course(inputs.valid_key("course", course)))


def get_items(*, course: Key, search: str = "", untagged: bool = False) -> list[ItemInfo]:
    """Those with each word of `search` in their name or key. `untagged` keeps those with no topic."""
    found = catalog.existing_course(inputs.valid_key("course", course))
    return topics.item_infos(list(topics.find_items(found, search, untagged=untagged)))


def order_components(*, course: Key, components: Iterable[Key]) -> None:
    """Put these first in their groups, in this order. The others follow as they were."""
    setup.order_components(inputs.valid_key("course", course), components)


def tag_items(
    *,
    course: Key,
    items: Iterable[Key],
    components: Iterable[Key],
    mode: str = "set",
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> int | None:
    """Give many items exactly these components, as one change. `mode` may also be "add" or "remove".

    Returns the change's id for `undo_action`, or None if everything already was as asked.
    """
    return topics_by_keys.tagging(**locals()).apply()


def preview_tagging(
    *,
    course: Key,
    items: Iterable[Key],
    components: Iterable[Key],
    mode: str = "set",
    keep_earned: bool = True,
) -> Counts:
    """How many masteries of enrolled learners `tag_items` would give, take and keep."""
    return topics_by_keys.tagging(**locals()).preview()


def merge_components(
    *,
    course: Key,
    components: Iterable[Key],
    into: Key,
    keep_earned: bool = True,
    actor: Any = None,
    reason: str = "",
) -> int | None:
    """Give `into` the items and prerequisites of the components, and remove those. Returns an id to undo."""
    return topics_by_keys.merging(**locals()).apply()


def preview_merge(*, course: Key, components: Iterable[Key], into: Key, keep_earned: bool = True) -> Counts:
    """How many masteries of enrolled learners `merge_components` would give, take and keep."""
    return topics_by_keys.merging(**locals()).preview()


def remove_components(
    *, course: Key, components: Iterable[Key], actor: Any = None, reason: str = ""
) -> int | None:
    """Their items and answers stay, and so do the contents of a group. Returns the change's id."""
    return topics_by_keys.removal(**locals()).apply()


def preview_removal(*, course: Key, components: Iterable[Key]) -> Counts:
    """How many masteries of enrolled learners `remove_components` would take."""
    return topics_by_keys.removal(**locals()).preview()


def enrol(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    cohort: str | None = None,
    enrolled: bool = True,
) -> None:
    """Put someone in a course before their first answer, move them to a cohort, or mark them as gone."""
    setup.enrol(inputs.person(user=user, learner=learner, course=course), cohort, enrolled=enrolled)


def add_instructor(*, user: Any, course: Key, may_change_rules: bool = False) -> None:
    """Let a user see the course's reports, unless the host's own class decides that."""
    setup.add_instructor(inputs.person(user=user, course=course), may_change_rules=may_change_rules)


def set_weekly_mail(*, user: Any, course: Key, on: bool = True, site_url: str | None = None) -> None:
    """Turn an instructor's weekly e-mail on or off. Turning it on takes `site_url`, for its links."""
    subscriptions.set_by_keys(**locals())


def remove_instructor(*, user: Any, course: Key) -> None:
    setup.remove_instructor(inputs.person(user=user, course=course))


def set_prerequisites(*, course: Key, component: Key, requires: Iterable[Key]) -> None:
    """Replace what a component builds on. A cycle is refused with its path."""
    requirements = {inputs.valid_key("component", component): requires}
    prerequisites.set_by_keys(inputs.valid_key("course", course), requirements)


def get_prerequisites(*, course: Key) -> dict[str, list[str]]:
    """The keys that each component builds on directly."""
    return prerequisites.by_keys(inputs.valid_key("course", course))


def missing_prerequisites(
    *, user: Any = None, learner: Key | None = None, course: Key, component: Key
) -> list[str]:
    """The keys of the direct prerequisites that are not mastered, or whose progress is hidden."""
    person = inputs.person(user=user, learner=learner, course=course)
    return board.missing_prerequisites(person, inputs.valid_key("component", component))


def is_unlocked(*, user: Any = None, learner: Key | None = None, course: Key, component: Key) -> bool:
    """The gate: whether everything that the component builds on is mastered."""
    return not missing_prerequisites(**locals())


def next_up(*, user: Any = None, learner: Key | None = None, course: Key, limit: int = 3) -> list[Suggestion]:
    """What to practise, best first. It is empty when nothing is left to do."""
    return suggestions.for_person(inputs.person(user=user, learner=learner, course=course), limit)


def render_bar(
    *, user: Any, course: Key, component: Key, live: bool = False, request: Any = None
) -> SafeString:
    """The HTML of `{% mastery_bar %}`, for Jinja2 or Mako. It is empty for an anonymous visitor."""
    return bars.Renderer(user, request=request).bar(course, component, live=live)


def render_bars(
    *,
    user: Any,
    course: Key,
    components: Iterable[Key] | None = None,
    live: bool = False,
    request: Any = None,
) -> SafeString:
    """The HTML of `{% mastery_bars %}`."""
    return bars.Renderer(user, request=request).bars(course, components, live=live)


def grant_mastery(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    component: Key,
    reason: str,
    actor: Any = None,
) -> int:
    """Count a component as mastered. Like each action below, it returns an id for `undo_action`."""
    person = inputs.person(user=user, learner=learner, course=course)
    return _intervene("grant", person, component, reason=reason, actor=actor)


def revoke_mastery(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    component: Key,
    reason: str,
    actor: Any = None,
) -> int:
    """Take mastery away. Only a later answer can earn it again."""
    person = inputs.person(user=user, learner=learner, course=course)
    return _intervene("revoke", person, component, reason=reason, actor=actor)


def restart_component(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    component: Key,
    reason: str,
    actor: Any = None,
) -> int:
    """Start one learner afresh: their answers so far no longer count."""
    person = inputs.person(user=user, learner=learner, course=course)
    return _intervene("restart", person, component, reason=reason, actor=actor)


def restart_class(*, course: Key, component: Key, cohort: str = "", reason: str, actor: Any = None) -> int:
    """Start everyone enrolled, or one cohort, afresh."""
    everyone = inputs.Person(course=inputs.valid_key("course", course))
    return _intervene("restart", everyone, component, cohort=cohort, reason=reason, actor=actor)


def _intervene(kind: str, person: inputs.Person, component: Key, **how: Any) -> int:
    return by_keys.intervene(kind, person, inputs.valid_key("component", component), **how)


def void_item(*, course: Key, item: Key, reason: str, keep_earned: bool = True, actor: Any = None) -> int:
    """Stop counting everyone's answers to a faulty item, past and future."""
    keys = inputs.valid_key("course", course), inputs.valid_key("item", item)
    return by_keys.void(*keys, keep_earned=keep_earned, reason=reason, actor=actor)


def get_voided_items(*, course: Key) -> set[str]:
    """The keys of the items that are voided now, so that a site can stop asking them."""
    items = Item.objects.filter(course__key=inputs.valid_key("course", course), voided=True)
    return set(items.values_list("key", flat=True))


class HistoryEntry(NamedTuple):
    """One change. The counts are those of `preview_undo`, from when it was made."""

    id: int
    kind: str
    at: datetime
    actor_id: Any
    reason: str
    undone_at: datetime | None
    gained: int
    lost: int
    kept: int


def get_history(*, course: Key | None) -> list[HistoryEntry]:
    """Every change that touched the course, the newest first. With None, those that reach beyond one."""
    found = None if course is None else catalog.existing_course(inputs.valid_key("course", course))
    refolding.finish_for_reading([found] if found else Course.objects.all())
    return [
        HistoryEntry(
            a.pk, a.kind, a.created_at, a.actor_id, a.reason, a.undone_at, *impacts.counts_of(a, course=found)
        )
        for a in history.of_course(found).prefetch_related("impacts")
    ]


def preview_undo(*, course: Key | None, action: int, keep_earned: bool = True) -> Counts:
    """How many masteries of enrolled learners `undo_action` would give, take and keep. It writes nothing."""
    found = by_keys.action(_place(course, None)[0], action)
    if found.kind == Action.Kind.IMPORT:
        return runs.preview_undo(found.record.course, found.record.pk, keep_earned=keep_earned).counts
    return history.preview_undo(found, keep_earned=keep_earned).counts


def undo_action(
    *, course: Key | None, action: int, keep_earned: bool = True, actor: Any = None, reason: str = ""
) -> Counts:
    """Take any change back, as if it had never been made. Give no course for a change to the site's rule.

    Whoever met an undone rule by answering keeps that mastery, unless `keep_earned` is False.
    """
    found, how = by_keys.action(_place(course, None)[0], action), {"actor": actor, "reason": reason}
    if found.kind == Action.Kind.IMPORT:
        return runs.undo(found.record.course, found.record.pk, keep_earned=keep_earned, **how)
    return history.undo(found, keep_earned=keep_earned, **how)


def table(name: str, *, course: Key) -> "DataFrame":
    """Any table of `mastery_export`, as a pandas DataFrame.

    Args:
        name: The table, such as "progress" or "items".
        course: The course's key.

    Returns:
        The rows and columns of the export. Keys stay text, times are in UTC, and an undefined value is
        missing.

    Raises:
        InvalidInputError: There is no such table or course.
        MasteryError: The table comes from the nightly report, and there is none yet or it is outdated.
    """
    found = catalog.existing_course(inputs.valid_key("course", course))
    return frames.data_frame(tables.build(inputs.valid_key("name", name), found))


def export_learner(
    *, user: Any = None, learner: Key | None = None, course: Key | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Everything held about someone, by table. A user needs no course: then it covers all of them."""
    return privacy.export(**inputs.data_subject(**locals()))


def erase_learner(*, user: Any = None, learner: Key | None = None, course: Key | None = None) -> int:
    """Delete all that `export_learner` gives, and return the number of rows. The user's account stays."""
    return privacy.erase(**inputs.data_subject(**locals()))
