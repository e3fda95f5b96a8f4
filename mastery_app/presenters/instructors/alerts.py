"""Who needs help. The nightly run finds who is stuck; mastery or a restart clears an alert at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import BigIntegerField, Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from mastery_app import progress
from mastery_app.core.times import NO_TIME
from mastery_app.host import get_host
from mastery_app.models import Alert, Component, Course, Learner, Progress, Report, StepResult
from mastery_app.nightly.open_alerts import active_since, open_alerts, still_holding
from mastery_app.progress import foundations


def stuck_components(learners: QuerySet[Learner]) -> set[int]:
    """The ids of the components on which a learner is stuck, in one query."""
    latest = Report.objects.filter(course=OuterRef("learner__course"), status=Report.Status.PUBLISHED)
    alerts = Alert.objects.filter(
        learner__in=learners, result__reports=Subquery(latest.order_by("-pk").values("pk")[:1])
    )
    return set(still_holding(alerts).values_list("component", flat=True))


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
        last_at__lt=active_since(),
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
    look_up = progress.of_class(course, list(components.values()), list(names))
    weakest = foundations.weakest(course, pairs)
    return [
        Case(
            row.learner_id,
            names[row.learner_id],
            components[row.component_id],
            look_up(pair),
            row if isinstance(row, Alert) else None,
            weakest.get(pair),
        )
        for pair, row in zip(pairs, rows, strict=True)
    ]
