"""Record where a learner was sent, and tell where that is."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import pairwise

from course_metrics.inputs import AtUnit
from course_metrics.models import AdaptivePath, Clickstream, Recommendation, Unit
from course_metrics.services import outlines, retakes, streams
from mastery_app import catalog
from mastery_app.inputs import Person
from mastery_app.models import PendingCall
from mastery_app.models.fields import now_microseconds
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
    """Where a learner goes next.

    Attributes:
        unit: The unit's key. It is None if there is no unit to go to, or none yet.
        reason: "start", "placed", "advance", "repeat", "given" (by your own logic), "finished" or "queued".
        explanation: Tells the learner why, where a unit is repeated for lack of mastery.
        retake_at: When all that unit's questions count again. It is None if they do already.
    """

    unit: str | None
    reason: Reason
    explanation: str = field(default="", compare=False)
    retake_at: datetime | None = field(default=None, compare=False)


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


def step_to(learner_id: int, unit: Unit, after_id: int | None, path: AdaptivePath, now: int) -> NextUnit:
    if after_id is None:
        return NextUnit(unit.key, Reason.GIVEN)
    if after_id != unit.pk:
        return NextUnit(unit.key, Reason.PLACED if after_id == path.diagnostic_id else Reason.ADVANCE)
    if path.basis != AdaptivePath.Basis.MASTERY:
        return NextUnit(unit.key, Reason.REPEAT)
    return NextUnit(unit.key, Reason.REPEAT, *retakes.explain(learner_id, unit, now))


def latest(person: Person) -> NextUnit:
    """The first unit, for someone who has been sent nowhere that is still in the outline."""
    listed = Unit.objects.filter(course__key=person.course, position__isnull=False)
    learners = catalog.find_learners(person)
    given = Recommendation.objects.filter(learner__in=learners, unit__in=listed)
    last = given.select_related("unit").order_by("at", "pk").last()
    ended = Clickstream.objects.filter(learner__in=learners, finished_with__in=listed)
    if last:
        ended = ended.filter(finished_at__gte=last.at)
    for course_id, end in ended.values_list("learner__course", "finished_with")[:1]:
        # The course may have grown since.
        following = [after for unit, after in pairwise(outlines.listed_units(course_id)) if unit.pk == end]
        return NextUnit(following[0].key, Reason.ADVANCE) if following else NextUnit(None, Reason.FINISHED)
    if last:
        path = AdaptivePath.objects.filter(course__key=person.course).first() or AdaptivePath()
        return step_to(last.learner_id, last.unit, last.after_id, path, now_microseconds())
    return NextUnit(listed.order_by("position", "pk").values_list("key", flat=True).first(), Reason.START)
