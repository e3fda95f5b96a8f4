"""Write one answer and move its progress, inside a transaction."""

from contextlib import nullcontext
from enum import StrEnum

import numpy as np
from django.db import connection

from mastery_app import catalog
from mastery_app.answers import grades, hiding, naming
from mastery_app.answers.folds import Folds, fold
from mastery_app.answers.live_sql import Context, Statements, Trained
from mastery_app.catalog import tags
from mastery_app.core.practice import is_retry
from mastery_app.core.progress import ProgressRow, Step
from mastery_app.core.times import sortable
from mastery_app.core.training import as_named, named_ids
from mastery_app.inputs import GradedAnswer
from mastery_app.models import Answer, Item, Learner
from mastery_app.progress import ProgressInfo, announce, grade_notices, refolding
from mastery_app.rules import in_force
from mastery_app.storage import locks


class Outcome(StrEnum):
    """What became of a call. Each member equals its text.

    "queued" means that the call is stored, and is carried out once your transaction has committed and no
    other holds the learner.
    """

    RECORDED = "recorded"
    REGRADED = "regraded"
    RETRACTED = "retracted"
    RESTORED = "restored"
    UNCHANGED = "unchanged"
    QUEUED = "queued"


def set_up(answer: GradedAnswer) -> None:
    """Create what the answer names."""
    course = catalog.locked_course(answer.course)
    learner = catalog.ensure_learner(course, answer)
    locks.lock_learners(Learner.objects.filter(pk=learner.pk))
    if answer.key and learner.answers.filter(key=answer.key).exists():
        return
    Item.everything.filter(course=course, key=answer.item, staged=True).update(staged=False)
    if not answer.components:
        return
    components = catalog.ensure_components(course, answer.components)
    item = course.items.filter(key=answer.item).first()
    if item and not named_ids(item.named).issuperset(components.values()):
        # Nobody may answer the item between its new tag and the fold that the tag calls for.
        locks.lock_whole_course(course)
        affected = tags.add_named((item.pk, component) for component in components.values())
        refolding.begin(course, affected)
        if affected and not refolding.finish_if_short(course):
            refolding.finish_in_background(course)


def write(
    answer: GradedAnswer, *, wait: bool, has_course: bool = False, folds: Folds | None = None
) -> Outcome | None:
    """None, with nothing written, if it needs `set_up` first. `has_course`: we hold the course's lock.

    Without `wait`, a lock that someone else holds gives None too, or raises an error.
    """
    with connection.cursor() as cursor:
        statements = Statements(cursor, answer)
        if not statements.lock_learner(wait=wait, briefly=not has_course):
            return None
        context, trained = _read(statements, answer, has_course=has_course)
        if _brings_a_name(answer, context, trained):
            return None
        if context.stored_answer_id is not None:
            return _regrade(answer, context.learner_id, context.stored_answer_id, folds)
        names = [component.id for component in trained] if answer.components else []
        if len(names) < len(answer.components) or context.is_item_staged:
            return None

        item_id, named = context.item_id, as_named(names)
        if item_id is None:
            if connection.vendor == "mysql" and not has_course:
                return None  # checking the new row's foreign key locks the course
            with nullcontext() if wait else locks.impatient():
                item_id = statements.add_item(context.course_id, answer.item, answer.item_name, names)
        elif named != context.item_named and not named_ids(context.item_named).issuperset(names):
            return None
        elif context.pinned and names:
            context, trained = statements.read(())

        retracted = bool(context.retracted_early)
        statements.add_answer(
            *(context.learner_id, item_id, answer.key, answer.score, _at(answer), _graded_at(answer)),
            *(answer.response_time, answer.hints, named, retracted, answer.origin),
        )
        if not retracted:
            _move(
                statements,
                answer,
                context._replace(item_id=item_id),
                [] if context.voided else trained,
                named,
                folds,
            )
    return Outcome.RECORDED


def _read(statements: Statements, answer: GradedAnswer, *, has_course: bool) -> tuple[Context, list[Trained]]:
    """After clearing what bulk work has left in this answer's way, and filling in names if we may."""
    context, trained = statements.read(answer.components)
    if has_course and _brings_a_name(answer, context, trained):
        naming.fill(context.course_id, answer)
        context, trained = statements.read(answer.components)
    if context.behind:
        refolding.catch_up(context.learner_id)
    if context.is_hidden and context.stored_answer_id:
        hiding.displace([context.stored_answer_id])
    return statements.read(answer.components) if context.behind or context.is_hidden else (context, trained)


def _brings_a_name(answer: GradedAnswer, context: Context, trained: list[Trained]) -> bool:
    return bool(
        (answer.course_name and not context.course_name)
        or (answer.item_name and context.item_name == "")
        or any(not component.name and component.key in answer.component_names for component in trained)
    )


def _at(answer: GradedAnswer) -> int:
    return answer.received_at if answer.at is None else answer.at


def _graded_at(answer: GradedAnswer) -> int:
    return answer.received_at if answer.graded_at is None else answer.graded_at


def _regrade(answer: GradedAnswer, learner_id: int, answer_id: int, folds: Folds | None) -> Outcome:
    stated = answer.graded_at is not None
    if not grades.regrade(answer_id, answer.score, _graded_at(answer), stated=stated, origin=answer.origin):
        return Outcome.UNCHANGED
    fold(learner_id, Answer.objects.filter(pk=answer_id).values_list("item", flat=True), folds)
    return Outcome.REGRADED


def _last_try(context: Context, component: Trained) -> int | None:
    """At this item, unless a restart has come since."""
    restarted_at = component.row.restarted_at if component.row else None
    return context.last_try_at if sortable(context.last_try_at) > sortable(restarted_at) else None


def _can_step(component: Trained, context: Context, at: int, named: str) -> bool:
    """Whether the answer is the latest, and it is plain whether it is a retry for this component."""
    if component.row and at < sortable(component.row.horizon):
        return False
    if (
        context.pinned
        or context.last_try_named == named
        or (last_try := _last_try(context, component)) is None
    ):
        return True
    return not is_retry(at - last_try, in_force.for_learner(component, context.learner_id).retry_interval)


def _move(
    statements: Statements,
    answer: GradedAnswer,
    context: Context,
    trained: list[Trained],
    named: str,
    folds: Folds | None,
) -> None:
    """By one step of the criterion where that is enough, and otherwise by the whole fold."""
    item, at = context.item_id, _at(answer)
    assert item
    precedes_a_change = context.opened_at <= at <= context.changed_at
    is_stale = context.behind or (folds is not None and context.learner_id in folds)
    if precedes_a_change or is_stale or not all(_can_step(each, context, at, named) for each in trained):
        fold(context.learner_id, [item], folds)
        return
    score, response_time, hints = np.array(
        [[answer.score], [answer.response_time], [answer.hints]], dtype=float
    )
    is_heard = announce.is_heard()
    rows, moved = {}, []
    for component in trained:
        rule = in_force.for_learner(component, context.learner_id)
        before = component.row or ProgressRow.fresh(rule)
        value, difficulty = rule.value(score, response_time, hints), rule.difficulties.get(answer.item, 0.0)
        step = Step(answer.score, value, difficulty)
        row = rows[component.id] = before.after(rule, item, step, at, _last_try(context, component))
        if row.mastered != before.mastered:
            moved.append((component.id, context.learner_id))
        if is_heard and component.is_topic:
            name = component.name or component.key
            user_id = Learner.user.field.to_python(context.user_id)
            info = ProgressInfo(answer.course, component.key, name, user_id, context.outside_id, rule, row)
            announce.change(before, info)
    if rows:
        statements.save_progress(context.learner_id, rows)
    grade_notices.after_mastery(context.course_id, moved)
