"""The charts of the reports."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter

from django.utils.translation import gettext as _

from course_metrics.core.tables import Row
from mastery_app.core.i18n import percent
from mastery_app.presenters.output.charts import COLOURS, INK, Axis, Chart, Fact, Layer, band, column

BLUE, ORANGE, GREEN, VIOLET = COLOURS[:4]
PALE_BLUE, GREY = "#9dbfe3", "#94a3b8"
_ROW_HEIGHT, _AXIS_HEIGHT, _MOST_HEIGHT = 32, 80, 1200
_MOST_LABELLED_UNITS = 20

Parts = Mapping[str, tuple[str, str]]  # each column's label and colour


def _amount(title: str, kind: str) -> Axis:
    return Axis(title, kind, end=1 if kind == "share" else None)


def _known(rows: Sequence[Row], field: str) -> list[Row]:
    """Those with a value, each with its place among all."""
    return [row | {"place": place} for place, row in enumerate(rows) if row[field] is not None]


def _row_height(rows: Sequence[Row]) -> float:
    return min(_ROW_HEIGHT, _MOST_HEIGHT / len(rows))


def _in_rows(rows: Sequence[Row], name: str, across: Axis, layers: list[Layer]) -> Chart:
    """One line of the chart for each row, from the top down."""
    height = round(_row_height(rows) * len(rows)) + _AXIS_HEIGHT
    return Chart(across, Axis.of_names(column(rows, name)), layers, height)


def _spans(rows: Sequence[Row], start: str, end: str, colour: str, size: float) -> Layer:
    known = [row for row in rows if row[start] is not None and row[end] is not None]
    return Layer(
        "bars", column(known, end), column(known, "place"), colour, size=size, starts=column(known, start)
    )


def stacked_bars(rows: Sequence[Row], parts: Parts, title: str, kind: str) -> Chart:
    """A bar for each unit."""
    layers, totals = [], [0.0] * len(rows)
    for name, (label, colour) in parts.items():
        if own := [row for row in _known(rows, name) if row[name]]:
            places = column(own, "place")
            starts = [totals[place] for place in places]
            for row in own:
                totals[row["place"]] += row[name]
            facts = [Fact("", "text", column(own, "unit_title")), Fact(label, kind, column(own, name))]
            ends = [totals[place] for place in places]
            layers.append(Layer("bars", ends, places, colour, label, 0.8, starts=starts, facts=facts))
    return _in_rows(rows, "unit_title", _amount(title, kind), layers)


def box_plots(rows: Sequence[Row], title: str, kind: str) -> Chart:
    known = _known(rows, "median")
    quartiles = {"q1": _("Lower quartile"), "median": _("Median"), "q3": _("Upper quartile")}
    facts = [Fact("", "text", column(known, "unit_title"))]
    facts += [Fact(label, kind, column(known, name)) for name, label in quartiles.items()]
    medians = column(known, "median"), column(known, "place")
    layers = [
        _spans(known, "low", "high", BLUE, 0.05),
        _spans(known, "q1", "q3", PALE_BLUE, 0.5),
        Layer("dots", *medians, INK, size=_row_height(rows) / 4, shape="tick", facts=facts),
    ]
    return _in_rows(rows, "unit_title", _amount(title, kind), layers)


def _score_axis() -> Axis:
    return Axis(_("Score, with its 95 percent interval"), end=1)


def _score(rows: Sequence[Row]) -> Fact:
    return Fact(_("Score"), "score", column(rows, "score"), [(row["low"], row["high"]) for row in rows])


def scores(rows: Sequence[Row], name: str) -> Chart:
    known = _known(rows, "score")
    facts = [Fact("", "text", column(known, name)), _score(known)]
    dots = Layer("dots", column(known, "score"), column(known, "place"), size=4.5, facts=facts)
    return _in_rows(rows, name, _score_axis(), [_spans(known, "low", "high", PALE_BLUE, 0.18), dots])


def trend(rows: Sequence[Row]) -> Chart:
    """The line breaks wherever the score began to rest on something else."""
    rows, layers = [row | {"day": (row["day"] - date(1970, 1, 1)).days} for row in rows], []
    for _period, group in groupby(_known(rows, "score"), itemgetter("period")):
        own = list(group)
        ranged = _known(own, "low")
        x, y = column(own, "day"), column(own, "score")
        layers += [
            band(column(ranged, "day"), column(ranged, "low"), column(ranged, "high"), BLUE),
            Layer("line", x, y),
            Layer("dots", x, y, size=2.5, facts=[Fact("", "day", x), _score(own)]),
        ]
    return Chart(Axis("", "day", rows[0]["day"] - 0.5, rows[-1]["day"] + 0.5), _score_axis(), layers)


def cdf(rows: Sequence[Row], field: str, title: str, kind: str, share_title: str) -> Chart:
    x, y = column(rows, field), column(rows, "share")
    layers = [
        Layer("steps", [x[0], *x], [0, *y]),
        Layer("dots", x, y, size=0, facts=[Fact(title, kind, x), Fact(share_title, "share", y)]),
    ]
    across = Axis(title, start=None) if kind == "tiny" else _amount(title, kind)
    return Chart(across, _amount(share_title, "share"), layers, height=250)


def scatter(rows: Sequence[Row], across: tuple[str, str], up: tuple[str, str]) -> Chart:
    """Each axis is a title and a kind."""
    x, y, learners = column(rows, "x"), column(rows, "y"), column(rows, "learners")
    most = max(*learners, 10)
    facts = [Fact(*across, x), Fact(*up, y), Fact(_("Learners"), "count", learners)]
    radii = [round(max(2.5, 10 * (count / most) ** 0.5), 1) for count in learners]
    return Chart(_amount(*across), _amount(*up), [Layer("dots", x, y, f"{BLUE}b3", sizes=radii, facts=facts)])


def _shade(share: float) -> str:
    """Blue, or orange below 0. The darkest still lets a label be read."""
    full, strength = bytes.fromhex((BLUE if share > 0 else ORANGE)[1:]), 0.08 + 0.55 * min(abs(share), 1)
    return "#" + bytes(round(255 - strength * (255 - part)) for part in full).hex()


def matrix(rows: Sequence[Row], units: Sequence[str], field: str) -> Chart:
    cells = [row for row in rows if abs(row[field]) >= 0.005]
    places, shares = {title: place for place, title in enumerate(units)}, column(cells, field)
    sources, targets = column(cells, "unit_title"), column(cells, "other_unit_title")
    sign = "+" * (field == "difference")
    labelled = shares if len(units) <= _MOST_LABELLED_UNITS else []
    layer = Layer(
        "bars",
        [places[title] + 0.48 for title in targets],
        [places[title] for title in sources],
        size=0.96,
        starts=[places[title] - 0.48 for title in targets],
        colours=[_shade(share) for share in shares],
        labels=[sign * (share > 0) + percent(round(share, 2)) for share in labelled],
        facts=[
            Fact(_("From"), "text", sources),
            Fact(_("To"), "text", targets),
            Fact(_("Difference") if sign else _("Share"), "share", shares),
        ],
    )
    height = min(_ROW_HEIGHT * len(units), 520) + 130
    return Chart(Axis.of_names(units, _("To")), Axis.of_names(units, _("From")), [layer], height)


def by_slide(rows: Sequence[Row], parts: Parts, title: str, kind: str) -> Chart:
    """Wide columns for the first of two parts, and narrow ones in front of them for the second."""
    numbers = column(rows, "number")
    across = Axis(_("Slide"), "count", numbers[0] - 0.5, numbers[-1] + 0.5)
    facts = [Fact(across.title, "count", numbers)]
    facts += [Fact(label, kind, column(rows, name)) for name, (label, _colour) in parts.items()]
    layers = [
        Layer("columns", numbers, [row[name] or 0 for row in rows], colour, label, width, facts=shown)
        for (name, (label, colour)), width, shown in zip(parts.items(), (0.9, 0.45), (facts, []), strict=True)
    ]
    return Chart(across, _amount(title, kind), layers, height=250)
