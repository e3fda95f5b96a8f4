"""Score a course again after its scoring has changed, and say what that did."""

from typing import Any

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from course_metrics.services.figures import Figures
from mastery_app.models import Course, Job
from mastery_app.nightly import reports, runner
from mastery_app.storage import handlers, jobs


def submit(course: Course, actor: Any) -> Job:
    title = _("Scoring %s again") % course
    return jobs.submit(run_job, title=title, course=course, actor=actor, before=_score(course))


@handlers.named("course_metrics.rescore")
def run_job(job: Job) -> str:
    message = runner.run_job(job)
    before, after = job.payload["before"], _score(job.course) if job.course else None
    if after is None:
        return message
    if before is None:
        return _("The scoring is saved. The course score is %s.") % number_format(round(after, 2), 2)
    scores = {"before": number_format(round(before, 2), 2), "after": number_format(round(after, 2), 2)}
    return (
        _("The scoring is saved. The course score was %(before)s in the last report, and is now %(after)s.")
        % scores
    )


def _score(course: Course) -> float | None:
    return next((row["score"] for row in Figures(reports.sections_of(reports.latest(course)))["score"]), None)
