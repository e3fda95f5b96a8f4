"""The chart of a learning curve."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _


def learning_curve(points: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A Vega-Lite spec, from the rows of `health.curve_points`."""
    names = {"observed": _("Observed"), "expected": _("Modelled: had everyone stayed")}
    values = [
        {"answer": point["answer"], "share": point[field], "series": name, "field": field}
        for point in points
        for field, name in names.items()
        if point[field] is not None
    ]
    return {
        "data": {"values": values},
        "encoding": {
            "x": {
                "field": "answer",
                "type": "quantitative",
                "title": _("Answer number"),
                "scale": {"zero": False, "nice": False, "padding": 10},
                "axis": {"tickMinStep": 1, "format": "d"},
            },
            "y": {
                "field": "share",
                "type": "quantitative",
                "title": _("Correct"),
                "scale": {"domain": [0, 1]},
                "axis": {"format": "%"},
            },
            "color": {
                "field": "series",
                "type": "nominal",
                "title": None,
                "sort": list(names.values()),
                "legend": {"labelLimit": 0},
            },
        },
        "layer": [
            {"transform": [{"filter": {"field": "field", "equal": field}}], "mark": {"type": "line", **look}}
            for field, look in (("observed", {"point": True}), ("expected", {"strokeDash": [6, 4]}))
        ],
    }
