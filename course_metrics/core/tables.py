"""Tables as structured arrays, which join, sort and turn into bytes in one call each."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mastery_app.core.arrays import Bools, Floats, Ints

Table = NDArray[np.void]
Row = dict[str, Any]

# In place of a position in the outline, or of a row number.
NOWHERE = -1


def whole_numbers(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, "<i8") for name in names])


def table(dtype: np.dtype[np.void], size: int = 0, /, **columns: ArrayLike) -> Table:
    """A table whose other columns hold 0."""
    rows = np.zeros(size, dtype=dtype)
    for name, column in columns.items():
        rows[name] = column
    return rows


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted value stands among the distinct keys, or NOWHERE."""
    if not len(keys):
        return np.full(len(wanted), NOWHERE)
    order = np.argsort(keys)
    places = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, places, NOWHERE)


def latest(marked: Bools) -> Ints:
    """For each row, the last marked row at or before it; row 0 where there is none."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def run_ends(starts: Bools) -> Bools:
    """Mark the last row of each run, given the first ones."""
    return np.roll(starts, -1)


def totals(groups: Ints, amounts: ArrayLike, size: int) -> Floats:
    return np.bincount(groups, np.asarray(amounts, dtype=np.float64), size).astype(np.float64, copy=False)


def greatest(groups: Ints, amounts: Ints, size: int, default: int = NOWHERE) -> Ints:
    found = np.full(size, default, dtype=np.int64)
    np.maximum.at(found, groups, amounts)
    return found


def least(groups: Ints, amounts: Ints, size: int) -> Ints:
    """The largest integer where a group has no row."""
    found = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(found, groups, amounts)
    return found


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.asarray(np.asarray(part) / np.where(np.equal(whole, 0), np.nan, whole))


def split(groups: Ints, size: int) -> list[Ints]:
    """The row numbers of each group, in their order."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.searchsorted(groups[order], np.arange(1, size)))[:size]


def plain(value: float | Floats) -> float | None:
    """A figure as JSON can hold it."""
    return float(value) if np.isfinite(value) else None
