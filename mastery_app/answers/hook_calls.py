"""Carry out a hook's call so that its failure is kept for another try, and never reaches the host."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model

from mastery_app import adapters
from mastery_app.adapters import Adapter
from mastery_app.answers import adapted, arguments, subjects, withdrawals
from mastery_app.catalog import privacy
from mastery_app.inputs import Change, GradedAnswer
from mastery_app.models import PendingCall
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import handlers, pending, primary
from mastery_app.storage.savepoints import savepoint

logger = logging.getLogger(__name__)


def handle(
    adapter: Adapter, event: Any, before: Sequence[Change] | None = None, using: str = DEFAULT_DB_ALIAS
) -> None:
    """`before` is what the same row gave until now, and None for a new row or a signal."""
    heard: list[Any] = []

    def work() -> None:
        with savepoint(using):
            changes = adapter.changes(event, heard)
        _once_safe(lambda: _write(adapter, changes, before), using, keep)

    def keep(error: Exception) -> None:
        with savepoint(using):
            packed = arguments.pack(event, using=using if adapter.model else None)
        payload = {"adapter": adapter.name, "event": packed, "saved_again": before is not None}
        call = PendingCall(handler=handlers.name_of(try_again), payload=payload)
        _shielded(lambda: _attribute(call, event, [*heard, *map(vars, before or ())], using), using)
        pending.keep_failed(call, error)

    _shielded(work, using, keep)


def handle_stored(adapter: Adapter, pk: Any, before: Sequence[Change], using: str) -> None:
    for row in _stored(adapter, {"pk": pk}, using):
        handle(adapter, row, before, using)


def handle_deletion(adapter: Adapter, before: Iterable[Change], using: str) -> None:
    _shielded(lambda: _once_safe(lambda: _write(adapter, [], list(before)), using), using)


def given_by(adapter: Adapter, row: Model, using: str) -> list[Change]:
    """A row that the adapter cannot read gave nothing, and was reported when it was saved."""
    try:
        with savepoint(using):
            return adapter.changes(row)
    except Exception:
        if connections[using].needs_rollback:
            raise
        return []


def given_so_far(adapter: Adapter, rows: Mapping[str, Any], using: str) -> dict[Any, list[Change]]:
    """What the rows that match give as they are stored, by primary key."""
    return {row.pk: given_by(adapter, row, using) for row in _stored(adapter, rows, using)}


def _stored(adapter: Adapter, rows: Mapping[str, Any], using: str) -> list[Model]:
    found: list[Model] = []

    def work() -> None:
        assert adapter.model
        with savepoint(using):
            found.extend(adapter.model._base_manager.using(using).filter(**rows))

    _shielded(work, using)
    return found


def _shielded(work: Callable[[], None], using: str, keep: Callable[[Exception], None] | None = None) -> None:
    """`work` must query only inside savepoints, or its failure would spoil the host's transaction."""
    try:
        work()
    except Exception as error:
        # The host must hear that its own work is gone, as after a deadlock on MySQL.
        if connections[using].needs_rollback:
            raise
        logger.exception("A mastery hook failed. The site's own work is unaffected.")
        if keep:
            _shielded(partial(keep, error), DEFAULT_DB_ALIAS)
            if connections[using].needs_rollback:
                raise


def _once_safe(
    write: Callable[[], None], using: str, keep: Callable[[Exception], None] | None = None
) -> None:
    """Our tables cannot join a transaction in another database, so they wait for its commit."""
    if using == DEFAULT_DB_ALIAS:
        write()
    else:
        transaction.on_commit(lambda: _shielded(write, DEFAULT_DB_ALIAS, keep), using)


def _write(adapter: Adapter, changes: list[Change], before: Sequence[Change] | None) -> None:
    current, earlier = (set(map(adapters.identity, each)) for each in (changes, before or ()))
    is_old = None if before is None else lambda change: adapters.identity(change) in earlier
    adapted.write(adapter, changes, is_old, is_late=False)
    if not adapter.keep_deleted:
        withdrawals.withdraw(c for c in before or () if adapters.identity(c) not in current)


@primary.reading()
def _attribute(call: PendingCall, event: Any, heard: list[Any], using: str) -> None:
    named = subjects.named_in(given for given in heard if isinstance(given, Mapping))
    if not named and isinstance(event, Mapping):
        named = subjects.named_in([event])
    if not named:
        with savepoint(using):
            named = subjects.nearest_users(event.values() if isinstance(event, Mapping) else [event])
    privacy.attribute(call, named)


@pending.handler("adapter")
def try_again(call: PendingCall) -> None:
    """A row is read as it is now. An answer with no time of its own gets that of the first try."""
    adapter = adapters.named(call.payload["adapter"])
    try:
        event = arguments.unpack(call.payload["event"])
    except arguments.RowGoneError:
        if adapter.model:
            return
        raise
    at = to_microseconds(call.created_at)
    changes = [
        replace(c, received_at=at) if isinstance(c, GradedAnswer) else c for c in adapter.changes(event)
    ]
    # As in a backfill, nothing tells which of such a row's answers without a time are new.
    is_old = (lambda change: True) if call.payload.get("saved_again") else None
    adapted.write(adapter, changes, is_old, is_late=True)
