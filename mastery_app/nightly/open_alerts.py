"""Which of a report's alerts still hold. Mastery or a restart clears one at once."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Least
from django.utils import timezone

from mastery_app import conf
from mastery_app.core import stuck
from mastery_app.models import Alert, Progress, Report
from mastery_app.models.fields import to_microseconds


def still_holding(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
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
    return still_holding(Alert.objects.filter(result=Subquery(result)))


def active_since(now: datetime | None = None) -> int:
    """Whoever last answered before this has stopped."""
    return to_microseconds((now or timezone.now()) - timedelta(days=conf.ACTIVE_DAYS()))
