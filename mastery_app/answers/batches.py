"""Record or retract many answers of one course: all of them or none, with the signals of live answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mastery_app.answers import live, recording
from mastery_app.answers.live import Outcome
from mastery_app.catalog import setup
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import Change, GradedAnswer


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Name a problem by its place in a batch, as in `answers[3].score`."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError({f"{place}.{name}": text for name, text in error.problems.items()}) from error


def apply(course_key: str, changes: Sequence[Change], name: str) -> list[Outcome]:
    """It waits for locks, so call it outside a host's transaction."""

    def one(number: int) -> Outcome:
        with at_place(f"{name}[{number}]"):
            return _apply(changes[number])

    return setup.in_course(course_key, lambda course: list(map(one, range(len(changes)))))


def _apply(change: Change) -> Outcome:
    outcome = live.write(change, wait=True, has_course=True) if isinstance(change, GradedAnswer) else None
    return outcome or recording.write_with_course(change)
