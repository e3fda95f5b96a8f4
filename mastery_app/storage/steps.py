"""Long work as short transactions, between which everybody else gets their turn."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db import DatabaseError, connection

from mastery_app.storage import locks

STEP = 0.1  # seconds
_AMONG_OTHERS = 0.04  # on SQLite, where a waiting writer looks ever more seldom
# Work on no more rows than this takes about one step, and so is done in one transaction.
FEW_ROWS = 20_000
_LONGEST_WAIT = 600
_BUSY_FOR = 5  # seconds since somebody else last wrote

T = TypeVar("T")


@dataclass
class _Turns:
    """SQLite has one writer and no queue. Those who wait only look now and then, so we leave real gaps."""

    ours_at: float = 0
    others_wrote_at: float = -_BUSY_FOR
    data_version: int | None = None

    @property
    def are_others_writing(self) -> bool:
        return time.monotonic() - self.others_wrote_at < _BUSY_FOR

    def wait(self) -> None:
        time.sleep(max(0, self.ours_at - time.monotonic()))

    def end(self, seconds: float, *, has_written: bool) -> None:
        """A writer that we lock out cannot show itself, so after writing there is always a small gap."""
        with connection.cursor() as cursor:
            [version] = cursor.execute("PRAGMA data_version").fetchone()
        now = time.monotonic()
        if self.data_version not in (None, version):
            self.others_wrote_at = now
        self.data_version = version
        gap = 2 if self.are_others_writing else 0.2 * has_written
        self.ours_at = now + gap * min(seconds, 1.5 * STEP)


_turns = _Turns()


class Pace:
    """Sizes each share of some work by how long the last one took."""

    def __init__(self, first: int, most: int) -> None:
        self.size, self._least, self._most = first, max(1, first // 5), most
        self._seconds: float | None = None

    def shares(self, rows: Sequence[T]) -> Iterator[Sequence[T]]:
        """It times the loop's `step` or, if there is none, its whole body."""
        done = 0
        while share := rows[done : done + self.size]:
            started = time.monotonic()
            yield share
            done += len(share)
            self.adjust(len(share), time.monotonic() - started)

    def adjust(self, done: int, seconds: float = STEP) -> None:
        aim = _AMONG_OTHERS if _turns.are_others_writing else STEP
        fitting = done * aim / max(self._seconds or seconds, 1e-6)
        self.size, self._seconds = int(max(self._least, min(fitting, 4 * self.size, self._most))), None

    def step(self, work: Callable[[], T]) -> T:
        result, self._seconds = _timed_step(work)
        return result


def step(work: Callable[[], T]) -> T:
    """One transaction, which must begin with a write. It waits for locks far longer than `retrying` does."""
    return _timed_step(work)[0]


def _timed_step(work: Callable[[], T]) -> tuple[T, float]:
    takes_turns = connection.vendor == "sqlite" and not connection.in_atomic_block
    if takes_turns:
        _turns.wait()
    deadline = time.monotonic() + _LONGEST_WAIT
    while True:
        started = time.monotonic()
        try:
            result = locks.retrying(work)
            break
        except DatabaseError as error:
            if locks.in_transaction() or not locks.is_busy(error) or time.monotonic() > deadline:
                raise
    seconds = time.monotonic() - started
    if takes_turns:
        _turns.end(seconds, has_written=True)
    return result, seconds


def to_read(ids: Sequence[T], first: int, most: int) -> Iterator[Sequence[T]]:
    """Shares for one query each. On SQLite nobody can commit while a query runs, so there they are short."""
    if connection.vendor != "sqlite" or connection.in_atomic_block or len(ids) <= first:
        yield from (ids[start : start + most] for start in range(0, len(ids), most))
        return
    pace, done = Pace(first, most), 0
    while share := ids[done : done + pace.size]:
        _turns.wait()
        started = time.monotonic()
        yield share
        done, seconds = done + len(share), time.monotonic() - started
        pace.adjust(len(share), seconds)
        _turns.end(seconds, has_written=False)
