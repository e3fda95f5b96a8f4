"""Find the learners who are stuck, and announce those who are new."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.db.models import QuerySet

from mastery_app import progress, signals
from mastery_app.core import stuck
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.criteria.base import PASS_MARK
from mastery_app.core.practice import Pair, Practice
from mastery_app.models import Alert, Component, Progress, Report, StepResult
from mastery_app.nightly.advice import fitted_model
from mastery_app.nightly.analyses import Analysis, Batch
from mastery_app.nightly.open_alerts import active_since, open_alerts
from mastery_app.nightly.steps import Output
from mastery_app.progress import announce, foundations, replay
from mastery_app.storage import bulk

_FIELDS = ("component", "learner", "reason", "attempts", "correct", "recency", "result")


class AlertAnalysis(Analysis):
    def analyse(self, batch: Batch) -> Output:
        fits = batch.found.get("models", {})
        mastered = replay.mastered(Progress.objects.filter(component__in=batch.reading.components))
        rows = [row for group in batch.groups for row in _stuck(*group, fits) if row[:2] not in mastered]

        def store(result: StepResult) -> None:
            bulk.insert_rows(Alert, _FIELDS, ((*row, result.pk) for row in rows))

        return Output(store=store)

    def on_publish(self, report: Report) -> None:
        """Announce what the previous report did not. An old log's learners are long gone, and left out."""
        if not signals.learner_stuck.has_listeners(Progress):
            return
        earlier = self.course.reports.filter(status=Report.Status.PUBLISHED, pk__lt=report.pk)
        previous = earlier.order_by("-pk").first()
        known = _recent(Alert.objects.filter(result__reports=previous), previous) if previous else {}
        reasons = _recent(open_alerts(report), report)
        for pairs in bulk.batched(sorted(reasons.keys() - known.keys()), bulk.PAIRS_PER_QUERY):
            weakest = foundations.weakest(self.course, pairs)
            for pair, info in zip(pairs, progress.of_pairs(pairs), strict=True):
                key = weakest[pair].key if pair in weakest else None
                announce.on_commit(
                    signals.learner_stuck, progress=info, reason=reasons[pair], prerequisite=key
                )


def _stuck(components: list[Component], practice: Practice, fits: Mapping[int, Any]) -> list[tuple[Any, ...]]:
    answers = practice.answers
    if not len(answers):
        return []
    sequences, last = answers.sequences, answers.sequences.ends - 1
    ids = sorted(component.pk for component in components)
    unfitted = dict.fromkeys(("beta", "gamma", "delta"), np.nan) | {
        "pass_mark": practice.rule.criterion.params.get("pass_mark", PASS_MARK.default)
    }
    models = [fitted_model(fits.get(pk), "pfa").get("params", unfitted) for pk in ids]
    group = np.searchsorted(ids, answers.component[last])
    params = np.array([[model[name] for model in models] for name in unfitted])[:, group]
    found = stuck.signs(sequences, answers.score >= params[3][sequences.owner] - TOLERANCE, params[:3])
    chosen = np.flatnonzero(found.wheel_spinning | found.plateau)
    columns = (
        answers.component[last],
        answers.learner[last],
        np.where(found.wheel_spinning, Alert.Reason.WHEEL_SPINNING.value, Alert.Reason.PLATEAU.value),
        sequences.lengths,
        found.correct,
        answers.at[last],
    )
    return list(zip(*(column[chosen].tolist() for column in columns), strict=True))


def _recent(alerts: QuerySet[Alert], report: Report) -> dict[Pair, str]:
    rows = alerts.filter(recency__gte=active_since(report.started_at))
    return {row[:2]: row[2] for row in rows.values_list("component", "learner", "reason")}
