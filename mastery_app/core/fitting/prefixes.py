"""Learners who began with the same right and wrong answers share one node of a tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import Bools, Floats, Ints, distinct, run_starts
from mastery_app.core.sample import Sample


@dataclass(frozen=True)
class Prefixes:
    """A node is a history that somebody answered after. Nodes are in order of depth, then of group."""

    groups: Ints
    depths: Ints
    parents: Ints  # a root is its own
    last: Ints  # 1 if the answer that led here was right
    right: Floats  # how many of the next answers were
    wrong: Floats

    @classmethod
    def of(cls, sample: Sample) -> tuple["Prefixes", Ints]:
        """The tree, and the node at which each answer was given."""
        sequences = sample.sequences
        correct = sample.scores[sequences.step_order].astype(np.int64)
        roots, place = distinct(sample.groups[sequences.longest_first])
        groups, parents, last = [roots], [np.arange(len(roots))], [np.zeros_like(roots)]
        nodes, first = np.empty(len(correct), dtype=np.int64), 0
        for step, going in zip(sequences.steps, [*sequences.widths[1:], 0], strict=False):
            nodes[step] = first + place
            branches, place = distinct(2 * place[:going] + correct[step][:going])
            parents.append(first + (branches >> 1))
            last.append(branches & 1)
            first += len(groups[-1])
            groups.append(groups[-1][branches >> 1])
        right = np.bincount(nodes, correct, first).astype(np.float64)
        tree = cls(
            groups=np.concatenate(groups),
            depths=np.repeat(np.arange(len(groups)), [len(level) for level in groups]),
            parents=np.concatenate(parents),
            last=np.concatenate(last),
            right=right,
            wrong=np.bincount(nodes, minlength=first) - right,
        )
        by_answer = np.empty_like(nodes)
        by_answer[sequences.step_order] = nodes
        return tree, by_answer

    def keep(self, kept: Bools) -> "Prefixes":
        """A smaller tree. The parents of kept nodes must be among them."""
        rows = np.flatnonzero(kept)
        parents = (np.cumsum(kept) - 1)[self.parents[rows]]
        return Prefixes(
            self.groups[rows], self.depths[rows], parents, self.last[rows], self.right[rows], self.wrong[rows]
        )

    def copies(self, count: int, group_count: int) -> "Prefixes":
        """So many side by side. Each copy's groups are numbered after those of the one before."""
        order = np.argsort(np.tile(self.depths, count), kind="stable")
        copy, rows = np.divmod(order, len(self.depths))
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        groups, parents = self.groups[rows] + copy * group_count, place[self.parents[rows] + order - rows]
        return Prefixes(
            groups, self.depths[rows], parents, self.last[rows], self.right[rows], self.wrong[rows]
        )

    @cached_property
    def descents(self) -> list[tuple[slice, Ints]]:
        """Each level below the roots, with its nodes' parents."""
        return [(level, self.parents[level]) for level in self.levels[1:]]

    @cached_property
    def levels(self) -> list[slice]:
        ends = np.cumsum(np.bincount(self.depths, minlength=1)).tolist()
        return [slice(*bounds) for bounds in zip([0, *ends], ends, strict=False)]

    @cached_property
    def runs(self) -> Ints:
        return np.flatnonzero(run_starts(self.depths, self.groups))

    def totals(self, amounts: Floats, group_count: int) -> Floats:
        """Sum each row over each group's nodes."""
        cells = self.groups[self.runs] + group_count * np.arange(len(amounts))[:, None]
        sums = np.add.reduceat(amounts, self.runs, axis=1)
        return (
            np.bincount(cells.ravel(), sums.ravel(), len(amounts) * group_count)
            .reshape(-1, group_count)
            .astype(np.float64)
        )
