"""The answers of several components, in an order that depends on nothing but the answers themselves."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints, distinct_rows, ranges
from mastery_app.core.sequences import Sequences


@dataclass(frozen=True)
class Sample:
    """Sequences of answers, none empty, in groups that are analysed apart. A group is usually a component."""

    sequences: Sequences
    groups: Ints  # by sequence, from 0
    group_count: int
    scores: Floats  # by answer, like the rest
    values: Floats  # what the group's rule makes of the score
    difficulties: Floats  # those that the group's rule holds
    items: Ints  # from 0, numbered in the order of their keys

    @classmethod
    def of_scores(cls, sequences: Sequences, scores: Floats, groups: Ints | None = None) -> "Sample":
        """Answers that are worth their score, all to one item."""
        groups = np.zeros(len(sequences), dtype=np.int64) if groups is None else groups
        nothing = np.zeros(len(scores))
        return cls(
            sequences, groups, int(groups.max(initial=0)) + 1, scores, scores, nothing, nothing.astype(int)
        )

    @cached_property
    def answer_groups(self) -> Ints:
        return np.repeat(self.groups, self.sequences.lengths)

    @cached_property
    def learners(self) -> Ints:
        return np.bincount(self.groups, minlength=self.group_count)

    @cached_property
    def answers(self) -> Ints:
        return np.bincount(self.groups, self.sequences.lengths, self.group_count).astype(np.int64)

    def total(self, amounts: Floats | Bools) -> Floats:
        """Sum something that each answer has, by group."""
        return np.bincount(self.answer_groups, amounts, self.group_count).astype(np.float64)

    def take(self, chosen: Ints | Bools, longest: int | None = None) -> "Sample":
        """The chosen sequences, each cut to its first `longest` answers."""
        lengths = self.sequences.lengths[chosen]
        lengths = np.minimum(lengths, longest) if longest else lengths
        rows = ranges(self.sequences.starts[chosen], lengths)
        scores, values, difficulties = (
            column[rows] for column in (self.scores, self.values, self.difficulties)
        )
        return Sample(
            Sequences(lengths),
            self.groups[chosen],
            self.group_count,
            scores,
            values,
            difficulties,
            self.items[rows],
        )

    def cut(self, longest: int) -> "Sample":
        fits = self.sequences.lengths.max(initial=0) <= longest
        return self if fits else self.take(np.arange(len(self.sequences)), longest)

    def at_most(self, answers: int) -> "Sample":
        """Each group's sequences until it has this many answers. The groups must be in order."""
        if self.answers.max() <= answers:
            return self
        return self.take(
            self.sequences.starts - (np.cumsum(self.answers) - self.answers)[self.groups] < answers
        )

    def only(self, groups: Ints) -> "Sample":
        """The given groups, which are ascending, numbered from 0."""
        if len(groups) == self.group_count:
            return self
        wanted = np.zeros(self.group_count, dtype=bool)
        wanted[groups] = True
        part = self.take(np.flatnonzero(wanted[self.groups]))
        return replace(part, groups=groups.searchsorted(part.groups), group_count=len(groups))

    def shuffled(self) -> "Sample":
        """Group by group, in a random order that the same answers always get, however they arrived."""
        marks = self.sequences.position.astype(np.uint64)
        for column in (self.scores, self.values, self.difficulties):
            marks = _scramble(marks + np.asarray(column, dtype=np.float64).view(np.uint64))
        # Item numbers differ from one sample to another, but their order within a group does not.
        marks = _scramble(marks + self.item_ranks.astype(np.uint64))
        order = np.argsort(np.add.reduceat(marks, self.sequences.starts))
        order = order[np.argsort(self.groups[order], kind="stable")]
        for part in np.split(order, np.cumsum(self.learners)[:-1]):
            np.random.default_rng(0).shuffle(part)
        return self.take(order)

    @cached_property
    def group_items(self) -> tuple[Ints, Ints, Ints]:
        """The group and the item of each distinct pair of them, and each answer's pair."""
        (groups, items), pair = distinct_rows([self.answer_groups, self.items])
        return groups, items, pair

    @property
    def item_ranks(self) -> Ints:
        groups, _, pair = self.group_items
        return (np.arange(len(groups)) - np.searchsorted(groups, groups))[pair]

    def digests(self, item_keys: Sequence[str]) -> Iterator[str]:
        """For each group, a hash of all that the sample holds of it. The groups must be in order."""
        owners, items, _ = self.group_items
        by_answer = (self.scores, self.values, self.difficulties, self.item_ranks)
        for keys, *columns in zip(
            np.split(items, owners.searchsorted(np.arange(1, self.group_count))),
            np.split(self.sequences.lengths, np.cumsum(self.learners)[:-1]),
            *(np.split(column, np.cumsum(self.answers)[:-1]) for column in by_answer),
            strict=True,
        ):
            digest = hashlib.sha256(
                repr([len(columns[0]), *(item_keys[at] for at in keys.tolist())]).encode()
            )
            for column in columns:
                digest.update(column.tobytes())
            yield digest.hexdigest()

    def pass_marks(self) -> Floats:
        """The lowest score that a model of right and wrong takes as right, by group.

        Partial scores are split at their mean, which tells better from worse however generous the grader.
        """
        mean = self.total(self.scores) / np.maximum(self.answers, 1)
        better = (self.scores >= mean[self.answer_groups] - TOLERANCE) & (self.scores > TOLERANCE)
        marks = np.ones(self.group_count)
        partial = better & (self.scores < 1)
        np.minimum.at(marks, self.answer_groups[partial], self.scores[partial])
        return marks

    def right_or_wrong(self, pass_marks: Floats) -> "Sample":
        passed = self.scores >= pass_marks[self.answer_groups] - TOLERANCE
        return replace(self, scores=passed.astype(np.float64))


def _scramble(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return (bits ^ (bits >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
