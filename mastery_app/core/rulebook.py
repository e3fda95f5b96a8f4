"""Which rule holds for a learner on a component. Everything that needs to know asks here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mastery_app.core.arrays import Ints, run_starts

Scope = tuple[int | None, int | None]  # the ids of a course and a component; None widens it

SITE: Scope = (None, None)
BUILT_IN = ""  # as a digest


@dataclass(frozen=True)
class Rulebook:
    """The digest of the rule that each scope has of its own. An empty one hands over to the wider scope."""

    digests: Mapping[Scope, str] = field(default_factory=dict)

    def revised(self, digests: Mapping[Scope, str]) -> "Rulebook":
        return Rulebook({**self.digests, **digests})

    def holding(self, course: int | None, component: int | None = None) -> str:
        """The narrowest rule applies."""
        own = self.digests.get
        return own((course, component)) or own((course, None)) or own(SITE) or BUILT_IN

    def holding_each(self, course: int, components: Ints, learners: Ints) -> tuple[list[str], Ints]:
        """Digests, and an index into them for each component and learner. So far a class shares its rule."""
        is_new = run_starts(components)
        return [self.holding(course, pk) for pk in components[is_new].tolist()], np.cumsum(is_new) - 1
