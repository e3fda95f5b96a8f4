"""A course's changes as plain values: the second log, beside the answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mastery_app.core.practice import Pair
from mastery_app.core.rulebook import Scope
from mastery_app.core.training import Training

GRANT, RESTART, UPGRADE = "grant", "restart", "upgrade"


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    """One entry. Its kind decides which of the parts it has, and a set-up file has several."""

    id: int
    kind: str
    at: int
    last_answer: int  # the id of the last answer that had arrived
    keeps: bool = True
    rules: Mapping[Scope, str] = field(default_factory=dict)
    tags: Mapping[int, Training] = field(default_factory=dict)  # by item
    voided: int | None = None  # an item
    component: int | None = None  # of a grant, a revocation or a restart
    learners: Collection[int] = ()
    # Mastery on record where answers cannot show it: since when, or None for "there was none".
    recorded: Mapping[Pair, int | None] = field(default_factory=dict)
    # An undone rule leaves mastery with those who met it by answering, so it stays listed until its end.
    is_undone: bool = False
    is_end: bool = False


@dataclass(frozen=True)
class History:
    """What bears on some components of one course."""

    course: int
    opened_at: int  # no answer from before this can have been given on the site
    items: Mapping[int, Training]  # as they are without any change
    changes: Sequence[Change]  # in the order of time

    def plus(self, change: Change) -> "History":
        return replace(self, changes=[*self.changes, change])

    def without(self, change_id: int, end: Change | None = None) -> "History":
        """With `end`, those who met the change's rules until then keep their mastery."""
        changes = [c for c in self.changes if c.id != change_id or end]
        changes = [undone(c) if c.id == change_id else c for c in changes]
        return replace(self, changes=[*changes, end] if end else changes)

    @cached_property
    def tags(self) -> list[tuple[int, int]]:
        """Each item with each component that it trains at any time, sorted."""
        trainings = (self.items, *(change.tags for change in self.changes))
        return sorted(
            {(item, pk) for by_item in trainings for item, t in by_item.items() for pk in t.components}
        )


def undone(change: Change) -> Change:
    return Change(
        id=change.id,
        kind=change.kind,
        at=change.at,
        last_answer=change.last_answer,
        rules=change.rules,
        is_undone=True,
    )
