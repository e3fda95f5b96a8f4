"""Grades as learners and instructors see them, and as gradebooks import them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Count, Exists, OuterRef
from django.utils import formats
from django.utils.translation import gettext as _

from mastery_app.host import get_host, learner_handles
from mastery_app.inputs import Person
from mastery_app.models import Answer, Component, Course, GradeNotice, Import, Learner
from mastery_app.presenters.output.tables import Table
from mastery_app.progress import grade_notices
from mastery_app.progress.grading import Grading

MOST_MISSING = 10
POINTS = 100
# Never translated: Canvas finds the assignment of an earlier import by this name.
COLUMN = "Mastery"
_CANVAS_POINTS = "Points Possible"
_CANVAS_QUIZZES = ("canvas-quiz", "canvas-new-quiz")


def percentage(fraction: float) -> float:
    """Only everything is 100, and only nothing is 0."""
    return min(max(round(100 * fraction, 1), 0.1), 99.9) if 0 < fraction < 1 else 100 * fraction


def in_percent(fraction: float | None) -> str:
    """To one decimal where it has one."""
    if fraction is None:
        return "–"
    percent = percentage(fraction)
    return _("%(number)s%%") % {"number": formats.number_format(percent, 1 if percent % 1 else 0)}


def column(course: Course, learner_ids: Collection[int]) -> dict[int, float]:
    """By learner id, for an instructor. It is empty while the course has no grade."""
    return {pk: share for pk, share in Grading(course).fractions(learner_ids).items() if share is not None}


@dataclass(frozen=True)
class Card:
    """For `mastery_app/_grade.html`. One that is withheld holds no figure at all."""

    is_withheld: bool = False
    percent: str = ""
    mastered: int = 0
    graded: int = 0
    missing: Collection[tuple[str, str]] = ()  # the names and shares of those that would add most
    is_hidden_from_learner: bool = False

    @property
    def unlisted(self) -> int:
        return self.graded - self.mastered - len(self.missing)


def own_card(course: Course, user: Any) -> Card | None:
    """What a signed-in user may see of their grade. None while the course has no grade."""
    card = _card(course, Person(course=course.key, user=user.pk), user)
    return Card(is_withheld=True) if card and card.is_hidden_from_learner else card


def card_of(course: Course, learner: Learner) -> Card | None:
    """For an instructor, from whom nothing is hidden."""
    return _card(course, Person(course=course.key, user=learner.user_id, learner=learner.outside_id), None)


def _card(course: Course, person: Person, user: Any) -> Card | None:
    if not (weights := (grading := Grading(course)).weights):
        return None
    grade, mastered = grading.standing(person, user)
    missing = sorted(weights.keys() - mastered, key=lambda pk: (-weights[pk], pk))
    listed = Component.objects.only("key", "name").in_bulk(missing[:MOST_MISSING])
    return Card(
        percent=in_percent(grade.fraction),
        mastered=len(weights) - len(missing),
        graded=len(weights),
        missing=[(str(listed[pk]), in_percent(grading.fraction([pk]))) for pk in missing if pk in listed],
        is_hidden_from_learner=grade.hidden,
    )


def undelivered(course: Course) -> dict[str, int] | None:
    """How many grades have `failed` and how many are `hidden`. None on a site with no receiver."""
    if not grade_notices.is_heard():
        return None
    still_open = GradeNotice.objects.filter(grade_notices.OPEN, course=course)
    counts = dict(still_open.values_list("state").annotate(count=Count("*")))
    return {
        "failed": counts.get(GradeNotice.State.FAILED, 0),
        "hidden": counts.get(GradeNotice.State.SENT, 0),
    }


@dataclass(frozen=True)
class _Entry:
    learner_id: int
    name: str
    handle: str
    username: str | None
    email: str | None
    outside_id: str | None
    fraction: float

    @property
    def points(self) -> float:
        return round(POINTS * self.fraction, 2)


def _entries(course: Course) -> Iterator[_Entry]:
    """Every enrolled learner, or nobody while the course has no grade."""
    host, model = get_host(), get_user_model()
    enrolled = host.enrolled(course)
    learners = list(enrolled.select_related("user").order_by("pk"))
    grades = column(course, [learner.pk for learner in learners])
    names, handles = host.display_names(enrolled), learner_handles(enrolled)
    for learner in learners:
        if learner.pk in grades and learner.pk in handles:
            handle = handles[learner.pk]
            username = handle if learner.user else None
            email = getattr(learner.user, model.get_email_field_name(), None)
            name = names.get(learner.pk) or handle
            yield _Entry(learner.pk, name, handle, username, email, learner.outside_id, grades[learner.pk])


def grades_table(course: Course) -> Table:
    return Table(("learner", "fraction"), ((entry.handle, entry.fraction) for entry in _entries(course)))


def _with_canvas_ids(course: Course) -> set[int]:
    """The learners whose outside id came from the `id` column of a Canvas quiz."""
    imports = course.imports.filter(format__in=_CANVAS_QUIZZES, status=Import.Status.DONE)
    origins = [
        record.origin
        for record in imports.only("options", "course")
        if record.options.get("match") != "username" and "learner" not in record.options.get("columns", ())
    ]
    imported = Exists(Answer.objects.filter(learner=OuterRef("pk"), origin__in=origins))
    return set(course.learners.filter(imported, outside_id__regex=r"^[0-9]+$").values_list("pk", flat=True))


def canvas_table(course: Course) -> Table:
    """A number in the column of another system's ids would grade the wrong student."""

    def rows() -> Iterator[tuple[Any, ...]]:
        yield _CANVAS_POINTS, None, None, None, None, POINTS
        from_canvas = _with_canvas_ids(course)
        for entry in _entries(course):
            # Canvas takes any row with these words for the one above, and learners choose their names.
            name, outside_id = entry.name.replace(_CANVAS_POINTS, _CANVAS_POINTS.lower()), entry.outside_id
            if entry.learner_id in from_canvas:
                yield name, outside_id, None, entry.username, None, entry.points
            else:
                yield name, None, outside_id, entry.username or outside_id, None, entry.points

    return Table(("Student", "ID", "SIS User ID", "SIS Login ID", "Section", COLUMN), rows())


def moodle_table(course: Course) -> Table:
    """Moodle gives a row whose matched cell is empty to the student before it, so none is left empty."""
    rows = (
        (
            entry.name,
            entry.handle,
            entry.email or entry.handle,
            entry.outside_id or entry.handle,
            entry.points,
        )
        for entry in _entries(course)
    )
    return Table(("Name", "Username", "Email address", "ID number", COLUMN), rows)


TABLES = {"grades": grades_table, "canvas-gradebook": canvas_table, "moodle-gradebook": moodle_table}
