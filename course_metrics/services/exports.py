"""The tables that can be exported: each learner's quantities, and the figures behind every chart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from course_metrics.core import tables as core_tables
from course_metrics.core.measurements import JOURNEY, SO_FAR
from course_metrics.core.tables import NOWHERE, Row
from course_metrics.services import measured, wording
from course_metrics.services.figures import SCORE, SETUP, Figures, history
from mastery_app.core.json_data import plain
from mastery_app.host import get_host, learner_handles
from mastery_app.models import Course, Learner
from mastery_app.nightly import reports
from mastery_app.presenters.output.tables import Table

_BOX = "count mean sd low q1 median q3 high iqr_to_median"
_SCORE = " ".join(SCORE)

# The name of each table, where its rows come from, and its columns.
_FIGURES: dict[str, tuple[str | Callable[[Figures], list[Row]], str]] = {
    "findings": (wording.findings, "unit finding evidence advice slide slide_title early_warning"),
    "course-score": ("score", _SCORE),
    "quantity-scores": ("quantity_scores", f"quantity weight {_SCORE}"),
    "unit-scores": ("unit_scores", f"unit {_SCORE}"),
    "cohort-scores": ("cohort_scores", f"cohort {_SCORE}"),
    "drop-off": ("funnel", "unit reached went_on left active finished lost drop_off furthest judged"),
    "unit-outcomes": ("outcomes", "unit visits sent_on sent_back own_way left active finished followed"),
    "unit-summary": (
        Figures.unit_summary,
        "unit mean_time_spent mean_engagement mean_completion "
        "metric_time_spent metric_engagement metric_completion drop_off",
    ),
    "unit-distributions": ("boxes", f"quantity unit repeat {_BOX}"),
    "unit-tests": (
        "tests",
        "quantity unit other_unit median other_median chance_higher p_rank_sum p_spread p_f_test",
    ),
    "slides": (
        Figures.slides,
        "unit number slide opened completed left median_seconds expected_seconds pauses seeks replays title",
    ),
    "transitions": ("transitions", "unit other_unit moves recommendations actual recommended difference"),
    "course-distributions": ("overall", f"quantity by_recommended {_BOX}"),
    "cdfs": ("cdfs", "quantity value share"),
    "correlations": ("correlations", "quantity other_quantity learners r p_value r_by_recommended"),
    "scatter": ("scatter", "quantity other_quantity x y learners"),
    "metric": ("singles", "quantity unit learners mean efficacy consistency metric"),
    "joint-metric": ("joint", "series consistency metric"),
    "published-metric": ("published", f"set consistency metric {_BOX}"),
    "published-samples": ("samples", "set metric share"),
    "published-unit-metric": ("published_units", f"quantity unit metric {_BOX}"),
}


def of_rows(rows: Iterable[Row], columns: Sequence[str]) -> Table:
    return Table(columns, [[row[name] for name in columns] for row in rows])


def _published(course: Course) -> reports.Sections:
    sections = reports.require(course)
    if sections.get(SETUP) is None:
        raise reports.NoReportError(_("The latest report has no course metrics. Run the nightly job again."))
    return sections


def _figures(name: str, course: Course) -> Table:
    figures = Figures(_published(course))
    source, columns = _FIGURES[name]
    return of_rows(
        figures.keyed(figures[source] if isinstance(source, str) else source(figures)), columns.split()
    )


def _history(course: Course) -> Table:
    if reports.outdated_courses().filter(pk=course.pk).exists():
        raise reports.OutdatedReportError
    return of_rows(
        (row | {"day": row["day"].isoformat()} for row in history(course)), ("period", "day", *SCORE)
    )


class _Learners:
    """The last report's rows for some learners: by default, for all who are still enrolled."""

    def __init__(self, course: Course, learners: QuerySet[Learner] | None) -> None:
        sections = _published(course)
        learners = get_host().enrolled(course) if learners is None else learners
        self.load = partial(measured.load_table, sections, learners=learners)
        self.failed = {row["name"] for row in Figures(sections)["failures"]}
        self.handles = learner_handles(learners)
        self.unit_keys = {NOWHERE: None} | {
            n: unit["key"] for n, unit in enumerate(sections.get(SETUP)["units"])
        }

    def table(self, rows: core_tables.Table, hidden: Sequence[str]) -> Table:
        names = [
            name
            for name in rows.dtype.names or ()
            if name not in hidden
            and not name.startswith((JOURNEY, SO_FAR))
            and name.rpartition("/")[2] not in self.failed
        ]

        def seek(start: int) -> Iterator[list[Any]]:
            return self._cells(rows[names][start:], names)

        return Table([name.replace("/", "_") for name in names], seek(0), seek)

    def _cells(self, rows: core_tables.Table, names: list[str]) -> Iterator[list[Any]]:
        lookups: dict[str, Any] = {
            "learner": self.handles,
            "unit": self.unit_keys,
            "furthest": self.unit_keys,
        }
        for row in rows:
            cells = zip(names, plain(row.item()), strict=True)
            yield [lookups[name].get(cell) if name in lookups else cell for name, cell in cells]

    def paths(self, name: str) -> dict[int, list[str | None]]:
        found = defaultdict(list)
        for learner, unit in self.load(name)[["learner", "unit"]].tolist():
            found[learner].append(self.unit_keys[unit])
        return found


def quantities(course: Course, learners: QuerySet[Learner] | None = None) -> Table:
    """A row for each learner and unit that they opened or answered in."""
    source = _Learners(course, learners)
    return source.table(source.load("units"), hidden=["reached"])


def course_quantities(course: Course, learners: QuerySet[Learner] | None = None) -> Table:
    source = _Learners(course, learners)
    return source.table(source.load("learners"), hidden=["last_seen", "stop"])


def paths(course: Course, learners: QuerySet[Learner] | None = None) -> Table:
    source = _Learners(course, learners)
    actual, recommended, overall = (
        source.paths("visits"),
        source.paths("recommended"),
        source.load("learners"),
    )
    return Table(
        ("learner", "deviation", "actual", "recommended"),
        [
            (source.handles.get(learner), deviation, actual[learner], recommended[learner])
            for learner, deviation in overall[~np.isnan(overall["deviation"])][
                ["learner", "deviation"]
            ].tolist()
        ],
    )


TABLES: dict[str, Callable[[Course], Table]] = {
    "quantities": quantities,
    "course-quantities": course_quantities,
    "paths": paths,
    "score-history": _history,
    **{name: partial(_figures, name) for name in _FIGURES},
}
