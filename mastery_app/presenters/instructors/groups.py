"""Groups of topics: which of them a page opens, and how many topics each learner has mastered in them."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import QuerySet

from mastery_app.catalog.outline import IS_TOPIC, Outline
from mastery_app.models import Component, Progress
from mastery_app.presenters.instructors.statuses import NEEDS_HELP, GroupCell
from mastery_app.storage import bulk


def shown_in(outline: Outline, group: Component | None, room: int) -> list[Component]:
    """Everything beneath the group if there is room, and otherwise only its children, to open on demand."""
    everything = outline.within(group)
    return everything if len(everything) <= room else outline.children(group)


def on_topics(topics: Sequence[Component], rows: QuerySet[Progress]) -> QuerySet[Progress]:
    """A query holds only so many ids. Many topics are named by their groups, which may bring others along."""
    if len(topics) <= bulk.IDS_PER_QUERY:
        return rows.filter(component__in=[topic.pk for topic in topics])
    found = Component.objects.filter(IS_TOPIC, course=topics[0].course_id)
    if None not in (parents := {topic.parent_id for topic in topics}):
        found = found.filter(parent__in=parents)
    return rows.filter(component__in=found)


class Tallies:
    """For a few learners, in one query. The group None is the whole course."""

    def __init__(self, outline: Outline, learner_ids: Sequence[int]) -> None:
        above = {
            topic.pk: [None, *(group.pk for group in outline.ancestors(topic))] for topic in outline.topics
        }
        self._topics = Counter(group for groups in above.values() for group in groups)
        self._mastered, self._needing_help = (
            Counter[tuple[int | None, int]](),
            Counter[tuple[int | None, int]](),
        )
        rows = Progress.objects.filter(learner__in=learner_ids)
        for topic, learner, mastered, concern in bulk.raw_rows(
            rows.values_list("component", "learner", "mastered", "concern")
        ):
            if mastered or concern in NEEDS_HELP:
                counts = self._mastered if mastered else self._needing_help
                for group in above.get(topic, ()):
                    counts[group, learner] += 1

    def cell(self, group: Component | None, learner: int) -> GroupCell:
        pk = group.pk if group else None
        return GroupCell(self._mastered[pk, learner], self._topics[pk], self._needing_help[pk, learner])
