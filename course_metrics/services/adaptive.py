"""Choose a learner's next unit by the paper's logic."""

from statistics import fmean
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from course_metrics.core.adaptive import Logic, even_placement
from course_metrics.inputs import AtUnit
from course_metrics.models import AdaptivePath, Clickstream, Event, QuizItem, Recommendation, Unit
from course_metrics.services import outlines, recommendations, retakes, streams
from course_metrics.services.recommendations import NextUnit, Reason
from mastery_app import progress
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Answer, Course, PendingCall
from mastery_app.models.fields import to_microseconds
from mastery_app.storage import bulk, locks, pending, transactions


def configure(course: Course, given: dict[str, Any]) -> None:
    """Takes what `inputs.adaptive_path` gives. Hold the course's lock."""
    options = dict(given)
    diagnostic, placement = options.pop("diagnostic"), options.pop("placement")
    units = {unit.key: unit for unit in outlines.listed_units(course)}
    order = list(units)
    if diagnostic is not None and diagnostic not in units:
        raise _not_in_outline("diagnostic", diagnostic)
    later = order[order.index(diagnostic) + 1 :] if diagnostic else []
    if misplaced := [key for key in placement if key not in later]:
        problem = _("%.80r is not a unit that comes after the diagnostic one.") % misplaced[0]
        raise InvalidInputError({"placement": problem})
    AdaptivePath.objects.filter(course=course).delete()
    AdaptivePath.objects.create(course=course, diagnostic=units.get(diagnostic), **options)
    Unit.objects.filter(course=course).update(placement_grade=None)
    for key, grade in placement.items():
        Unit.objects.filter(pk=units[key].pk).update(placement_grade=grade)


def configuration(course: Course) -> dict[str, Any] | None:
    """In the shape that `configure` takes."""
    if not (path := AdaptivePath.objects.filter(course=course).first()):
        return None
    units = outlines.listed_units(course)
    diagnostic, placement = _placement(path, units)
    return {
        "diagnostic": None if diagnostic is None else units[diagnostic].key,
        "placement": {units[place].key: grade for place, grade in placement.items()},
        "basis": path.basis,
        "pass_mark": path.pass_mark,
        "max_repeats": path.max_repeats,
    }


def _not_in_outline(field: str, key: str) -> InvalidInputError:
    return InvalidInputError({field: _("The course's outline has no unit with the key %.80r.") % key})


def _placement(path: AdaptivePath, units: list[Unit]) -> tuple[int | None, dict[int, float]]:
    """The diagnostic's position, and the grades that were set for later positions."""
    for diagnostic, unit in enumerate(units):
        if unit.pk == path.diagnostic_id:
            grades = {place: units[place].placement_grade for place in range(diagnostic + 1, len(units))}
            return diagnostic, {place: grade for place, grade in grades.items() if grade is not None}
    return None, {}


def _logic(path: AdaptivePath, units: list[Unit]) -> Logic:
    diagnostic, placement = _placement(path, units)
    if diagnostic is not None and not placement:
        quizzed = set(QuizItem.objects.filter(unit__in=units).values_list("unit", flat=True))
        placement = even_placement([n for n in range(diagnostic + 1, len(units)) if units[n].pk in quizzed])
    return Logic(len(units), diagnostic, placement, path.pass_mark, path.max_repeats)


def _result(learner_id: int, unit: Unit, answers: QuerySet[Answer], by_mastery: bool) -> float | None:
    """None for a unit without a quiz."""
    quiz = QuizItem.objects.filter(unit=unit, item__voided=False)
    if by_mastery and (components := set(retakes.quiz_tags(quiz).values_list("component", flat=True))):
        return len(progress.mastered_by(learner_id, components)) / len(components)
    # Each item's latest answer, so that a failed attempt does not weigh on the next.
    if scores := dict(answers.order_by(bulk.microseconds("at"), "pk").values_list("item", "score")):
        return fmean(scores.values())
    return 0 if quiz.exists() else None


def _decide(finished: AtUnit) -> NextUnit:
    learner_id, course_id = streams.find_or_add(finished)
    units = outlines.listed_units(course_id)
    place = next((n for n, unit in enumerate(units) if unit.key == finished.unit), None)
    if place is None:
        raise _not_in_outline("unit", finished.unit)
    streams.lock(learner_id)
    stream = Clickstream.objects.filter(pk=learner_id)
    if stream.filter(finished_with=units[-1]).exists():  # reading a unit again takes nothing away
        stream.filter(finished_at__lt=finished.at).update(finished_at=finished.at)
        return NextUnit(None, Reason.FINISHED)
    unit, path = units[place], AdaptivePath.objects.filter(course=course_id).first() or AdaptivePath()
    answers = Answer.objects.filter(
        learner=learner_id, item__quiz_item__unit=unit, item__voided=False, retracted=False
    )
    earlier = Recommendation.objects.filter(learner=learner_id)
    last = earlier.order_by("at", "pk").last()
    # A form sent twice, or a retried call, is not a second attempt.
    is_echo = last and last.after_id == unit.pk and not answers.filter(at__gt=last.at).exists()
    repeats = earlier.filter(unit=unit, after=unit).exclude(pk=last.pk if last and is_echo else 0).count()
    by_mastery = path.basis == AdaptivePath.Basis.MASTERY and unit.pk != path.diagnostic_id
    result = _result(learner_id, unit, answers, by_mastery)
    onward = _logic(path, units).next_unit(place, result, repeats)
    sent_to = next((n for n, each in enumerate(units) if last and each.pk == last.unit_id), 0)
    if onward is None:
        # The closing page is open to anyone, and is no way around the quizzes before it.
        is_detour = (
            result is None and QuizItem.objects.filter(unit__in=units[sent_to:], item__voided=False).exists()
        )
    else:
        is_detour = place < onward < sent_to and unit.pk != path.diagnostic_id  # going over old ground
    if is_detour:
        return recommendations.latest(finished)
    if onward is None:
        stream.update(finished_with=unit, finished_at=finished.at)
        return NextUnit(None, Reason.FINISHED)
    if last is None:
        _record_start(learner_id, units[0], finished.at)
    if not (last and is_echo and last.unit_id == units[onward].pk):
        recommendations.add(learner_id, units[onward].pk, finished.at, unit.pk)
    return recommendations.step_to(learner_id, units[onward], unit.pk, path, finished.at)


def _record_start(learner_id: int, first: Unit, latest: int) -> None:
    """The recommended path begins with the first unit, from the time that the learner arrived."""
    arrived = Event.objects.filter(learner=learner_id, at__lt=latest).order_by("at").first()
    recommendations.add(learner_id, first.pk, to_microseconds(arrived.at) if arrived else latest - 1)


@pending.handler("course_metrics.unit_quiz")
def resume(call: PendingCall) -> None:
    _WRITER.resume(call)


_WRITER = streams.Writer(AtUnit, _decide, resume)


def finish_unit(finished: AtUnit) -> NextUnit:
    call = transactions.pack(resume, finished)
    if not locks.in_transaction():  # the caller is promised a unit, so this waits
        pending.clear_the_way(call)
        return locks.retrying(streams.writing_first, lambda: _decide(finished))
    listed = Unit.objects.filter(course__key=finished.course, position__isnull=False)
    if not listed.filter(key=finished.unit).exists():
        raise _not_in_outline("unit", finished.unit)
    if pending.ahead_of(call).exists():  # such as the answers that decide it
        pending.run_after_commit(call)
        return NextUnit(None, Reason.QUEUED)
    return _WRITER.submit(finished) or NextUnit(None, Reason.QUEUED)
