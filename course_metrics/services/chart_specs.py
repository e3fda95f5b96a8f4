"""Vega-Lite specs for the reports. Users' text goes only into data, titles and literal domains."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from course_metrics.core.tables import Row
from mastery_app.presenters.output.charts import COLOURS, Spec

BLUE, ORANGE, GREEN, VIOLET = COLOURS[:4]
PALE_BLUE, GREY = "#9dbfe3", "#94a3b8"
_ROW_HEIGHT = 28
_MOST_HEIGHT = 900
_MOST_LABELLED_UNITS = 10
_FORMATS = {"share": ".0%", "seconds": ",~r", "number": ",~r", "count": ",d", "tiny": "~g"}
# The table beside each chart serves screen readers, and a label on every mark would double the page.
_CONFIG = {"aria": False}
_WHOLE_LABELS = {"labelExpr": "datum.value % 1 ? '' : datum.label"}


def _spec(rows: Sequence[Row], fields: Sequence[str], **spec: Any) -> Spec:
    return {
        "data": {"values": [{name: row[name] for name in fields} for row in rows]},
        "config": _CONFIG,
        **spec,
    }


def _amount(field: str, title: str | None, kind: str = "number", **more: Any) -> Spec:
    axis = {"format": _FORMATS[kind], "tickCount": 5} | (_WHOLE_LABELS if kind == "count" else {})
    scale = {"scale": {"domain": [0, 1]}} if kind == "share" else {}
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, **scale, **more}


def _names(field: str, names: Sequence[str], title: str | None = None, **axis: Any) -> Spec:
    return {
        "field": field,
        "type": "ordinal",
        "title": title,
        "scale": {"domain": list(dict.fromkeys(names))},
        "axis": {"labelLimit": 140, "labelOverlap": True, "ticks": False, "labelPadding": 6, **axis},
    }


def _in_rows(rows: Sequence[Row], name: str, fields: Sequence[str], layers: list[Spec]) -> Spec:
    """One line of the chart for each name, from the top down."""
    names = [row[name] for row in rows]
    height = min(_ROW_HEIGHT * max(len(set(names)), 2), _MOST_HEIGHT)
    return _spec(
        rows, [name, *fields], width=300, height=height, encoding={"y": _names(name, names)}, layer=layers
    )


def _legend(parts: Sequence[tuple[str, str]]) -> Spec:
    labels, colours = zip(*parts, strict=True)
    scale = {"domain": labels, "range": colours}
    return {
        "field": "part",
        "type": "nominal",
        "title": None,
        "scale": scale,
        "legend": {"columns": 3 if len(parts) > 4 else 4},
    }


def stacked_bars(rows: Sequence[Row], parts: Mapping[str, tuple[str, str]], title: str, kind: str) -> Spec:
    """A bar for each unit. `parts` gives each column's label and colour."""
    parts = {name: part for name, part in parts.items() if any(row[name] for row in rows)} or parts
    pieces = [
        {"unit_title": row["unit_title"], "part": label, "order": order, "amount": row[name] or 0}
        for row in rows
        for order, (name, (label, _colour)) in enumerate(parts.items())
    ]
    encoding = {
        "x": _amount("amount", title, kind),
        "color": _legend([*parts.values()]),
        "order": {"field": "order"},
    }
    bars = {"mark": {"type": "bar", "stroke": "white", "strokeWidth": 0.5}, "encoding": encoding}
    return _in_rows(pieces, "unit_title", ["part", "order", "amount"], [bars])


def box_plots(rows: Sequence[Row], title: str, kind: str) -> Spec:
    def layer(mark: Spec, start: str, end: str | None = None) -> Spec:
        return {
            "mark": mark,
            "encoding": {"x": _amount(start, title, kind)} | ({"x2": {"field": end}} if end else {}),
        }

    thickness = min(16, _MOST_HEIGHT / len(rows))
    layers = [
        layer({"type": "rule", "color": BLUE}, "low", "high"),
        layer({"type": "bar", "size": thickness, "color": PALE_BLUE, "stroke": BLUE}, "q1", "q3"),
        layer(
            {"type": "tick", "size": thickness, "thickness": 3, "color": "#1c2430", "opacity": 1}, "median"
        ),
    ]
    return _in_rows(rows, "unit_title", ["low", "q1", "median", "q3", "high"], layers)


def _score(field: str) -> Spec:
    return _amount(field, _("Score, with its 95 percent interval"), scale={"domain": [0, 1]})


def scores(rows: Sequence[Row], name: str) -> Spec:
    interval = {"x": _score("low"), "x2": {"field": "high"}}
    layers = [
        {"mark": {"type": "rule", "strokeWidth": 5, "color": PALE_BLUE}, "encoding": interval},
        {"mark": {"type": "circle", "size": 70, "opacity": 1}, "encoding": {"x": _score("score")}},
    ]
    return _in_rows(rows, name, ["score", "low", "high"], layers)


def trend(rows: Sequence[Row]) -> Spec:
    """The line breaks wherever the score began to rest on something else."""
    ticks = {"interval": "day", "step": max(1, (rows[-1]["day"] - rows[0]["day"]).days // 4)}
    days: Spec = {"field": "day", "type": "temporal", "title": None, "scale": {"type": "utc"}}
    days["axis"] = {"format": "%Y-%m-%d", "labelOverlap": True, "labelSeparation": 8, "tickCount": ticks}
    band = {"y": _score("low"), "y2": {"field": "high"}}
    return _spec(
        rows,
        ["day", "period", "score", "low", "high"],
        encoding={"x": days, "detail": {"field": "period"}},
        layer=[
            {"mark": {"type": "area", "color": PALE_BLUE, "opacity": 0.6}, "encoding": band},
            {"mark": {"type": "line", "point": {"size": 15}}, "encoding": {"y": _score("score")}},
        ],
    )


def cdf(rows: Sequence[Row], field: str, title: str, kind: str, share_title: str) -> Spec:
    start = {field: rows[0][field], "share": 0}
    return _spec(
        [start, *rows],
        [field, "share"],
        height=200,
        mark={"type": "line", "interpolate": "step-after"},
        encoding={
            "x": _amount(field, title, kind, **({"scale": {"zero": False}} if kind == "tiny" else {})),
            "y": _amount("share", share_title, "share"),
            "order": {"field": "share"},
        },
    )


def scatter(rows: Sequence[Row], across: tuple[str, str], up: tuple[str, str]) -> Spec:
    """Each axis is a title and a kind."""
    size = {
        "field": "learners",
        "type": "quantitative",
        "title": _("Learners"),
        "scale": {"range": [12, 300], "zero": False},
    }
    return _spec(
        rows,
        ["x", "y", "learners"],
        mark={"type": "circle", "opacity": 0.7},
        encoding={
            "x": _amount("x", *across),
            "y": _amount("y", *up),
            "size": size | {"legend": {"format": "d", "tickMinStep": 1, "tickCount": 4}},
        },
    )


def matrix(rows: Sequence[Row], units: Sequence[str], field: str) -> Spec:
    signed = field == "difference"
    shades = {"domain": [-1, 0, 1], "range": [ORANGE, "#f8fafc", BLUE], "interpolate": "rgb"}
    colour = {"field": "share", "type": "quantitative", "scale": shades, "legend": None}
    cells = [
        row | {"share": row[field], "dark": abs(row[field]) > 0.7} for row in rows if abs(row[field]) >= 0.005
    ]
    layers: list[Spec] = [{"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": colour}}]
    if len(units) <= _MOST_LABELLED_UNITS:
        text = {"field": "share", "type": "quantitative", "format": "+.0%" if signed else ".0%"}
        ink = {"condition": {"test": "datum.dark", "value": "white"}, "value": "#1c2430"}
        layers.append({"mark": {"type": "text", "fontSize": 11}, "encoding": {"text": text, "color": ink}})
    grid = {"grid": len(units) <= 4 * _MOST_LABELLED_UNITS, "tickBand": "extent", "labelLimit": 110}
    return _spec(
        cells,
        ["unit_title", "other_unit_title", "share", "dark"],
        width=340,
        height=240,
        encoding={
            "y": _names("unit_title", units, _("From"), **grid),
            "x": _names(
                "other_unit_title", units, _("To"), labelAngle=-40, **grid | {"labelOverlap": len(units) > 20}
            ),
        },
        layer=layers,
    )


def by_slide(rows: Sequence[Row], parts: Mapping[str, tuple[str, str]], title: str, kind: str) -> Spec:
    """Wide bars for the first of two columns, and narrow ones in front of them for the second."""
    slides: Spec = {"field": "number", "type": "ordinal", "title": _("Slide")}
    slides["axis"] = {"labelAngle": 0, "values": [row["number"] for row in rows[:: len(rows) // 13 + 1]]}
    encoding = {"x": slides, "y": _amount("amount", title, kind), "color": _legend([*parts.values()])}
    layers = [
        {
            "data": {
                "values": [{"number": r["number"], "amount": r[name] or 0, "part": label} for r in rows]
            },
            "mark": {"type": "bar", "width": {"band": band}},
            "encoding": encoding,
        }
        for (name, (label, _colour)), band in zip(parts.items(), (1, 0.5), strict=True)
    ]
    return {"height": 200, "config": _CONFIG, "layer": layers}
