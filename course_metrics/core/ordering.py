"""Infer the order of a course's parts from the order in which learners first opened them."""

from collections import Counter

import numpy as np

from mastery_app.core.arrays import Floats, Ints


class Ordering:
    """Parts are numbered from 0.

    A log may begin in the middle of a course, so a part's rank in each learner's path says little. What
    counts is each step from one new part to the next: the places are those that best make each a step of 1.
    """

    def __init__(self) -> None:
        self._steps: Counter[tuple[int, int]] = Counter()

    def add(self, paths: Ints, parts: Ints) -> None:
        """Whole paths, each in one run of rows and in the order of time."""
        firsts = np.sort(np.unique(paths * (parts.max(initial=0) + 1) + parts, return_index=True)[1])
        paths, parts = paths[firsts], parts[firsts]
        continues = paths[1:] == paths[:-1]
        self._steps.update(zip(parts[:-1][continues].tolist(), parts[1:][continues].tolist(), strict=True))

    def places(self, parts: int) -> Floats:
        """Sort by these. Groups of parts that no learner links, as in a log of two courses, stay apart."""
        from scipy import sparse  # here, or every import of any file would load it
        from scipy.sparse.csgraph import connected_components
        from scipy.sparse.linalg import lsqr

        if not self._steps:
            return np.arange(parts, dtype=np.float64)
        pairs, counts = zip(*sorted(self._steps.items()), strict=True)
        weights = np.sqrt(counts)
        cells = np.repeat(np.arange(len(pairs)), 2), np.ravel(pairs)
        steps = sparse.csr_array((np.outer(weights, [-1, 1]).ravel(), cells), shape=(len(pairs), parts))
        within = lsqr(steps, weights, atol=1e-12, btol=1e-12, iter_lim=4 * parts)[0]
        groups = connected_components(steps.T @ steps, directed=False)[1]
        return (within + groups * (np.ptp(within) + 1)).round(6)
