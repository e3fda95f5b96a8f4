"""Draw Vega-Lite specs on the server, so that pages need no script and no inline style."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.utils import formats
from django.utils.safestring import SafeString, mark_safe

from mastery_app.core.json_data import plain

# Told apart also with colour blindness. The first is the accent colour of mastery.css.
COLOURS = ("#1d5fa8", "#c2570c", "#15803d", "#7c3aed", "#be185d", "#0e7490", "#854d0e", "#475569")
WIDTH, HEIGHT = 420, 240

Spec = dict[str, Any]

_LABEL = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": "#374151", "titleColor": "#374151"}
_CONFIG = {
    "font": "sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "mark": {"color": COLOURS[0]},
    "range": {"category": COLOURS},
    "axis": _LABEL | {"gridColor": "#e5e7eb", "domainColor": "#9ca3af", "tickColor": "#9ca3af"},
    "axisQuantitative": {"labelLimit": 0},  # measuring a label is the slowest part of drawing
    "legend": _LABEL | {"orient": "bottom", "titleLimit": 0},
}
# Vega groups by plain objects, and draws nothing for a name that every object has. A space hides it.
_JAVASCRIPT_MEMBER = re.compile(
    r'"(__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(?:Locale)?String|valueOf)"'
)


def _themed(spec: Mapping[str, Any]) -> str:
    is_single = not spec.keys() & {"facet", "repeat", "concat", "hconcat", "vconcat"}
    size = {"width": WIDTH, "height": HEIGHT} if is_single else {}
    text = json.dumps(plain({**size, **spec, "config": _CONFIG | spec.get("config", {})}), default=str)
    return _JAVASCRIPT_MEMBER.sub(r'"\1 "', text)


@lru_cache(maxsize=256)
def _svg(spec: str, decimal_separator: str) -> str:
    import vl_convert  # 120 MB, and not safe across a fork

    numbers = {"decimal": decimal_separator, "thousands": "\u202f", "grouping": [3], "currency": ["", ""]}
    return vl_convert.vegalite_to_svg(spec, format_locale=numbers, allowed_base_urls=[])


def svg(spec: Mapping[str, Any]) -> SafeString:
    """Users' text belongs in the spec's data or titles, where it is escaped, and never in an expression."""
    return mark_safe(_svg(_themed(spec), formats.get_format("DECIMAL_SEPARATOR")))


def save(spec: Mapping[str, Any], path: Path) -> None:
    """As PNG, or as SVG if the name ends so."""
    import vl_convert

    if path.suffix.lower() == ".svg":
        path.write_text(svg(spec), encoding="utf-8")
    else:
        path.write_bytes(vl_convert.vegalite_to_png(_themed(spec), scale=2, allowed_base_urls=[]))
