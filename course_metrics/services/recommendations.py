"""Record where a learner was sent, and tell where that is."""

from dataclasses import dataclass
from enum import StrEnum

from course_metrics.inputs import AtUnit
from course_metrics.models import AdaptivePath, Recommendation, Unit
from course_metrics.services import streams
from mastery_app import catalog
from mastery_app.inputs import Person
from mastery_app.models import PendingCall
from mastery_app.storage import pending


class Reason(StrEnum):
    START = "start"
    PLACED = "placed"
    ADVANCE = "advance"
    REPEAT = "repeat"
    GIVEN = "given"  # by the host
    FINISHED = "finished"
    QUEUED = "queued"  # decided when the caller's transaction commits


@dataclass(frozen=True)
class NextUnit:
    """`unit` is a key. It is None if there is no unit to go to, or none yet."""

    unit: str | None
    reason: Reason


def add(learner_id: int, unit_id: int, at: int, after_id: int | None = None) -> None:
    """Hold the learner's stream lock."""
    row = Recommendation(learner_id=learner_id, unit_id=unit_id, at=at, after_id=after_id)
    Recommendation.objects.bulk_create([row], ignore_conflicts=True)


def _write(advice: AtUnit) -> None:
    learner_id, course_id = streams.find_or_add(advice)
    unit_id = streams.named_ids(Unit, course_id, {advice.unit})[advice.unit]
    streams.lock(learner_id)
    add(learner_id, unit_id, advice.at)


@pending.handler("course_metrics.recommendation", may_be_late=True)
def resume(call: PendingCall) -> None:
    _WRITER.resume(call)


_WRITER = streams.Writer(AtUnit, _write, resume)
record = _WRITER.submit


def reason(unit_id: int, after_id: int | None, diagnostic_id: int | None) -> Reason:
    if after_id is None:
        return Reason.GIVEN
    if after_id == unit_id:
        return Reason.REPEAT
    return Reason.PLACED if after_id == diagnostic_id else Reason.ADVANCE


def latest(person: Person) -> NextUnit:
    """The first unit, for someone who has been sent nowhere that is still in the outline."""
    listed = Unit.objects.filter(course__key=person.course, position__isnull=False)
    given = Recommendation.objects.filter(learner__in=catalog.find_learners(person), unit__in=listed)
    if last := given.select_related("unit").order_by("at", "pk").last():
        path = AdaptivePath.objects.filter(course__key=person.course).first() or AdaptivePath()
        return NextUnit(last.unit.key, reason(last.unit_id, last.after_id, path.diagnostic_id))
    return NextUnit(listed.order_by("position", "pk").values_list("key", flat=True).first(), Reason.START)
