"""Carry out a hook's call so that its failure is kept for another try, and never reaches the host."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model

from mastery_app import adapters, inputs
from mastery_app.adapters import Adapter
from mastery_app.answers import arguments, recording, withdrawals
from mastery_app.inputs import Change, GradedAnswer
from mastery_app.models import PendingCall
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import handlers, pending

logger = logging.getLogger(__name__)


def handle(
    adapter: Adapter, event: Any, before: Iterable[Change] = (), using: str = DEFAULT_DB_ALIAS
) -> None:
    """`before` is what the same row gave until now."""

    def work() -> None:
        with _savepoint(using):
            changes = adapter.changes(event)
        _once_safe(lambda: _write(adapter, changes, before), using, keep)

    def keep(error: Exception) -> None:
        with _savepoint(using):
            call = _as_pending(adapter, event)
        pending.keep_failed(call, error)

    _shielded(work, using, keep)


def handle_stored(adapter: Adapter, pk: Any, before: Iterable[Change], using: str) -> None:
    for row in _stored(adapter, {"pk": pk}, using):
        handle(adapter, row, before, using)


def handle_deletion(adapter: Adapter, before: Iterable[Change], using: str) -> None:
    _shielded(lambda: _once_safe(lambda: _write(adapter, [], before), using), using)


def given_by(adapter: Adapter, row: Model, using: str) -> list[Change]:
    """A row that the adapter cannot read gave nothing, and was reported when it was saved."""
    try:
        with _savepoint(using):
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
        with _savepoint(using):
            found.extend(adapter.model._base_manager.using(using).filter(**rows))

    _shielded(work, using)
    return found


def _savepoint(using: str) -> AbstractContextManager[None]:
    return nullcontext() if connections[using].get_autocommit() else transaction.atomic(using)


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


def _write(adapter: Adapter, changes: list[Change], before: Iterable[Change] = ()) -> None:
    current = set(map(adapters.identity, changes))
    gone = [] if adapter.keep_deleted else [c for c in before if adapters.identity(c) not in current]
    # Another try would double an answer with no key, so several with one among them go all or none.
    is_repeatable = len(changes) == 1 or all(change.key for change in changes)
    with nullcontext() if is_repeatable else transaction.atomic():
        for change in changes:
            outcome = recording.submit(change)
            if outcome != "recorded" and adapter.model and not adapter.keep_deleted:
                withdrawals.bring_back(change)
    if gone:
        withdrawals.withdraw(gone)


def _as_pending(adapter: Adapter, event: Any) -> PendingCall:
    call = PendingCall(
        handler=handlers.name_of(try_again),
        payload={"adapter": adapter.name, "event": arguments.pack(event)},
    )
    # Where it is plain whom the call is about, erasing them erases it too.
    given = event if isinstance(event, Mapping) else {}
    with suppress(ValueError):
        call.course_key = inputs.clean_key(given.get("course", given.get("course_id")))
    with suppress(ValueError):
        call.user_id = inputs.clean_user(given.get("user", given.get("user_id")))
    with suppress(ValueError):
        call.outside_id = inputs.clean_key(given.get("learner"))
    return call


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
    changes = adapter.changes(event)
    _write(adapter, [replace(c, received_at=at) if isinstance(c, GradedAnswer) else c for c in changes])
