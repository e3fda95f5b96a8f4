"""Eight writers record answers for a few shared learners, while the rule keeps changing."""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta
from itertools import cycle

from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.db.models import Sum

from mastery_app import api
from mastery_app.models import Answer, PendingCall, Progress

WRITERS, LEARNERS, COMPONENTS = 8, 5, 50
RULES = [{"criterion": "ncc", "threshold": 9}, {"criterion": "ema"}, {"criterion": "moving_average"}]


def score(number):
    return float(number % 7 > 1)


def record(number):
    """The number decides everything, so that two writers can send the same answer."""
    late = datetime(2025, 1, 1, tzinfo=UTC) - timedelta(minutes=number) if number % 41 == 0 else None
    api.record_answer(
        learner=f"learner{number % LEARNERS}",
        course="c",
        item=f"item{number // LEARNERS % (3 * COMPONENTS)}",
        components=[f"component{number // LEARNERS % COMPONENTS}"],
        key=f"key{number}",
        score=score(number),
        at=late,
    )


def write(writer, answers):
    """Returns how many of the host's own rows it committed."""
    chance, host_rows = random.Random(writer), 0
    for first in range(2 * writer, answers, 2 * WRITERS):
        pair = [first, first + 1][:: chance.choice([1, -1])]  # two learners, in either order
        if chance.random() < 0.05:
            pair.append((first + 2) % answers)  # the next writer sends this one too, about now
        if chance.random() < 0.8:
            for number in pair:
                record(number)
            continue
        with transaction.atomic():
            Group.objects.exists()  # on SQLite, a transaction that has read may be refused its write
            if connection.vendor != "sqlite":
                Group.objects.create(name=f"submission{first}")
                host_rows += 1
            for number in pair:
                record(number)
    connection.close()
    return host_rows


def run(answers):
    api.set_rule(course="c", retry_interval=0, **RULES[-1])
    connection.close()
    if connection.vendor == "sqlite":
        pool = ThreadPoolExecutor(WRITERS)
    else:
        pool = ProcessPoolExecutor(WRITERS, multiprocessing.get_context("fork"))
    writers = [pool.submit(write, writer, answers) for writer in range(WRITERS)]
    rules, changes = cycle(RULES), 0
    while wait(writers, timeout=1).not_done:
        api.set_rule(course="c", retry_interval=0, **next(rules))
        changes += 1
        time.sleep(changes)
    if isinstance(pool, ProcessPoolExecutor):
        pool.shutdown()  # a process carries out its waiting calls before it ends
    return {
        "rule_changed": changes > 0,
        "host_rows_lost": sum(writer.result() for writer in writers) - Group.objects.count(),
        "pending": PendingCall.objects.count(),
        "answers": Answer.objects.count(),
        "attempts": Progress.objects.aggregate(total=Sum("attempts"))["total"],
        "wrong_scores": sum(
            found != score(int(key[3:])) for key, found in Answer.objects.values_list("key", "score")
        ),
    }
