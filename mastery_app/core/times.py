"""Times are whole microseconds since 1970."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
DAY = 86_400 * SECOND

# In an array, in place of None. An answer without a time sorts before all others.
NO_TIME = -(2**63)


def sortable(at: int | None) -> int:
    return NO_TIME if at is None else at
