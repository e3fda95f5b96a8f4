"""`record_answer`, against one plain `Model.objects.create`. Neither waits for the disk."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any
from unittest.mock import patch

from django.contrib.auth import get_user_model
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks import courses
from benchmarks.harness import Bench, Work, repeated
from benchmarks.orm_statements import OrmStatements
from mastery_app import api
from mastery_app.answers import live
from mastery_app.answers.live_sql import Statements
from mastery_app.models import Answer, Item, Learner

CALLS = 200
START = datetime(2020, 1, 1, tzinfo=UTC)
numbers = count()


def answer(user: Any, **changes: Any) -> None:
    number = next(numbers)
    usual: dict[str, Any] = {
        "item": f"q{number % 5}",
        "at": START + timedelta(hours=number),
        "score": float(number % 4 > 0),
    }
    api.record_answer(user=user, course="c", components=["x"], key=f"k{number}", **usual | changes)


def in_transaction(call: Work) -> Work:
    return transaction.atomic()(call)


def learner_with(answers: int) -> Any:
    user = get_user_model().objects.create(username=f"user{next(numbers)}")
    repeated(lambda: answer(user), answers)()
    return user


def _compare_with_the_orm(bench: Bench, user: Any) -> None:
    """The written SQL of a live answer earns its place only while it is 1.5 times as fast."""

    def through_the_orm() -> None:
        with patch.object(live, "Statements", OrmStatements):
            answer(user)

    def as_written() -> None:
        with patch.object(live, "Statements", Statements):
            answer(user)

    bench.compare(
        "record_answer", as_written, "the same through the ORM", through_the_orm, calls=CALLS, at_most=1 / 1.5
    )


def run(bench: Bench) -> None:
    history = bench.size(100, 10_000)
    veteran = learner_with(history)
    learner, item = Learner.objects.get(user=learner_with(1)), Item.objects.all()[0]
    courses.analyse_tables()

    def create() -> None:
        Answer.objects.create(learner=learner, item=item, key=f"k{next(numbers)}", score=1, at=START)

    def compare(
        what: str, call: Work, wrap: Callable[[Work], Work] = lambda call: call, **target: Any
    ) -> None:
        bench.compare(what, wrap(call), "one create", wrap(create), calls=CALLS, rounds=9, **target)

    with CaptureQueriesContext(connection) as queries:
        answer(veteran)
    bench.figure("record_answer, with BEGIN and COMMIT", len(queries), "queries", at_most=6)
    compare("record_answer", lambda: answer(veteran), at_most=6)
    compare("record_answer inside a host's transaction", lambda: answer(veteran), in_transaction, at_most=6)
    compare("record_answer for a new item", lambda: answer(veteran, item=f"new{next(numbers)}"))
    _compare_with_the_orm(bench, veteran)
    compare("get_progress", lambda: api.get_progress(user=veteran, course="c", component="x"))

    # Each novice gives one more answer, so that all are timed after exactly 10.
    novices = iter([learner_with(10) for _ in range(5 * 100)])
    bench.compare(
        f"record_answer after {history:,} answers",
        lambda: answer(veteran),
        "after 10",
        lambda: answer(next(novices)),
        calls=100,
        at_most=1.1,  # "no slower", within the noise of two timings
    )
    casual = learner_with(30)
    for what, user in (("30", casual), (f"{history:,}", veteran)):
        late = partial(answer, user, at=START)
        bench.compare(f"a late answer, replaying {what}", late, "one create", create, calls=5)
