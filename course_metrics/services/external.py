"""Quantities that the host measures."""

from typing import Any

from course_metrics.inputs import Measurement
from course_metrics.models import ExternalQuantity, ExternalValue
from course_metrics.services import streams
from mastery_app.models import Course, PendingCall
from mastery_app.storage import pending


def declare(key: str, course: Course, changes: dict[str, Any]) -> None:
    """Hold the course's lock."""
    ExternalQuantity.objects.update_or_create(course=course, key=key, defaults=changes)


def _write(measured: Measurement) -> None:
    learner_id, course_id = streams.find_or_add(measured)
    quantity_id = streams.named_ids(ExternalQuantity, course_id, {measured.quantity})[measured.quantity]
    streams.lock(learner_id)
    whose = {"learner_id": learner_id, "quantity_id": quantity_id}
    stored = ExternalValue.objects.filter(**whose)
    if not stored.filter(at__lte=measured.at).update(value=measured.value, at=measured.at):
        new = ExternalValue(**whose, value=measured.value, at=measured.at)
        ExternalValue.objects.bulk_create([new], ignore_conflicts=True)  # a newer value stays


@pending.handler("course_metrics.measurement", may_be_late=True)
def resume(call: PendingCall) -> None:
    _WRITER.resume(call)


_WRITER = streams.Writer(Measurement, _write, resume)
record = _WRITER.submit
