"""Record or retract many answers of one course: all of them or none, with the signals of live answers.

Answers are written in the order of their times, so that each is one step whatever order they came in.
Those that call for a fold all the same, being late or regraded, share one at the end.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db import transaction

from mastery_app import catalog
from mastery_app.answers import live, recording
from mastery_app.answers.folds import Folds
from mastery_app.answers.holdings import Holdings, names_of
from mastery_app.answers.live import Outcome
from mastery_app.catalog.privacy import Names, sides
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Change, GradedAnswer, Person, Retraction
from mastery_app.models import Course, PendingCall
from mastery_app.storage import locks, pending, transactions


class _NeedsCourseError(Exception):
    """The batch must start again, because the course's lock comes before any learner's."""


@contextmanager
def _at_place(place: str) -> Iterator[None]:
    """Name a problem by its place in a batch, as in `answers[3].score`."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError({f"{place}.{name}": text for name, text in error.problems.items()}) from error


def apply(course_key: str, changes: Sequence[Change], name: str) -> list[Outcome]:
    """For any people. It may wait for locks, so call it outside a host's transaction."""
    holdings = Holdings(course_key, changes)
    news = {number: change for number, change in enumerate(changes) if not holdings.has_as_is(change)}
    outcomes = _Batch(course_key, news, holdings.learners, name).write_for_many() if news else {}
    return [outcomes.get(number, Outcome.UNCHANGED) for number in range(len(changes))]


def submit(answers: Sequence[GradedAnswer]) -> list[Outcome]:
    """For one person, and like `recording.submit` safe inside a host's transaction."""
    if len(answers) <= 1:
        return list(map(recording.submit, answers))
    batch = _of_one_person(answers)
    outcomes = transactions.write(batch.write_for_one, batch.write_at_once, partial(_pack, answers)) or {}
    return [outcomes.get(number, Outcome.QUEUED) for number in range(len(answers))]


def _of_one_person(answers: Sequence[GradedAnswer]) -> "_Batch":
    return _Batch(answers[0].course, dict(enumerate(answers)), {names_of(answers[0]): 0}, "answers")


def _pack(answers: Sequence[GradedAnswer]) -> PendingCall:
    person = Person(course=answers[0].course, user=answers[0].user, learner=answers[0].learner)
    rest = [{name: value for name, value in asdict(a).items() if name not in vars(person)} for a in answers]
    return transactions.pack(_resume, person, answers=rest, keys=[answer.key for answer in answers])


@pending.handler("answers", may_be_late=True)
def _resume(call: PendingCall) -> None:
    given = transactions.unpack(call)
    person = {name: given[name] for name in ("course", "user", "learner")}
    answers = [GradedAnswer(**a | person | {"components": tuple(a["components"])}) for a in given["answers"]]
    _of_one_person(answers).write_with_course()


class _Batch:
    """`changes` are by their place. `learners` tells apart those who are thought to exist already."""

    def __init__(
        self, course_key: str, changes: Mapping[int, Change], learners: Mapping[Names, int], name: str
    ) -> None:
        self._course_key, self._changes, self._learners, self._name = course_key, changes, learners, name

    def write_for_many(self) -> dict[int, Outcome]:
        """Whoever waits for a second learner must hold the course's lock, so first try not to wait."""
        if transactions.may_write_at_once():
            with transactions.giving_way():
                return self.write_at_once()
        if len({self._learners.get(names_of(change)) for change in self._changes.values()}) == 1:
            return self.write_for_one()
        return locks.retrying(self.write_with_course)

    def write_for_one(self) -> dict[int, Outcome]:
        try:
            return locks.retrying(self._write, may_lock_course=False)
        except _NeedsCourseError:
            return locks.retrying(self.write_with_course)

    def write_at_once(self) -> dict[int, Outcome]:
        """Locks may come in any order where none is waited for, so the course's comes last, if at all."""
        with transaction.atomic(), locks.impatient():
            return self._write(may_lock_course=True)

    def write_with_course(self) -> dict[int, Outcome]:
        return self._write(may_lock_course=True, course=catalog.locked_course(self._course_key))

    def _write(self, *, may_lock_course: bool, course: Course | None = None) -> dict[int, Outcome]:
        outcomes, folds = {}, Folds()

        def locked_course() -> Course:
            nonlocal course
            if not may_lock_course:
                raise _NeedsCourseError
            course = course or catalog.locked_course(self._course_key)
            return course

        def write(change: Change) -> Outcome:
            if isinstance(change, GradedAnswer) and (
                outcome := live.write(change, wait=True, has_course=bool(course), folds=folds)
            ):
                return outcome
            locked_course()
            return recording.write_with_course(change, folds)

        learners = dict(self._learners)
        for group in self._known_and_new():
            for number in group:  # in the order given, which decides how names are linked
                if (change := self._changes[number]).is_named and names_of(change) not in learners:
                    with _at_place(f"{self._name}[{number}]"):
                        learners[names_of(change)] = catalog.ensure_learner(locked_course(), change).pk
            for number in self._by_time(group, learners):
                with _at_place(f"{self._name}[{number}]"):
                    outcomes[number] = write(self._changes[number])
        folds.finish()
        return outcomes

    def _known_and_new(self) -> tuple[list[int], list[int]]:
        """Only newcomers need the course's lock. A new link makes one of whoever has either name."""
        if any(isinstance(change, Retraction) for change in self._changes.values()):
            return [], list(self._changes)
        new = {names_of(change) for change in self._changes.values()} - self._learners.keys()
        users, outside_ids = sides(new)
        groups: dict[bool, list[int]] = defaultdict(list)
        for number, change in self._changes.items():
            groups[change.user in users or change.learner in outside_ids].append(number)
        return groups[False], groups[True]

    def _by_time(self, group: list[int], learners: Mapping[Names, int]) -> list[int]:
        """A repeated key stays behind its first use, and retractions stay as they came."""
        first: dict[tuple[int, Any], int] = {}
        times = dict.fromkeys(group, 0)
        for number in group:
            if isinstance(answer := self._changes[number], GradedAnswer):
                at = answer.received_at if answer.at is None else answer.at
                times[number] = first.setdefault((learners[names_of(answer)], answer.key or number), at)
        return sorted(group, key=times.__getitem__)
