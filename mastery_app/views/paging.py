"""One page of a long list. Show its links with `mastery_app/instructors/_pager.html`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

ROWS = 25
_LAST_PAGE = 1_000_000


@dataclass(frozen=True)
class Paged:
    rows: list[Any]
    first: int
    last: int
    total: int | None
    previous: str | None
    next: str | None


def paged(
    request: HttpRequest, rows: Sequence[Any] | QuerySet[Any], size: int = ROWS, parameter: str = "page"
) -> Paged:
    """Unlike Django's paginator this never counts a query, which can cost far more than the page."""
    total = None if isinstance(rows, QuerySet) else len(rows)
    try:
        number = int(request.GET.get(parameter, ""))
    except ValueError:
        number = 1
    number = max(1, min(number, _LAST_PAGE if total is None else -(-total // size)))
    start = (number - 1) * size
    found = list(rows[start : start + size + 1])

    def link(to: int) -> str:
        query = request.GET.copy()
        query[parameter] = str(to)
        return f"?{query.urlencode()}"

    previous = link(number - 1 if found else 1) if number > 1 else None
    following = link(number + 1) if len(found) > size else None
    return Paged(found[:size], start + 1, start + len(found[:size]), total, previous, following)
