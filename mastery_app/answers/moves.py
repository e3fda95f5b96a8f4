"""Notice answers that the host now gives for another course, as after a term was added to its key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mastery_app.answers import lookups
from mastery_app.models import Answer, Learner
from mastery_app.storage import bulk

_ANSWERS_AT_A_TIME = 50_000


def among(missing: Sequence[int], origin: str) -> set[int]:
    """Those of an adapter's missing answers that the same person now has in another course."""
    moved: set[int] = set()
    if not missing:
        return moved
    elsewhere, also_missing = _namesakes(), set(missing)
    for share in bulk.batched(missing, _ANSWERS_AT_A_TIME):
        wanted = defaultdict(list)
        for pk, learner, key, item, at in _read(share):
            for other in elsewhere[learner]:
                wanted[other, key].append((pk, item, at))
        twins = lookups.stored(wanted, "pk", "origin", "retracted", "item__key", "at")
        for identity, (twin, its_origin, is_retracted, its_item, its_time) in twins:
            if its_origin == origin and not is_retracted and twin not in also_missing:
                # Keys may repeat from course to course, so the rest has to agree too.
                moved.update(
                    pk for pk, item, at in wanted[identity] if item == its_item and its_time in (None, at)
                )
    return moved


def _read(ids: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
        yield from bulk.raw_rows(
            Answer.objects.filter(pk__in=batch).values_list("pk", "learner", "key", "item__key", "at")
        )


def _namesakes() -> dict[int, set[int]]:
    """For each learner, the same person's learners in other courses."""
    people = defaultdict(set)
    for pk, user, outside_id in Learner.objects.values_list("pk", "user", "outside_id"):
        for name in {(user, None), (None, outside_id)} - {(None, None)}:
            people[name].add(pk)
    found: dict[int, set[int]] = defaultdict(set)
    for same in people.values():
        for pk in same:
            found[pk] |= same - {pk}
    return found
