"""Each bulk operation in turn, on simulated answers, in the database that Django is set up with."""

import json
import os
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks import courses
from mastery_app import api
from mastery_app.changes import removal
from mastery_app.models import Answer, Course, PendingCall
from mastery_app.models.fields import to_datetime
from mastery_app.progress import verify
from mastery_app.storage import bulk
from tests.support import servers
from tests.support.lms.models import Attempt
from tests.support.site import ROOT


def adapter(row):
    component, item = row.question.split("/")
    given = {"user": row.user_id, "course": row.course, "score": row.points, "at": row.at}
    return given | {"item": f"item{item}", "components": [f"component{component}"]}


@dataclass
class Operation:
    name: str
    started: float
    ended: float
    waits: list  # of the requests that overlapped it, in seconds
    failed: int


@dataclass
class Result:
    operations: list
    lost: int  # host rows without their answer
    differing: int  # from a replay
    errors: str  # that the site logged


def make_users(count):
    model = get_user_model()
    model.objects.bulk_create(model(username=f"learner{n}") for n in range(count))
    ids = dict(model.objects.values_list("username", "pk"))
    return [ids[f"learner{n}"] for n in range(count)]


def store_attempts(answers, users, course):
    """As the host's own rows, in the order of time."""
    order = answers.at.argsort()
    columns = (answers.learner, answers.component, answers.item, answers.score, answers.at)
    keys = [Attempt.user.field.get_db_prep_value(pk, connection) for pk in users]
    moment = connection.ops.adapt_datetimefield_value
    rows = (
        (keys[learner], course, f"{component}/{item}", score, 1, moment(to_datetime(at)))
        for learner, component, item, score, at in zip(*(c[order].tolist() for c in columns), strict=True)
    )
    with transaction.atomic():
        bulk.insert_rows(Attempt, ("user", "course", "question", "points", "out_of", "at"), rows)


def _store_on_one_component(answers, users):
    """A restart is of one component, so only here does it concern every answer."""
    items = answers.item % courses.ITEMS_PER_COMPONENT
    course = courses.store("drilled", replace(answers, component=0 * answers.component, item=items))
    learners = list(course.learners.order_by("pk"))
    for learner, user in zip(learners, users, strict=False):
        learner.user_id = user
    course.learners.bulk_update(learners, ["user"], batch_size=200)


def _write_file(path, answers):
    columns = (answers.learner, answers.component, answers.item, answers.score, answers.at // 1_000_000)
    with path.open("w") as file:
        file.write("learner,component,item,score,time\n")
        file.writelines(map("learner{},component{},item{},{:g},{}\n".format, *(c.tolist() for c in columns)))


def _operations(file):
    def command(name, *arguments):
        return lambda: call_command(name, *arguments, verbosity=0, skip_checks=True)

    def latest(kind):
        return next(entry.id for entry in api.get_history(course="filed") if entry.kind == kind)

    importing = ("mastery_import", file, "--course", "filed", "--match", "username")
    return {
        "a dry run": command(*importing, "--dry-run"),
        "an import": command(*importing),
        "a course's rule": lambda: api.set_rule(course="filed", criterion="ncc", threshold=4),
        "the preview of its undoing": lambda: api.preview_undo(course="filed", action=latest("rule")),
        "its undoing": lambda: api.undo_action(course="filed", action=latest("rule")),
        "a backfill": command("mastery_backfill", "lms.attempt"),
        "the site's rule": lambda: api.set_rule(criterion="ema", threshold=0.8),
        "undoing the import": lambda: api.undo_action(course="filed", action=latest("import")),
    }


@contextmanager
def _learners_at_work(folder, users, questions, keys):
    """Yields the lines of the requests and of the site's log, which are filled in afterwards."""
    port, stop, requests, errors = servers.free_port(), folder / "stop", [], []
    stop.unlink(missing_ok=True)
    plan = {"port": port, "users": users, "courses": keys, "questions": questions, "stop": str(stop)}
    (folder / "plan").write_text(json.dumps(plan, default=str))
    site = {"TEST_DATABASE_SETTINGS": json.dumps(connection.settings_dict), "PYTHONPATH": str(ROOT)}
    how = {"env": os.environ | site | {"DJANGO_SETTINGS_MODULE": "tests.settings"}, "cwd": ROOT}
    gunicorn = [sys.executable, "-m", "gunicorn", "--workers=4", "--preload", "--log-level=warning"]
    gunicorn += [f"--bind=127.0.0.1:{port}", "tests.support.busy.host"]
    clients = [sys.executable, "-m", "tests.support.busy.clients", str(folder / "plan")]
    with (
        servers.running(gunicorn, lambda log: servers.listens(port), **how) as server,
        servers.running(clients, lambda log: log.count("\n") >= 12, **how) as crowd,
    ):
        yield requests, errors
        stop.touch()
        crowd.wait()
        servers.wait_until(lambda: not PendingCall.objects.filter(failures=0).exists())
        requests += [tuple(map(float, line.split())) for line in crowd.output().splitlines()]
        errors.append(server.output())


def run(folder, size, learners, components):
    """The caller connects `adapter` to `Attempt`."""
    folder, answers = Path(folder), courses.simulate(size, learners, components)
    users = make_users(learners + learners // 10)
    _write_file(file := folder / "answers.csv", answers)
    store_attempts(answers, users, "past")
    questions = [
        f"{n % components}/{n % components * courses.ITEMS_PER_COMPONENT + n % 7}" for n in range(50)
    ]
    spans = {}

    def timed(name, work):
        started = time.time()
        work()
        spans[name] = started, time.time()

    def lost(*keys):
        stored = Answer.objects.filter(learner__course__key__in=keys, origin="adapter:lms.attempt")
        rows = Attempt.objects.filter(course__in=keys).values_list("pk", flat=True)
        return len({f"lms.attempt:{pk}" for pk in rows} - set(stored.values_list("key", flat=True)))

    def differing():
        return sum(len(verify.verify(course)) for course in Course.objects.all())

    with _learners_at_work(folder, users, questions, ["filed", "past", "other"]) as (requests, errors):
        for name, work in _operations(file).items():
            timed(name, work)
    result = Result([], lost("filed", "past", "other"), differing(), "")
    _store_on_one_component(answers, users)
    keys = ["drilled", "past", "other"]
    with _learners_at_work(folder, users, questions, keys) as (more_requests, more_errors):
        timed(
            "a restart", lambda: api.restart_class(course="drilled", component="component0", reason="Again")
        )
        timed("deleting a course", lambda: removal.delete(Course.objects.filter(key="past")))
    result.lost += lost("drilled", "other")
    result.differing += differing()
    result.errors = "".join(errors + more_errors)
    for name, (started, ended) in spans.items():
        own = [r for r in requests + more_requests if r[0] < ended and r[1] > started]
        waits = [end - start for start, end, _status in own]
        result.operations.append(Operation(name, started, ended, waits, sum(r[2] != 200 for r in own)))
    return result
