"""Hooks store their answers when async code fires them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from asgiref.sync import sync_to_async
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.dispatch import Signal

from mastery_app.models import PendingCall
from mastery_app.signals import answer_graded
from tests.support.lms import adapters
from tests.support.lms.models import Attempt
from tests.support.stored import counted


def test_every_hook_works_from_async_code(connect, ann, monkeypatch):
    answer = {"user": ann.pk, "course": "alg", "score": 1}
    connect(Attempt, adapters.attempt)
    connect(signal := Signal(), lambda pk: adapters.attempt(Attempt.objects.get(pk=pk)) | {"item": "signal"})

    async def view():
        answer_graded.send(None, item="send", **answer)
        await answer_graded.asend(None, item="asend", **answer)
        answer_graded.send(None, item="wrong", **answer | {"score": 7})
        row = await Attempt.objects.acreate(user=ann, question="row", points=1)
        signal.send(None, pk=row.pk)
        await signal.asend(None, pk=row.pk)
        await sync_to_async(connections.close_all)()

    with (
        monkeypatch.context() as patch,
        ThreadPoolExecutor(1) as thread,
    ):  # a browser test's loop may be in ours
        patch.delenv("DJANGO_ALLOW_ASYNC_UNSAFE")
        thread.submit(asyncio.run, view()).result()
    assert [item for item, _ in counted(ann)] == ["send", "asend", "row", "signal", "signal"]
    assert "from 0 to 1" in PendingCall.objects.get().error


def test_an_async_adapter_is_refused(connect):
    async def scored():
        return None

    with pytest.raises(ImproperlyConfigured, match="plain function"):
        connect(Signal(), scored)
