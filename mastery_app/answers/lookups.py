"""Find many answers in the log by learner and key."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import groupby
from operator import itemgetter, or_
from typing import Any

from django.db.models import Q

from mastery_app.models import Answer
from mastery_app.progress import log
from mastery_app.storage import bulk

Identity = tuple[int, Any]  # a learner's id, and a key

# Asking for one answer by its key costs about as much as reading this many of a learner's.
_READS_PER_LOOKUP = 6


def stored(identities: Collection[Identity], *columns: Any) -> Iterator[tuple[Identity, tuple[Any, ...]]]:
    """Those that the log has, with these columns. The cost does not grow with the learners' histories."""
    wanted = Counter(map(itemgetter(0), identities))
    for learners in bulk.batched(sorted(wanted), bulk.IDS_PER_QUERY):
        affordable = _READS_PER_LOOKUP * sum(wanted[learner] for learner in learners)
        conditions = [log.of_learners(learners)]
        if Answer.objects.filter(*conditions)[affordable:].exists():
            pairs = sorted(pair for pair in identities if learners[0] <= pair[0] <= learners[-1])
            conditions = list(map(_any_of, bulk.batched(pairs, bulk.PAIRS_PER_QUERY)))
        for condition in conditions:
            for row in bulk.raw_rows(
                Answer.objects.filter(condition).values_list("learner", "key", *columns)
            ):
                if row[:2] in identities:
                    yield row[:2], row[2:]


def _any_of(pairs: list[Identity]) -> Q:
    each = (Q(learner=pk, key__in=[key for _, key in same]) for pk, same in groupby(pairs, itemgetter(0)))
    return reduce(or_, each)
