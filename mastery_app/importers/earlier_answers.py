"""The answers that a course already has, for a log that may tell of the same attempts by other keys."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q

from mastery_app.core.capa import Stored
from mastery_app.importers import matching
from mastery_app.importers.reading.source import Source
from mastery_app.models import Answer, Import, Item, Learner
from mastery_app.storage import bulk

Pair = tuple[str, str]  # a learner as the file names them, and an item's key


class EarlierAnswers:
    def __init__(self, source: Source) -> None:
        self._course, self._match = source.course, source.options.match
        self._has_any = Answer.objects.filter(learner__course__key=self._course).exists()

    def of(self, pairs: Collection[Pair]) -> defaultdict[Pair, list[Stored]]:
        """Those with a key and a time, retracted or not."""
        found: defaultdict[Pair, list[Stored]] = defaultdict(list)
        for batch in map(set, bulk.batched(pairs if self._has_any else (), bulk.PAIRS_PER_QUERY)):
            learners = self._learners({learner for learner, _item in batch})
            named = Item.objects.filter(course__key=self._course, key__in={item for _learner, item in batch})
            items = dict(named.values_list("pk", "key"))
            answers = Answer.objects.filter(learner__in=learners, item__in=items, at__isnull=False)
            columns = answers.exclude(key=None).values_list("learner", "item", "key", "at", "origin")
            for learner, item, key, at, origin in bulk.raw_rows(columns):
                if (pair := (learners[learner], items[item])) in batch:
                    found[pair].append(Stored(key, at, origin.startswith(Import.ORIGIN)))
        return found

    def _learners(self, names: set[str]) -> dict[int, str]:
        accounts = {} if self._match in ("", "none") else matching.accounts(self._match, list(names))
        users = {user: name for name, user in accounts.items()}
        rows = Learner.objects.filter(Q(user__in=users) | Q(outside_id__in=names), course__key=self._course)
        return {
            pk: str(users.get(user, name)) for pk, user, name in rows.values_list("pk", "user", "outside_id")
        }
