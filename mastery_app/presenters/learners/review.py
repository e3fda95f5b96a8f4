"""When a learner's mastered components fall due. Nothing is stored, so nothing can go stale."""

from collections.abc import Collection, Mapping
from datetime import datetime

from mastery_app.core import review
from mastery_app.core.progress import ProgressRow
from mastery_app.core.times import sortable
from mastery_app.models import Component
from mastery_app.models.fields import to_datetime
from mastery_app.progress import log
from mastery_app.rules import stand_ins


def due_dates(learner_id: int, mastered: Mapping[Component, ProgressRow]) -> dict[str, datetime]:
    """By component key."""
    practised_since = [
        component
        for component, row in mastered.items()
        if sortable(row.last_at) >= sortable(row.mastered_at) + review.SITTING
    ]
    answers = _counted_answers(learner_id, practised_since) if practised_since else {}
    dates = {
        component.key: to_datetime(review.due_at(row.mastered_at, answers.get(component.pk, ())))
        for component, row in mastered.items()
    }
    return {key: date for key, date in dates.items() if date}


def _counted_answers(
    learner_id: int, components: Collection[Component]
) -> dict[int, list[tuple[int, float]]]:
    found = {}
    for batch in log.batches(list(components), [learner_id]):
        reading = log.Slice(batch, [learner_id])
        for digest, group in reading.by_rule():
            practice = reading.practice(stand_ins.rule_for(digest), group)
            for component in group:
                rows = practice.answers.rows_of((component.pk, learner_id))
                times, scores = practice.answers.at[rows].tolist(), practice.answers.score[rows].tolist()
                found[component.pk] = list(zip(times, scores, strict=True))
    return found
