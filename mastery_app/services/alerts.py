"""Who is stuck. The nightly run finds them; mastery or a restart clears an alert at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, Least

from mastery_app import signals
from mastery_app.core import stuck
from mastery_app.core.arrays import NO_TIME, TOLERANCE
from mastery_app.core.criteria.base import PASS_MARK
from mastery_app.core.practice import Pair, Practice
from mastery_app.host import get_host
from mastery_app.models import Component, Course, Learner, Progress, Report, StepResult
from mastery_app.models.alerts import Alert
from mastery_app.services import announce, bulk, prerequisites, progress, statuses
from mastery_app.services.analyses import Analysis, Batch
from mastery_app.services.steps import Output

_FIELDS = ("component", "learner", "reason", "attempts", "correct", "recency", "result")
_PAIRS_PER_QUERY = 400


class AlertAnalysis(Analysis):
    def analyse(self, batch: Batch) -> Output:
        fits = batch.found.get("models", {})
        revoked = {pair: a.revoked_at for pair, a in batch.reading.adjustments.items() if a.revoked_at}
        rows = [row for group in batch.groups for row in _stuck(*group, fits, revoked)]

        def store(result: StepResult) -> None:
            bulk.insert_rows(Alert, _FIELDS, ((*row, result.pk) for row in rows))

        return Output(store=store)

    def on_publish(self, report: Report) -> None:
        """Announce what the previous report did not. An old log's learners are long gone, and left out."""
        if not signals.learner_stuck.receivers:
            return
        earlier = self.course.reports.filter(status=Report.Status.PUBLISHED, pk__lt=report.pk)
        previous = earlier.order_by("-pk").first()
        known = _recent(Alert.objects.filter(result__reports=previous), previous) if previous else {}
        reasons = _recent(open_alerts(report), report)
        for pairs in bulk.batched(sorted(reasons.keys() - known.keys()), _PAIRS_PER_QUERY):
            weakest = prerequisites.weakest(self.course, pairs)
            for pair, standing in zip(pairs, progress.of_pairs(pairs), strict=True):
                key = weakest[pair].key if pair in weakest else None
                announce.on_commit(
                    signals.learner_stuck, progress=standing, reason=reasons[pair], prerequisite=key
                )


def _stuck(
    components: list[Component], practice: Practice, fits: Mapping[int, Any], revoked: Mapping[Pair, int]
) -> list[tuple[Any, ...]]:
    answers = practice.answers
    if not len(answers):
        return []
    sequences, last = answers.sequences, answers.sequences.ends - 1
    ids = sorted(component.pk for component in components)
    unfitted = dict.fromkeys(("beta", "gamma", "delta"), np.nan) | {
        "pass_mark": practice.rule.criterion.params.get("pass_mark", PASS_MARK.default)
    }
    models = [fitted_params(fits.get(pk), "pfa") or unfitted for pk in ids]
    group = np.searchsorted(ids, answers.component[last])
    params = np.array([[model[name] for model in models] for name in unfitted])[:, group]
    found = stuck.signs(sequences, answers.score >= params[3][sequences.owner] - TOLERANCE, params[:3])
    # Earned mastery is dropped here only to save rows: `_still_holding` has the last word.
    met = (practice.trace.estimates >= practice.rule.threshold - TOLERANCE) & answers.since(revoked)
    earned = np.logical_or.reduceat(met, sequences.starts)
    chosen = np.flatnonzero((found.wheel_spinning | found.plateau) & ~earned)
    columns = (
        answers.component[last],
        answers.learner[last],
        np.where(found.wheel_spinning, Alert.Reason.WHEEL_SPINNING.value, Alert.Reason.PLATEAU.value),
        sequences.lengths,
        found.correct,
        answers.at[last],
    )
    return list(zip(*(column[chosen].tolist() for column in columns), strict=True))


def fitted_params(fit: Mapping[str, Any] | None, name: str) -> dict[str, float] | None:
    """Of one model in a component's "models" section."""
    return next((model["params"] for model in (fit["models"] if fit else ()) if model["model"] == name), None)


def _recent(alerts: QuerySet[Alert], report: Report) -> dict[Pair, str]:
    rows = alerts.filter(recency__gte=statuses.active_since(report.started_at))
    return {row[:2]: row[2] for row in rows.values_list("component", "learner", "reason")}


def _still_holding(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    """Not mastered since, nor left with too few answers to judge, as after a restart."""
    unmastered = Progress.objects.filter(
        learner=OuterRef("learner"),
        component=OuterRef("component"),
        mastered=False,
        attempts__gte=Least(OuterRef("attempts"), Value(stuck.WINDOW)),
    )
    return alerts.filter(Exists(unmastered))


def open_alerts(report: Report | None) -> QuerySet[Alert]:
    """The report's alerts that still hold, whether or not the learner is still enrolled."""
    if report is None:
        return Alert.objects.none()
    # Naming the one result that has alerts lets the database read them in the order of an index.
    result = report.results.filter(Exists(Alert.objects.filter(result=OuterRef("pk")))).values("pk")[:1]
    return _still_holding(Alert.objects.filter(result=Subquery(result)))


def stuck_components(learners: QuerySet[Learner]) -> set[int]:
    """The ids of the components on which a learner is stuck, in one query."""
    latest = Report.objects.filter(course=OuterRef("learner__course"), status=Report.Status.PUBLISHED)
    alerts = Alert.objects.filter(
        learner__in=learners, result__reports=Subquery(latest.order_by("-pk").values("pk")[:1])
    )
    return set(_still_holding(alerts).values_list("component", flat=True))


def stuck_among(learners: QuerySet[Learner], report: Report | None) -> QuerySet[Learner]:
    return learners.filter(Exists(open_alerts(report).filter(learner=OuterRef("pk"))))


def latest_stuck_try() -> Coalesce:
    """For annotating courses: when a learner whom the last report found stuck last answered."""
    report = Report.objects.filter(course=OuterRef(OuterRef("pk")), status=Report.Status.PUBLISHED)
    newest = Alert.objects.filter(result=OuterRef("pk")).order_by("-recency").values("recency")[:1]
    results = StepResult.objects.filter(reports=Subquery(report.order_by("-pk").values("pk")[:1]))
    tries = results.annotate(newest=Subquery(newest)).filter(newest__isnull=False).values("newest")[:1]
    return Coalesce(Subquery(tries), Value(NO_TIME), output_field=BigIntegerField())


def _of_class(course: Course) -> Exists:
    return Exists(get_host().enrolled(course).filter(pk=OuterRef("learner")))


def stuck_in(course: Course, report: Report | None) -> QuerySet[Alert]:
    """Those who tried most recently come first: they can still be helped."""
    return open_alerts(report).filter(_of_class(course)).order_by("-recency", "-pk")


def stopped_in(course: Course, report: Report | None) -> QuerySet[Progress]:
    """Begun and not mastered, with no recent answer and no sign of being stuck."""
    alerted = open_alerts(report).filter(learner=OuterRef("learner"), component=OuterRef("component"))
    return Progress.objects.filter(
        ~Exists(alerted),
        _of_class(course),
        component__in=course.components.all(),
        mastered__in=[False],
        attempts__gt=0,
        last_at__lt=statuses.active_since(),
    ).order_by("component_id", "learner_id")


@dataclass(frozen=True)
class Case:
    """A learner who needs help with a component. Without an alert, they have simply stopped."""

    learner_id: int
    name: str
    component: Component
    progress: progress.ProgressInfo
    alert: Alert | None
    prerequisite: Component | None


def cases(course: Course, rows: Sequence[Alert | Progress]) -> list[Case]:
    """What a list shows of a page of rows, in a constant number of queries."""
    pairs = [(row.component_id, row.learner_id) for row in rows]
    if not pairs:
        return []
    names = get_host().display_names(course.learners.filter(pk__in={row.learner_id for row in rows}))
    components = course.components.in_bulk({row.component_id for row in rows})
    standings = statuses.progress_of(course, list(components.values()), list(names))
    weakest = prerequisites.weakest(course, pairs)
    return [
        Case(
            row.learner_id,
            names[row.learner_id],
            components[row.component_id],
            standings(pair),
            row if isinstance(row, Alert) else None,
            weakest.get(pair),
        )
        for pair, row in zip(pairs, rows, strict=True)
    ]
