"""Record one learner's events."""

from collections.abc import Iterable
from dataclasses import replace

from django.contrib.auth import get_user_model

from course_metrics.inputs import Click, Clicks
from course_metrics.models import Slide, Unit
from course_metrics.services import event_log, streams
from mastery_app.catalog import privacy
from mastery_app.host import get_host
from mastery_app.inputs import Person
from mastery_app.models import Course, PendingCall
from mastery_app.storage import pending, primary


def append(learner_id: int, events: Iterable[Click], slides: streams.Ids, units: streams.Ids) -> int:
    return event_log.append(
        [
            (learner_id, key, at, kind, tab, slides[slide], units[unit], position, seek_to, "")
            for key, at, kind, tab, slide, unit, position, seek_to in events
        ]
    )


def erased_at(person: Person) -> int:
    """Events up to this time stay out. It is before all times for someone who was never erased."""
    return max(privacy.erasures(person.course, [(person.user, person.learner)]).values(), default=-1)


@primary.reading()
def _teaches(person: Person) -> bool:
    user = get_user_model()._base_manager.filter(pk=person.user).first()
    course = Course.objects.filter(key=person.course).first()
    return bool(user and course and get_host().teaches(user, course))


def _write(batch: Clicks) -> int:
    since = erased_at(batch)
    if not (batch := replace(batch, events=[event for event in batch.events if event.at > since])).events:
        return 0
    found = streams.find(batch, clickstream__isnull=False)
    if not found and batch.user is not None and _teaches(batch):
        return 0
    learner_id, course_id = found or streams.find_or_add(batch)
    # A slide or unit that no outline has named yet is kept for when one does.
    slides = streams.named_ids(Slide, course_id, {event.slide for event in batch.events})
    units = streams.named_ids(Unit, course_id, {event.unit for event in batch.events})
    streams.lock(learner_id)
    return append(learner_id, batch.events, slides, units)


@pending.handler("course_metrics.clicks", may_be_late=True)
def resume(call: PendingCall) -> None:
    call.payload["events"] = [Click(*event) for event in call.payload["events"]]
    _WRITER.resume(call)


_WRITER = streams.Writer(Clicks, _write, resume)


def record(batch: Clicks) -> int | None:
    return _WRITER.submit(batch) if batch.events else 0
