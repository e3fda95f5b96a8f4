"""Each way in for a host's answers, against the plain Django that stores the same answer."""

from datetime import timedelta
from itertools import count
from types import ModuleType
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.db import transaction
from django.test import Client, override_settings
from django.urls import include, path
from django.utils import timezone
from rest_framework import authentication, permissions, serializers, viewsets

from benchmarks import courses
from benchmarks.harness import Bench, repeated, seconds
from mastery_app import api
from mastery_app.models import Answer
from mastery_app.models.fields import to_datetime
from mastery_app.signals import answer_graded
from tests.support.lms.models import Attempt, Grade

CALLS = 200
BATCH = 1000
_numbers = count()


def answer(user: Any, course: str = "live") -> dict[str, Any]:
    number = next(_numbers)
    given = {"item": f"q{number % 50}", "score": number % 3 / 2, "components": [f"c{number % 5}"]}
    return given | {"user": user, "course": course, "key": str(number)}


def hooks(bench: Bench, user: Any) -> None:
    visit = Attempt.objects.create(user=user)

    def create() -> None:
        Attempt.objects.create(user=user, question="q", points=1)

    api.connect(Grade, lambda row: answer(user))
    ways = {
        "answer_graded": lambda: answer_graded.send(None, **answer(user)),
        "a host's create with its adapter": lambda: Grade.objects.create(attempt=visit),
    }
    for name, way in ways.items():
        repeated(way, CALLS)()
        bench.compare(name, way, "one plain create", create, calls=CALLS)
        ours, plain = transaction.atomic(way), transaction.atomic(create)
        bench.compare(f"{name}, in a transaction", ours, "one plain create in one", plain, calls=CALLS)


class PlainSerializer(serializers.ModelSerializer):  # type: ignore[type-arg]
    class Meta:
        model = Attempt
        fields = ["user", "course", "question", "points"]


class PlainApi(viewsets.ModelViewSet):  # type: ignore[type-arg]
    authentication_classes = [authentication.SessionAuthentication]
    permission_classes = [permissions.DjangoModelPermissions]
    queryset = Attempt.objects.all()

    def get_serializer(self, *args: Any, **kwargs: Any) -> PlainSerializer:
        return PlainSerializer(*args, many=isinstance(kwargs["data"], list), **kwargs)

    def perform_create(self, serializer: Any) -> None:
        transaction.atomic(serializer.save)()


def rest(bench: Bench, user: Any) -> None:
    urls: Any = ModuleType("urls")
    urls.urlpatterns = [
        path("plain/", PlainApi.as_view({"post": "create"})),
        path("", include(settings.ROOT_URLCONF)),
    ]
    user.user_permissions.set(Permission.objects.filter(codename__in=["record_answers", "add_attempt"]))
    (client := Client()).force_login(user)

    def post(url: str, body: Any) -> None:
        assert client.post(url, body, "application/json").status_code in (200, 201)

    def ours() -> dict[str, Any]:
        return {name: value for name, value in answer(user.pk).items() if name != "course"}

    url, row = "/mastery/api/v1/courses/live/answers/", {"user": user.pk, "question": "q", "points": 1}
    yardstick = "a DRF ModelViewSet that stores the rows"
    with override_settings(ROOT_URLCONF=urls, MASTERY={"REST_REQUESTS_PER_MINUTE": 10_000_000}):
        one, plain_one = lambda: post(url, ours()), lambda: post("/plain/", row)
        bench.compare("REST, one answer", one, yardstick, plain_one, calls=CALLS, rounds=3)
        bench.compare(
            f"REST, a batch of {BATCH:,}",
            lambda: post(f"{url}batch/", {"answers": [ours() for _ in range(BATCH)]}),
            yardstick,
            lambda: post("/plain/", [row] * BATCH),
            rounds=3,
        )

        def timed_batch(direction: int) -> None:
            who, start = (
                {"user": None, "learner": f"batch{next(_numbers)}"},
                timezone.now() - timedelta(days=1),
            )
            answers = [ours() | who | {"at": start + timedelta(seconds=n)} for n in range(BATCH)]
            post(f"{url}batch/", {"answers": answers[::direction]})

        newest, oldest = lambda: timed_batch(-1), lambda: timed_batch(1)
        bench.compare("REST, a batch sent newest first", newest, "oldest first", oldest, at_most=2, rounds=3)


def past_answer(row: Attempt) -> dict[str, Any]:
    given = {"user": row.user_id, "course": row.course, "item": row.question, "score": row.points}
    return given | {"at": row.at, "components": [row.question.partition("/")[0]]}


def backfill(bench: Bench) -> None:
    size = bench.size(20_000, 300_000)
    past = courses.simulate(size, size // 200, 100)
    model = get_user_model()
    model.objects.bulk_create(model(username=f"past{n}") for n in range(size // 200))
    users = list(model.objects.filter(username__startswith="past").values_list("pk", flat=True))
    order = past.at.argsort()
    columns = (
        column[order].tolist() for column in (past.learner, past.component, past.item, past.score, past.at)
    )
    rows = [
        Attempt(
            user_id=users[learner],
            course="past",
            question=f"{component}/{item}",
            points=score,
            at=to_datetime(at),
        )
        for learner, component, item, score, at in zip(*columns, strict=True)
    ]
    Attempt.objects.bulk_create(rows, batch_size=5000)
    del rows
    history = Attempt.objects.filter(course="past")
    api.connect(Attempt, past_answer, history=history.all)

    def copy() -> None:
        copies = (Grade(attempt_id=r.pk, correctness=r.points, at=r.at) for r in history.iterator())
        Grade.objects.bulk_create(copies, batch_size=5000)

    plain = seconds(copy)
    for what in (f"backfill of {size:,} rows, with progress", "the same again, with nothing new"):
        courses.analyse_tables()
        took = seconds(lambda: call_command("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True))
        bench.ratio(what, took, "reading the rows and a bulk_create", plain)
    assert Answer.objects.filter(learner__course__key="past").count() == size


def run(bench: Bench) -> None:
    user = get_user_model().objects.create_user("server")
    api.set_rule(course="live", criterion="ema", retry_interval=0)  # so that every answer moves the bar
    hooks(bench, user)
    rest(bench, user)
    backfill(bench)
