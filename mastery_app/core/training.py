"""What an answer counts for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

# Which of an item's answers count for a component.
NONE, THOSE_NAMING_IT, ALL = 0, 1, 2


class Training(NamedTuple):
    """The components that an item trains. `pinned`: someone set them by hand."""

    components: frozenset[int] = frozenset()
    pinned: bool = False

    def then(self, later: "Training") -> "Training":
        """Pinning replaces the components. Anything else adds to them, unless they are pinned."""
        if later.pinned or self.pinned:
            return later if later.pinned else self
        return Training(self.components | later.components)

    def reach(self, component: int) -> int:
        return NONE if component not in self.components else ALL if self.pinned else THOSE_NAMING_IT

    def counted_for(self, named: str) -> set[int]:
        """The components that an answer with this `Answer.named` counts for."""
        return {pk for pk in self.components if counts(self.reach(pk), not named or pk in named_ids(named))}


def counts(reach: Any, names_it: Any) -> Any:
    """For one answer or for arrays. An answer that names no component at all `names_it`."""
    return reach + names_it >= ALL


def named_ids(named: str) -> frozenset[int]:
    return frozenset(map(int, named.split(","))) if named else frozenset()


def as_named(ids: Iterable[int]) -> str:
    """Component ids as a column stores them."""
    return ",".join(map(str, sorted(ids)))
