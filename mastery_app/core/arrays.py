"""Array types, and the few array idioms that several modules need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# An estimate or a value this close below a mark has met it: 0.3 + 0.6 is not quite 0.9.
TOLERANCE = 1e-9


def sigmoid(logit: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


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
