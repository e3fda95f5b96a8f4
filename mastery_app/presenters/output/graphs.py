"""Effort-score graphs and calibration plots, as Vega-Lite specs with the figures for their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.advice import offers
from mastery_app.core import preview
from mastery_app.core.advice import ENOUGH_SEEN
from mastery_app.core.i18n import number, percent
from mastery_app.core.preview import Curve
from mastery_app.models import Component
from mastery_app.presenters.output import charts
from mastery_app.presenters.output.charts import Spec

MOST_SERIES = len(charts.COLOURS)
_INK = "#1c2430"
# Thresholds are written on the graph where they lie this share of its width apart.
_LABEL_GAP = 0.1

Row = dict[str, Any]


@dataclass(frozen=True)
class Graph:
    """One curve, for `thresholds/_graph.html`."""

    name: str
    curve: Curve | None
    is_outdated: bool = False
    enough = ENOUGH_SEEN

    @property
    def point(self) -> dict[str, Any] | None:
        return preview.own_point(self.curve) if self.curve else None

    @property
    def is_corrected(self) -> bool:
        return bool(self.curve and self.curve.get("model"))

    @property
    def rows(self) -> list[Row]:
        curve = self.curve or {"points": []}
        return [
            point
            | {
                "label": _written(point["threshold"], curve),
                "is_own": point["threshold"] == curve["threshold"],
            }
            for point in curve["points"]
        ]

    @property
    def threshold(self) -> str:
        return _written(self.curve["threshold"], self.curve) if self.curve else ""

    @cached_property
    def spec(self) -> Spec | None:
        if not self.curve:
            return None
        series = [
            _rows(_("Observed"), self.curve),
            _rows(_("Modelled: if nobody stopped"), self.curve, "_corrected"),
        ]
        labelled = series[0] if any(row["own"] for row in series[0]) or not series[1] else series[1]
        flags = [row | {"text": _("The rule: %s") % self.threshold} for row in labelled if row["own"]]
        return _spec(series, _labels(self.curve, labelled, [row for rows in series for row in rows]), flags)


def of_component(component: Component, curve: Curve | None, *, with_key: bool = False) -> Graph:
    """From the component's stored "curve" section, if it has one."""
    name = f"{component} ({component.key})" if with_key else str(component)
    return Graph(name, curve, curve is not None and not offers.is_current(curve, component))


def overlay(curves: Mapping[str, Curve], *, corrected: bool = False, flagged: bool = False) -> Spec | None:
    """Several curves by name, each with a ring at its own threshold. None if there is nothing to draw."""
    series = [_rows(name, curve, "_corrected" * corrected) for name, curve in curves.items()]
    flags = [row | {"text": row["series"]} for rows in series for row in rows if flagged and row["own"]]
    return _spec([[row | {"low": None, "high": None} for row in rows] for rows in series], [], flags)


def _written(threshold: float, curve: Curve) -> str:
    """As a percentage, unless the curve's thresholds count answers or points."""
    are_shares = all(point["threshold"] <= 1 for point in curve["points"])
    return percent(threshold) if are_shares else number(threshold)


def _rows(name: str, curve: Curve, suffix: str = "") -> list[Row]:
    return [
        {
            "series": name,
            "place": place,
            "threshold": point["threshold"],
            "effort": point[f"effort{suffix}"],
            "score": point[f"score{suffix}"],
            "low": point.get(f"score{suffix}_low"),
            "high": point.get(f"score{suffix}_high"),
            "thin": point["thin"],
            "own": point["threshold"] == curve["threshold"],
        }
        for place, point in enumerate(curve["points"])
        if point.get(f"score{suffix}") is not None and point.get(f"effort{suffix}") is not None
    ]


def _labels(curve: Curve, rows: Sequence[Row], everything: Sequence[Row]) -> list[Row]:
    gap = _LABEL_GAP * max((row["effort"] for row in everything), default=0)
    chosen = [row for row in rows if row["own"]]
    for row in rows:
        if all(abs(row["effort"] - other["effort"]) >= gap for other in chosen):
            chosen.append(row)
    return [row | {"text": _written(row["threshold"], curve)} for row in chosen if not row["own"]]


def _spec(series: Sequence[list[Row]], labels: list[Row], flags: list[Row]) -> Spec | None:
    """A label stands at its point. A flag stands above the graph, on a line down through its point."""
    rows = [row for each in series for row in each]
    if not rows:
        return None
    names = [each[0]["series"] for each in series if each]
    scores = [row["score"] for row in rows]
    domain = [max(0.0, min(scores) - 0.05), min(1.0, max(scores) + 0.05)]
    colour = {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": names, "range": charts.COLOURS},
        "legend": {
            "title": None,
            "columns": 2,
            "labelLimit": 200,
            "symbolType": "stroke",
            "symbolOpacity": 1,
        },
    }
    score = {
        "field": "score",
        "type": "quantitative",
        "title": _("Score: correct afterwards"),
        "scale": {"domain": domain, "clamp": True, "nice": False},
        "axis": {"format": "%", "tickCount": 5},
    }
    along = {"color": colour, "order": {"field": "place"}}
    dot = {"type": "point", "size": 32, "opacity": 1, "strokeWidth": 1.5}
    layers = [
        ("isValid(datum.low)", {"type": "area", "opacity": 0.13}, _band(score, colour)),
        ("true", {"type": "line", "strokeDash": [2, 3], "strokeWidth": 1.3}, along),
        ("!datum.thin", {"type": "line", "strokeWidth": 2.2}, along),
        ("datum.thin", dot | {"fill": "white"}, {"color": colour}),
        ("!datum.thin", dot | {"filled": True}, {"color": colour}),
        ("datum.own", {"type": "point", "size": 230, "opacity": 1, "strokeWidth": 2.2}, {"color": colour}),
    ]
    text = {"type": "text", "fontSize": 11, "color": _INK}
    notes: list[tuple[list[Row], Spec, Spec]] = [(labels, text | {"dy": -11}, {"text": {"field": "text"}})]
    for place, flag in enumerate(flags):
        top = -4 - 14 * place
        notes += [
            ([flag], {"type": "rule", "color": _INK, "opacity": 0.45}, {"y2": {"value": top}}),
            (
                [flag],
                text | {"dy": -7, "fontWeight": "bold"},
                {"y": {"value": top}, "text": {"field": "text"}},
            ),
        ]
    effort = {"field": "effort", "type": "quantitative", "title": _("Effort: answers until mastery")}
    return {
        "data": {"values": rows},
        "encoding": {"x": effort | {"axis": {"tickCount": 6}}, "y": score},
        "layer": [
            *({"transform": [{"filter": test}], "mark": mark, "encoding": how} for test, mark, how in layers),
            *({"data": {"values": on}, "mark": mark, "encoding": how} for on, mark, how in notes if on),
        ],
        "config": {"aria": False},  # the table holds the same figures
    }


def _band(score: Spec, colour: Spec) -> Spec:
    return {"y": score | {"field": "low"}, "y2": {"field": "high"}, "color": colour}


def calibration(models: Sequence[Mapping[str, Any]]) -> Spec | None:
    """A model that predicts well lies on the diagonal."""
    rows = [
        share | {"model": model["label"]} for model in models for share in model["held_out"]["calibration"]
    ]
    if not rows:
        return None
    share = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": {"format": "%", "tickCount": 5}}
    legend = {"title": None, "columns": 2, "labelLimit": 210}
    colour = {"field": "model", "type": "nominal", "sort": None, "legend": legend}
    return {
        "encoding": {
            "x": share | {"field": "predicted", "title": _("Predicted chance of a correct answer")},
            "y": share | {"field": "observed", "title": _("Share that were correct")},
        },
        "layer": [
            {
                "data": {"values": [{"predicted": end, "observed": end} for end in (0, 1)]},
                "mark": {"type": "line", "color": "#9ca3af", "strokeDash": [4, 4]},
            },
            {
                "data": {"values": rows},
                "mark": {"type": "line", "point": True},
                "encoding": {"color": colour},
            },
        ],
        "config": {"aria": False},
    }
