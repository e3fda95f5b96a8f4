"""A Vega-Lite picture of each experiment's rows."""

from collections.abc import Callable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.core.experiments import Row
from mastery_app.presenters.output.charts import COLOURS, Spec


def _stacked(rows: list[Row], series: Mapping[str, str]) -> Spec:
    """A row for each of the named columns."""
    return {
        "values": [
            row | {"series": label, "value": row[column]} for row in rows for column, label in series.items()
        ]
    }


def _axis(field: str, title: str, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _by(field: str) -> Spec:
    return {"field": field, "type": "nominal", "title": None, "sort": None}


def _bars(rows: list[Row], series: Mapping[str, str]) -> Spec:
    return {
        "title": _("Distance from the true moment of mastery (simulated learners)"),
        "width": 560,
        "data": _stacked(rows, series),
        "mark": "bar",
        "encoding": {
            "x": _by("scenario") | {"axis": {"labelAngle": 0, "labelLimit": 90}},
            "xOffset": {"field": "series", "sort": None},
            "y": _axis("value", _("wMAD (lower is better)")),
            "color": _by("series"),
        },
    }


def _lines(rows: list[Row], title: str, x: Spec, y: Spec, order: str) -> Spec:
    """A line per scenario. Past the last colour, they are dashed."""
    names = list(dict.fromkeys(row["scenario"] for row in rows))
    dashes = [[1, 0] if place < len(COLOURS) else [4, 3] for place in range(len(names))]
    return {
        "title": title,
        "data": {"values": rows},
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": x,
            "y": y | {"scale": {"zero": False}},
            "order": {"field": order, "type": "quantitative"},
            "color": _by("scenario") | {"legend": {"columns": 6, "symbolType": "stroke", "symbolSize": 400}},
            "strokeDash": _by("scenario") | {"scale": {"range": dashes}},
        },
    }


def table2(rows: list[Row]) -> Spec:
    return _bars(rows, {"wmad_ncc": _("N in a row"), "wmad_bkt": _("BKT")})


def table3(rows: list[Row]) -> Spec:
    return _bars(
        rows,
        {"wmad_ncc": _("N in a row"), "wmad_ema95": _("EMA, threshold 0.95"), "wmad_ema": _("EMA, tuned")},
    )


def figure1(rows: list[Row]) -> Spec:
    series = {
        "true_chance": _("True chance"),
        "moving_average": _("Moving average"),
        "ema": _("EMA"),
        "bkt": _("BKT"),
    }
    x, y = _axis("attempt", _("Answer")), _axis("value", _("Estimate"))
    colour = _by("series") | {"scale": {"range": ["black", *COLOURS]}}
    return {
        "title": _("One simulated learner: answers (dots) and estimates"),
        "data": _stacked(rows, series),
        "facet": {"row": _by("scenario")},
        "spec": {
            "width": 480,
            "height": 220,
            "layer": [
                {"mark": "line", "encoding": {"x": x, "y": y, "color": colour}},
                {
                    "mark": {"type": "circle", "color": "black"},
                    "encoding": {"x": x, "y": y | {"field": "correct"}},
                },
            ],
        },
    }


def figure3(rows: list[Row]) -> Spec:
    x, y = _axis("effort", _("Effort (answers to mastery)")), _axis("score", _("Score afterwards"))
    return _lines(rows, _("N in a row, for N from 1 to 24 (simulated learners)"), x, y, "n")


def sensitivity(rows: list[Row]) -> Spec:
    x, y = _axis("weight", _("Weight of an early decision (w)")), _axis("alpha", _("Best α"))
    return _lines(rows, _("EMA with the threshold 0.95 (simulated learners)"), x, y, "weight")


CHARTS: dict[str, Callable[[list[Row]], Spec]] = {
    chart.__name__: chart for chart in (table2, table3, figure1, figure3, sensitivity)
}
