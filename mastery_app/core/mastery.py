"""Since when, and why, each of many learners has mastery."""

from dataclasses import dataclass, fields
from enum import StrEnum

import numpy as np

from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import NO_TIME

_NEVER = np.iinfo(np.int64).max


class Source(StrEnum):
    NONE = ""
    EARNED = "earned"
    GRANTED = "granted"
    # Kept by a change of the rule, a voiding, a tagging, or an upgrade from an earlier release.
    KEPT = "kept"
    VOIDED = "voided"
    RETAGGED = "retagged"
    UPGRADED = "upgraded"

    @property
    def number(self) -> int:
        return list(Source).index(self)


@dataclass(frozen=True)
class Mastery:
    """An entry for each pair of a ledger. Answers may have no time, so moments are compared by row."""

    after: Ints  # the first row of the ledger that follows it
    at: Ints
    source: Ints  # a `Source.number`
    change: Ints  # the id of the change that gave or kept it

    @classmethod
    def none(cls, size: int) -> "Mastery":
        return cls(np.full(size, _NEVER), np.full(size, NO_TIME), *np.zeros((2, size), np.int64))

    @property
    def holds(self) -> Bools:
        return self.after != _NEVER

    def give(self, pairs: Ints, after: Ints | int, at: Ints | int, source: Source, change: int) -> None:
        self.after[pairs], self.at[pairs] = after, at
        self.source[pairs], self.change[pairs] = source.number, change

    def take(self, pairs: Ints) -> None:
        self.give(pairs, _NEVER, NO_TIME, Source.NONE, 0)

    def offer(self, pairs: Ints, after: Ints, at: Ints, source: Source, change: int) -> None:
        """Give it to those who do not have it from earlier."""
        wins = self._yields_to(pairs, after, at)
        self.give(pairs[wins], after[wins], at[wins], source, change)

    def or_earlier(self, other: "Mastery") -> "Mastery":
        wins = other.holds & self._yields_to(slice(None), other.after, other.at)
        return Mastery(*(np.where(wins, getattr(other, f.name), getattr(self, f.name)) for f in fields(self)))

    def _yields_to(self, pairs: Ints | slice, after: Ints, at: Ints) -> Bools:
        own_after, own_at = self.after[pairs], self.at[pairs]
        is_no_later = (after < own_after) | (after == own_after) & (at <= own_at)
        # An upgrade moves nobody's date, in either direction.
        return np.where(self.source[pairs] == Source.UPGRADED.number, at == own_at, is_no_later)
