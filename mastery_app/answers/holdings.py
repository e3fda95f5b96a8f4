"""What the log already holds of some changes. It takes no lock, so that a repeat costs none."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q

from mastery_app.answers import grades, lookups
from mastery_app.catalog.privacy import Names, naming
from mastery_app.core.times import sortable
from mastery_app.inputs import Change, GradedAnswer, Person
from mastery_app.models import EarlyRetraction, Learner, PendingCall
from mastery_app.storage import bulk, pending


class _Stored(NamedTuple):
    score: float
    graded_at: int | None
    retracted: bool
    withdrawal: int | None


def names_of(person: Person) -> Names:
    return person.user, person.learner


class Holdings:
    """`learners` has the ids of those who exist just as they are named."""

    def __init__(self, course_key: str, changes: Sequence[Change]) -> None:
        self._course_key, people = course_key, set(map(names_of, changes))
        # First, because a call that is carried out meanwhile shows in the log.
        self._queued_keys = _queued_keys(course_key, people)
        self.learners = _learners(course_key, people)
        self._uses = Counter(map(self._identity, changes))
        # A new link may make two names one learner, and a retraction that names nobody is about everyone.
        self._unsure_keys = {change.key for change in changes if names_of(change) not in self.learners}
        known = {identity for identity in self._uses if None not in identity}
        self._stored = {at: _Stored._make(row) for at, row in lookups.stored(known, *_Stored._fields)}

    def has(self, change: Change) -> bool:
        """Whether its answer is in the log, or on its way there."""
        return self._identity(change) in self._stored or change.key in self._queued_keys

    def has_as_is(self, change: Change) -> bool:
        """Whether writing it would change nothing, whatever the other changes and the waiting calls do."""
        identity = self._identity(change)
        if change.key in self._queued_keys or change.key in self._unsure_keys or self._uses[identity] > 1:
            return False
        if (stored := self._stored.get(identity)) is None:
            return not (isinstance(change, GradedAnswer) or change.restore) and identity in self._awaited
        if stored.withdrawal:
            return False
        if not isinstance(change, GradedAnswer):
            return not change.restore and bool(stored.retracted)
        if change.graded_at is None:
            return change.score == stored.score
        return not grades.is_news(change.score, change.graded_at, stored.score, sortable(stored.graded_at))

    def _identity(self, change: Change) -> tuple[Any, Any]:
        return self.learners.get(names_of(change)), change.key

    @cached_property
    def _awaited(self) -> set[tuple[Any, str]]:
        early = EarlyRetraction.objects.filter(course__key=self._course_key)
        return set(early.values_list("learner", "key"))


def _learners(course_key: str, people: set[Names]) -> dict[Names, int]:
    found: dict[Names, int] = {}
    for batch in bulk.batched(people, bulk.PAIRS_PER_QUERY):
        rows = Learner.objects.filter(naming(batch), course__key=course_key)
        for user, outside_id, pk in rows.values_list("user", "outside_id", "pk"):
            found |= dict.fromkeys(people & {(user, outside_id), (user, None), (None, outside_id)}, pk)
    found.pop((None, None), None)
    return found


def _queued_keys(course_key: str, people: set[Names]) -> set[str]:
    """Of the answers that a waiting call is about to record, regrade, retract or withdraw."""
    payloads = [call.payload for call in pending.waiting_for_commit()]
    for batch in bulk.batched(people, bulk.PAIRS_PER_QUERY):
        whose = naming(batch) | Q(user=None, outside_id=None)
        calls = PendingCall.objects.filter(whose, course_key=course_key, failures=0)
        payloads += calls.values_list("payload", flat=True)
    return {key for payload in payloads for key in payload.get("keys", [payload.get("key")]) if key}
