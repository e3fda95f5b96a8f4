"""Note who is stuck tonight, and announce those who are new."""

from django.db.models import QuerySet

from mastery_app import progress, signals
from mastery_app.core.concerns import Concern
from mastery_app.core.practice import Pair
from mastery_app.host import get_host
from mastery_app.models import Alert, Progress, Report, StepResult
from mastery_app.nightly.analyses import Analysis, Batch
from mastery_app.nightly.open_alerts import active_since, open_alerts
from mastery_app.nightly.steps import Output
from mastery_app.progress import announce, foundations
from mastery_app.storage import bulk

_FIELDS = ("component", "learner", "recency", "result")
_REASON = "wheel_spinning"


class AlertAnalysis(Analysis):
    def analyse(self, batch: Batch) -> Output:
        stuck = progress.with_concern(Concern.STUCK).filter(component__in=batch.reading.components)
        read = bulk.raw_rows(stuck.values_list("component", "learner", bulk.microseconds("last_at")))
        # Given the learners too, SQLite would look up every pair of a component and a learner.
        enrolled = set(get_host().enrolled(self.course).values_list("pk", flat=True))
        rows = [row for row in read if row[1] in enrolled]

        def store(result: StepResult) -> None:
            bulk.insert_rows(Alert, _FIELDS, ((*row, result.pk) for row in rows))

        return Output(store=store)

    def on_publish(self, report: Report) -> None:
        """Announce what the previous report did not. An old log's learners are long gone, and left out."""
        if not signals.learner_stuck.has_listeners(Progress):
            return
        earlier = self.course.reports.filter(status=Report.Status.PUBLISHED, pk__lt=report.pk)
        previous = earlier.order_by("-pk").first()
        known = _recent(Alert.objects.filter(result__reports=previous), previous) if previous else set()
        new = _recent(open_alerts(report), report) - known
        for pairs in bulk.batched(sorted(new), bulk.PAIRS_PER_QUERY):
            weakest = foundations.weakest(self.course, pairs)
            for pair, info in zip(pairs, progress.of_pairs(pairs), strict=True):
                key = weakest[pair].key if pair in weakest else None
                announce.on_commit(signals.learner_stuck, progress=info, reason=_REASON, prerequisite=key)


def _recent(alerts: QuerySet[Alert], report: Report) -> set[Pair]:
    rows = alerts.filter(recency__gte=active_since(report.started_at))
    return set(rows.values_list("component", "learner"))
