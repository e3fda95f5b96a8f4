"""Fit the `calibrated` criterion to a course and its family, and find the fit that may be offered."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import Max

from mastery_app.catalog import outline
from mastery_app.changes.targets import Fit
from mastery_app.core.fitting import calibration
from mastery_app.core.sample import Sample
from mastery_app.models import Course, Report
from mastery_app.nightly import reports
from mastery_app.nightly.topics import Topic, read

MOST_SIBLINGS_ASKED = 8  # for a fit, by a course that has none of its own

Stored = Mapping[str, Any]


def fitted(course: Course, own: Iterable[Topic], removals: Mapping[int, int]) -> Stored:
    """Components are matched by key. Nothing but parameters and counts of answers comes out."""
    excerpts: list[tuple[str, Sample]] = []
    by_key, by_course = Counter[str](), Counter[int]()

    def add(topics: Iterable[Topic]) -> None:
        for topic in topics:
            answered = topic.answered
            if len(answered.scores):
                sample = replace(
                    Sample.of_scores(answered.sequences, answered.scores), values=answered.values
                )
                excerpts.append((topic.component.key, excerpt := calibration.excerpt(sample)))
                by_key[topic.component.key] += len(excerpt.scores)
                by_course[topic.component.course_id] += len(excerpt.scores)

    add(own)
    for sibling in course.siblings():
        # The fit would not use more of a component, so the oldest courses may go unread.
        wanting = (c for c in outline.topics(sibling) if by_key[c.key] < calibration.MOST_PER_GROUP)
        add(read(sibling, list(wanting), judged=False))
    groups = {key: group for group, key in enumerate(sorted(by_key))}
    parts = [(sample, np.array([groups[key]])) for key, sample in excerpts]
    return {
        "keys": list(groups),
        "calibration": calibration.fit(calibration.joined(parts, len(groups))).as_json() if parts else None,
        "family": course.family,
        "courses": [[pk, answers, removals.get(pk, 0)] for pk, answers in by_course.items()],
    }


def last_removals(course: Course) -> dict[int, int]:
    """For each course of the family, a number that rises when answers are taken from under its report."""
    ids = [course.pk, *course.siblings().values_list("pk", flat=True)]
    outdated = Report.objects.filter(course__in=ids, outdated=True)
    return dict.fromkeys(ids, 0) | dict(outdated.values_list("course").annotate(Max("pk")))


def as_fit(stored: Stored, course: Course) -> Fit:
    if stored["calibration"] is None:
        return Fit(made_for=course.pk)
    found = calibration.Calibration.from_json(stored["calibration"])
    return Fit(
        {key: found.params(group) for group, key in enumerate(stored["keys"])},
        found.params(None),
        {pk: answers for pk, answers, _removal in stored["courses"]},
        course.pk,
        stored.get("drift", {}),
    )


def latest(course: Course) -> Fit:
    """Last night's, or before the course's first night in its family the best-founded of the others'.

    A fit is withdrawn once a course behind it has left the family, or its report has become outdated.
    """
    sections = reports.sections_of(reports.latest(course))
    if sections.is_outdated:
        return Fit()
    removals = last_removals(course)

    def holds(stored: Stored | None) -> bool:
        return stored is not None and all(
            pk in removals and removals[pk] <= removal for pk, _answers, removal in stored["courses"]
        )

    found = {course: sections.get("calibration")}
    if not (holds(found[course]) and found[course]["family"] == course.family):
        for sibling in course.siblings().filter(reports__isnull=False).distinct()[:MOST_SIBLINGS_ASKED]:
            found[sibling] = reports.sections_of(reports.latest(sibling)).get("calibration")
    fits = (as_fit(stored, owner) for owner, stored in found.items() if holds(stored))
    return max(fits, key=lambda fit: sum(fit.answers.values()), default=Fit())
