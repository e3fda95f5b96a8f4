"""Panels on how quantities are spread: in each unit, over the course, and against each other."""

from collections.abc import Collection, Sequence
from functools import partial

from django.utils.translation import gettext as _

from course_metrics.core.quantities import PERFORMANCE
from course_metrics.core.statistics import SIGNIFICANCE
from course_metrics.core.tables import Row
from course_metrics.services import chart_specs as specs
from course_metrics.services.figures import Figures
from course_metrics.views.reports.panel import (
    Column,
    Link,
    Panel,
    axis_title,
    box_columns,
    box_terms,
    definitions,
    quantity_column,
    shown,
    unit_column,
)

_STRONG, _WEAK = 0.6, 0.3


def _defined(figures: Figures, names: Collection[str | None]) -> list[tuple[str, str]]:
    return definitions(quantity for name, quantity in figures.quantities.items() if name in names)


def means(figures: Figures) -> Panel:
    rows = sorted(
        figures.means(), key=lambda row: figures.quantities[row["quantity"]]["category"] != PERFORMANCE
    )
    return Panel(
        _("How the class is doing"),
        _("Time, completion and engagement count once a learner has taken a unit’s quiz or moved on."),
        "class-averages",
        rows,
        [quantity_column(), Column("mean", _("Average"), "value"), Column("count", _("Learners"), "count")],
        terms=definitions(figures.quantities[row["quantity"]] for row in rows),
    )


def boxes(figures: Figures, name: str | None) -> Panel:
    quantity = figures.quantities.get(name or "", {"label": _("Units"), "kind": "share"})
    visits = {False: _("All visits"), True: _("Repeat visits")}
    rows = figures.titled(
        row | {"visits": visits[row["repeat"]]} for row in figures["boxes"] if row["quantity"] == name
    )
    return Panel(
        quantity["label"],
        _(
            "Each box holds the middle half of the learners, and the dark mark is the typical one. A long "
            "box means that learners have very different experiences of the unit. Time, completion and "
            "engagement count once a learner has taken the unit’s quiz or moved on."
        ),
        "unit-distributions",
        rows,
        [
            unit_column(),
            Column("visits", _("Visits")),
            Column("count", _("Learners"), "count"),
            *box_columns("value"),
        ],
        [
            (label, partial(specs.box_plots, chosen, axis_title(quantity), quantity["kind"]))
            for repeat, label in visits.items()
            if (chosen := [row for row in rows if row["repeat"] == repeat])
        ],
        empty=_(
            "Nothing to show yet. This needs a course outline, and learners who have worked in its units."
        ),
        table_first=True,
        terms=[*_defined(figures, [name]), *box_terms()],
    )


def _verdict(row: Row) -> str:
    said = []
    if row["p_rank_sum"] < SIGNIFICANCE:
        said.append(
            _("Higher in %s.") % row["other_unit_title" if row["chance_higher"] > 0.5 else "unit_title"]
        )
    if row["p_spread"] is not None and row["p_spread"] < SIGNIFICANCE:
        said.append(_("The spread differs."))
    return " ".join(said)


def tests(figures: Figures, name: str | None) -> Panel:
    rows = figures.titled(row for row in figures["tests"] if row["quantity"] == name)
    rows = sorted(
        (row | {"verdict": _verdict(row) or None} for row in rows), key=lambda row: not row["verdict"]
    )
    differing = [row for row in rows if row["p_rank_sum"] < SIGNIFICANCE]
    conclusion = _("No two units differ in level by more than chance would explain.")
    if differing:
        clearest = min(differing, key=lambda row: row["p_rank_sum"])
        units = [clearest["unit_title"], clearest["other_unit_title"]]
        conclusion = _(
            "%(quantity)s differs in %(count)d of %(pairs)d pairs of units. Most clearly, it is higher in "
            "%(higher)s than in %(lower)s."
        ) % {
            "quantity": clearest["quantity_title"],
            "count": len(differing),
            "pairs": len(rows),
            "higher": units.pop(clearest["chance_higher"] > 0.5),
            "lower": units[0],
        }
    return Panel(
        _("Which differences are real?"),
        _(
            "A difference is named only where chance is an unlikely cause (p below 0.05), after allowing for "
            "the number of comparisons. A dash means that the data cannot tell the two units apart."
        ),
        "unit-tests",
        rows,
        [
            unit_column(),
            Column("other_unit_title", _("Compared with")),
            Column("verdict", _("Difference")),
            Column("median", _("Median"), "value"),
            Column("other_median", _("Its median"), "value"),
            Column("p_rank_sum", _("p, rank-sum"), "p"),
            Column("p_spread", _("p, spread"), "p"),
            Column("p_f_test", _("p, F-test"), "p"),
        ],
        empty=_("Nothing to compare yet. This needs two units that five learners each have been through."),
        conclusions=[conclusion],
        terms=_defined(figures, [name]),
    )


def cdfs(figures: Figures, names: Collection[str], title: str) -> Panel:
    rows = figures.titled(row for row in figures["cdfs"] if row["quantity"] in names)
    share = _("Learners at or below")
    return Panel(
        title,
        _("The curve gives the share of learners at or below each value. It is steep where many are alike."),
        "cdfs",
        rows,
        [quantity_column(), Column("value", _("Value"), "value"), Column("share", share, "share")],
        [
            (
                quantity["label"] if len(names) > 1 else "",
                partial(specs.cdf, points, "value", axis_title(quantity), quantity["kind"], share),
            )
            for name, quantity in figures.quantities.items()
            if (points := [row for row in rows if row["quantity"] == name])
        ],
        conclusions=[
            _("%(quantity)s: the typical learner is at %(median)s.")
            % {"quantity": row["quantity_title"], "median": shown(row["kind"], row["median"])}
            for row in figures.means()
            if row["quantity"] in names
        ],
        terms=_defined(figures, names),
    )


def overall(figures: Figures) -> Panel:
    per_unit = {row["quantity"] for row in figures["overall"] if row["by_recommended"]}
    ways = {False: _("Per unit visited"), True: _("Per unit recommended")}
    varied = [row for row in figures.means() if row["iqr_to_median"]]
    conclusion = _("The middle half of the learners are alike, or at zero, in every quantity.")
    if widest := max(varied, key=lambda row: row["iqr_to_median"], default=None):
        conclusion = _(
            "Learners differ most in “%(quantity)s”: the middle half lie between %(q1)s and %(q3)s."
        ) % {
            "quantity": widest["quantity_title"],
            **{name: shown(widest["kind"], widest[name]) for name in ("q1", "q3")},
        }
    return Panel(
        _("Over the whole course"),
        _(
            "Behaviour is added up over the units and then divided in two ways. Per unit recommended is the "
            "higher one for learners who take more than they were offered."
        ),
        "course-distributions",
        figures.titled(
            row | {"way": ways[row["by_recommended"]] if row["quantity"] in per_unit else None}
            for name in figures.quantities
            for row in figures["overall"]
            if row["quantity"] == name
        ),
        [
            quantity_column(),
            Column("way", _("Counted")),
            Column("count", _("Learners"), "count"),
            *box_columns("value"),
        ],
        empty=_("Nothing to show yet. This needs answers or clicks, and a nightly report made since."),
        conclusions=[conclusion],
        terms=[*_defined(figures, {row["quantity"] for row in figures["overall"]}), *box_terms()],
    )


def _strength(row: Row) -> str | None:
    if row["p_value"] >= SIGNIFICANCE:
        return None
    if abs(row["r"]) < _WEAK:
        return _("Slight")
    if abs(row["r"]) < _STRONG:
        return _("Rise together") if row["r"] > 0 else _("One rises as the other falls")
    return _("Rise together, closely") if row["r"] > 0 else _("One rises as the other falls, closely")


def correlations(figures: Figures) -> Panel:
    rows = sorted(figures.titled(figures["correlations"]), key=lambda row: -abs(row["r"]))
    conclusion = _("No two quantities are linked by more than chance would explain.")
    if closest := next((row for row in rows if row["p_value"] < SIGNIFICANCE), None):
        conclusion = (
            _("The closest link is between “%(quantity_title)s” and “%(other_quantity_title)s”.") % closest
        )
    return Panel(
        _("What goes with what"),
        _(
            "r runs from −1 to 1, and near 0 the two quantities tell you different things. A link is not a "
            "cause, and engagement is made from time and completion."
        ),
        "correlations",
        [row | {"link": _strength(row)} for row in rows],
        [
            quantity_column(),
            Column("other_quantity_title", _("Compared with")),
            Column("link", _("Link")),
            Column("r", _("r"), "score"),
            Column("r_by_recommended", _("r, per unit recommended"), "score"),
            Column("p_value", _("p"), "p"),
            Column("learners", _("Learners"), "count"),
        ],
        conclusions=[conclusion],
    )


def scatter(figures: Figures, name: str | None, links: Sequence[Link]) -> Panel:
    """One quantity against each of the others."""
    points = [
        row
        if row["other_quantity"] == name
        else row | {"quantity": row["other_quantity"], "other_quantity": name, "x": row["y"], "y": row["x"]}
        for row in figures["scatter"]
        if name in (row["quantity"], row["other_quantity"])
    ]
    axes = {key: (axis_title(quantity), quantity["kind"]) for key, quantity in figures.quantities.items()}
    label, kind = axes.get(name or "", ("", "share"))
    return Panel(
        _("Scatter plots"),
        _("Choose a quantity to see it against each of the others. A larger dot holds more learners."),
        "scatter",
        figures.titled(points),
        [
            quantity_column(),
            Column("x", _("Value"), "value"),
            Column("y", label, kind),
            Column("learners", _("Learners"), "count"),
        ],
        [
            (figures.quantities[other]["label"], partial(specs.scatter, chosen, across, (label, kind)))
            for other, across in axes.items()
            if (chosen := [row for row in points if row["quantity"] == other])
        ],
        links=links,
    )
