"""Small tags and filters for our own pages."""

import json
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import formats, timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from mastery_app.core.json_data import plain
from mastery_app.presenters import history, rule_pages
from mastery_app.presenters.output.charts import Chart
from mastery_app.templatetags.mastery_assets import request_of
from mastery_app.views import chart_library

register = template.Library()
register.filter(history.levels)
register.filter(rule_pages.guessers)

UNDEFINED = "–"


@register.inclusion_tag("mastery_app/_chart.html", takes_context=True)
def mastery_chart(context: template.Context, chart: Chart, description: str) -> dict[str, Any]:
    """The browser draws it. Put the same figures in a table beside it."""
    return {
        "request": request_of(context),
        "chart": json.dumps(plain(chart), separators=(",", ":"), ensure_ascii=False),
        "height": str(chart.height),
        "legend": chart.legend,
        "description": description,
        "library": chart_library.address(),
        "decimal": formats.get_format("DECIMAL_SEPARATOR"),
        "percent": _("%(number)s%%") % {"number": "#"},
    }


@register.filter
def figure(value: float | None, decimals: int = 0) -> str:
    """A localised number, or a dash where it is undefined."""
    if value is None or value == "" or value != value:  # type: ignore[comparison-overlap]
        return UNDEFINED
    if not decimals and abs(value) < 999:  # a page has hundreds of these, and no locale changes them
        return str(round(value))
    return formats.number_format(round(value, decimals) + 0, decimals, force_grouping=True)


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    if figure(share) == UNDEFINED or share is None:
        return UNDEFINED
    return percentage(100 * share, decimals)


@register.filter
def percentage(hundredths: float | None, decimals: int = 0) -> str:
    """Of a figure that is one already, such as a bar's, which is rounded down."""
    return UNDEFINED if hundredths is None else _("%(number)s%%") % {"number": figure(hundredths, decimals)}


@register.filter
def age(moment: datetime | None) -> str:
    """How long ago. A time in the future, from a wrong clock, is "just now"."""
    if not moment:
        return UNDEFINED
    if timezone.now() - moment < timedelta(minutes=1):
        return _("just now")
    return _("%(time)s ago") % {"time": timesince(moment, depth=1)}
