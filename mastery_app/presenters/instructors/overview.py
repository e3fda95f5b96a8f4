"""How a class is doing now, topic by topic, and which of an instructor's courses comes first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from mastery_app import progress
from mastery_app.catalog.outline import Outline
from mastery_app.models import Component, Course, Progress
from mastery_app.nightly.open_alerts import active_since
from mastery_app.presenters.instructors import groups, health
from mastery_app.presenters.instructors.roll import Roll
from mastery_app.presenters.instructors.statuses import NEEDS_HELP
from mastery_app.presenters.output.graphs import Graph, of_component
from mastery_app.presenters.output.tables import Table, percentage
from mastery_app.storage import bulk


def graphs(summary: health.Summary, most: int) -> list[tuple[Component, Graph]]:
    """Of the hardest topics, and then in order."""
    chosen = list(dict.fromkeys([*(each.component for each in summary.hard()), *summary.topics]))[:most]
    curves = summary.sections.all("curve", [topic.pk for topic in chosen])
    return [(topic, of_component(topic, curves.get(str(topic.pk)))) for topic in chosen]


@dataclass(frozen=True)
class ClassMastery:
    """Live counts of enrolled learners. In a group, a learner counts once for each of its `topics`."""

    component: Component
    path: str
    topics: int | None  # None for a topic
    possible: int
    started: int
    mastered: int
    needing_help: int
    hard: str  # the label that Content gives it, if the class finds it hard

    @property
    def share(self) -> float | None:
        return self.mastered / self.possible if self.possible else None


def class_mastery(
    roll: Roll, outline: Outline, summary: health.Summary, shown: Sequence[Component]
) -> list[ClassMastery]:
    beneath = {component.pk: outline.topics_in(component) for component in shown}
    topics = list({topic.pk: topic for each in beneath.values() for topic in each}.values())
    counts = _counts_of_class(roll, groups.on_topics(topics, Progress.objects.all()))
    started, mastered, needing_help = Counter[int](), Counter[int](), Counter[int]()
    for (pk, is_mastered, concern), count in counts.items():
        started[pk] += count
        mastered[pk] += count * is_mastered
        needing_help[pk] += count * (concern in NEEDS_HELP)
    hard = {each.component.pk: each.label for each in summary.hard()}
    return [
        ClassMastery(
            each,
            outline.path(each),
            len(own) if outline.is_group(each) else None,
            roll.size * len(own),
            sum(started[topic.pk] for topic in own),
            sum(mastered[topic.pk] for topic in own),
            sum(needing_help[topic.pk] for topic in own),
            hard.get(each.pk, ""),
        )
        for each in shown
        for own in [beneath[each.pk]]
    ]


def _counts_of_class(roll: Roll, rows: QuerySet[Progress]) -> Counter[tuple[int, bool, str]]:
    # Counting everyone reads one index. Taking away the few who left costs far less than a join.
    counts = _counts(rows) - _counts(
        rows.filter(learner__in=roll.course.learners.exclude(pk__in=roll.learners))
    )
    # Only an instructor's action, such as a restart, leaves a row that counts no answer.
    acted_on = roll.course.actions.values("component")
    return counts - _counts(
        roll.own(Progress.objects.filter(component__in=acted_on, mastered=False, attempts=0))
    )


def _counts(rows: QuerySet[Progress]) -> Counter[tuple[int, bool, str]]:
    grouped = bulk.raw_rows(rows.values_list("component", "mastered", "concern").annotate(count=Count("*")))
    return Counter({(pk, bool(mastered), concern): count for pk, mastered, concern, count in grouped})


def mastery_table(rows: Sequence[ClassMastery]) -> Table:
    headings = _("Topic"), _("Group"), _("Topics in it"), _("Share mastered (%)")
    return Table(
        (*headings, _("Mastered"), _("Started"), _("Need help"), _("Note")),
        [
            (
                str(r.component),
                r.path,
                r.topics,
                percentage(r.share),
                r.mastered,
                r.started,
                r.needing_help,
                r.hard,
            )
            for r in rows
        ],
    )


def most_urgent_first(courses: QuerySet[Course]) -> QuerySet[Course]:
    """Those in which someone who is still practising needs help, so that they are on page one."""
    rows = progress.with_concern(*NEEDS_HELP).filter(
        component__course=OuterRef("pk"), learner__enrolled=True, last_at__gte=active_since()
    )
    return courses.annotate(is_urgent=Exists(rows)).order_by("-is_urgent", "name", "key")
