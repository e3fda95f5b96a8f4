"""A panel is one card of a report: a heading, how to read it, charts, their table and its export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from django.utils import formats
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from course_metrics.core.tables import Row
from mastery_app.core import i18n
from mastery_app.presenters.output.charts import Spec
from mastery_app.templatetags.mastery_ui import UNDEFINED, figure, percent


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes and not rest:
        return _("%(minutes)s min") % {"minutes": figure(minutes)}
    if minutes:
        return _("%(minutes)s min %(seconds)s s") % {"minutes": figure(minutes), "seconds": rest}
    return _("%(seconds)s s") % {"seconds": rest}


def _significant(value: float) -> str:
    return figure(value) if abs(value) >= 100 else i18n.catalogue.localize(f"{value:.3g}")


_FORMATS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "day": formats.date_format,
    "count": figure,
    "share": percent,
    "seconds": _duration,
    "number": _significant,
    "score": lambda value: figure(value, 2),
    "interval": lambda ends: "–".join(figure(end, 2) for end in ends),
    "p": lambda value: figure(value, 3) if value >= 0.001 else f"< {figure(0.001, 3)}",
}


class Column(NamedTuple):
    """The kind "value" is shown as its row's quantity is, and an "interval" runs up to the row's `high`."""

    name: str
    label: str
    kind: str = "text"

    @property
    def is_number(self) -> bool:
        return self.kind not in ("text", "day")

    def content(self, row: Row) -> tuple[str, Any]:
        if self.kind == "interval":
            return self.kind, (row[self.name], row["high"])
        return row["kind"] if self.kind == "value" else self.kind, row[self.name]


class Link(NamedTuple):
    label: str
    url: str
    current: bool = False


@dataclass
class Panel:
    """A chart is a caption and a function that makes its spec, which is called only if there are rows."""

    title: str
    help: str
    table: str  # the name of its export
    rows: Sequence[Row]
    columns: Sequence[Column]
    charts: Sequence[tuple[str, Callable[[], Spec]]] = ()
    empty: str = ""  # what it says without rows; with nothing to say, it is left out
    table_first: bool = False  # the table is open, and not behind a click
    links: Sequence[Link] = field(default_factory=list)

    def figures(self) -> Iterator[tuple[str, Spec]]:
        return ((caption, draw()) for caption, draw in self.charts)

    def body(self) -> SafeString:
        """Made here, because a template loop is slow over the cells of a 500-slide unit."""
        cells = ['<td class="mastery-number">{}</td>' if c.is_number else "<td>{}</td>" for c in self.columns]
        markup = '<tr><th scope="row">{}</th>' + "".join(cells[1:]) + "</tr>"

        @cache
        def text(kind: str, value: Any) -> str:
            return UNDEFINED if value is None else escape(_FORMATS[kind](value))

        rows = (markup.format(*(text(*column.content(row)) for column in self.columns)) for row in self.rows)
        return mark_safe("\n".join(rows))


def unit_column() -> Column:
    return Column("unit_title", _("Unit"))


def quantity_column() -> Column:
    return Column("quantity_title", _("Quantity"))


def score_columns() -> list[Column]:
    return [
        Column("score", _("Score"), "score"),
        Column("low", _("Likely range"), "interval"),
        Column("efficacy", _("Efficacy"), "score"),
        Column("consistency", _("Consistency"), "score"),
        Column("learners", _("Learners"), "count"),
    ]


def box_columns(kind: str) -> list[Column]:
    return [
        Column("q1", _("Lower quartile"), kind),
        Column("median", _("Median"), kind),
        Column("q3", _("Upper quartile"), kind),
        Column("mean", _("Mean"), kind),
        Column("iqr_to_median", _("Spread (IQR over median)"), "score"),
    ]


def axis_title(quantity: Row) -> str:
    return (
        _("%s, in seconds") % quantity["label"] if quantity["kind"] == "seconds" else str(quantity["label"])
    )
