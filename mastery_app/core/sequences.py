"""Many learners' answers laid out so that a criterion steps through all of them at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mastery_app.core.arrays import TOLERANCE, Floats, Ints, ranges, run_starts
from mastery_app.core.criteria import Criterion
from mastery_app.core.criteria.base import require_finite

_ANSWERS_PER_BLOCK = 50_000
# Work on many components is fastest in shares of this size: few steps to take, on arrays that stay in cache.
ANSWERS_AT_ONCE = 125_000


class Sequences:
    """The shape of a flat array that holds one sequence of answers after another.

    A sequence is one learner's answers on one component, in time order. *Step order* holds all first
    answers, then all second ones, each time with the longest sequence first, so that those still going
    at any step are a prefix of those at the step before.
    """

    def __init__(self, lengths: Ints | Sequence[int]) -> None:
        self.lengths: Ints = np.asarray(lengths, dtype=np.int64)
        self.ends: Ints = np.cumsum(self.lengths)
        self.starts: Ints = self.ends - self.lengths

    @classmethod
    def grouped_by(cls, *columns: Ints) -> "Sequences":
        """One sequence for each run of equal rows."""
        return cls(np.diff(np.flatnonzero(run_starts(*columns)), append=len(columns[0])))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def owner(self) -> Ints:
        """The sequence that each answer belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def position(self) -> Ints:
        """Each answer's number within its sequence, from 0."""
        return ranges(np.zeros_like(self.lengths), self.lengths)

    @cached_property
    def longest_first(self) -> Ints:
        longest = self.lengths.max(initial=0)
        # numpy sorts 16-bit keys by radix, in a tenth of the time.
        return np.argsort((longest - self.lengths).astype(np.min_scalar_type(longest)), kind="stable")

    @cached_property
    def widths(self) -> Ints:
        """How many sequences are still going at each step."""
        return np.asarray(len(self) - np.cumsum(np.bincount(self.lengths))[:-1])

    @cached_property
    def rank(self) -> Ints:
        """For each answer in step order, the place of its sequence in `longest_first`."""
        return ranges(np.zeros_like(self.widths), self.widths)

    @cached_property
    def step_order(self) -> Ints:
        """Index a flat array with this to get it in step order."""
        step = np.repeat(np.arange(len(self.widths)), self.widths)
        return np.asarray(self.starts[self.longest_first][self.rank] + step)

    @cached_property
    def steps(self) -> list[slice]:
        """The part of an array in step order that belongs to each step."""
        ends = np.cumsum(self.widths).tolist()
        return [slice(end - width, end) for end, width in zip(ends, self.widths.tolist(), strict=True)]


@dataclass(frozen=True)
class Crossings:
    """The answers that first met a threshold: each one met those numbered from `first` up to `stop`."""

    sequence: Ints
    position: Ints  # within the sequence, from 0
    first: NDArray[np.unsignedinteger]
    stop: NDArray[np.unsignedinteger]


class Trace:
    """A criterion's estimate after every answer of every sequence."""

    def __init__(
        self, criterion: Criterion, sequences: Sequences, values: Floats, difficulties: Floats | None = None
    ) -> None:
        self.sequences = sequences
        values = np.asarray(values, dtype=np.float64)
        heads, average = sequences.starts[sequences.longest_first], np.zeros(len(sequences))
        self._estimates = np.empty(len(values))
        with criterion.running():
            state = criterion.start(len(sequences))
            self._final = np.empty_like(state)
            for position, step in enumerate(sequences.steps):
                width = step.stop - step.start
                if width < len(heads):
                    self._final[:, width : len(heads)] = state[:, width:]
                    state, heads, average = state[:, :width], heads[:width], average[:width]
                difficulty = average if difficulties is None else difficulties[position:].take(heads)
                value = values[position:].take(heads, mode="clip")  # a third faster than checking the bounds
                state = criterion.step(state, value, difficulty)
                self._estimates[step] = criterion.estimate(state)
            self._final[:, : len(heads)] = state
            require_finite(self._estimates.sum())

    @cached_property
    def estimates(self) -> Floats:
        """In the order of the flat array."""
        flat = np.empty_like(self._estimates)
        flat[self.sequences.step_order] = self._estimates
        return flat

    @cached_property
    def states(self) -> Floats:
        """The state after the last answer, with a column per sequence."""
        states = np.empty_like(self._final)
        states[:, self.sequences.longest_first] = self._final
        return states

    def crossings(self, thresholds: Floats | Sequence[float]) -> Iterator[Crossings]:
        """Find where each of the ascending thresholds is first met, in one pass for all of them.

        They come in blocks that fit the processor's cache, which matters from a million answers on.
        """
        sequences, marks = self.sequences, np.asarray(thresholds, dtype=np.float64)[:, None] - TOLERANCE
        best: NDArray[np.unsignedinteger] = np.zeros(
            len(sequences), dtype=np.min_scalar_type(len(thresholds))
        )
        for first_step, steps in _blocks(sequences.steps):
            offset = steps[0].start
            estimates = self._estimates[offset : steps[-1].stop]
            # Counting by comparison in small integers is several times faster than a binary search.
            met = np.add.reduce((estimates >= marks).view(np.uint8), dtype=best.dtype)
            before = np.empty_like(met)
            for step in steps:
                within = slice(step.start - offset, step.stop - offset)
                before[within] = best = best[: step.stop - step.start]
                np.maximum(best, met[within], out=best)
            rises = np.flatnonzero(met > before)
            starts = np.array([step.start - offset for step in steps])
            per_step = np.diff(np.searchsorted(rises, starts), append=len(rises))
            yield Crossings(
                sequence=sequences.longest_first.take(rises - np.repeat(starts, per_step)),
                position=np.repeat(np.arange(first_step, first_step + len(steps)), per_step),
                first=before.take(rises),
                stop=met.take(rises),
            )

    def moments(self, thresholds: Floats | Sequence[float], never: int = -1) -> Ints:
        """The number, from 0, of the answer that declares mastery: sequences by ascending thresholds."""
        moments = np.full((len(self.sequences), len(thresholds)), never, dtype=np.int64)
        for found in self.crossings(thresholds):
            spans = (found.stop - found.first).astype(np.int64)
            cells = ranges(found.sequence * len(thresholds) + found.first, spans)
            moments.ravel()[cells] = np.repeat(found.position, spans)
        return moments


def _blocks(steps: list[slice]) -> Iterator[tuple[int, list[slice]]]:
    """Runs of whole steps with about `_ANSWERS_PER_BLOCK` answers, each with the number of its first."""
    first = 0
    for last, step in enumerate(steps):
        if step.stop - steps[first].start >= _ANSWERS_PER_BLOCK or last == len(steps) - 1:
            yield first, steps[first : last + 1]
            first = last + 1
