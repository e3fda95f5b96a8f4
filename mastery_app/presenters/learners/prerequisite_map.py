"""Lay a course's prerequisites out for `mastery_app/_prerequisite_map.html`, which draws them as SVG."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import wrap
from typing import NamedTuple

from mastery_app.core import graph

BOX_WIDTH, BOX_HEIGHT = 164, 68
_GAP, _GUTTER, _MARGIN = 44, 20, 4
_CHARACTERS_PER_LINE = 19


class Note(NamedTuple):
    """What a box says under the component's name."""

    text: str = ""
    tone: str = ""  # success, warning or quiet
    url: str = ""


class Box(NamedTuple):
    place: str
    name: str
    first_line: str
    second_line: str
    note: Note
    builds_on: list[str]


@dataclass(frozen=True)
class Map:
    width: int
    height: int
    boxes: list[Box]
    arrows: str  # one SVG path


def laid_out(builds_on: graph.Graph, names: Mapping[int, str], notes: Mapping[int, Note]) -> Map:
    """All are by component id. Components that have no part in any prerequisite are left out."""
    corners = {
        node: (_MARGIN + column * (BOX_WIDTH + _GAP), _MARGIN + row * (BOX_HEIGHT + _GUTTER))
        for node, (column, row) in graph.layout(builds_on).items()
    }
    boxes = []
    for node, (x, y) in corners.items():
        first, second, *_rest = *wrap(names[node], _CHARACTERS_PER_LINE, max_lines=2, placeholder="…"), "", ""
        required = [names[other] for other in builds_on.get(node, ())]
        boxes.append(Box(f"{x} {y}", names[node], first, second, notes.get(node, Note()), required))
    arrows = (_arrow(corners[other], corners[node]) for node in builds_on for other in builds_on[node])
    return Map(
        max(x for x, _y in corners.values()) + BOX_WIDTH + _MARGIN,
        max(y for _x, y in corners.values()) + BOX_HEIGHT + _GUTTER,
        boxes,
        "".join(arrows),
    )


def _arrow(source: tuple[int, int], target: tuple[int, int]) -> str:
    x, y = source[0] + BOX_WIDTH, source[1] + BOX_HEIGHT // 2
    end = target[1] + BOX_HEIGHT // 2
    path = f"M{x} {y}"
    if target[0] - x > _GAP:  # it passes other columns, along the gutter where no box is in its way
        gutter = target[1] + BOX_HEIGHT + _GUTTER // 2
        path += f"{_bend(gutter - y, _GAP)}H{target[0] - _GAP}"
        y = gutter
    return f"{path}{_bend(end - y, _GAP - 8)}h7m-6-5l6 5l-6 5"


def _bend(down: int, across: int) -> str:
    return f"c{across // 2} 0 {across // 2} {down} {across} {down}"
