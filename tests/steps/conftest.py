import threading
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from mastery_app.models import PendingCall
from mastery_app.progress import refolding
from mastery_app.storage import steps
from tests.hosts.conftest import connect as connect
from tests.support import servers


@pytest.fixture
def held(transactional_db):
    """`with held(work):` is a slow transaction elsewhere, which has done `work` and not yet committed."""
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has one lock, so nothing can be stored while it is held")

    @contextmanager
    def hold(work):
        has_worked, may_commit = threading.Event(), threading.Event()

        def slow():
            with transaction.atomic():
                work()
                has_worked.set()
                may_commit.wait(60)
            connection.close()

        (thread := threading.Thread(target=slow)).start()
        try:
            assert has_worked.wait(60)
            yield
            assert thread.is_alive(), "the block waited for the lock"
        finally:
            may_commit.set()
            thread.join()
        servers.wait_until(lambda: not PendingCall.objects.filter(failures=0).exists())

    return hold


@pytest.fixture
def tiny_steps(transactional_db, monkeypatch):
    """A handful of learners then take the way of a large class, in many steps."""
    usual = steps.Pace.__init__

    def slow_pace(pace, first, most):
        usual(pace, *[max(3, first // 250)] * 2)

    monkeypatch.setattr(steps.Pace, "__init__", slow_pace)
    monkeypatch.setattr(steps, "FEW_ROWS", 0)
    monkeypatch.setattr(refolding, "FEW_LEARNERS", 4)
