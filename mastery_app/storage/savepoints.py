"""Keep a failed query of ours from spoiling the host's transaction."""

from contextlib import AbstractContextManager, nullcontext

from django.db import DEFAULT_DB_ALIAS, connections, transaction


def savepoint(using: str = DEFAULT_DB_ALIAS) -> AbstractContextManager[None]:
    return nullcontext() if connections[using].get_autocommit() else transaction.atomic(using)
