"""Where a learner is in Open edX's learning front end, which no single line of a tracking log says.

The server logs each page's load by its block, without the subsection. The browser logs a turn of the page
under the address that is being left, which has both.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from operator import itemgetter

from mastery_app.core.times import SECOND

_NAME = r"\+block@([^/?#&\s]{1,200})"
PAGE, SUBSECTION = re.compile(f"type@vertical{_NAME}"), re.compile(f"type@sequential{_NAME}")

# A click and the load that it causes are logged apart, and in either order.
_BEFORE, _AFTER = 2 * SECOND, 15 * SECOND


def block(pattern: re.Pattern[str], text: str) -> str:
    return found[1] if (found := pattern.search(text)) else ""


class FrontEnd:
    """Tell it of the whole log before you ask it anything."""

    def __init__(self) -> None:
        self._homes: dict[str, str] = {}
        self._positions: dict[str, int] = {}
        self._loads: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self._openings: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    def saw_page(self, page: str, subsection: str = "", position: int = 0) -> None:
        if subsection:
            self._homes.setdefault(page, subsection)
        if position:
            self._positions.setdefault(page, position)

    def saw_load(self, learner: str, at: int, page: str) -> None:
        self._loads[learner].append((at, page))

    def saw_opening(self, learner: str, at: int, subsection: str) -> None:
        """The front end asks for a subsection's pages before it loads one of them."""
        self._openings[learner].append((at, subsection))

    def finish(self) -> None:
        for moments in (*self._loads.values(), *self._openings.values()):
            moments.sort()
        for learner, openings in self._openings.items():
            for at, subsection in openings:
                loads = self._loads[learner]
                for loaded_at, page in loads[(first := _place(loads, at)) : first + 1]:
                    if loaded_at <= at + _AFTER and openings[_place(openings, loaded_at) - 1][0] == at:
                        self.saw_page(page, subsection)

    def subsection(self, page: str) -> str:
        return self._homes.get(page, "")

    def position(self, page: str) -> int:
        return self._positions.get(page, 0)

    def page_at(self, subsection: str, position: int) -> str:
        return self._pages.get((subsection, position), "")

    @cached_property
    def _pages(self) -> dict[tuple[str, int], str]:
        return {
            (home, self.position(page)): page for page, home in self._homes.items() if self.position(page)
        }

    def loads_near(self, learner: str, at: int) -> list[str]:
        loads = self._loads[learner]
        return [page for _at, page in loads[_place(loads, at - _BEFORE) : _place(loads, at + _AFTER)]]

    def has_moved_on(self, learner: str, at: int, page: str) -> bool:
        """A page is closed only as the next is loaded."""
        loads = self._loads[learner]
        return bool(place := _place(loads, at + _BEFORE)) and loads[place - 1][1] != page


def _place(moments: list[tuple[int, str]], at: int) -> int:
    return bisect_right(moments, at, key=itemgetter(0))
