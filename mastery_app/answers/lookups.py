"""Find many answers in the log by learner and key."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from mastery_app.models import Answer
from mastery_app.progress import log
from mastery_app.storage import bulk

Identity = tuple[int, Any]  # a learner's id, and a key

# Asking for one answer by its key costs about as much as reading this many of a learner's.
_READS_PER_LOOKUP = 3


def stored(
    identities: Collection[Identity], *columns: Any, hidden_too: bool = False
) -> Iterator[tuple[Identity, tuple[Any, ...]]]:
    """Those that the log has, with these columns. The cost does not grow with the learners' histories."""
    answers = Answer.everything if hidden_too else Answer.objects
    wanted = Counter(map(itemgetter(0), identities))
    for learners in bulk.batched(sorted(wanted), bulk.IDS_PER_QUERY):
        affordable = _READS_PER_LOOKUP * sum(wanted[learner] for learner in learners)
        conditions = [log.of_learners(learners)]
        if Answer.everything.filter(*conditions)[affordable:].exists():
            pairs = sorted(pair for pair in identities if learners[0] <= pair[0] <= learners[-1])
            conditions = list(map(_any_of, bulk.batched(pairs, bulk.PAIRS_PER_QUERY)))
        for condition in conditions:
            for row in bulk.raw_rows(answers.filter(condition).values_list("learner", "key", *columns)):
                if row[:2] in identities:
                    yield row[:2], row[2:]


def _any_of(pairs: list[Identity]) -> Q:
    """In SQL, because the ORM takes longer to build this than the database takes to run it."""
    quote, parts, params = connection.ops.quote_name, [], []
    table = quote(Answer._meta.db_table)
    for learner, same in groupby(pairs, itemgetter(0)):
        keys = [key for _learner, key in same]
        parts.append(
            f"{table}.learner_id = %s AND {table}.{quote('key')} IN ({', '.join(['%s'] * len(keys))})"
        )
        params += [learner, *keys]
    return Q(RawSQL(" OR ".join(parts), params, BooleanField()))
