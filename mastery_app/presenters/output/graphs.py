"""Effort-score graphs and calibration plots, with the figures for their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any, Literal

from django.utils.translation import gettext as _

from mastery_app.advice import offers
from mastery_app.core import preview
from mastery_app.core.advice import ENOUGH_SEEN
from mastery_app.core.i18n import number, percent
from mastery_app.core.preview import Curve
from mastery_app.models import Component
from mastery_app.presenters.output.charts import COLOURS, Axis, Chart, Fact, Layer, band, column

MOST_SERIES = len(COLOURS)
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
    def chart(self) -> Chart | None:
        if not self.curve:
            return None
        series = [
            _rows(_("Observed"), self.curve),
            _rows(_("Modelled: if nobody stopped"), self.curve, "_corrected"),
        ]
        labelled = series[0] if any(row["own"] for row in series[0]) or not series[1] else series[1]
        for row in labelled:
            row["flag"] = _("The rule: %s") % self.threshold
        return _chart(series, _labels(self.curve, labelled))


def of_component(component: Component, curve: Curve | None, *, with_key: bool = False) -> Graph:
    """From the component's stored "curve" section, if it has one."""
    name = f"{component} ({component.key})" if with_key else str(component)
    return Graph(name, curve, curve is not None and not offers.is_current(curve, component))


def overlay(curves: Mapping[str, Curve], *, corrected: bool = False, flagged: bool = False) -> Chart | None:
    """Several curves by name, each with a ring at its own threshold. None if there is nothing to draw."""
    series = [_rows(name, curve, "_corrected" * corrected) for name, curve in curves.items()]
    bare = {"low": None, "high": None}
    return _chart([[row | bare | {"flag": row["series"] * flagged} for row in rows] for rows in series], [])


def _kind(curve: Curve) -> str:
    """Shares, unless the thresholds count answers or points. A curve of several rules may have none."""
    return "share" if all((point["threshold"] or 0) <= 1 for point in curve["points"]) else "number"


def _written(threshold: float, curve: Curve) -> str:
    return percent(threshold) if _kind(curve) == "share" else number(threshold)


def _rows(name: str, curve: Curve, suffix: str = "") -> list[Row]:
    kind = _kind(curve)
    return [
        {
            "series": name,
            "threshold": point["threshold"],
            "kind": kind,
            "effort": point[f"effort{suffix}"],
            "score": point[f"score{suffix}"],
            "low": point.get(f"score{suffix}_low"),
            "high": point.get(f"score{suffix}_high"),
            "thin": point["thin"],
            "own": point["threshold"] == curve["threshold"],
        }
        for point in curve["points"]
        if point.get(f"score{suffix}") is not None and point.get(f"effort{suffix}") is not None
    ]


def _labels(curve: Curve, rows: Sequence[Row]) -> list[Row]:
    gap = _LABEL_GAP * max((row["effort"] for row in rows), default=0)
    chosen = [row for row in rows if row["own"]]
    for row in rows:
        if all(abs(row["effort"] - other["effort"]) >= gap for other in chosen):
            chosen.append(row)
    return [row | {"text": _written(row["threshold"], curve)} for row in chosen if not row["own"]]


def _points(rows: Sequence[Row]) -> tuple[list[float], list[float]]:
    return column(rows, "effort"), column(rows, "score")


def _curve(rows: list[Row], colour: str) -> list[Layer]:
    """Where it rests on few learners, the line is dotted and the dots are hollow."""
    thin, firm = ([row for row in rows if row["thin"] == is_thin] for is_thin in (True, False))
    ranged = [row for row in rows if row["low"] is not None]

    def dots(own: list[Row], shape: Literal["circle", "hollow"]) -> Layer:
        facts = [
            Fact("", "text", column(own, "series")),
            Fact(_("Threshold"), rows[0]["kind"], column(own, "threshold")),
            Fact(_("Effort"), "number", column(own, "effort")),
            Fact(_("Score"), "share", column(own, "score"), [(row["low"], row["high"]) for row in own]),
        ]
        return Layer("dots", *_points(own), colour, size=2.8, shape=shape, facts=facts)

    return [
        band(column(ranged, "effort"), column(ranged, "low"), column(ranged, "high"), colour),
        Layer("line", *_points(rows), colour, size=1.2, is_dashed=True),
        Layer("line", *_points(firm), colour, rows[0]["series"], 2.2),
        dots(thin, "hollow"),
        dots(firm, "circle"),
    ]


def _chart(series: Sequence[list[Row]], labels: list[Row]) -> Chart | None:
    """A ring marks each curve's own threshold, and its label comes before the others."""
    series = [rows for rows in series if rows]
    if not series:
        return None
    coloured = list(zip(series, cycle(COLOURS)))
    layers = [layer for rows, colour in coloured for layer in _curve(rows, colour)]
    layers.append(Layer("dots", *_points(labels), size=0, labels=column(labels, "text")))
    for rows, colour in coloured:
        own = [row for row in rows if row["own"]]
        flags = [row.get("flag", "") for row in own]
        layers.append(Layer("dots", *_points(own), colour, size=8, shape="hollow", labels=flags))
    scores = [row["score"] for rows in series for row in rows]
    up = Axis(_("Score: correct afterwards"), "share", max(0, min(scores) - 0.05), min(1, max(scores) + 0.05))
    return Chart(
        Axis(_("Effort: answers until mastery")), up, [layer for layer in layers if layer.x or layer.name]
    )


def calibration(models: Sequence[Mapping[str, Any]]) -> Chart | None:
    """A model that predicts well lies on the diagonal."""
    layers = []
    for model, colour in zip(models, cycle(COLOURS)):
        if rows := model["held_out"]["calibration"]:
            x, y = column(rows, "predicted"), column(rows, "observed")
            facts = [Fact("", "text", [model["label"]] * len(x)), Fact(_("Predicted"), "share", x)]
            facts.append(Fact(_("Observed"), "share", y))
            layers += [
                Layer("line", x, y, colour, model["label"]),
                Layer("dots", x, y, colour, size=3, facts=facts),
            ]
    if not layers:
        return None
    return Chart(
        Axis(_("Predicted chance of a correct answer"), "share", end=1),
        Axis(_("Share that were correct"), "share", end=1),
        [Layer("line", [0, 1], [0, 1], COLOURS[-1], size=1, is_dashed=True), *layers],
    )
