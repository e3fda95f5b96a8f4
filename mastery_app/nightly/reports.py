"""Read what the nightly job published."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mastery_app.core.errors import MasteryError
from mastery_app.models import Course, Report, Section, StepResult


class NoReportError(MasteryError):
    pass


class Sections:
    """The stored figures of some step results. Each call is one query."""

    def __init__(self, results: QuerySet[StepResult] | Iterable[StepResult]) -> None:
        self.results = results

    @cached_property
    def _rows(self) -> QuerySet[Section]:
        return Section.objects.filter(result__in=self.results)

    def get(self, name: str, key: object = "", default: Any = None) -> Any:
        return next(iter(self._rows.filter(name=name, key=str(key)).values_list("data", flat=True)), default)

    def all(self, name: str, keys: Iterable[object] | None = None) -> dict[str, Any]:
        """By key, which is a string."""
        rows = self._rows.filter(name=name)
        if keys is not None:
            rows = rows.filter(key__in=[str(key) for key in keys])
        return dict(rows.order_by("pk").values_list("key", "data"))


def latest(course: Course) -> Report | None:
    """The last good report, whatever has become of later runs."""
    return course.reports.filter(status=Report.Status.PUBLISHED).order_by("-pk").first()


def sections_of(report: Report | None) -> Sections:
    return Sections(report.results.all() if report else [])


def require(course: Course) -> Sections:
    if report := latest(course):
        return sections_of(report)
    raise NoReportError(_("This course has no report yet. Run the nightly job: manage.py mastery_nightly"))
