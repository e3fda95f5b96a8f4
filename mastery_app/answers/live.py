"""Write one answer and move its progress, inside a transaction."""

from contextlib import nullcontext
from enum import StrEnum

import numpy as np
from django.db import connection

from mastery_app import catalog
from mastery_app.answers import grades
from mastery_app.answers.live_sql import Context, Statements, Trained
from mastery_app.changes import tagging
from mastery_app.core.practice import is_retry
from mastery_app.core.progress import ProgressRow
from mastery_app.core.times import sortable
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Learner
from mastery_app.progress import ProgressInfo, announce, replay
from mastery_app.rules import backends
from mastery_app.storage import locks


class Outcome(StrEnum):
    RECORDED = "recorded"
    REGRADED = "regraded"
    RETRACTED = "retracted"
    RESTORED = "restored"
    UNCHANGED = "unchanged"
    QUEUED = "queued"  # applied when the caller's transaction commits


def set_up(answer: GradedAnswer) -> None:
    """Create what the answer names."""
    course = catalog.locked_course(answer.course)
    learner = catalog.ensure_learner(course, answer)
    locks.lock_learners(Learner.objects.filter(pk=learner.pk))
    if not answer.components or (answer.key and learner.answers.filter(key=answer.key).exists()):
        return
    components = catalog.ensure_components(course, answer.components)
    if item := course.items.filter(key=answer.item).first():
        # Nobody may answer the item between its new tag and the replay that the tag calls for.
        missing = set(components.values()) - set(item.tags.values_list("component", flat=True))
        if missing and not item.pinned:
            locks.lock_whole_course(course)
            affected = tagging.add_tags(course, [(item.pk, component) for component in missing])
            replay.replay(tagging.components_of(course, affected))


def write(answer: GradedAnswer, *, wait: bool, has_course: bool = False) -> Outcome:
    """Without `wait`, a lock that someone else holds raises an error. `has_course`: we hold its lock."""
    with connection.cursor() as cursor:
        statements = Statements(cursor, answer)
        if not statements.lock_learner(wait=wait):
            raise locks.NotSetUpError
        context, trained = statements.read(answer.components)
        if context.stored_answer_id is not None:
            return _regrade(answer, context.learner_id, context.stored_answer_id)
        names = answer.components
        if context.pinned and names:
            names = ()
            context, trained = statements.read(names)
        if len(trained) < len(names) or (context.item_id and not all(t.is_tagged for t in trained)):
            raise locks.NotSetUpError
        component_ids = [component.id for component in trained]
        item_id = context.item_id
        if item_id is None:
            if connection.vendor == "mysql" and not has_course:
                raise locks.NotSetUpError  # checking the new row's foreign key locks the course
            with nullcontext() if wait else locks.impatient():
                item_id = statements.add_item(context.course_id, answer.item, component_ids)

        at = answer.received_at if answer.at is None else answer.at
        named = Answer.name_components(component_ids) if names else ""
        retracted = bool(context.retracted_early)
        statements.add_answer(
            *(context.learner_id, item_id, answer.key, answer.score, at, _graded_at(answer)),
            *(answer.response_time, answer.hints, named, retracted, answer.origin),
        )
        if trained and not (retracted or context.voided):
            if all(_can_step(component, context, at, named) for component in trained):
                _step(statements, answer, context, trained, at)
            else:
                replay.replay_learner(context.learner_id, [item_id])
    return Outcome.RECORDED


def _graded_at(answer: GradedAnswer) -> int:
    return answer.received_at if answer.graded_at is None else answer.graded_at


def _regrade(answer: GradedAnswer, learner_id: int, answer_id: int) -> Outcome:
    stated = answer.graded_at is not None
    if not grades.regrade(answer_id, answer.score, _graded_at(answer), stated=stated, origin=answer.origin):
        return Outcome.UNCHANGED
    replay.replay_learner(learner_id, Answer.objects.filter(pk=answer_id).values_list("item", flat=True))
    return Outcome.REGRADED


def _follows_last_try(context: Context, component: Trained, at: int) -> bool:
    restarted_at = component.row.restarted_at if component.row else None
    if context.last_try_at is None or context.last_try_at <= sortable(restarted_at):
        return False
    interval = backends.rule_for(component.rule_digest).retry_interval
    return bool(interval and is_retry(at - context.last_try_at, interval))


def _can_step(component: Trained, context: Context, at: int, named: str) -> bool:
    """Whether the answer is the latest, and it is plain whether it is a retry for this component."""
    horizon = component.row.horizon if component.row else None
    if horizon is not None and at < horizon:
        return False
    return context.last_try_named == named or not _follows_last_try(context, component, at)


def _step(
    statements: Statements, answer: GradedAnswer, context: Context, trained: list[Trained], at: int
) -> None:
    score, response_time, hints = np.array(
        [[answer.score], [answer.response_time], [answer.hints]], dtype=float
    )
    is_heard = announce.is_heard()
    standings = {}
    for component in trained:
        rule = backends.rule_for(component.rule_digest)
        before = component.row or ProgressRow.fresh(rule)
        if _follows_last_try(context, component, at):
            after = before.seen(at)
        else:
            value = rule.value(score, response_time, hints)
            after = before.advanced(rule, value, rule.difficulties.get(answer.item, 0.0), at)
        standings[component.id] = after
        if is_heard:
            name = component.name or component.key
            user_id = Learner.user.field.to_python(context.user_id)
            info = ProgressInfo(answer.course, component.key, name, user_id, context.outside_id, rule, after)
            announce.change(before, info)
    statements.save_progress(context.learner_id, standings)
