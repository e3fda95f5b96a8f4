"""The prerequisite graph: for each component, those that it builds on directly."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from statistics import fmean

Graph = Mapping[int, Collection[int]]


def find_cycle(graph: Graph) -> list[int]:
    """A path back to its own start, each step building on the next. Empty if there is none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def layout(graph: Graph) -> dict[int, tuple[int, int]]:
    """A column and a row for each node: after all that it builds on, and about level with them."""
    depth: dict[int, int] = {}
    columns = defaultdict(list)
    for node in TopologicalSorter(graph).static_order():
        depth[node] = max((depth[required] + 1 for required in graph.get(node, ())), default=0)
        columns[depth[node]].append(node)
    places: dict[int, tuple[int, int]] = {}
    for column in range(len(columns)):
        wishes = [(fmean([places[r][1] for r in graph[n]]) if column else 0, n) for n in columns[column]]
        row = -1
        for wish, node in sorted(wishes):
            row = max(row + 1, int(wish))
            places[node] = column, row
    return places
