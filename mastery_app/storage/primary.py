"""Read the host's rows where they are written. A replica may lag, and we would act on what it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import router
from django.db.models import Model

from mastery_app.storage import django_internals

_is_wanted = ContextVar("mastery_reads_primary", default=False)


class _Router:
    """Has no opinion outside `reading`."""

    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        return router.db_for_write(model, **hints) if _is_wanted.get() else None


_ROUTER = _Router()


@contextmanager
def reading() -> Iterator[None]:
    """A router, because `using()` cannot reach the queries that a host's adapter makes itself."""
    django_internals.route_first(_ROUTER)
    token = _is_wanted.set(True)
    try:
        yield
    finally:
        _is_wanted.reset(token)
