"""Draw charts in a file with Matplotlib, which the extra `pictures` installs. No page imports this."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mastery_app.presenters.output.charts import Axis, Chart, Layer

_WIDTH, _PIXELS_PER_INCH = 8, 72
_MARKERS = {"circle": "o", "hollow": "o", "diamond": "D", "triangle": "v", "tick": "|"}


def save(charts: Sequence[Chart], path: Path) -> None:
    """One below another, in the format that the name ends with."""
    # Users' text stays text: it is not read as a formula, nor turned into outlines.
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        heights = [chart.height / _PIXELS_PER_INCH + 1 for chart in charts]
        figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
        grid = figure.add_gridspec(len(charts), height_ratios=heights)
        for place, chart in enumerate(charts):
            _draw(figure.add_subplot(grid[place]), chart)
        figure.savefig(path, dpi=2 * _PIXELS_PER_INCH)


def _draw(axes: Axes, chart: Chart) -> None:
    drawn = [(_layer(axes, layer), layer.name) for layer in chart.layers]
    axes.set(title=chart.title, xlabel=chart.x.title, ylabel=chart.y.title, axisbelow=True)
    axes.set_xlim(chart.x.start, chart.x.end)
    axes.set_ylim(chart.y.start, chart.y.end)
    axes.spines[["top", "right"]].set_visible(False)
    _ticks(axes.xaxis, chart.x)
    _ticks(axes.yaxis, chart.y)
    axes.yaxis.set_inverted(bool(chart.y.names))
    if any(len(name) > 6 for name in chart.x.names):
        axes.tick_params("x", labelrotation=90)
    if named := [pair for pair in drawn if pair[1]]:
        axes.legend(*zip(*named, strict=True), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _layer(axes: Axes, layer: Layer) -> object:
    """Returns what stands for the layer in the legend."""
    x, y, colour = layer.x, layer.y, layer.colours or layer.colour
    for label, *point in zip(layer.labels, x, y, strict=False):
        axes.annotate(label, (point[0], point[1]), xytext=(0, 6), textcoords="offset points", ha="center")
    match layer.mark:
        case "band":
            return axes.fill(x, y, color=colour, alpha=0.15, linewidth=0)
        case "bars":
            lengths = [end - start for start, end in zip(layer.starts, x, strict=True)]
            return axes.barh(y, lengths, layer.size, layer.starts, color=colour)
        case "columns":
            return axes.bar(x, y, layer.size, color=colour)
        case "dots":
            areas = [(2 * radius) ** 2 for radius in layer.sizes or [layer.size]]
            dots = axes.scatter(x, y, areas, color=colour, marker=_MARKERS[layer.shape], clip_on=False)
            if layer.shape == "hollow":
                dots.set_facecolor("none")
            return dots
    steps, dashes = "steps-post" if layer.mark == "steps" else "default", "--" if layer.is_dashed else "-"
    return axes.plot(x, y, color=colour, linewidth=layer.size, linestyle=dashes, drawstyle=steps)[0]


def _ticks(ruler: Ruler, axis: Axis) -> None:
    if axis.names:
        ruler.set_ticks(range(len(axis.names)), axis.names)
        return
    ruler.grid(color="#e5e7eb")
    if axis.kind in ("count", "day"):
        ruler.set_major_locator(MaxNLocator(6, integer=True))
    if axis.kind in ("share", "day"):
        ruler.set_major_formatter(PercentFormatter(1) if axis.kind == "share" else DateFormatter("%Y-%m-%d"))
