"""What a chart shows. `charts.js` draws this description on a page, and `pictures` draws it in a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

# Told apart also with colour blindness. The first is the accent colour of mastery.css.
COLOURS = ("#1d5fa8", "#c2570c", "#15803d", "#7c3aed", "#be185d", "#0e7490", "#854d0e", "#475569")
INK = "#1c2430"

Numbers = Sequence[float]


@dataclass(frozen=True)
class Axis:
    """Values of the kind "share" are written as percentages, "count" whole, and "day" as dates.

    A day is counted from 1 January 1970. An end that is not given is taken from the data.
    With `names`, the values are places in that list, which runs rightwards or downwards.
    """

    title: str = ""
    kind: str = "number"
    start: float | None = 0
    end: float | None = None
    names: Sequence[str] = ()

    @classmethod
    def of_names(cls, names: Sequence[str], title: str = "") -> "Axis":
        return cls(title, "count", -0.5, len(names) - 0.5, names)


@dataclass(frozen=True)
class Fact:
    """A line of the tip at each point of a layer. The kinds are those of an axis, and "text"."""

    label: str
    kind: str
    values: Sequence[Any]
    ranges: Sequence[tuple[float | None, float | None]] = ()


@dataclass(frozen=True)
class Layer:
    """A "band" fills its outline. "bars" lie from `starts` to `x`, and "columns" stand from 0 to `y`."""

    mark: Literal["line", "steps", "band", "dots", "bars", "columns"]
    x: Numbers
    y: Numbers
    colour: str = COLOURS[0]
    name: str = ""  # in the legend
    size: float = 2  # a line's width or a dot's radius in pixels, or the share of its place that a bar fills
    sizes: Numbers = ()  # of each dot
    colours: Sequence[str] = ()  # of each bar
    starts: Numbers = ()
    shape: Literal["circle", "hollow", "diamond", "triangle", "tick"] = "circle"
    is_dashed: bool = False
    labels: Sequence[str] = ()  # written at each point where there is room, later layers first
    facts: Sequence[Fact] = ()  # shown on hover and on focus


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    height: int = 280
    title: str = ""  # for a picture file; a page has its own heading

    @property
    def legend(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.name]


def column(rows: Iterable[Mapping[str, Any]], name: str) -> list[Any]:
    return [row[name] for row in rows]


def band(x: Numbers, low: Numbers, high: Numbers, colour: str) -> Layer:
    return Layer("band", [*x, *reversed(x)], [*low, *reversed(high)], colour)
