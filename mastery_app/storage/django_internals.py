"""Every use that we make of Django's private names, or of the insides of its queries. Each has a test."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db import connection, router
from django.db.models import QuerySet
from django.db.models.constants import OnConflict
from django.template import Context


def in_transaction() -> bool:
    """Whether somebody will commit later. The block around a Django TestCase never does."""
    return any(not block._from_testcase for block in connection.atomic_blocks)  # type: ignore[attr-defined]


def callbacks_on_commit() -> Iterator[Callable[[], object]]:
    return (callback for _savepoints, callback, _robust in connection.run_on_commit)


def route_first(first: object) -> None:
    """Put a database router before the site's own, if it has any."""
    if router.routers and first not in router.routers:
        router.routers = [first, *router.routers]


def as_sql(rows: QuerySet[Any, Any]) -> tuple[str, Any]:
    """Raises `EmptyResultSet` where Django knows that there are no rows."""
    return rows.query.get_compiler(connection=connection).as_sql()


def is_sliced(rows: QuerySet[Any]) -> bool:
    return rows.query.is_sliced


def delete_without_loading(rows: QuerySet[Any]) -> int:
    """One statement, with no cascade and no signal."""
    return rows._raw_delete(rows.db)


def insert_keywords(*, ignoring_conflicts: bool) -> tuple[str, str]:
    """What comes before the table of an INSERT, and after its values."""
    how = OnConflict.IGNORE if ignoring_conflicts else None
    return connection.ops.insert_statement(on_conflict=how), connection.ops.on_conflict_suffix_sql(
        [], how, [], []
    )


def updating_on_conflict(columns: Sequence[str], unique: Sequence[str]) -> str:
    """What makes an INSERT update these columns of a row that is there already."""
    return connection.ops.on_conflict_suffix_sql([], OnConflict.UPDATE, columns, unique)


def rendering_scope(context: Context) -> dict[Any, Any]:
    """The outermost template's own scope, which its includes share and which ends with this rendering."""
    return context.render_context.dicts[1]
