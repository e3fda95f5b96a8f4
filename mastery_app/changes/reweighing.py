"""Change a course's weights as an entry in its history."""

from collections.abc import Mapping
from typing import Any

from mastery_app import catalog
from mastery_app.changes import drafts, history, weights
from mastery_app.changes.drafts import Draft, Kind
from mastery_app.models import Action, Course
from mastery_app.progress import grading, refolding
from mastery_app.progress.grading import Grading

MOST_SHOWN = 10


def apply(course: Course, wanted: Mapping[int, float], **signature: Any) -> Action | None:
    """By component id, and the others stay. None if everything already was as asked."""
    signed = drafts.signed(**signature)
    return refolding.exclusively(Course.objects.filter(pk=course.pk), lambda: _enter(course, wanted, signed))


def replace_by_keys(course_key: str, given: object, **signature: Any) -> Action | None:
    """It creates the course and the components on first use."""
    wanted, signed = weights.cleaned(given), drafts.signed(**signature)

    def work(course: Course) -> Action | None:
        ids = catalog.ensure_components(course, wanted)
        none = dict.fromkeys(Grading(course).weights, 0.0)
        return _enter(course, none | {ids[key]: weight for key, weight in wanted.items()}, signed)

    if wanted == grading.weights_of(course_key):  # a host may repeat its set-up on every request
        return None
    return history.in_course(course_key, work)


def _enter(course: Course, wanted: Mapping[int, float], signed: dict[str, Any]) -> Action | None:
    if not (moves := weights.update(course, wanted)):
        return None
    action = history.begin(Draft(kind=Kind.GRADING, course=course, **signed))
    named = course.components.in_bulk([pk for pk, *_sides in moves[:MOST_SHOWN]])
    action.details = {
        "weights": moves,
        "weights_shown": [(str(named[pk]), *sides) for pk, *sides in moves if pk in named],
        "more_weights": len(moves) - len(named),
    }
    action.save(update_fields=["details"])
    return action
