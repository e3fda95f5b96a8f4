"""Make a course's log agree with answers that the host has, touching only what differs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

import numpy as np
from django.contrib.auth import get_user_model
from django.db import IntegrityError, transaction

from mastery_app import catalog
from mastery_app.answers import grades, loading, lookups, withdrawals
from mastery_app.answers.holdings import names_of
from mastery_app.answers.lookups import Identity
from mastery_app.catalog import privacy, tags
from mastery_app.catalog.privacy import Names
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.times import NO_TIME, sortable
from mastery_app.inputs import GradedAnswer, Person
from mastery_app.models import Answer, Course, Learner
from mastery_app.progress import refolding
from mastery_app.storage import bulk, locks, steps

Fail = Callable[[object, Exception], None]


@dataclass
class Changes:
    added: int = 0
    regraded: int = 0
    withdrawn: int = 0
    brought_back: int = 0
    left_erased: int = 0
    moved: int = 0  # of those added: they no longer count in the course that they were in


def merge(
    course_key: str, answers: list[GradedAnswer], origin: str, read_at: int, changes: Changes, fail: Fail
) -> list[int]:
    """Returns the ids of those that the log had. A grade with no time of its own is as of `read_at`.

    Like `withdraw`, it leaves learners behind, so that the caller can have each folded once, at the end.
    """
    # In this order, someone who is erased meanwhile is never created again.
    learners = _known_learners(course_key)
    erasures = privacy.erasures(course_key, {names_of(answer) for answer in answers})
    current = [answer for answer in answers if not _was_erased(answer, erasures)] if erasures else answers
    learners |= _new_learners(course_key, set(map(names_of, current)) - learners.keys(), fail)
    wanted = _newest(answers, learners, read_at)
    # One without a time may have come since the erasure: then the log has it.
    erased = {identity for identity, answer in wanted.items() if erasures and _was_erased(answer, erasures)}
    found, withdrawn = [], []
    stored = list(lookups.stored(wanted, "pk", "score", "graded_at", "withdrawal"))
    for identity, (pk, score, graded_at, is_withdrawn) in stored:
        found.append(pk)
        erased.discard(identity)
        if is_withdrawn:
            withdrawn.append(pk)
        if not _is_news(wanted[identity], score, graded_at):
            del wanted[identity]
    changes.left_erased += len(erased) + sum(
        names_of(a) in erasures and names_of(a) not in learners for a in answers
    )
    for identity in erased:
        del wanted[identity]
    known = {identity for identity, _columns in stored}
    if wanted and not _Load(course_key, wanted, known, origin, read_at).run(changes):
        # Whether a learner who has gone meanwhile may come back is decided from the start.
        return merge(course_key, answers, origin, read_at, changes, fail)
    changes.brought_back += _mark_in_steps(course_key, withdrawn, gone=False)
    return found


def lacking(course_key: str, answers: list[GradedAnswer]) -> list[GradedAnswer]:
    """Those that the log does not have, or has with a grade that is known to be older. None is erased."""
    learners = _known_learners(course_key) if answers else {}
    erasures = privacy.erasures(course_key, set(map(names_of, answers)))
    identities = {(learners[names_of(a)], a.key) for a in answers if names_of(a) in learners}
    stored = dict(lookups.stored(identities, "score", "graded_at"))

    def is_lacking(answer: GradedAnswer) -> bool:
        if (grade := stored.get((learners.get(names_of(answer), 0), answer.key))) is None:
            return not _was_erased(answer, erasures)
        return answer.graded_at is not None and answer.score != grade[0] and _is_news(answer, *grade)

    return list(filter(is_lacking, answers))


def withdraw(answer_ids: Iterable[int]) -> int:
    by_course = defaultdict(list)
    for batch in bulk.batched(answer_ids, bulk.IDS_PER_QUERY):
        for course_key, pk in Answer.objects.filter(pk__in=batch).values_list("learner__course__key", "pk"):
            by_course[course_key].append(pk)
    return sum(_mark_in_steps(key, ids, gone=True) for key, ids in by_course.items())


def is_about_someone_erased(person: Person) -> bool:
    """And who has not come back."""
    was_erased = bool(privacy.erasures(person.course, [names_of(person)]))
    return was_erased and not catalog.find_learners(person).exists()


def _was_erased(answer: GradedAnswer, erasures: dict[Names, int]) -> bool:
    erased_at = erasures.get(names_of(answer))
    return (
        erased_at is not None and sortable(answer.graded_at if answer.at is None else answer.at) <= erased_at
    )


def _known_learners(course_key: str) -> dict[Names, int]:
    known: dict[Names, int] = {}
    for user, outside_id, pk in Learner.objects.filter(course__key=course_key).values_list(
        "user", "outside_id", "pk"
    ):
        known |= dict.fromkeys([(user, outside_id), (user, None), (None, outside_id)], pk)
    return known


def _new_learners(course_key: str, people: set[Names], fail: Fail) -> dict[Names, int]:
    """Whoever cannot be a learner, such as a user who does not exist, is reported and left out."""
    learners: dict[Names, int] = {}
    pace = steps.Pace(500, 5000)
    for share in pace.shares(sorted(people, key=str)):
        added, refused = pace.step(partial(_add_learners, share, course_key))
        learners |= added
        for names, error in refused.items():
            fail(names[0], error)
    return learners


def _add_learners(
    people: Sequence[Names], course_key: str
) -> tuple[dict[Names, int], dict[Names, Exception]]:
    course = catalog.locked_course(course_key)
    ids: dict[Names, int] = {}
    refused: dict[Names, Exception] = {}
    for batch in bulk.batched(
        (user for user, outside_id in people if outside_id is None), bulk.IDS_PER_QUERY
    ):
        users = get_user_model()._base_manager.filter(pk__in=batch).values_list("pk", flat=True)
        ids |= {(user, None): pk for user, pk in catalog.ensure_user_learners(course, users).items()}
    for user, outside_id in people:
        if user is not None and (user, outside_id) not in ids:
            try:
                person = Person(course=course.key, user=user, learner=outside_id)
                ids[user, outside_id] = catalog.ensure_learner(course, person).pk
            except InvalidInputError as error:
                refused[user, outside_id] = error
    outsiders = catalog.ensure_outside_learners(course, (str(name) for user, name in people if user is None))
    return ids | {(None, name): pk for name, pk in outsiders.items()}, refused


def _newest(
    answers: list[GradedAnswer], learners: dict[Names, int], read_at: int
) -> dict[Identity, GradedAnswer]:
    """By learner and key, each answer as it first came but with the grade that wins."""
    newest: dict[Identity, GradedAnswer] = {}
    for answer in answers:
        if (learner := learners.get(names_of(answer))) is None:
            continue
        first = newest.setdefault((learner, answer.key), answer)
        if first is not answer and grades.is_news(
            answer.score, _graded_at(answer, read_at), first.score, _graded_at(first, read_at)
        ):
            newest[learner, answer.key] = replace(first, score=answer.score, graded_at=answer.graded_at)
    return newest


def _graded_at(answer: GradedAnswer, read_at: int) -> int:
    return read_at if answer.graded_at is None else answer.graded_at


def _is_news(answer: GradedAnswer, score: float, graded_at: int | None) -> bool:
    """A grade with no time of its own is news only if its score is."""
    at = graded_at if answer.graded_at is None else answer.graded_at
    return grades.is_news(answer.score, sortable(at), score, sortable(graded_at))


class _Load:
    """First what the answers name, and then the answers in steps. `known` are those that the log has."""

    def __init__(
        self,
        course_key: str,
        wanted: dict[Identity, GradedAnswer],
        known: set[Identity],
        origin: str,
        read_at: int,
    ) -> None:
        self._course_key, self._wanted, self._origin, self._read_at = course_key, wanted, origin, read_at
        self._names = {(a.item, a.components) for identity, a in wanted.items() if identity not in known}
        self._known, self._is_complete = known, True

    def run(self, changes: Changes) -> bool:
        """False if it had to leave out a learner."""
        steps.step(self._prepare)
        pace = steps.Pace(2000, 50_000)
        for share in pace.shares(sorted(self._wanted, key=itemgetter(0))):
            while not (loaded := pace.step(partial(self._write, share))):
                steps.step(self._prepare)
            changes.added += loaded.added
            changes.regraded += loaded.regraded
        return self._is_complete

    def _prepare(self) -> None:
        course, answers = catalog.locked_course(self._course_key), self._wanted.values()
        self._items = catalog.ensure_items(course, (answer.item for answer in answers))
        self._sets = {
            keys: number for number, keys in enumerate(dict.fromkeys(a.components for a in answers))
        }
        components = catalog.ensure_components(course, [key for keys in self._sets for key in keys])
        self._id_sets = [tuple(components[key] for key in keys) for keys in self._sets]
        self._tags = {(self._items[item], components[key]) for item, keys in self._names for key in keys}
        if tags.newly_named(self._tags):
            locks.lock_whole_course(course)  # nobody may answer an item while it gets a tag
            refolding.begin(course, tags.add_named(self._tags), notify=False)
        self._last_item = max(self._items.values())
        self._item_count = course.items.filter(pk__lte=self._last_item).count()

    def _write(self, identities: Sequence[Identity]) -> loading.Loaded | None:
        """None if somebody has deleted an item meanwhile."""
        course = catalog.locked_course(self._course_key)
        if course.items.filter(pk__lte=self._last_item).count() != self._item_count:
            return None
        present = _lock(course, (learner for learner, _key in identities))
        self._is_complete &= all(learner in present for learner, _key in identities)
        identities = [identity for identity in identities if identity[0] in present]
        answers = [self._wanted[identity] for identity in identities]
        columns = loading.Columns(
            learner=np.array([learner for learner, _key in identities], np.int64),
            item=np.array([self._items[a.item] for a in answers], np.int64),
            components=np.array([self._sets[a.components] for a in answers], np.int64),
            component_sets=self._id_sets,
            key=np.array([a.key for a in answers], object),
            score=np.array([a.score for a in answers], np.float64),
            at=np.array([NO_TIME if a.at is None else a.at for a in answers], np.int64),
            graded_at=np.array([_graded_at(a, self._read_at) for a in answers], np.int64),
            response_time=np.array([a.response_time for a in answers], np.float64),
            hints=np.array([a.hints for a in answers], np.int64),
        )
        try:
            with transaction.atomic():
                (loader := loading.Loader(course, self._origin)).add(columns, only_stored=self._known)
        except IntegrityError:  # another has come since we looked, or was hidden
            (loader := loading.Loader(course, self._origin)).add(columns)
        return loader.finish_step(self._tags)


def _lock(course: Course, learners: Iterable[int]) -> set[int]:
    """Returns those who have not been erased meanwhile."""
    present: set[int] = set()
    for batch in bulk.batched(sorted(set(learners)), bulk.IDS_PER_QUERY):
        locks.lock_learners(rows := Learner.objects.filter(pk__in=batch))
        present.update(pk for pk, course_id in rows.values_list("pk", "course") if course_id == course.pk)
    return present


def _mark_in_steps(course_key: str, answer_ids: list[int], *, gone: bool) -> int:
    def mark(share: Sequence[int]) -> int:
        course = catalog.locked_course(course_key)
        found = list(Answer.objects.filter(pk__in=share).values_list("learner", "item"))
        learners = _lock(course, (learner for learner, _item in found))
        refolding.begin(course, tags.ever_trained({item for _learner, item in found}), learners, notify=False)
        return withdrawals.mark(share, gone=gone)

    pace = steps.Pace(bulk.IDS_PER_QUERY, bulk.IDS_PER_QUERY)
    return sum(pace.step(partial(mark, share)) for share in pace.shares(answer_ids))
