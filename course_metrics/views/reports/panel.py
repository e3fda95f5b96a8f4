"""A panel is one card of a report: a heading, how to read it, charts, their table and its download."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.utils import formats
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from course_metrics.core.tables import Row
from mastery_app.core import i18n
from mastery_app.presenters.output.charts import Chart
from mastery_app.presenters.output.tables import Table, percentage, rounded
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

# In a download these stay numbers, in the unit that the heading then names.
_NUMBERS: dict[str, Callable[[Any], Any]] = {
    "count": int,
    "share": percentage,
    "seconds": rounded,
    "number": lambda value: round(value) if abs(value) >= 100 else float(f"{value:.3g}"),
    "score": lambda value: rounded(value, 2),
    "p": lambda value: float(f"{value:.3g}"),
}


def shown(kind: str, value: Any) -> str:
    return _FORMATS[kind](value)


class Column(NamedTuple):
    """The kind "value" is shown as its row's quantity is, and an "interval" runs up to the row's `high`.

    A row may add `NAME_url` to make the cell a link, and `NAME_missing` to say why it has no value.
    """

    name: str
    label: str
    kind: str = "text"
    missing: str = ""  # what stands for no value, if not a dash

    @property
    def is_number(self) -> bool:
        return self.kind not in ("text", "day")

    def content(self, row: Row) -> tuple[str, Any]:
        if self.kind == "interval":
            return self.kind, (row[self.name], row["high"])
        return row["kind"] if self.kind == "value" else self.kind, row[self.name]

    def in_place_of_none(self, row: Row) -> str | None:
        return row.get(f"{self.name}_missing") or self.missing or None

    def for_download(self, rows: Sequence[Row]) -> tuple[str, list[Any]]:
        """The heading and the cells. A column that mixes units holds the page's own text."""
        contents = [self.content(row) for row in rows]
        kinds = {kind for kind, _value in contents}
        kind = kinds.pop() if len(kinds) == 1 else ""
        heading = {"share": _("%s (%%)"), "seconds": _("%s (seconds)")}.get(kind, "%s") % self.label
        number = _NUMBERS.get(kind)
        return heading, [
            self.in_place_of_none(row) if value is None else number(value) if number else shown(own, value)
            for row, (own, value) in zip(rows, contents, strict=True)
        ]


class Link(NamedTuple):
    label: str
    url: str
    current: bool = False


@dataclass
class Panel:
    """A chart is a caption and a function that describes it, which is called only if there are rows."""

    title: str
    help: str
    table: str  # the name of its download
    rows: Sequence[Row]
    columns: Sequence[Column]
    charts: Sequence[tuple[str, Callable[[], Chart]]] = ()
    empty: str = ""  # what it says without rows; with nothing to say, it is left out
    table_first: bool = False  # the table is open, and not behind a click
    stacks: bool = False  # on a phone, each row of the table is a block of labelled figures
    links: Sequence[Link] = ()
    actions: Sequence[Link] = ()  # where to go from here
    conclusions: Sequence[str] = ()  # what it comes to, said first
    terms: Sequence[tuple[str, str]] = ()  # each word of the table that needs defining, and its meaning

    def download(self) -> Table:
        headings, cells = zip(*(column.for_download(self.rows) for column in self.columns), strict=True)
        return Table(headings, list(zip(*cells, strict=True)))

    def figures(self) -> Iterator[tuple[str, Chart]]:
        return ((caption, draw()) for caption, draw in self.charts)

    def body(self) -> SafeString:
        """Made here, because a template loop is slow over the cells of a 500-slide unit."""
        marks = [
            ' class="mastery-number"' * c.is_number + f' data-label="{escape(c.label)}"' * self.stacks
            for c in self.columns[1:]
        ]

        @cache
        def text(kind: str, value: Any) -> str:
            return escape(shown(kind, value))

        def cell(column: Column, row: Row) -> str:
            kind, value = column.content(row)
            if value is None:
                words = column.in_place_of_none(row)
                return f'<span class="metrics-unknown">{escape(words)}</span>' if words else UNDEFINED
            if url := row.get(f"{column.name}_url"):
                return f'<a href="{escape(url)}">{text(kind, value)}</a>'
            return text(kind, value)

        def line(row: Row) -> str:
            chosen = ' id="chosen" class="mastery-current"' if row.get("is_chosen") else ""
            first, *others = (cell(column, row) for column in self.columns)
            cells = "".join(f"<td{mark}>{content}</td>" for mark, content in zip(marks, others, strict=True))
            return f'<tr{chosen}><th scope="row">{first}</th>{cells}</tr>'

        return mark_safe("\n".join(map(line, self.rows)))


def definitions(quantities: Iterable[Row]) -> list[tuple[str, str]]:
    return [(quantity["label"], quantity["help"]) for quantity in quantities if quantity["help"]]


def score_terms() -> list[tuple[str, str]]:
    return [
        (
            _("Score"),
            _("From 0 to 1, for comparing. It is not a mark: it is low wherever results are spread out."),
        ),
        (_("Efficacy"), _("How near the average learner comes to the best result, from 0 to 1.")),
        (_("Consistency"), _("The chance that two learners have about the same result.")),
    ]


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
        Column("iqr_to_median", _("Spread"), "score"),
    ]


def box_terms() -> list[tuple[str, str]]:
    return [
        (
            _("Quartiles"),
            _("A quarter of the learners are below the lower one, and a quarter above the upper one."),
        ),
        (_("Spread"), _("The distance between the quartiles, divided by the median.")),
    ]


def axis_title(quantity: Row) -> str:
    return (
        _("%s, in seconds") % quantity["label"] if quantity["kind"] == "seconds" else str(quantity["label"])
    )
