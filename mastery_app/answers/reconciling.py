"""Make a course's log agree with answers that the host has, touching only what differs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from django.contrib.auth import get_user_model

from mastery_app import catalog
from mastery_app.answers import grades, loading, lookups, withdrawals
from mastery_app.catalog import privacy, setup, tags
from mastery_app.catalog.privacy import Names
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.times import NO_TIME, sortable
from mastery_app.inputs import GradedAnswer, Person
from mastery_app.models import Answer, Course, Learner
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks

Fail = Callable[[object, Exception], None]


@dataclass
class Changes:
    added: int = 0
    regraded: int = 0
    withdrawn: int = 0
    brought_back: int = 0
    left_erased: int = 0


def merge(
    course_key: str, answers: list[GradedAnswer], origin: str, read_at: int, changes: Changes, fail: Fail
) -> list[int]:
    """Returns the ids of those that the log had. A grade with no time of its own is as of `read_at`."""
    # In this order, someone who is erased meanwhile is never created again.
    learners = _known_learners(course_key)
    erasures = privacy.erasures(course_key, {_names(answer) for answer in answers})
    current = [answer for answer in answers if not _was_erased(answer, erasures)] if erasures else answers
    learners |= _new_learners(course_key, set(map(_names, current)) - learners.keys(), fail)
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
        _names(a) in erasures and _names(a) not in learners for a in answers
    )
    for identity in erased:
        del wanted[identity]
    if wanted:
        loaded = setup.in_course(course_key, partial(_load, wanted, origin, read_at))
        changes.added += loaded.added
        changes.regraded += loaded.regraded
    if withdrawn:
        changes.brought_back += setup.in_course(course_key, partial(_mark, withdrawn, False))
    return found


def withdraw(answer_ids: Iterable[int]) -> int:
    by_course = defaultdict(list)
    for batch in bulk.batched(answer_ids, bulk.IDS_PER_QUERY):
        for course_key, pk in Answer.objects.filter(pk__in=batch).values_list("learner__course__key", "pk"):
            by_course[course_key].append(pk)
    return sum(setup.in_course(key, partial(_mark, ids, True)) for key, ids in by_course.items())


def is_about_someone_erased(person: Person) -> bool:
    """And who has not come back."""
    return (
        bool(privacy.erasures(person.course, [_names(person)])) and not catalog.find_learners(person).exists()
    )


def _names(person: Person) -> Names:
    return person.user, person.learner


def _was_erased(answer: GradedAnswer, erasures: dict[Names, int]) -> bool:
    erased_at = erasures.get(_names(answer))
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
    if not people:
        return {}
    added, refused = setup.in_course(course_key, partial(_add_learners, sorted(people, key=str)))
    for names, error in refused.items():
        fail(names[0], error)
    return added


def _add_learners(people: list[Names], course: Course) -> tuple[dict[Names, int], dict[Names, Exception]]:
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
) -> dict[tuple[int, Any], GradedAnswer]:
    """By learner and key, each answer as it first came but with the grade that wins."""
    newest: dict[tuple[int, Any], GradedAnswer] = {}
    for answer in answers:
        if (learner := learners.get(_names(answer))) is None:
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


def _load(
    wanted: dict[tuple[int, Any], GradedAnswer], origin: str, read_at: int, course: Course
) -> loading.Loaded:
    loader = loading.Loader(course, origin)
    answers = list(wanted.values())
    items = catalog.ensure_items(course, (answer.item for answer in answers))
    sets = {keys: number for number, keys in enumerate(dict.fromkeys(a.components for a in answers))}
    components = catalog.ensure_components(course, [key for keys in sets for key in keys])
    loader.add(
        loading.Columns(
            learner=np.array([learner for learner, _key in wanted], np.int64),
            item=np.array([items[a.item] for a in answers], np.int64),
            components=np.array([sets[a.components] for a in answers], np.int64),
            component_sets=[tuple(components[key] for key in keys) for keys in sets],
            key=np.array([a.key for a in answers], object),
            score=np.array([a.score for a in answers], np.float64),
            at=np.array([NO_TIME if a.at is None else a.at for a in answers], np.int64),
            graded_at=np.array([_graded_at(a, read_at) for a in answers], np.int64),
            response_time=np.array([a.response_time for a in answers], np.float64),
            hints=np.array([a.hints for a in answers], np.int64),
        )
    )
    return loader.finish()


def _mark(answer_ids: list[int], gone: bool, course: Course) -> int:
    locks.lock_whole_course(course)
    changed = withdrawals.mark(answer_ids, gone=gone)
    learners: Counter[int] = Counter()
    items = set()
    for batch in bulk.batched(answer_ids, bulk.IDS_PER_QUERY):
        for learner, item in Answer.objects.filter(pk__in=batch).values_list("learner", "item"):
            learners[learner] += 1
            items.add(item)
    replay.replay_learners(replay.components_of(course, tags.ever_trained(items)), learners)
    return changed
