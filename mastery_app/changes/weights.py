"""Choose the components that count towards a course's grade, and their weights."""

from collections.abc import Mapping
from typing import NamedTuple

from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.catalog import outline
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.errors import InvalidInputError
from mastery_app.host import get_host
from mastery_app.models import Action, Course, Weight
from mastery_app.progress import grade_notices, grading
from mastery_app.progress.grading import Grading
from mastery_app.storage import bulk

MAX_WEIGHT = 1_000_000
MAX_GRADED = 10_000


def clean_weight(value: object) -> float:
    if isinstance(value, bool) or not 0 <= (weight := inputs.as_number(value)) <= MAX_WEIGHT:
        problem = _("Expected a weight from 0 to %(limit)d, not %(value).80r.")
        raise ValueError(problem % {"limit": MAX_WEIGHT, "value": value})
    return weight


def _clean_weights(given: object) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise ValueError(_("Expected a weight for each component's key, not %.80r.") % (given,))
    if len(given) > MAX_GRADED:
        raise ValueError(_("At most %d components can count.") % MAX_GRADED)
    weights = {inputs.clean_key(key): clean_weight(value) for key, value in given.items()}
    return {key: weight for key, weight in weights.items() if weight}


def cleaned(given: object) -> dict[str, float]:
    """By key, without those that do not count."""
    return inputs.cleaned({"weights": _clean_weights}, {"weights": given})["weights"]


def update(course: Course, weights: Mapping[int, float]) -> list[tuple[int, float, float]]:
    """By component id, with 0 for one that does not count. Returns each that changed, before and after.

    Hold all the course's locks: an answer that came meanwhile would take its component for ungraded.
    """
    now = Grading(course).weights
    if not (changed := {pk: weight for pk, weight in weights.items() if weight != now.get(pk, 0)}):
        return []
    counting = {pk for pk, weight in changed.items() if weight}
    if others := counting.difference(outline.topics(course).values_list("pk", flat=True)):
        name = course.components.filter(pk=min(others)).first() or ""
        raise InvalidInputError(
            {"weights": _("Only topics can count, and “%s” is a group or was removed.") % name}
        )
    for batch in bulk.batched(changed, bulk.IDS_PER_QUERY):
        bulk.delete(Weight.objects.filter(component__in=batch))
    rows = ((pk, course.pk, weight) for pk, weight in changed.items() if weight)
    bulk.insert_rows(Weight, ("component", "course", "value"), rows)
    grade_notices.after_change(course)
    return [(pk, now.get(pk, 0), weight) for pk, weight in changed.items()]


def put_back(action: Action) -> None:
    """For an entry that was just undone. A weight that has been set again since stays."""
    course = action.course
    assert course
    now, topics = Grading(course).weights, set(outline.topics(course).values_list("pk", flat=True))
    restored = {
        pk: old for pk, old, new in action.details["weights"] if pk in topics and now.get(pk, 0) == new
    }
    set_at = dict.fromkeys(restored, action.created_at)
    for other in course.actions.filter(kind=action.kind).exclude(pk=action.pk).order_by("-pk"):
        for pk, old, new in other.details["weights"]:
            if other.pk > action.pk:
                if not other.undone_at:
                    restored.pop(pk, None)
            elif other.undone_at and restored.get(pk) == new and other.undone_at > set_at[pk]:
                restored[pk], set_at[pk] = old, other.created_at  # its own undoing had to leave this one
    update(course, restored)


class Foreseen(NamedTuple):
    """By enrolled learner, their grade until now and afterwards."""

    grades: dict[int, tuple[float | None, float | None]]

    def moving(self, sign: int) -> list[int]:
        """Those whose grade rises, or with -1 falls, the furthest first."""
        both = {
            pk: (old, new) for pk, (old, new) in self.grades.items() if old is not None and new is not None
        }
        moves = {pk: sign * (new - old) for pk, (old, new) in both.items()}
        return sorted((pk for pk, move in moves.items() if move > TOLERANCE), key=lambda pk: -moves[pk])


def preview(course: Course, weights: Mapping[int, float]) -> Foreseen:
    """Of `update`. It writes nothing."""
    now = Grading(course)
    later = Grading(course, {pk: weight for pk, weight in (now.weights | dict(weights)).items() if weight})
    enrolled = list(get_host().enrolled(course).values_list("pk", flat=True))
    mastered = grading.mastered_by(enrolled)
    return Foreseen({pk: (now.fraction(mastered[pk]), later.fraction(mastered[pk])) for pk in enrolled})
