"""The tables that the export command, the download links and the REST API all serve."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from mastery_app import registry
from mastery_app.catalog import roster
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Course
from mastery_app.progress import refolding


@dataclass(frozen=True)
class Table:
    """A cell is None, a bool, a number, a string, a date, a datetime, or a dict or list of these."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    # For a long table, its rows from the one with this number on, without making those before it.
    seek: Callable[[int], Iterable[Sequence[Any]]] | None = None

    def __getitem__(self, part: slice) -> Iterable[Sequence[Any]]:
        if self.seek:
            return islice(self.seek(part.start), part.stop - part.start)
        return islice(self.rows, part.start, part.stop)


def rounded(value: float | None, decimals: int = 0) -> float | None:
    """As a page shows it."""
    return None if value is None else round(value, decimals or None)


def percentage(share: float | None) -> float | None:
    """For a column whose heading ends in "(%)", so that a spreadsheet can calculate with it."""
    return None if share is None else rounded(100 * share)


def builders() -> dict[str, Callable[[Course], Table]]:
    return {
        name: build for path in registry.table_modules for name, build in import_module(path).TABLES.items()
    }


def build(name: str, course: Course) -> Table:
    known = builders()
    if name not in known:
        problem = _("There is no table named %(name).80r. The tables are: %(known)s.")
        raise InvalidInputError({"table": problem % {"name": name, "known": ", ".join(sorted(known))}})
    roster.admit(course)
    refolding.finish_for_reading([course])
    return known[name](course)
