"""Finish the upgrade from 0.1.0, whose migration put everyone's mastery on record.

Mastery on record does not follow a regrade or an undo, so only the records that the fold contradicts stay.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import QuerySet

from mastery_app import progress
from mastery_app.core.errors import MasteryError
from mastery_app.core.fold import Folded
from mastery_app.core.history import History
from mastery_app.core.mastery import Source
from mastery_app.core.practice import Pair
from mastery_app.models import Action, Component, Course, Impact, RecordedMastery
from mastery_app.progress import log, replay, tallies
from mastery_app.rules import backends, in_force
from mastery_app.storage import bulk, locks

logger = logging.getLogger(__name__)

_FIELDS = ("action", "undoing", "component", "learner", "mastered", "at")


def after_migrate(*, using: str, plan: object = None, **kwargs: Any) -> None:
    """For `post_migrate`, which a flush sends too, without a plan. It never makes `migrate` fail."""
    if plan is None or using != DEFAULT_DB_ALIAS or not _is_migrated():
        return
    for course in Course.objects.filter(pk__in=_pending().values("course")).order_by("pk"):
        try:
            finish(course)
        except Exception:
            logger.exception("The upgrade of course %r is left for the nightly job to finish.", course.key)


def _is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    newest = executor.loader.graph.leaf_nodes("mastery_app")
    return bool(newest) and not executor.migration_plan(newest)


def _pending() -> QuerySet[Action]:
    return Action.objects.filter(kind=Action.Kind.UPGRADE, details__has_key="pending")


def finish(course: Course) -> None:
    """All or nothing, and without signals. It does nothing the second time."""
    pending = _pending().filter(course=course)

    def work() -> None:
        locks.lock_whole_course(course)
        if not (action := pending.first()):
            return
        batches = log.batches(list(course.components.order_by("pk")))
        foldable = {component.pk: component for batch in batches for component in _thin_out(action, batch)}
        missed = in_force.differing(Course.objects.filter(pk=course.pk), {})
        in_force.assign(
            {component: digest for component, digest in missed.items() if component.pk in foldable}
        )
        shift = replay.replay(foldable.values(), notify=False, change_id=action.pk)
        if action.recorded.exists() or shift != replay.Shift():
            tallies.store(Impact.objects.create(action=action, course=course), course, shift)
            pending.update(details={})
        else:
            action.delete()

    if pending.exists():
        locks.retrying(work)


def _thin_out(action: Action, components: Sequence[Component]) -> Sequence[Component]:
    """Returns the components whose rule runs. The others keep all their records."""
    [(upgraded_at,)] = bulk.raw_rows(Action.objects.filter(pk=action.pk).values_list("at"))

    def until_the_upgrade(past: History) -> History:
        return replace(past, changes=[change for change in past.changes if change.at < upgraded_at])

    part = log.Slice(components, edit=until_the_upgrade)
    try:
        folded = part.folded()
    except MasteryError:
        return [c for one in components for c in _thin_out(action, [one])] if len(components) > 1 else []
    records = action.recorded.filter(component__in=components)
    rows = bulk.raw_rows(records.values_list("component", "learner", "mastered", "at"))
    stood = {(component, learner): (bool(mastered), at) for component, learner, mastered, at in rows}
    needed = [(action.pk, False, *record) for record in _contradicted(stood, part, folded, upgraded_at)]
    bulk.delete(records)
    bulk.insert_rows(RecordedMastery, _FIELDS, [*needed, *_at_risk(part.history, folded)])
    return components


def _contradicted(
    stood: dict[Pair, tuple[bool, int | None]], part: log.Slice, folded: Folded, upgraded_at: int
) -> Iterator[tuple[int, int, bool, int | None]]:
    """A record has a date but no mastery if that was granted, and the upgrade's if its own lay ahead."""
    rows, firsts = progress.by_pair(folded.progress.rows()), part.log[part.log.sequences.starts]
    for pair in zip(firsts.component.tolist(), firsts.learner.tolist(), strict=True):
        if pair not in stood:
            continue
        (mastered, at), row = stood[pair], rows[pair]
        is_moved = at not in (row.mastered_at, upgraded_at)
        if mastered:
            if is_moved or not row.mastered:
                yield *pair, True, at
        elif row.source not in (Source.NONE, Source.EARNED, Source.GRANTED):
            yield *pair, False, None
        elif row.source == Source.EARNED and at is not None and is_moved:
            yield *pair, True, at


def _at_risk(history: History, folded: Folded) -> Iterator[tuple[Any, ...]]:
    """What the changes would have recorded, had they been made today: see `plans.at_risk`."""
    if not backends.of_third_parties({d for change in history.changes for d in change.rules.values()}):
        return
    undone, columns = {change.id for change in history.changes if change.is_undone}, folded.progress
    rows = progress.by_pair(columns.rows())
    for *pair, by in zip(
        *(c.tolist() for c in (columns.component, columns.learner, folded.kept_by)), strict=True
    ):
        if by:
            yield by, by in undone, *pair, True, rows[pair[0], pair[1]].mastered_at
