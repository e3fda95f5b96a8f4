"""Add up who gained and lost mastery through a change, as its learners are folded."""

from collections import defaultdict

from django.db.models import F, Sum

from mastery_app.core.training import as_named
from mastery_app.host import get_host
from mastery_app.models import Course, Impact, LearnerImpact, Tally
from mastery_app.progress.replay import Shift
from mastery_app.storage import bulk

_SIDES = ("gained", "lost", "kept")


def among_enrolled(course: Course, shift: Shift) -> Shift:
    if not (learners := shift.learners):
        return shift
    enrolled = get_host().enrolled(course)
    if len(learners) <= bulk.IDS_PER_QUERY:
        enrolled = enrolled.filter(pk__in=learners)
    return shift.of(set(enrolled.values_list("pk", flat=True)))


def add(impact: Impact, course: Course, shift: Shift) -> None:
    """It only inserts, so learners who are folded at the same time never wait for each other."""
    if (shift := among_enrolled(course, shift)) == Shift():
        return
    Tally.objects.create(impact=impact, **{side: len(getattr(shift, side)) for side in _SIDES})
    moved: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, pairs in enumerate((shift.gained, shift.lost)):
        for component, learner in pairs:
            moved[learner][side].append(component)
    rows = ((impact.pk, learner, *map(as_named, moved[learner])) for learner in sorted(moved))
    bulk.insert_rows(LearnerImpact, ("impact", "learner", "gained", "lost"), rows)


def store(impact: Impact, course: Course, shift: Shift) -> None:
    """For learners who were all folded at once."""
    add(impact, course, shift)
    close(impact)


def close(impact: Impact) -> None:
    """Once every learner has been folded."""
    tallies = Tally.objects.filter(impact=impact)
    sums = tallies.aggregate(**{f"all_{side}": Sum(side, default=0) for side in _SIDES})
    Impact.objects.filter(pk=impact.pk).update(**{side: F(side) + sums[f"all_{side}"] for side in _SIDES})
    tallies.delete()
