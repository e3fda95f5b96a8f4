"""What a change does to learners: as a preview gives it, and as the history keeps it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mastery_app.core.training import Training
from mastery_app.models import Action, Component, Course, Item
from mastery_app.progress import tallies
from mastery_app.progress.replay import Shift

_MOST_SHOWN = 5


class Counts(NamedTuple):
    """What a change does to masteries. An enrolled learner counts once for each component.

    Attributes:
        gained: How many it gives.
        lost: How many it takes.
        kept: How many it would take, if it did not keep earned mastery.
    """

    gained: int = 0
    lost: int = 0
    kept: int = 0


@dataclass
class Outcome:
    """Of enrolled learners, in each course that the change touches."""

    shifts: dict[Course, Shift] = field(default_factory=dict)
    left_out: int = 0  # components that a preview could not afford to read

    @classmethod
    def among_enrolled(cls, shifts: Mapping[Course, Shift]) -> "Outcome":
        return cls({course: tallies.among_enrolled(course, shift) for course, shift in shifts.items()})

    @property
    def counts(self) -> Counts:
        return Counts(*(sum(len(getattr(s, side)) for s in self.shifts.values()) for side in Counts._fields))


def counts_of(action: Action, *, undoing: bool = False, course: Course | None = None) -> Counts:
    """In one course, or in all. It reads prefetched impacts without a query."""
    own = [
        i for i in action.impacts.all() if i.undoing == undoing and (not course or i.course_id == course.pk)
    ]
    return Counts(*(sum(getattr(impact, side) for impact in own) for side in Counts._fields))


def retagging(now: Mapping[int, Training], later: Mapping[int, Training]) -> dict[str, Any]:
    """What a tagging is about to change, in names that outlast the items and components."""
    alike = defaultdict(list)
    for item, training in later.items():
        alike[now[item].components, now[item].then(training).components].append(item)
    shown = list(alike.items())[:_MOST_SHOWN]
    components = Component.objects.in_bulk({pk for sides, _items in shown for side in sides for pk in side})
    items = Item.objects.in_bulk([pk for _sides, same in shown for pk in same[:_MOST_SHOWN]])
    lines = [
        {
            "items_named": [str(items[pk]) for pk in same[:_MOST_SHOWN]],
            "more": len(same[_MOST_SHOWN:]),
            "before": [str(components[pk]) for pk in sorted(before & components.keys())],
            "after": [str(components[pk]) for pk in sorted(after & components.keys())],
        }
        for (before, after), same in shown
    ]
    return {"tags": lines, "more_items": len(later) - sum(len(same) for _sides, same in shown)}
