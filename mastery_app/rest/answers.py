"""Record and retract answers. Only a server with the permission may, never a learner or an instructor."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import inputs
from mastery_app.answers import batches, recording
from mastery_app.answers.live import Outcome
from mastery_app.inputs import Change
from mastery_app.rest import shapes
from mastery_app.rest.base import HEAVY, ApiView, Operation, fields_of
from mastery_app.rest.people import People
from mastery_app.rest.shapes import Shape, list_of, record

MAX_BATCH = 1000
_PERMISSION = "mastery_app.record_answers"

_USERNAME = shapes.or_null(shapes.KEY) | {"description": "In place of `user`."}
_ANSWER = shapes.arguments(inputs.ANSWER, "item", "score", username=_USERNAME)
_RETRACTION = shapes.arguments(inputs.RETRACTION, "key", username=_USERNAME, restore=shapes.FLAG)
_OUTCOME = shapes.TEXT | {"enum": list(Outcome)}


def _time(text: Any) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise ValueError(_("Expected a time such as 2025-03-01T09:30:00Z, not %.80r.") % (text,)) from None


def _answer(**given: Any) -> Change:
    times = {name: given[name] for name in ("at", "graded_at") if given.get(name) is not None}
    return inputs.graded_answer(**given | inputs.cleaned(dict.fromkeys(times, _time), times), origin="rest")


def _single(shape: Shape) -> Operation:
    return Operation(_PERMISSION, takes=shape, gives=record({"outcome": _OUTCOME}))


def _batch(name: str, shape: Shape) -> Operation:
    takes, gives = record({name: list_of(shape, MAX_BATCH)}), record({"outcomes": list_of(_OUTCOME)})
    return Operation(_PERMISSION, takes=takes, gives=gives, cost=HEAVY)


class _Recording(ApiView):
    def submit(self, read: Callable[..., Change]) -> Response:
        change = read(course=self.kwargs["course"], **People().resolved(self.body))
        return Response({"outcome": recording.submit(change)})

    def submit_all(self, read: Callable[..., Change], shape: Shape) -> Response:
        [(name, entries)] = self.body.items()
        course, people = self.kwargs["course"], People()

        def clean(entry: object) -> Change:
            return read(course=course, **people.resolved(fields_of(entry, shape)))

        changes = inputs.each(name, clean, entries, MAX_BATCH)
        return Response({"outcomes": batches.apply(course, changes, name)})


class OneAnswer(_Recording):
    @_single(_ANSWER)
    def post(self, request: Request, **keys: str) -> Response:
        """Record an answer. A `key` makes a repeat harmless, and one with another score a regrade."""
        return self.submit(_answer)


class AnswerBatch(_Recording):
    @_batch("answers", _ANSWER)
    def post(self, request: Request, **keys: str) -> Response:
        """Record answers, in any order: all of them or none."""
        return self.submit_all(_answer, _ANSWER)


class OneRetraction(_Recording):
    @_single(_RETRACTION)
    def post(self, request: Request, **keys: str) -> Response:
        """Retract or restore an answer. Naming nobody means everyone with that key."""
        return self.submit(inputs.retraction)


class RetractionBatch(_Recording):
    @_batch("retractions", _RETRACTION)
    def post(self, request: Request, **keys: str) -> Response:
        """Retract or restore answers: all of them or none."""
        return self.submit_all(inputs.retraction, _RETRACTION)
