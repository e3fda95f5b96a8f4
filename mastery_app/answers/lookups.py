"""Find many answers in the log by learner and key."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import F, Lookup, Q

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
    wanted = defaultdict(list)
    for learner, key in identities:
        wanted[learner].append(key)
    for learners in bulk.batched(sorted(wanted), bulk.IDS_PER_QUERY):
        affordable = _READS_PER_LOOKUP * sum(len(wanted[learner]) for learner in learners)
        conditions = [log.of_learners(learners)]
        if Answer.everything.filter(*conditions)[affordable:].exists():
            pairs = ((learner, key) for learner in learners for key in wanted[learner])
            conditions = [Q(_AnyOf(some)) for some in bulk.batched(pairs, bulk.PAIRS_PER_QUERY)]
        for condition in conditions:
            for row in bulk.raw_rows(answers.filter(condition).values_list("learner", "key", *columns)):
                if row[:2] in identities:
                    yield row[:2], row[2:]


class _AnyOf(Lookup):
    """In SQL, because the ORM takes longer to build this than the database takes to run it.

    Django would compare a `RawSQL` with TRUE on MySQL, which then reads the whole table.
    """

    def __init__(self, pairs: list[Identity]) -> None:
        super().__init__(F("learner"), F("key"))
        self.pairs = pairs

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        learner_column, key_column = (compiler.compile(side)[0] for side in (self.lhs, self.rhs))
        parts, params = [], []
        for learner, same in groupby(self.pairs, itemgetter(0)):
            keys = [key for _learner, key in same]
            parts.append(f"{learner_column} = %s AND {key_column} IN ({', '.join(['%s'] * len(keys))})")
            params += [learner, *keys]
        return f"({' OR '.join(parts)})", tuple(params)
