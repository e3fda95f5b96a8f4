"""Leave out of a file the rows from before their learner's erasure, and those that may be, having no time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.catalog import privacy
from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers import matching
from mastery_app.importers.reading.source import Source
from mastery_app.models import Course, Erasure
from mastery_app.storage import bulk

_Coded = tuple[Ints, Sequence[Any]]


class Sieve:
    """It works while the file is read, so that someone with no row left is not even created."""

    def __init__(self, source: Source) -> None:
        self._source, self._is_needed = source, Erasure.objects.exists()
        self._erased_at: dict[str, int | None] = {}

    def sift(
        self, columns: dict[str, np.ndarray], *coded: _Coded
    ) -> tuple[dict[str, np.ndarray], list[_Coded]]:
        """The same without those rows. The learners come first in `coded`, and `columns` has "row"."""
        if self._is_needed and (old := self._old(coded[0], columns.get("at", NO_TIME))).any():
            self._source.summary.skip(
                _("not known to be after the learner's erasure"), columns["row"][old].tolist()
            )
            return {name: column[~old] for name, column in columns.items()}, [_only(c, ~old) for c in coded]
        return columns, list(coded)

    def _old(self, learner: _Coded, at: Ints | int) -> Bools:
        codes, names = learner
        new = set(names) - self._erased_at.keys()
        match = self._source.options.match or "username"  # unless told that they are other people
        course = Course.objects.filter(key=self._source.course).first() if new and match == "class" else None
        in_class = matching.in_class(course, new) if course else {}  # it knows full names too
        for batch in bulk.batched(new, bulk.IDS_PER_QUERY):
            users = {} if match == "none" else matching.accounts(match, batch) | in_class
            found = privacy.erasures(self._source.course, [(users.get(name), name) for name in batch])
            self._erased_at |= {name: found.get((users.get(name), name)) for name in batch}
        until = np.array([self._erased_at[name] or 0 for name in names], np.int64)[codes]
        return (until > 0) & (at <= until)


def _only(coded: _Coded, kept: Bools) -> _Coded:
    used, codes = np.unique(coded[0][kept], return_inverse=True)
    return codes, [coded[1][code] for code in used.tolist()]
