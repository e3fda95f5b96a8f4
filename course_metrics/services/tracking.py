"""Take a batch of events from a learner's browser, which is trusted with neither its clock nor its volume."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from course_metrics import conf, inputs
from course_metrics.core.event_types import EventType
from course_metrics.inputs import Click
from course_metrics.models import Clickstream, Slide, Unit
from course_metrics.services import clicks, streams
from mastery_app import host
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.core.times import DAY, SECOND
from mastery_app.inputs import Between, Person, cleaned
from mastery_app.models import Course
from mastery_app.models.fields import now_microseconds
from mastery_app.storage import locks

MAX_BYTES = 65_536
MAX_EVENTS = 200
LEAST_LOAD = 10  # what a request counts for, however few events it has
MAX_AGE_DAYS = 30
MAX_UNLISTED = 2_000  # slides, and units, that browsers may name outside a course's outline

_MINUTE = 60 * SECOND
_JITTER = 2 * SECOND
_LONGEST_DELAY = 30 * SECOND  # a request can be much slower than the last, but hardly faster
_MILLISECONDS = Between(-1e15, 1e15)


class TooLargeError(MasteryError):
    pass


class TooOftenError(MasteryError):
    def __init__(self, retry_after: int) -> None:
        super().__init__(_("Too many events. Send them again in %d seconds.") % retry_after)
        self.retry_after = retry_after


@dataclass
class Receipt:
    """`refused` gives the reason for each event that was left out, by its place in the batch."""

    recorded: int = 0
    refused: dict[int, str] = field(default_factory=dict)


def receive(user: Any, course: Course, read: Callable[[int], bytes]) -> Receipt:
    """`read` gives up to so many bytes of the request's body."""
    now = now_microseconds()
    if host.teaches(user, course):
        return Receipt()
    if not host.get_host().is_enrolled(user, course):
        raise PermissionDenied
    stream = Clickstream.objects.filter(learner__course=course, learner__user=user).first() or Clickstream()
    minute = now // _MINUTE
    load = stream.load if stream.minute == minute else 0
    if load >= conf.EVENTS_PER_MINUTE():
        raise TooOftenError(60 - now % _MINUTE // SECOND)

    batch = _parse(read(MAX_BYTES + 1))
    clock_error = _clock_error(stream, now - round(1000 * batch["sent"]))
    receipt, accepted = Receipt(), {}
    person = Person(course=course.key, user=user.pk)
    erased_at = clicks.erased_at(person)  # a browser keeps its unsent events
    for index, given in enumerate(batch["events"]):
        try:
            accepted[index] = _click(given, now, clock_error, erased_at)
        except ValueError as error:
            receipt.refused[index] = str(error)
    if erased_at >= 0 and not accepted and not stream.pk:
        return receipt  # counting the request would create the learner again
    usage = {"minute": minute, "load": load + max(len(batch["events"]), LEAST_LOAD)}

    def write() -> int:
        learner_id = stream.pk or streams.find_or_add(person)[0]
        slides = _ids(Slide, course, {click.slide for click in accepted.values()})
        units = _ids(Unit, course, {click.unit for click in accepted.values()})
        for index, click in accepted.items():
            if click.slide not in slides or click.unit not in units:
                receipt.refused[index] = _("The course's outline does not have what it names.")
        streams.lock(learner_id, clock_error=clock_error, **usage)
        kept = (click for index, click in accepted.items() if index not in receipt.refused)
        return clicks.append(learner_id, kept, slides, units)

    receipt.recorded = locks.briefly(lambda: streams.writing_first(write))
    return receipt


def _parse(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_BYTES:
        raise TooLargeError(_("A request holds at most %d bytes.") % MAX_BYTES)
    try:
        batch = json.loads(body)
    except (ValueError, RecursionError):
        batch = None
    if not isinstance(batch, dict) or not isinstance(batch.get("events"), list):
        raise InvalidInputError({"events": _("Expected a JSON object with a list of events.")})
    if len(batch["events"]) > MAX_EVENTS:
        raise TooLargeError(_("A request holds at most %d events.") % MAX_EVENTS)
    return cleaned({"sent": _MILLISECONDS, "events": list}, batch)


def _clock_error(stream: Clickstream, measured: int) -> int:
    """Each request is delayed by a different time. Keeping the last correction keeps events in order."""
    known = None if stream.at_rest else stream.clock_error
    return known if known is not None and -_JITTER < measured - known < _LONGEST_DELAY else measured


def _click(given: object, now: int, clock_error: int, erased_at: int) -> Click:
    def corrected(milliseconds: object) -> int:
        at = round(1000 * _MILLISECONDS(milliseconds)) + clock_error
        if at < now - MAX_AGE_DAYS * DAY:
            raise ValueError(_("It is more than %d days old.") % MAX_AGE_DAYS)
        if at <= erased_at:
            raise ValueError(_("It is from before the learner's data was erased."))
        return min(at, now + _JITTER)

    click = inputs.click(given, corrected)
    if click.type in (EventType.LOGIN, EventType.LOGOUT):
        raise ValueError(_("Only the server records logins and logouts."))
    return click


def _ids(model: Any, course: Course, keys: set[str | None]) -> streams.Ids:
    """Any learner can make up names, so only so many are added."""
    ids = streams.known_ids(model, course.pk, keys)
    if ids.keys() >= keys:
        return ids
    is_full = model.objects.filter(course=course, position=None).count() >= MAX_UNLISTED
    return ids if is_full else streams.named_ids(model, course.pk, keys)
