"""Which of a report's alerts still hold. One ends as soon as the learner is no longer stuck."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from mastery_app import conf, progress
from mastery_app.core.concerns import Concern
from mastery_app.models import Alert, Report
from mastery_app.models.fields import to_microseconds


def open_alerts(report: Report) -> QuerySet[Alert]:
    """The report's alerts that still hold, whether or not the learner is still enrolled."""
    # Naming the one result that has alerts lets the database read them in the order of an index.
    result = report.results.filter(Exists(Alert.objects.filter(result=OuterRef("pk")))).values("pk")[:1]
    stuck = progress.with_concern(Concern.STUCK).filter(
        learner=OuterRef("learner"), component=OuterRef("component")
    )
    return Alert.objects.filter(Exists(stuck), result=Subquery(result))


def active_since(now: datetime | None = None) -> int:
    """Whoever last answered before this has stopped."""
    return to_microseconds((now or timezone.now()) - timedelta(days=conf.ACTIVE_DAYS()))
