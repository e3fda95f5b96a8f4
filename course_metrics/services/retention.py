"""Fold old events into totals for each visit and slide, and delete them. No figure changes."""

from typing import Any

import numpy as np
from django.db.models import Exists, F, OuterRef

from course_metrics import conf
from course_metrics.core.tables import Table
from course_metrics.models import Clickstream, Event, FoldedEvents
from course_metrics.services import learner_records
from mastery_app.core.times import DAY
from mastery_app.models import Learner, StepResult
from mastery_app.models.fields import now_microseconds
from mastery_app.nightly.steps import Output, Step
from mastery_app.storage import bulk


class RetentionStep(Step):
    """Does nothing unless MASTERY["EVENT_RETENTION_DAYS"] is set."""

    name = "retention"

    def inputs(self) -> Any:
        cutoff = _cutoff()
        return cutoff and [cutoff, learner_records.click_versions(self.course)]

    def parts(self) -> list[Any]:
        if (cutoff := _cutoff()) is None:
            return []
        old = Event.objects.filter(at__lt=cutoff)
        learners = self.course.learners.filter(Exists(old.filter(learner=OuterRef("pk"))))
        return [{"cutoff": cutoff, "learners": ids} for ids in learner_records.batches(learners, old) if ids]

    def compute(self, part: Any) -> Output:
        ids = part["learners"]
        folded = FoldedEvents.objects.filter(learner__in=ids)
        before = set(folded.values_list("pk", flat=True))
        old = Event.objects.filter(learner__in=ids, at__lt=part["cutoff"])
        count = old.count()
        timeline, earlier = learner_records.timeline(self.course, ids, old)
        stays, carried = (_by_learner(rows, ids) for rows in timeline.fold(earlier))

        def store(result: StepResult) -> None:
            # Lock these learners' events. The version stays, because no figure changes.
            Clickstream.objects.filter(learner__in=ids).update(version=F("version"))
            # An import or an overlapping run has been here since the reading: leave it for tomorrow.
            if old.count() != count or set(folded.values_list("pk", flat=True)) != before:
                return
            folded.delete()
            FoldedEvents.objects.bulk_create(
                (
                    FoldedEvents(
                        learner_id=pk,
                        until=int(carried[pk]["at"].max()),
                        stays=stays[pk].tolist(),
                        carried=carried[pk].tolist(),
                    )
                    for pk in Learner.objects.filter(pk__in=ids).values_list("pk", flat=True)
                    if len(carried[pk])
                ),
                batch_size=100,
            )
            bulk.delete(old)

        return Output(store=store)


def _cutoff() -> int | None:
    """The start of a day, so that a second run on one day has nothing to do."""
    days = conf.EVENT_RETENTION_DAYS()
    return None if days is None else (now_microseconds() // DAY - days) * DAY


def _by_learner(rows: Table, ids: list[int]) -> dict[int, Table]:
    return dict(zip(ids, np.split(rows, np.searchsorted(rows["learner"], ids[1:])), strict=True))
