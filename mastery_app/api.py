"""The public Python API.

These arguments mean the same in every function, and are described only here.

course, component, item
    Your site's own keys: case-sensitive strings of 1 to 255 characters. An integer or a UUID is taken as its
    text. A function that writes creates what they name, unless it lists that as an error. Reading creates
    nothing.
user, learner
    Whom the call is about. `user` is a user or a user's primary key, and `learner` is the outside id of
    someone who needs no account. Give at least one. A call that records with both links the two.
actor, reason
    The user who makes a change, and why. Both go into the course's history, and learners may see the reason.
keep_earned
    Whether those who have mastery keep it, even if the change would take it away.

Bad input raises `InvalidInputError`, and writes nothing. Each function lists only the errors that are
particular to it. Any call that runs a third party's criterion raises `MasteryError` if that fails.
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
from mastery_app.rules import backends

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "ComponentInfo",
    "Counts",
    "Grade",
    "HistoryEntry",
    "Host",
    "InvalidInputError",
    "ItemInfo",
    "MasteryError",
    "MasteryRule",
    "Outcome",
    "ProgressInfo",
    "Suggestion",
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
    """Log an answer, and move the learner's progress.

    Args:
        score: From 0 to 1.
        components: The keys of up to 100 components that the answer counts for. Without them, it counts for
            all that its item trains, now or later.
        key: Names the answer, for this learner in this course. A repeat with the same score changes nothing,
            and one with another score is a regrade.
        at: When it was answered. It is now by default, and never later.
        graded_at: When it was graded. It is now by default, and never later. The newest grade wins.
        response_time: How long it took, in seconds or as a `timedelta`.
        hints: How many hints were used.
        course_name: What pages call the course. Like the next two, it is used only if there is no name yet.
        item_name: What pages call the item, such as the text of the question.
        component_names: What pages call the components, by their keys.

    Returns:
        "recorded", "regraded", "unchanged" or "queued".
    """
    return recording.submit(inputs.graded_answer(**locals()))


def retract_answer(*, course: Key, key: Key, user: Any = None, learner: Key | None = None) -> Outcome:
    """Stop counting an answer, even one that has yet to arrive.

    Args:
        key: The answer's key. If nobody is named, everyone's answer with this key is meant.

    Returns:
        "retracted", "unchanged" or "queued".
    """
    return recording.submit(inputs.retraction(**locals()))


def restore_answer(*, course: Key, key: Key, user: Any = None, learner: Key | None = None) -> Outcome:
    """Count a retracted answer again.

    Args:
        key: The answer's key. If nobody is named, everyone's answer with this key is meant.

    Returns:
        "restored", "unchanged" or "queued".
    """
    return recording.submit(inputs.retraction(restore=True, **locals()))


def get_progress(
    *, user: Any = None, learner: Key | None = None, course: Key, component: Key
) -> ProgressInfo:
    """Read where someone stands on a component, whether or not your `Host` hides it from them.

    Returns:
        Their progress, with 0 attempts if they have not started. For a group, `fraction` is the share of its
        topics that are mastered, and `topics` holds the progress on each.
    """
    person = inputs.person(user=user, learner=learner, course=course)
    return progress.of_keys(person, [inputs.valid_key("component", component)])[0]


def get_course_progress(*, user: Any = None, learner: Key | None = None, course: Key) -> list[ProgressInfo]:
    """Read where someone stands in a whole course.

    Returns:
        Their progress on every topic, in the instructor's order. Groups are left out.
    """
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
    """Set the rule of a component, of a course or, with neither, of the site, and replay what it affects.

    Whatever is left out takes its default, and not its value in the earlier rule.

    Args:
        criterion: A criterion's name, such as "ema" or "ncc".
        threshold: The estimate at which the component is mastered.
        params: The criterion's parameters, by name.
        values: The answer values to apply, as in ``{"hint_penalty": {"penalty": 0.5}}``.
        levels: Up to 10 names, each with the estimate at which that level starts.
        retry_interval: For how long another try at an item is not counted, in seconds or as a `timedelta`.
            The default is an hour.
        difficulties: Each item's difficulty in logits, by its key, for the criteria that use one.

    Returns:
        The rule.

    Raises:
        InvalidInputError: A name is unknown, a value is out of bounds, wrong answers alone would meet the
            rule, or the component is a group.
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
    """Let mastery mean that a learner is expected to get a share of the next five questions right.

    Each component gets the `calibrated` criterion with the latest fit, and keeps its answer values, retry
    interval and levels.

    Args:
        accuracy: That share, from 0.5 to 0.99.
        components: The keys of the components that get the target. Without them it holds for the whole
            course, and for components that are created later.

    Returns:
        The change's id for `undo_action`, or None if everything already was as asked.

    Raises:
        InvalidInputError: One of the components is a group.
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
    """Remove the rule of a component, a course or the site, so that the wider rule applies again."""
    _change_rule(course, component, None, keep_earned=keep_earned, actor=actor, reason=reason)


def get_rule(*, course: Key | None = None, component: Key | None = None) -> MasteryRule:
    """Read the rule in force on a component, in a course or, with neither, on the site.

    Returns:
        Its own rule, or else the one that it inherits.

    Raises:
        InvalidInputError: The component is a group.
    """
    return by_keys.get_rule(*_place(course, component))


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

    Args:
        name: What pages call it.
        family: The courses of one family, such as sections and terms, are fitted together. "" leaves the
            family.
        auto_update: Whether the nightly run applies a fit of the target that has moved enough to matter.
        archived: An archived course leaves the home page and the nightly run, and still lends its evidence.
    """
    key = inputs.valid_key("course", course)
    setup.set_course(key, name=name, family=family, auto_update=auto_update, archived=archived)


def copy_course(*, course: Key, to: Key, name: str | None = None, actor: Any = None) -> None:
    """Start a new term: make a course with this one's set-up, grading and instructors, in one family with it.

    No learner and no answer is copied.

    Args:
        to: The new course's key.
        name: The new course's name.

    Raises:
        InvalidInputError: There is no such course, or `to` already has components or items.
    """
    copying.copy(inputs.valid_key("course", course), inputs.valid_key("to", to), name=name, actor=actor)


def change_course_key(*, course: Key, to: Key) -> None:
    """Give a course another key. An answer that then names the old one starts a new course.

    Args:
        to: The new key.

    Raises:
        InvalidInputError: There is no such course, or another course has the new key.
        MasteryError: An import into the course is running.
    """
    terms.change_key(inputs.valid_key("course", course), inputs.valid_key("to", to))


def set_grading(
    *, course: Key, weights: Mapping[Key, float], actor: Any = None, reason: str = ""
) -> int | None:
    """Replace the components that count towards the grade.

    Args:
        weights: Each component's weight, from 0 to 1,000,000, by its key. ``{}`` ends grading.

    Returns:
        The change's id for `undo_action`, or None if everything already was as asked.

    Raises:
        InvalidInputError: A key names a group.
    """
    key = inputs.valid_key("course", course)
    change = reweighing.replace_by_keys(key, weights, actor=actor, reason=reason)
    return change.pk if change else None


def get_grading(*, course: Key) -> dict[str, float]:
    """Read what counts towards the grade.

    Returns:
        The weight of each component that counts, by its key.
    """
    return grading.weights_of(inputs.valid_key("course", course))


def get_grade(*, user: Any = None, learner: Key | None = None, course: Key) -> Grade:
    """Work out someone's grade.

    Returns:
        The grade. Its `fraction` is the weighted share that they have mastered, or None while nothing counts.
    """
    return grading.grade_of(inputs.person(**locals()))


def send_grades(*, course: Key, user: Any = None, learner: Key | None = None, again: bool = False) -> None:
    """Once you commit, send `grade_changed` for the grades that are undelivered or no longer hidden.

    If nobody is named, the whole class is meant.

    Args:
        again: Whether to send the grades that were delivered too.

    Raises:
        InvalidInputError: There is no such course.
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

    Args:
        name: What pages call it.
        description: What it is about.
        parent: The key of its group, which is created on first use. "" takes it out of its group.

    Raises:
        InvalidInputError: The parent is in use as a topic, or the groups would form a cycle or nest more than
            12 deep.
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

    Args:
        name: What pages call it, such as the text of the question.
        components: The keys of the components that it trains. They hold for all its answers, past and future,
            whichever components those name themselves. Setting them is a change in the history.

    Raises:
        InvalidInputError: One of the components is a group.
    """
    keys = inputs.valid_key("course", course), inputs.valid_key("item", item)
    by_keys.set_item(
        *keys, name=name, components=components, keep_earned=keep_earned, actor=actor, reason=reason
    )


def get_components(*, course: Key) -> list[ComponentInfo]:
    """List a course's topics and groups.

    Returns:
        All of them in the instructor's order, each group before its contents.

    Raises:
        InvalidInputError: There is no such course.
    """
    return topics.component_infos(catalog.existing_course(inputs.valid_key("course", course)))


def get_items(*, course: Key, search: str = "", untagged: bool = False) -> list[ItemInfo]:
    """List a course's items.

    Args:
        search: Up to 10 words, each of which must be in an item's name or key.
        untagged: Whether to list only the items that have no component.

    Returns:
        The items that were found.

    Raises:
        InvalidInputError: There is no such course.
    """
    found = catalog.existing_course(inputs.valid_key("course", course))
    return topics.item_infos(list(topics.find_items(found, search, untagged=untagged)))


def order_components(*, course: Key, components: Iterable[Key]) -> None:
    """Put some components first in their groups. The others follow as they were.

    Args:
        components: Their keys, in the order that you want.

    Raises:
        InvalidInputError: There is no such course or component.
    """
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
    """Set the components of many items, as one change.

    Args:
        items: The items' keys.
        components: The components' keys.
        mode: With "set" the items get exactly these components, with "add" they get them as well as their
            own, and with "remove" they lose them.

    Returns:
        The change's id for `undo_action`, or None if everything already was as asked.

    Raises:
        InvalidInputError: One of the components is a group, or what is to be removed does not exist.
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
    """Try `tag_items` with the same arguments, and write nothing.

    Returns:
        How many masteries it would give, take and keep.

    Raises:
        InvalidInputError: There is no such course, or `tag_items` would refuse the change.
    """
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
    """Give one component the items and prerequisites of others, and remove those.

    Args:
        components: The keys of the components that go.
        into: The key of the component that stays.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: A component does not exist or is a group, or one that would go counts towards the
            grade.
    """
    return topics_by_keys.merging(**locals()).apply()


def preview_merge(*, course: Key, components: Iterable[Key], into: Key, keep_earned: bool = True) -> Counts:
    """Try `merge_components` with the same arguments, and write nothing.

    Returns:
        How many masteries it would give, take and keep.

    Raises:
        InvalidInputError: There is no such course, or `merge_components` would refuse the change.
    """
    return topics_by_keys.merging(**locals()).preview()


def remove_components(
    *, course: Key, components: Iterable[Key], actor: Any = None, reason: str = ""
) -> int | None:
    """Take topics or groups out of a course. Their items and answers stay, and so do a group's contents.

    Args:
        components: Their keys.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: A component does not exist, or counts towards the grade.
    """
    return topics_by_keys.removal(**locals()).apply()


def preview_removal(*, course: Key, components: Iterable[Key]) -> Counts:
    """Try `remove_components` with the same arguments, and write nothing.

    Returns:
        How many masteries it would take.

    Raises:
        InvalidInputError: There is no such course, or `remove_components` would refuse the change.
    """
    return topics_by_keys.removal(**locals()).preview()


def enrol(
    *,
    user: Any = None,
    learner: Key | None = None,
    course: Key,
    cohort: str | None = None,
    enrolled: bool = True,
) -> None:
    """Put someone in a course before their first answer, move them to a cohort, or mark them as gone.

    Args:
        cohort: The name of their cohort. "" takes them out of it, and None leaves it as it is.
        enrolled: With False they drop out of the reports, and keep their answers.
    """
    setup.enrol(inputs.person(user=user, learner=learner, course=course), cohort, enrolled=enrolled)


def add_instructor(*, user: Any, course: Key, may_change_rules: bool = False) -> None:
    """Let a user see the course's reports, unless your `Host` class decides that.

    Args:
        may_change_rules: Whether they may also change its rules, topics and grading, and import files.
    """
    setup.add_instructor(inputs.person(user=user, course=course), may_change_rules=may_change_rules)


def set_weekly_mail(*, user: Any, course: Key, on: bool = True, site_url: str | None = None) -> None:
    """Turn an instructor's weekly e-mail about a course on or off.

    Args:
        on: Whether to send it.
        site_url: Your site's address, for the e-mail's links. It is needed to turn the e-mail on.

    Raises:
        InvalidInputError: There is no such course, or the user has no e-mail address or may not change the
            course's rules.
    """
    subscriptions.set_by_keys(**locals())


def remove_instructor(*, user: Any, course: Key) -> None:
    """Take back what `add_instructor` gave. Nothing happens if the user is no instructor of the course."""
    setup.remove_instructor(inputs.person(user=user, course=course))


def set_prerequisites(*, course: Key, component: Key, requires: Iterable[Key]) -> None:
    """Replace what a component builds on.

    Args:
        requires: The keys of up to 100 components.

    Raises:
        InvalidInputError: One of them is a group, or they would form a cycle. The message gives its path.
    """
    requirements = {inputs.valid_key("component", component): requires}
    prerequisites.set_by_keys(inputs.valid_key("course", course), requirements)


def get_prerequisites(*, course: Key) -> dict[str, list[str]]:
    """Read a course's prerequisites.

    Returns:
        The keys that each component builds on directly, by its own key.
    """
    return prerequisites.by_keys(inputs.valid_key("course", course))


def missing_prerequisites(
    *, user: Any = None, learner: Key | None = None, course: Key, component: Key
) -> list[str]:
    """Say what keeps a component locked for someone.

    Returns:
        The keys of the direct prerequisites that are not mastered, or whose progress is hidden.
    """
    person = inputs.person(user=user, learner=learner, course=course)
    return board.missing_prerequisites(person, inputs.valid_key("component", component))


def is_unlocked(*, user: Any = None, learner: Key | None = None, course: Key, component: Key) -> bool:
    """Ask whether someone may start a component. Answers to a locked one count all the same.

    Returns:
        Whether `missing_prerequisites` finds nothing.
    """
    return not missing_prerequisites(**locals())


def next_up(*, user: Any = None, learner: Key | None = None, course: Key, limit: int = 3) -> list[Suggestion]:
    """Suggest what someone should practise.

    Args:
        limit: The most suggestions to give, from 1 to 100.

    Returns:
        The suggestions, the most urgent first. The list is empty when nothing is left to do.
    """
    return suggestions.for_person(inputs.person(user=user, learner=learner, course=course), limit)


def render_bar(
    *, user: Any, course: Key, component: Key, live: bool = False, request: Any = None
) -> SafeString:
    """Render ``{% mastery_bar %}`` for Jinja2 or Mako.

    Args:
        live: Whether the bar reloads on the browser event ``mastery:refresh``.
        request: The request, which is needed for the nonce of a content security policy.

    Returns:
        HTML that is marked as safe. It is empty for an anonymous visitor.
    """
    return bars.Renderer(user, request=request).bar(course, component, live=live)


def render_bars(
    *,
    user: Any,
    course: Key,
    components: Iterable[Key] | None = None,
    live: bool = False,
    request: Any = None,
) -> SafeString:
    """Render ``{% mastery_bars %}`` for Jinja2 or Mako.

    Args:
        components: The keys of the components to show. By default it shows the whole course.
        live: Whether the bars reload on the browser event ``mastery:refresh``.
        request: The request, which is needed for the nonce of a content security policy.

    Returns:
        HTML that is marked as safe. It is empty for an anonymous visitor.
    """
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
    """Count a component as mastered, whatever the learner's answers.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: The course, the topic or the learner does not exist, or the reason is empty.
    """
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
    """Take a learner's mastery away. Only a later answer can earn it again.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: The course, the topic or the learner does not exist, or the reason is empty.
    """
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
    """Start one learner afresh on a component: their mastery and their answers so far no longer count.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: The course, the topic or the learner does not exist, or the reason is empty.
    """
    person = inputs.person(user=user, learner=learner, course=course)
    return _intervene("restart", person, component, reason=reason, actor=actor)


def restart_class(*, course: Key, component: Key, cohort: str = "", reason: str, actor: Any = None) -> int:
    """Start everyone who is enrolled afresh on a component.

    Args:
        cohort: The name of a cohort, to restart only that.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: The course, the topic or the cohort does not exist, or the reason is empty.
    """
    everyone = inputs.Person(course=inputs.valid_key("course", course))
    return _intervene("restart", everyone, component, cohort=cohort, reason=reason, actor=actor)


def _intervene(kind: str, person: inputs.Person, component: Key, **how: Any) -> int:
    return by_keys.intervene(kind, person, inputs.valid_key("component", component), **how)


def void_item(*, course: Key, item: Key, reason: str, keep_earned: bool = True, actor: Any = None) -> int:
    """Stop counting everyone's answers to a faulty item, past and future.

    Returns:
        The change's id for `undo_action`.

    Raises:
        InvalidInputError: The course or the item does not exist, or the reason is empty.
    """
    keys = inputs.valid_key("course", course), inputs.valid_key("item", item)
    return by_keys.void(*keys, keep_earned=keep_earned, reason=reason, actor=actor)


def get_voided_items(*, course: Key) -> set[str]:
    """Find the items that your site can stop asking.

    Returns:
        The keys of the items that are voided now.
    """
    items = Item.objects.filter(course__key=inputs.valid_key("course", course), voided=True)
    return set(items.values_list("key", flat=True))


class HistoryEntry(NamedTuple):
    """One change in a course's history.

    Attributes:
        id: What `undo_action` takes.
        kind: "rule", "tag", "merge", "remove", "grading", "void", "grant", "revoke", "restart", "import" or
            "upgrade".
        at: When it was made.
        actor_id: The primary key of the user who made it, if that is known.
        reason: Why it was made.
        undone_at: When it was undone, or None while it is in force.
        gained: How many masteries it gave when it was made.
        lost: How many it took.
        kept: How many it would have taken, had it not kept earned mastery.
    """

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
    """List the changes that touched a course. With ``course=None``, list those that reach beyond one.

    Returns:
        The changes, the newest first, with those that were undone.

    Raises:
        InvalidInputError: There is no such course.
    """
    found = None if course is None else catalog.existing_course(inputs.valid_key("course", course))
    refolding.finish_for_reading([found] if found else Course.objects.all())
    return [
        HistoryEntry(
            a.pk, a.kind, a.created_at, a.actor_id, a.reason, a.undone_at, *impacts.counts_of(a, course=found)
        )
        for a in history.of_course(found).prefetch_related("impacts")
    ]


def preview_undo(*, course: Key | None, action: int, keep_earned: bool = True) -> Counts:
    """Try `undo_action` with the same arguments, and write nothing.

    Returns:
        How many masteries it would give, take and keep.

    Raises:
        InvalidInputError: The course has no such change.
    """
    found = by_keys.action(_place(course, None)[0], action)
    if found.kind == Action.Kind.IMPORT:
        return runs.preview_undo(found.record.course, found.record.pk, keep_earned=keep_earned).counts
    return history.preview_undo(found, keep_earned=keep_earned).counts


def undo_action(
    *, course: Key | None, action: int, keep_earned: bool = True, actor: Any = None, reason: str = ""
) -> Counts:
    """Take any change back, as if it had never been made.

    Args:
        course: The course in which it was made. Give None for a change to the site or to several courses.
        action: The change's id.
        keep_earned: Whether those who met an undone rule by answering keep that mastery.

    Returns:
        How many masteries the undo gave, took and kept.

    Raises:
        InvalidInputError: The course has no such change, it has been undone, or it reaches other courses too.
    """
    found, how = by_keys.action(_place(course, None)[0], action), {"actor": actor, "reason": reason}
    if found.kind == Action.Kind.IMPORT:
        return runs.undo(found.record.course, found.record.pk, keep_earned=keep_earned, **how)
    return history.undo(found, keep_earned=keep_earned, **how)


def table(name: str, *, course: Key) -> "DataFrame":
    """Any table of `mastery_export`, as a pandas DataFrame.

    Args:
        name: The table, such as "progress" or "items".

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
    """Collect everything that is held about someone. For a user and no course, it covers all courses.

    Returns:
        The rows of each table, by the table's name.

    Raises:
        InvalidInputError: An outside id is given without its course.
    """
    return privacy.export(**inputs.data_subject(**locals()))


def erase_learner(*, user: Any = None, learner: Key | None = None, course: Key | None = None) -> int:
    """Delete all that `export_learner` gives. It cannot be undone. The user's account stays.

    Returns:
        The number of rows that were deleted.

    Raises:
        InvalidInputError: An outside id is given without its course.
    """
    return privacy.erase(**inputs.data_subject(**locals()))
