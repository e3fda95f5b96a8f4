"""Array types, and the few array idioms that several modules need."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# An estimate or a value this close below a mark has met it: 0.3 + 0.6 is not quite 0.9.
TOLERANCE = 1e-9
_ON_ONE_THREAD = 2**18  # multiplications


def sigmoid(logit: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    return 1 / (1 + np.exp(np.minimum(-logit, 60)))


def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """`left @ right` for arrays of one type, a few rows at a time.

    BLAS gives a larger product to its threads. On a busy machine, waiting for them makes it ten times slower.
    """
    rows = max(_ON_ONE_THREAD // right.size, 1)
    if len(left) <= rows:
        return left @ right
    found = np.empty((len(left), *right.shape[1:]), left.dtype)
    for first in range(0, len(left), rows):
        np.matmul(left[first : first + rows], right, out=found[first : first + rows])
    return found


def run_starts(*columns: Ints) -> Bools:
    """Mark each row that differs from the one before it in any of the columns."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Join `range(start, start + length)` for each pair."""
    offsets = np.cumsum(lengths) - lengths
    return np.arange(lengths.sum(), dtype=np.int64) + np.repeat(starts - offsets, lengths)


def stable_order(keys: Ints) -> Ints:
    """A stable `argsort`. Where each key leaves room for its place, a plain sort is several times faster."""
    bits = len(keys).bit_length()
    if int(np.abs(keys).max(initial=0)).bit_length() + bits > 62:
        return np.argsort(keys, kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & (1 << bits) - 1


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each key's place among them. Keys in a small range need no sorting."""
    if keys.max(initial=0) > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    seen = np.bincount(keys) > 0
    return np.flatnonzero(seen), (np.cumsum(seen) - 1)[keys]


def distinct_rows(columns: list[Ints]) -> tuple[tuple[Ints, ...], Ints]:
    """Likewise for rows of several columns."""
    shape = [column.max(initial=0) + 1 for column in columns]
    keys, place = distinct(np.ravel_multi_index(columns, shape))
    return np.unravel_index(keys, shape), place


def shares(sizes: Ints | Sequence[int], about: int) -> list[Ints]:
    """Split the places of these sizes into runs that each add up to about so much."""
    begun = (np.cumsum(sizes) - sizes) // about
    return np.split(np.arange(len(sizes)), np.flatnonzero(run_starts(begun)))[1:]


def keep_freed_memory() -> None:
    """glibc gives freed arrays back to the system, and taking them again costs a tenth of an analysis.

    Once it has freed a block of this size, it keeps up to twice as much. The block itself is never touched.
    """
    np.empty(30 * 2**20, dtype=np.uint8)
