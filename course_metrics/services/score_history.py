"""Which day a kept course score belongs to, and deleting those that rest on data taken back."""

from datetime import date, datetime
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from mastery_app.models import Course, Report
from mastery_app.models.reports import figures_disowned


def day_of(moment: datetime) -> date:
    """In the site's time zone, whichever the person who asks has chosen."""
    is_aware = timezone.is_aware(moment)
    return (moment.astimezone(timezone.get_default_timezone()) if is_aware else moment).date()


@receiver(figures_disowned)
def forget_scores(course: Course, since: datetime, **kwargs: Any) -> None:
    """A day's score is that of its last run. Where the run is no longer listed, the date decides."""
    runs = course.reports.filter(status=Report.Status.PUBLISHED)
    saw_it = dict.fromkeys(map(day_of, runs.values_list("started_at", flat=True)), False)
    for started in runs.filter(finished_at__gte=since).values_list("started_at", flat=True):
        saw_it[day_of(started)] = True
    days = course.nightly_scores.values_list("day", flat=True)
    course.nightly_scores.filter(day__in=[d for d in days if saw_it.get(d, d >= day_of(since))]).delete()
