"""Many learners' answers laid out so that a criterion steps through all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats, Ints, ranges, run_starts
from mastery_app.core.criteria import Criterion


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
        return np.argsort(-self.lengths, kind="stable")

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
    answer: Ints
    first: Ints
    stop: Ints


class Trace:
    """A criterion's estimate after every answer of every sequence."""

    def __init__(
        self, criterion: Criterion, sequences: Sequences, values: Floats, difficulties: Floats | None = None
    ) -> None:
        self.sequences = sequences
        order = sequences.step_order
        values = np.asarray(values, dtype=np.float64)[order]
        difficulties = np.zeros(len(order)) if difficulties is None else difficulties[order]
        self._estimates = np.empty(len(order))
        state = criterion.start(len(sequences))
        self._final = np.empty_like(state)
        for step in sequences.steps:
            width = step.stop - step.start
            if width < state.shape[1]:
                self._final[:, width : state.shape[1]] = state[:, width:]
                state = state[:, :width]
            state = criterion.step(state, values[step], difficulties[step])
            self._estimates[step] = criterion.estimate(state)
        self._final[:, : state.shape[1]] = state
        if not np.isfinite(self._estimates).all():
            raise ArithmeticError(f"{criterion!r} gave an estimate that is not a finite number.")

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

    def crossings(self, thresholds: Floats | Sequence[float]) -> Crossings:
        """Find where each of the ascending thresholds is first met, in one pass for all of them."""
        sequences = self.sequences
        # Counting by comparison in small integers is several times faster than a binary search.
        met = np.zeros(len(self._estimates), dtype=np.min_scalar_type(len(thresholds)))
        for threshold in thresholds:
            met += (self._estimates >= threshold - TOLERANCE).view(np.uint8)
        before = np.empty_like(met)
        best = np.zeros(len(sequences), dtype=met.dtype)
        for step in sequences.steps:
            before[step] = best = best[: step.stop - step.start]
            np.maximum(best, met[step], out=best)
        rises = np.flatnonzero(met > before)
        return Crossings(
            sequence=sequences.longest_first[sequences.rank[rises]],
            answer=sequences.step_order[rises],
            first=before[rises].astype(np.int64),
            stop=met[rises].astype(np.int64),
        )

    def moments(self, thresholds: Floats | Sequence[float], never: int = -1) -> Ints:
        """The number, from 0, of the answer that declares mastery: sequences by ascending thresholds."""
        found = self.crossings(thresholds)
        moments = np.full((len(self.sequences), len(thresholds)), never, dtype=np.int64)
        spans = found.stop - found.first
        moments.ravel()[ranges(found.sequence * len(thresholds) + found.first, spans)] = np.repeat(
            found.answer - self.sequences.starts[found.sequence], spans
        )
        return moments
