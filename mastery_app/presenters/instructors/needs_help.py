"""Who needs help now, topic by topic, as groups to teach together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, QuerySet, TextChoices
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app import progress
from mastery_app.catalog.outline import Outline
from mastery_app.core.concerns import Concern
from mastery_app.core.practice import Pair
from mastery_app.host import get_host
from mastery_app.models import Component, Progress
from mastery_app.nightly.open_alerts import active_since
from mastery_app.presenters.instructors import groups
from mastery_app.presenters.instructors.roll import Roll, by_name
from mastery_app.presenters.instructors.statuses import NEEDS_HELP, Cell, Describer
from mastery_app.presenters.output.tables import Table
from mastery_app.progress import ProgressInfo, foundations
from mastery_app.storage import bulk


class Show(TextChoices):
    HELP = "help", _("Stuck or long practice")
    SLIPPED = "slipped", _("Slipped")
    STOPPED = "stopped", _("Stopped")
    NEVER_STARTED = "never-started", _("Never started")


class Case(NamedTuple):
    learner_id: int
    name: str
    topic: Component
    progress: ProgressInfo
    cell: Cell
    last_day: date | None
    prerequisite: Component | None

    @property
    def right(self) -> int:
        return sum(self.progress.recent)


class Lesson(NamedTuple):
    """The learners who have the same trouble with one topic. `cases` may be only some of them."""

    topic: Component
    path: str
    learners: int
    cases: list[Case]

    @property
    def lists_prerequisites(self) -> bool:
        """Unless there are none, or one sentence names it for everybody."""
        found = {case.prerequisite for case in self.cases}
        return any(found) and (len(found) > 1 or not self.shared_prerequisite)

    @property
    def shared_prerequisite(self) -> tuple[Component, int] | None:
        """One that is the weakest of at least half of the cases, and of several."""
        counts = Counter(case.prerequisite for case in self.cases if case.prerequisite)
        return next(
            (found for found in counts.most_common(1) if found[1] >= max(2, len(self.cases) / 2)), None
        )


@dataclass(frozen=True)
class Troubles:
    roll: Roll
    outline: Outline
    show: str = Show.HELP

    def _rows(self) -> QuerySet[Progress]:
        if self.show != Show.STOPPED:
            return self.roll.own(
                progress.with_concern(*([Concern.SLIPPED] if self.show == Show.SLIPPED else NEEDS_HELP))
            )
        idle = Progress.objects.filter(
            mastered__in=[False], concern="", attempts__gt=0, last_at__lt=active_since()
        )
        return self.roll.own(idle)

    @cached_property
    def counts(self) -> Counter[int]:
        """Of learners, by topic."""
        rows = groups.on_topics(self.outline.topics, self._rows())
        return Counter(dict(bulk.raw_rows(rows.values_list("component").annotate(count=Count("*")))))

    def topics(self) -> list[Component]:
        """The one with the most learners first, but for those who stopped: no index can count them."""
        if self.show == Show.STOPPED:
            found = self.roll.course.components.filter(Exists(self._rows().filter(component=OuterRef("pk"))))
            ids = set(found.values_list("pk", flat=True))
            return [topic for topic in self.outline.topics if topic.pk in ids]
        return sorted((t for t in self.outline.topics if self.counts[t.pk]), key=lambda t: -self.counts[t.pk])

    def learners(self, topics: Sequence[Component]) -> dict[int, list[int]]:
        """By topic. The stuck come first, and then those who tried last: they can still be helped."""
        rows = (
            self._rows()
            .filter(component__in=topics)
            .values_list("component", "learner", "concern", "last_at")
        )
        found = defaultdict(list)
        for topic, learner, *_rest in sorted(
            bulk.raw_rows(rows), key=lambda row: (row[2] != Concern.STUCK, -(row[3] or 0), row[1])
        ):
            found[topic].append(learner)
        return found

    def lessons(self, topics: Sequence[Component], most: int) -> list[Lesson]:
        learners = self.learners(topics)
        cases = self.cases([(topic.pk, learner) for topic in topics for learner in learners[topic.pk][:most]])
        return [
            self.lesson(t, len(learners[t.pk]), [case for case in cases if case.topic == t]) for t in topics
        ]

    def lesson(self, topic: Component, learners: int, cases: list[Case]) -> Lesson:
        return Lesson(topic, self.outline.path(topic), learners, cases)

    def cases(self, pairs: Sequence[Pair]) -> list[Case]:
        """In a constant number of queries."""
        if not pairs:
            return []
        course, topics = self.roll.course, {pk: self.outline.by_id[pk] for pk, _learner in pairs}
        learners = {learner for _topic, learner in pairs}
        names, words = self.roll.names(learners), Describer(course, component__in=topics)
        look_up, weakest = (
            progress.of_class(course, list(topics.values()), learners),
            foundations.weakest(course, pairs),
        )
        found = []
        for pair in pairs:
            info, (topic, learner) = look_up(pair), pair
            cell, last_day = words.cell(pair, info), words.day(info.last_at)
            found.append(
                Case(learner, names[learner], topics[topic], info, cell, last_day, weakest.get(pair))
            )
        return found

    def table(self, topics: Sequence[Component]) -> Table:
        headings = (
            *(
                gettext("Topic"),
                gettext("Learner"),
                gettext("Cohort"),
                gettext("Status"),
                gettext("Progress (%)"),
            ),
            *(gettext("Right lately"), gettext("Out of"), gettext("Answers"), gettext("Last answer")),
            gettext("Weakest prerequisite"),
        )
        return Table(headings, self._table_rows(topics))

    def _table_rows(self, topics: Sequence[Component]) -> Iterator[tuple[Any, ...]]:
        for topic in topics:
            for learners in bulk.batched(self.learners([topic])[topic.pk], bulk.IDS_PER_QUERY):
                for case in self.cases([(topic.pk, learner) for learner in learners]):
                    yield (
                        *(str(topic), case.name, self.roll.cohort_of.get(case.learner_id), case.cell.label),
                        *(case.cell.percent, case.right, len(case.progress.recent), case.progress.attempts),
                        *(case.last_day, str(case.prerequisite or "")),
                    )


def never_started(roll: Roll) -> list[tuple[int, str]]:
    """The id and the name of each learner who has given no answer at all."""
    names = get_host().display_names(roll.never_started())
    return [(pk, names[pk]) for pk in by_name(names)]


def never_started_table(roll: Roll) -> Table:
    rows = [(name, roll.cohort_of.get(pk)) for pk, name in never_started(roll)]
    return Table((gettext("Learner"), gettext("Cohort")), rows)
