"""The four statements of a live answer. Building them through the ORM would cost more than running them."""

from functools import cache
from typing import Any, NamedTuple

from django.db import IntegrityError, connection

from mastery_app import progress
from mastery_app.core.progress import ProgressRow
from mastery_app.core.training import as_named
from mastery_app.inputs import GradedAnswer
from mastery_app.models import (
    Answer,
    Component,
    Course,
    EarlyRetraction,
    Hidden,
    Item,
    Learner,
    Progress,
    Tag,
)
from mastery_app.storage import bulk, django_internals, locks

ANSWER_FIELDS = (
    *("learner", "item", "key", "score", "at", "graded_at"),
    *("response_time", "hints", "named", "retracted", "origin"),
)
_TABLES = {
    model._meta.model_name or "": model._meta.db_table
    for model in (Answer, Component, Course, EarlyRetraction, Hidden, Item, Learner, Progress, Tag)
}


class Context(NamedTuple):
    """What the database knows about the learner, the item and the answer's key."""

    learner_id: int
    course_id: int
    user_id: Any
    outside_id: str | None
    behind: bool
    opened_at: int
    changed_at: int
    course_name: str
    item_id: int | None
    item_name: str | None
    item_named: str
    pinned: bool
    voided: bool
    is_item_staged: bool
    stored_answer_id: int | None
    is_hidden: bool  # that answer
    retracted_early: bool
    last_try_at: int | None
    last_try_named: str | None


class Trained(NamedTuple):
    """A component that the answer counts for."""

    id: int
    key: str
    name: str
    rule_digest: str
    is_topic: bool  # as in `catalog.outline`
    row: ProgressRow | None


def _sql(template: str, **parts: str) -> str:
    return template.format(key=connection.ops.quote_name("key"), **_TABLES, **parts)


def _named(alias: str, by_user: bool, by_outside_id: bool) -> str:
    return (
        f" AND {alias}user_id = %(user)s" * by_user + f" AND {alias}outside_id = %(learner)s" * by_outside_id
    )


@cache
def _lock(by_user: bool, by_outside_id: bool, skip_locked: bool, sets_timeout: bool) -> str:
    who = _sql("course_id = (SELECT id FROM {course} WHERE {key} = %(course)s) AND NOT staged")
    who += _named("", by_user, by_outside_id)
    if skip_locked:
        who = _sql("id = (SELECT id FROM {learner} WHERE {who} FOR NO KEY UPDATE SKIP LOCKED)", who=who)
    elif sets_timeout:
        who += f" AND {locks.BRIEF_ON_POSTGRESQL} IS NOT NULL"  # here, to spare a statement
    elif connection.vendor == "mysql":
        # It would lock the index entry before the row, and deadlock with whoever comes by the row's id.
        who = _sql("id = (SELECT id FROM (SELECT id FROM {learner} WHERE {who} LIMIT 1) found)", who=who)
    return _sql("UPDATE {learner} SET version = version + 1 WHERE {who}", who=who)


@cache
def _read(by_user: bool, by_outside_id: bool, named: int) -> str:
    if named:
        keys = ", ".join(f"%(component{number})s" for number in range(named))
        join = _sql("LEFT JOIN {component} c ON c.course_id = l.course_id AND c.{key} IN ({keys})", keys=keys)
        join += " AND NOT c.staged"
    else:
        join = _sql("LEFT JOIN {tag} t ON t.item_id = i.id LEFT JOIN {component} c ON c.id = t.component_id")
    return _sql(
        """
        SELECT l.id, l.course_id, l.user_id, l.outside_id, l.behind, k.opened_at, k.changed_at, k.name,
            i.id, i.name, i.named, i.pinned, i.voided, i.staged,
            known.id, (SELECT 1 FROM {hidden} h WHERE h.origin = known.origin),
            (SELECT 1 FROM {earlyretraction} r WHERE r.course_id = l.course_id AND r.{key} = %(key)s
                AND COALESCE(r.learner_id, l.id) = l.id LIMIT 1),
            latest.at, latest.named,
            c.id, c.{key}, c.name, c.rule_digest,
            NOT (c.removed OR EXISTS (SELECT 1 FROM {component} g WHERE g.parent_id = c.id)), {stored}
        FROM {course} k
        JOIN {learner} l ON l.course_id = k.id
        LEFT JOIN {item} i ON i.course_id = l.course_id AND i.{key} = %(item)s
        LEFT JOIN {answer} known ON known.learner_id = l.id AND known.{key} = %(key)s
        LEFT JOIN {answer} latest ON latest.id = (
            SELECT a.id FROM {answer} a
            WHERE a.item_id = i.id AND a.learner_id = l.id AND a.at IS NOT NULL AND NOT a.retracted
                AND NOT EXISTS (SELECT 1 FROM {hidden} h WHERE h.origin = a.origin)
            ORDER BY a.at DESC LIMIT 1)
        {join}
        LEFT JOIN {progress} p ON p.learner_id = l.id AND p.component_id = c.id
        WHERE k.{key} = %(course)s {who}
        """,
        join=join,
        stored=", ".join(f"p.{name}" for name in ProgressRow._fields),
        who=_named("l.", by_user, by_outside_id),
    )


@cache
def _upsert_progress(rows: int) -> str:
    on_conflict = django_internals.updating_on_conflict(ProgressRow._fields, ["learner_id", "component_id"])
    return f"{bulk.insert_sql(Progress, progress.FIELDS, rows)} {on_conflict}"


class Statements:
    """Runs the statements for one answer, on one cursor."""

    def __init__(self, cursor: Any, answer: GradedAnswer) -> None:
        self.cursor = cursor
        self.known_by = (answer.user is not None, answer.learner is not None)
        self.params = {
            "course": answer.course,
            "user": Learner.user.field.get_db_prep_value(answer.user, cursor.db),
            "learner": answer.learner,
            "item": answer.item,
            "key": answer.key,
        }

    def lock_learner(self, *, wait: bool, briefly: bool) -> bool:
        """False if there is no such learner, or if someone else has the lock and we may not wait."""
        can_choose = self.cursor.db.vendor == "postgresql"
        self.cursor.execute(
            _lock(*self.known_by, can_choose and not wait, can_choose and briefly), self.params
        )
        return self.cursor.rowcount == 1

    def read(self, components: tuple[str, ...]) -> tuple[Context, list[Trained]]:
        """With no components given, those that the item trains."""
        keys = {f"component{number}": key for number, key in enumerate(components)}
        self.cursor.execute(_read(*self.known_by, len(keys)), self.params | keys)
        if not (rows := self.cursor.fetchall()):  # an error after which every caller starts again
            raise IntegrityError("The course's key changed while we waited for the learner's lock.")
        component = len(Context._fields)
        stored = component + len(Trained._fields) - 1
        return Context._make(rows[0][:component]), [
            Trained._make(
                (
                    *row[component:stored],
                    None if row[stored] is None else progress.to_row(row[stored:]),
                )
            )
            for row in rows
            if row[component] is not None
        ]

    def add_item(self, course_id: int, key: str, name: str, component_ids: list[int]) -> int:
        sql = bulk.insert_sql(Item, ("course", "key", "name", "named", "pinned", "voided"))
        returns = self.cursor.db.vendor == "postgresql"
        self.cursor.execute(
            sql + " RETURNING id" * returns, [course_id, key, name, as_named(component_ids), False, False]
        )
        item_id = self.cursor.fetchone()[0] if returns else self.cursor.lastrowid
        if component_ids:
            tags = [pk for component_id in component_ids for pk in (item_id, component_id)]
            self.cursor.execute(bulk.insert_sql(Tag, ("item", "component"), len(component_ids)), tags)
        return item_id

    def add_answer(self, *values: object) -> None:
        self.cursor.execute(bulk.insert_sql(Answer, ANSWER_FIELDS), values)

    def save_progress(self, learner_id: int, rows: dict[int, ProgressRow]) -> None:
        values = [value for pk, stored in rows.items() for value in (pk, learner_id, *stored)]
        self.cursor.execute(_upsert_progress(len(rows)), values)
