"""Panels on the course score and the paper's metric."""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from course_metrics.core.published import ALL
from course_metrics.core.quantities import BEHAVIOURAL, PERFORMANCE
from course_metrics.core.tables import Row
from course_metrics.services import chart_specs as specs
from course_metrics.services.figures import Figures
from course_metrics.views.reports.panel import (
    Column,
    Panel,
    box_columns,
    quantity_column,
    score_columns,
    unit_column,
)


def _compared(
    title: str, help_text: str, table: str, rows: Sequence[Row], name: Column, *more: Column, empty: str = ""
) -> Panel:
    chart = partial(specs.scores, rows, name.name)
    columns = [name, *score_columns(), *more]
    return Panel(title, help_text, table, rows, columns, [("", chart)], empty, table_first=True)


def by_quantity(figures: Figures) -> Panel:
    return _compared(
        _("What the score is made of"),
        _(
            "The course score is the weighted mean of these. The lowest has the most room to improve. "
            "Where there are units, each figure is a mean over them, among the learners who got there."
        ),
        "quantity-scores",
        figures.titled(figures["quantity_scores"]),
        quantity_column(),
        Column("weight", _("Weight"), "number"),
    )


def by_unit(figures: Figures) -> Panel:
    return _compared(
        _("Units"),
        _("Where two intervals overlap widely, the data cannot say which unit does better."),
        "unit-scores",
        figures.titled(figures["unit_scores"]),
        unit_column(),
    )


def by_cohort(figures: Figures) -> Panel:
    return _compared(
        _("Cohorts"),
        _("The score does not depend on a cohort's size, but a small cohort has a wide interval."),
        "cohort-scores",
        figures["cohort_scores"],
        Column("cohort", _("Cohort")),
    )


def by_run(runs: Sequence[Row], searched: bool) -> Panel:
    return _compared(
        _("Other runs and courses"),
        _("The latest score of each course that you teach. Compare only those that are scored alike."),
        "",
        [row | {"alike": _("Yes") if row["comparable"] else _("No")} for row in runs if len(runs) > 1],
        Column("title", _("Course")),
        Column("alike", _("Scored alike")),
        Column("day", _("Date"), "day"),
        empty=_("No other course of yours with a score has that name.") if searched else "",
    )


def trend(history: Sequence[Row]) -> Panel:
    return Panel(
        _("Trend"),
        _("Each night's course score. The line breaks where the quantities, weights or balance changed."),
        "score-history",
        history[::-1] if len(history) > 1 else [],
        [Column("day", _("Date"), "day"), *score_columns()],
        [("", partial(specs.trend, history))],
        empty=_("A trend appears once the course has been scored on two days."),
    )


def _metric_columns() -> list[Column]:
    return [
        Column("consistency", _("Consistency (Mᶜ)"), "number"),
        Column("metric", _("Metric (Mˢ)"), "number"),
    ]


def singles(figures: Figures) -> Panel:
    rows = figures.titled(figures["singles"])
    return Panel(
        _("Each quantity by itself"),
        _(
            "The consistency and the metric of Chen et al., with no correction for class size. In a small "
            "class they come out higher than the course score's figures."
        ),
        "metric",
        [row | {"unit_title": row["unit_title"] or _("Whole course")} for row in rows],
        [
            quantity_column(),
            unit_column(),
            Column("learners", _("Learners"), "count"),
            Column("mean", _("Mean"), "value"),
            Column("efficacy", _("Efficacy"), "number"),
            *_metric_columns(),
        ],
        empty=_("Nothing to show yet. This needs answers or clicks, and a nightly report made since."),
    )


def joint(figures: Figures) -> Panel:
    return Panel(
        _("All chosen quantities together"),
        _(
            "Learners count as alike only if they are alike in everything. With many quantities few are, so "
            "this mostly falls as the class grows: never compare classes by it."
        ),
        "joint-metric",
        figures["joint"],
        [Column("series", _("Quantities, counting each unit's"), "count"), *_metric_columns()],
    )


def _sets() -> dict[str, str]:
    return {ALL: _("All quantities"), BEHAVIOURAL: _("Behaviour"), PERFORMANCE: _("Performance")}


def published(figures: Figures) -> Panel:
    sets = _sets()
    return Panel(
        _("The metric as published"),
        _(
            "The paper's own settings, on its 100 samples. Each sample pools the real learners with as many "
            "made from their non-zero values. The values have no fixed top, and depend on class size."
        ),
        "published-samples",
        [row | {"title": sets[row["set"]]} for row in figures["published"]],
        [
            Column("title", _("Quantities")),
            Column("metric", _("Without sampling"), "number"),
            *box_columns("number"),
        ],
        [
            (label, partial(specs.cdf, samples, "metric", _("Metric (Mˢ)"), "tiny", _("Samples at or below")))
            for name, label in sets.items()
            if (samples := [row for row in figures["samples"] if row["set"] == name])
        ],
        table_first=True,
    )


def published_units(figures: Figures) -> Panel:
    rows = figures.titled(figures["published_units"])
    return Panel(
        _("The published metric, unit by unit"),
        _("Each box holds the middle half of the 100 samples, for one quantity in one unit."),
        "published-unit-metric",
        rows,
        [
            quantity_column(),
            unit_column(),
            Column("metric", _("Without sampling"), "number"),
            *box_columns("number"),
        ],
        [
            (quantity["label"], partial(specs.box_plots, units, _("Metric (Mˢ)"), "tiny"))
            for name, quantity in figures.quantities.items()
            if (units := [row for row in rows if row["quantity"] == name])
        ],
    )
