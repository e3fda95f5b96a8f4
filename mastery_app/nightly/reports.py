"""Read what the nightly job published."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from mastery_app.core.errors import MasteryError
from mastery_app.models import Course, Report, Section, StepResult

# An outdated report withdraws every other section. Content health stays, so that a teacher can void several
# questions in a row, and so does a rule's failure.
KEPT_WHEN_OUTDATED = frozenset({"health", "health_summary", "learning_curve", "items", "failure"})


class NoReportError(MasteryError):
    pass


class OutdatedReportError(NoReportError):
    def __str__(self) -> str:
        return _(
            "This course's report is outdated, because answers in it no longer count as they did. "
            "Run it again from the course's pages, or with: manage.py mastery_nightly"
        )


class Sections:
    """The stored figures of some step results. Each call is one query."""

    is_outdated = False

    def __init__(self, results: QuerySet[StepResult] | Iterable[StepResult]) -> None:
        self.results = results

    def _named(self, name: str) -> QuerySet[Section]:
        return Section.objects.filter(result__in=self.results, name=name)

    def get(self, name: str, key: object = "", default: Any = None) -> Any:
        return next(iter(self._named(name).filter(key=str(key)).values_list("data", flat=True)), default)

    def all(self, name: str, keys: Iterable[object] | None = None) -> dict[str, Any]:
        """By key, which is a string."""
        rows = self._named(name)
        if keys is not None:
            rows = rows.filter(key__in=[str(key) for key in keys])
        return dict(rows.order_by("pk").values_list("key", "data"))


class _Outdated(Sections):
    """A withdrawn section is missing or, if it is required, refused."""

    is_outdated = True

    def __init__(self, report: Report, *, is_required: bool) -> None:
        super().__init__(report.results.all())
        self._is_required = is_required

    def _named(self, name: str) -> QuerySet[Section]:
        if name in KEPT_WHEN_OUTDATED:
            return super()._named(name)
        if self._is_required:
            raise OutdatedReportError
        return Section.objects.none()


def latest(course: Course) -> Report | None:
    """The last good report, whatever has become of later runs."""
    return course.reports.filter(status=Report.Status.PUBLISHED).order_by("-pk").first()


def outdated_courses() -> QuerySet[Course]:
    published = Report.objects.filter(course=OuterRef("pk"), status=Report.Status.PUBLISHED)
    newest = Subquery(published.order_by("-pk").values("outdated")[:1])
    return Course.objects.alias(is_outdated=newest).filter(is_outdated=True)


def sections_of(report: Report | None, *, is_required: bool = False) -> Sections:
    """What readers may see of a report. Every page, offer and table reads through here."""
    if report and report.outdated:
        return _Outdated(report, is_required=is_required)
    return Sections(report.results.all() if report else [])


def require(course: Course) -> Sections:
    if report := latest(course):
        return sections_of(report, is_required=True)
    raise NoReportError(_("This course has no report yet. Run the nightly job: manage.py mastery_nightly"))


def hold(course: Course) -> None:
    """Take the course's lock but leave its version, so that no figure has to be computed again."""
    Course.objects.filter(pk=course.pk).update(version=F("version"))
