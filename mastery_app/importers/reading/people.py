"""Who a row is about and when, where a table spreads that over several columns."""

from collections.abc import Sequence

import numpy as np

from mastery_app.core.arrays import Ints
from mastery_app.importers.reading import cells
from mastery_app.importers.reading.tables import Chunk, coded

NAME_COLUMNS = ("name", "first_name", "last_name")


def has_names(chunk: Chunk) -> bool:
    return any(name in chunk.positions for name in NAME_COLUMNS)


def names(chunk: Chunk) -> np.ndarray:
    """For display. Empty where there is none."""
    if not has_names(chunk):
        return np.full(len(chunk), "", object)
    parts = (chunk.array(name, _name).tolist() for name in NAME_COLUMNS)
    codes, distinct = coded(list(zip(*parts, strict=True)))
    joined = [whole or cells.display_name(f"{first} {last}") for whole, first, last in distinct]
    return np.array(joined, object)[codes]


def _name(text: str) -> str:
    return "" if cells.is_nobody(text) else cells.display_name(text)


def by_key(keys: tuple[Ints, Sequence[str]], shown: np.ndarray) -> dict[str, str]:
    last = dict(zip(keys[0][shown != ""].tolist(), shown[shown != ""].tolist(), strict=True))
    return {keys[1][code]: name for code, name in last.items()}


def times(chunk: Chunk) -> Ints:
    """The column "time", joined by "clock" where the time of day stands apart."""
    if "clock" in chunk.positions:
        chunk = chunk.joined("time", "clock", _with_clock)
    return chunk.times("time")


def _with_clock(date: str, clock: str) -> str:
    """A workbook's dates come with a midnight."""
    if date.strip() in cells.MISSING or clock.strip() in cells.MISSING:
        return date
    return f"{date.strip().removesuffix(' 00:00:00')} {clock.strip()}"
