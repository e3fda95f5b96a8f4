"""Hold a file's rows on disk between reading and writing, and hand them back learner by learner."""

import pickle
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import IO, Any, Generic, TypeVar

import numpy as np

from mastery_app.core.arrays import Ints

ROWS_PER_GROUP = 200_000
_BUCKETS = 256

Rows = dict[str, np.ndarray]  # equally long columns
T = TypeVar("T", bound=Hashable)


class Vocabulary(Generic[T]):
    """Numbers the distinct values of a column from 0."""

    def __init__(self) -> None:
        self._codes: dict[T, int] = {}

    def codes(self, values: Iterable[T]) -> Ints:
        codes = self._codes
        return np.array([codes.setdefault(value, len(codes)) for value in values], np.int64)

    def values(self) -> list[T]:
        return list(self._codes)


def in_group_order(learners: Sequence[T]) -> list[T]:
    """Created in this order, the learners of a group have neighbouring ids, which keeps indexing local."""
    if len(learners) <= 4 * _BUCKETS:
        return list(learners)
    return [learner for bucket in range(_BUCKETS) for learner in learners[bucket::_BUCKETS]]


def take(rows: Rows, which: Any) -> Rows:
    return {name: column[which] for name, column in rows.items()}


class Spool:
    """Rows need a "learner" column of codes from a `Vocabulary`."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._file = scratch
        self._pieces: list[list[tuple[int, int]]] = [[] for _bucket in range(_BUCKETS)]
        self.size = 0

    def add(self, rows: Rows) -> None:
        bucket = rows["learner"] % _BUCKETS
        order = np.argsort(bucket, kind="stable")
        rows, edges = take(rows, order), np.searchsorted(bucket[order], np.arange(_BUCKETS + 1)).tolist()
        for pieces, (start, end) in zip(self._pieces, pairwise(edges), strict=True):
            if end > start:
                pieces.append((self._file.tell(), end - start))
                pickle.dump(take(rows, slice(start, end)), self._file)
        self.size += len(order)

    def groups(self) -> Iterator[Rows]:
        """Each holds all the rows of some learners, and each learner's rows in the order of the file."""
        group: list[Rows] = []
        size = 0
        for pieces in self._pieces:
            for position, length in pieces:
                self._file.seek(position)
                group.append(pickle.load(self._file))
                size += length
            if group and (size >= ROWS_PER_GROUP or pieces is self._pieces[-1]):
                rows = {name: np.concatenate([piece[name] for piece in group]) for name in group[0]}
                group, size = [], 0
                yield rows
