"""A course's components as a tree, in the instructor's order.

A component with children is a group. All others are topics, and only they have a rule and progress. One that
an instructor has removed is neither, and is listed nowhere.
"""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from mastery_app.models import Component, Course

PATH_SEPARATOR = " › "

# Filters for components
IS_GROUP = Exists(Component.objects.filter(parent=OuterRef("pk")))
IS_TOPIC = Q(~IS_GROUP, removed=False)


def listed(course: Course) -> QuerySet[Component]:
    """Its topics and groups."""
    return course.components.filter(removed=False)


def topics(course: Course) -> QuerySet[Component]:
    """For counting and filtering. `Outline.topics` has the order in which people should see them."""
    return course.components.filter(IS_TOPIC).order_by("pk")


class Outline:
    """It needs each component's `parent_id`, `position` and `removed`, and makes no query."""

    def __init__(self, components: Iterable[Component]) -> None:
        listed = (component for component in components if not component.removed)
        # Those that nobody has placed have position 0, and follow the others in the order of their creation.
        placed = sorted(listed, key=lambda each: (not each.position, each.position, each.id))
        self.by_id = {component.id: component for component in placed}
        self._children: dict[int | None, list[Component]] = defaultdict(list)
        for component in placed:
            self._children[component.parent_id if component.parent_id in self.by_id else None].append(
                component
            )
        self.components = self.within(None)
        self.topics = [component for component in self.components if component.id not in self._children]
        self.groups = [component for component in self.components if component.id in self._children]

    @classmethod
    def of(cls, course: Course) -> "Outline":
        return cls(course.components.all())

    def is_group(self, component: Component) -> bool:
        return component.id in self._children

    def children(self, group: Component | None) -> list[Component]:
        """With None, those at the top."""
        return self._children.get(group.pk if group else None, [])

    def siblings(self, component: Component) -> list[Component]:
        """With itself among them."""
        return self.children(self.by_id.get(component.parent_id or 0))

    def within(self, group: Component | None) -> list[Component]:
        """Everything beneath it, each group before its contents."""
        found = []
        for component in self.children(group):
            found.append(component)
            if component.id in self._children:
                found += self.within(component)
        return found

    def topics_in(self, group: Component | None) -> list[Component]:
        """At any depth. A topic stands for itself."""
        if group and not self.is_group(group):
            return [group]
        return [component for component in self.within(group) if not self.is_group(component)]

    def ancestors(self, component: Component) -> list[Component]:
        """The outermost first."""
        found: list[Component] = []
        while component.parent_id in self.by_id:
            found.append(component := self.by_id[component.parent_id])
        return found[::-1]

    def path(self, component: Component) -> str:
        """The names of the groups that it is in."""
        return PATH_SEPARATOR.join(map(str, self.ancestors(component)))
