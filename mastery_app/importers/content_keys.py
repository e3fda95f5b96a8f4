"""Keys for rows that have none, from their content. Stored keys depend on every constant here."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def of_texts(texts: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")


def mixed(*columns: np.ndarray) -> Hashes:
    """One hash per row of 64-bit columns, by the SplitMix64 finaliser."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = (state ^ column.view(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state


def occurrences(hashes: Hashes) -> NDArray[np.int64]:
    """For each row, how many earlier rows have the same hash."""
    order = np.argsort(hashes, kind="stable")
    place = np.arange(len(order))
    is_first = np.append(True, hashes[order][1:] != hashes[order][:-1])
    numbers = np.empty(len(order), np.int64)
    numbers[order] = place - np.maximum.accumulate(np.where(is_first, place, 0))
    return numbers


def as_keys(hashes: Hashes) -> list[str]:
    return ("~" + hashes.astype(">u8").tobytes().hex(" ", 8).replace(" ", " ~")).split()[: len(hashes)]
