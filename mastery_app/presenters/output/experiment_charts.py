"""The charts of each experiment's rows."""

from collections.abc import Callable, Mapping
from itertools import cycle

from django.utils.translation import gettext as _

from mastery_app.core.experiments import Row
from mastery_app.presenters.output.charts import COLOURS, INK, Axis, Chart, Layer, column


def _by_scenario(rows: list[Row]) -> dict[str, list[Row]]:
    return {name: [row for row in rows if row["scenario"] == name] for name in column(rows, "scenario")}


def _points(rows: list[Row], x: str, y: str) -> tuple[list[float], list[float]]:
    known = [row for row in rows if row[x] is not None and row[y] is not None]
    return column(known, x), column(known, y)


def _columns(rows: list[Row], series: Mapping[str, str]) -> list[Chart]:
    width, layers = 0.8 / len(series), []
    for order, (field, name) in enumerate(series.items()):
        placed = [row | {"place": place - 0.4 + (order + 0.5) * width} for place, row in enumerate(rows)]
        layers.append(Layer("columns", *_points(placed, "place", field), COLOURS[order], name, width))
    x, y = Axis.of_names(column(rows, "scenario")), Axis(_("wMAD (lower is better)"))
    return [Chart(x, y, layers, title=_("Distance from the true moment of mastery (simulated learners)"))]


def _lines(rows: list[Row], title: str, x: tuple[str, str], y: tuple[str, str]) -> list[Chart]:
    """A line per scenario. Past the last colour, they are dashed. Each axis is a field and a title."""
    layers = []
    for place, ((name, own), colour) in enumerate(zip(_by_scenario(rows).items(), cycle(COLOURS))):
        points = _points(own, x[0], y[0])
        layers += [
            Layer("line", *points, colour, name, is_dashed=place >= len(COLOURS)),
            Layer("dots", *points, colour),
        ]
    return [Chart(Axis(x[1]), Axis(y[1], start=None), layers, title=title)]


def table2(rows: list[Row]) -> list[Chart]:
    return _columns(rows, {"wmad_ncc": _("N in a row"), "wmad_bkt": _("BKT")})


def table3(rows: list[Row]) -> list[Chart]:
    return _columns(
        rows,
        {"wmad_ncc": _("N in a row"), "wmad_ema95": _("EMA, threshold 0.95"), "wmad_ema": _("EMA, tuned")},
    )


def figure1(rows: list[Row]) -> list[Chart]:
    series = {
        "true_chance": _("True chance"),
        "moving_average": _("Moving average"),
        "ema": _("EMA"),
        "bkt": _("BKT"),
    }
    return [
        Chart(
            Axis(_("Answer"), "count"),
            Axis(_("Estimate")),
            [
                *(
                    Layer("line", *_points(own, "attempt", field), colour, label)
                    for (field, label), colour in zip(series.items(), (INK, *COLOURS), strict=False)
                ),
                Layer("dots", *_points(own, "attempt", "correct"), INK),
            ],
            height=200,
            title=_("One simulated learner of %s: answers (dots) and estimates") % name,
        )
        for name, own in _by_scenario(rows).items()
    ]


def figure3(rows: list[Row]) -> list[Chart]:
    x, y = ("effort", _("Effort (answers to mastery)")), ("score", _("Score afterwards"))
    return _lines(rows, _("N in a row, for N from 1 to 24 (simulated learners)"), x, y)


def sensitivity(rows: list[Row]) -> list[Chart]:
    x, y = ("weight", _("Weight of an early decision (w)")), ("alpha", _("Best α"))
    return _lines(rows, _("EMA with the threshold 0.95 (simulated learners)"), x, y)


CHARTS: dict[str, Callable[[list[Row]], list[Chart]]] = {
    chart.__name__: chart for chart in (table2, table3, figure1, figure3, sensitivity)
}
