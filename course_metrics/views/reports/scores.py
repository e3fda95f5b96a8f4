"""Panels on the course score and the paper's metric."""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from course_metrics.core.published import ALL
from course_metrics.core.quantities import BEHAVIOURAL, PERFORMANCE
from course_metrics.core.tables import Row
from course_metrics.services import chart_specs as specs
from course_metrics.services.figures import Figures
from course_metrics.services.wording import listed
from course_metrics.views.reports.panel import (
    Column,
    Panel,
    box_columns,
    definitions,
    quantity_column,
    score_columns,
    score_terms,
    shown,
    unit_column,
)


def _compared(
    title: str, help_text: str, table: str, rows: Sequence[Row], name: Column, *more: Column, empty: str = ""
) -> Panel:
    """A figure in its own unit stands before the score, which alone would read as a mark."""
    chart = partial(specs.scores, rows, name.name)
    averages = [Column("grade", _("Average grade"), "share"), Column("mean", _("Average"), "value")]
    known = [column for column in averages if any(row.get(column.name) is not None for row in rows)]
    columns = [name, *known, *score_columns(), *more]
    panel = Panel(title, help_text, table, rows, columns, [("", chart)], empty, table_first=True, stacks=True)
    panel.terms = score_terms()
    return panel


def by_quantity(figures: Figures) -> Panel:
    means = {row["quantity"]: row["mean"] for row in figures.means()}
    rows = figures.titled(row | {"mean": means.get(row["quantity"])} for row in figures["quantity_scores"])
    panel = _compared(
        _("What the score is made of"),
        _(
            "The course score is the weighted mean of these scores. A higher score is always better, so a "
            "high score for path deviation means little straying. Units with more learners count for more."
        ),
        "quantity-scores",
        rows,
        quantity_column(),
        Column("weight", _("Weight"), "number"),
    )
    panel.terms = [*panel.terms, *definitions(figures.quantities[row["quantity"]] for row in rows)]
    if lowest := min((row for row in rows if row["weight"]), key=lambda row: row["score"], default=None):
        panel.conclusions = [
            _("“%s” has the lowest score of the quantities that count.") % lowest["quantity_title"]
        ]
    return panel


def by_unit(figures: Figures) -> Panel:
    grades = {row["unit"]: row["mean"] for row in figures["singles"] if row["quantity"] == "grade"}
    return _compared(
        _("The score of each unit"),
        _("Where two intervals overlap widely, the data cannot say which unit does better."),
        "unit-scores",
        figures.titled(row | {"grade": grades.get(row["unit"])} for row in figures["unit_scores"]),
        unit_column(),
    )


def by_cohort(figures: Figures) -> Panel:
    grades = {row["cohort"]: row["grade"] for row in figures["cohorts"]}
    rows = [row | {"grade": grades.get(row["cohort"])} for row in figures["cohort_scores"]]
    scored = {row["cohort"] for row in rows}
    unscored = [name for name in grades if name not in scored]
    note = (
        _("Too small to score, with fewer than two learners who have results: %s.") % listed(unscored)
        if unscored
        else ""
    )
    panel = _compared(
        _("The score of each cohort"),
        _("The score does not depend on a cohort's size, but a small cohort has a wide interval."),
        "cohort-scores",
        rows,
        Column("cohort", _("Cohort")),
        empty=note,
    )
    panel.conclusions = [note] if note else []
    return panel


def by_run(runs: Sequence[Row], searched: bool) -> Panel:
    alike, has_others = {True: _("Yes"), False: _("No")}, not all(row["is_own"] for row in runs)
    return _compared(
        _("Other runs and courses"),
        _("The latest score of each course that you teach. Compare only those that are scored alike."),
        "runs",
        [row | {"alike": alike.get(row["comparable"])} for row in runs if has_others],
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
        terms=score_terms(),
    )


def _metric_columns() -> list[Column]:
    return [
        Column("consistency", _("Consistency (Mᶜ)"), "number"),
        Column("metric", _("Metric (Mˢ)"), "number"),
    ]


def singles(figures: Figures) -> Panel:
    rows = [
        row | {"unit_title": row["unit_title"] or _("Whole course")}
        for row in figures.titled(figures["singles"])
    ]
    lowest = sorted(rows, key=lambda row: row["metric"])[:1]
    return Panel(
        _("Each quantity by itself"),
        _(
            "The consistency and the metric of Chen et al., with no correction for class size. In a small "
            "class they come out higher than the course score's figures."
        ),
        "metric",
        rows,
        [
            quantity_column(),
            unit_column(),
            Column("learners", _("Learners"), "count"),
            Column("mean", _("Mean"), "value"),
            Column("efficacy", _("Efficacy"), "number"),
            *_metric_columns(),
        ],
        empty=_("Nothing to show yet. This needs answers or clicks, and a nightly report made since."),
        conclusions=[
            _("The metric is lowest for “%(quantity_title)s” (%(unit_title)s).") % row for row in lowest
        ],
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
        conclusions=[
            _(
                "Over all quantities, the paper’s metric is %s. That compares only with a course that has as "
                "many learners and the same quantities."
            )
            % shown("number", row["median"])
            for row in figures["published"]
            if row["set"] == ALL
        ],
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
