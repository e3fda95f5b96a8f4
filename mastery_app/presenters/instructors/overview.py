"""What needs an instructor's attention in a course, and how the class is doing now."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.module_loading import import_string

from mastery_app import registry
from mastery_app.advice import offers
from mastery_app.host import get_host
from mastery_app.models import Action, Answer, Component, Course, Progress, Report
from mastery_app.nightly import reports
from mastery_app.presenters.instructors import alerts, health
from mastery_app.presenters.output.graphs import Graph, of_component
from mastery_app.storage import bulk

SHOWN = 4  # of each kind of concern


@dataclass(frozen=True)
class Attention:
    course: Course
    report: Report | None
    components: list[Component]
    learners: int
    stuck_learners: int
    cases: list[alerts.Case]
    hard: list[health.ComponentHealth]
    concerns: list[offers.Concern]
    suspects: list[health.ItemHealth]
    untagged_answers: int
    headlines: list[registry.Headline]


def attention(course: Course, report: Report | None) -> Attention:
    enrolled = get_host().enrolled(course)
    sections = reports.sections_of(report)
    summary = health.Summary(course, sections)
    return Attention(
        course,
        report,
        [each.component for each in summary.components],
        enrolled.count(),
        alerts.stuck_among(enrolled, report).count(),
        alerts.cases(course, list(alerts.stuck_in(course, report)[:SHOWN])),
        summary.hard()[:SHOWN],
        offers.needing_a_look(course, sections)[:SHOWN],
        health.with_items(course, summary.suspects()[:SHOWN]),
        Answer.objects.filter(item__in=course.items.filter(tags=None, voided=False)).count(),
        [line for path in registry.headlines for line in import_string(path)(course, sections)],
    )


def graphs(found: Attention, sections: reports.Sections, most: int) -> list[tuple[Component, Graph]]:
    """Of the components that most need a look: for their threshold, then for being hard, then in order."""
    if not found.report:
        return []
    ranked = [*(c.component for c in found.concerns), *(h.component for h in found.hard), *found.components]
    chosen = list(dict.fromkeys(ranked))[:most]
    curves = sections.all("curve", [component.pk for component in chosen])
    return [(component, of_component(component, curves.get(str(component.pk)))) for component in chosen]


@dataclass(frozen=True)
class ClassMastery:
    """Live counts of enrolled learners."""

    component: Component
    learners: int
    started: int
    mastered: int
    stuck: int

    @property
    def share(self) -> float | None:
        return self.mastered / self.learners if self.learners else None


def class_mastery(
    course: Course, report: Report | None, components: Sequence[Component]
) -> list[ClassMastery]:
    enrolled = get_host().enrolled(course)
    rows = Progress.objects.filter(component__in=components)
    # Counting everyone reads one index. Taking away the few who left costs far less than a join.
    counts = _counts(rows) - _counts(rows.filter(learner__in=course.learners.exclude(pk__in=enrolled)))
    # Only an instructor's action, such as a restart, leaves a row that counts no answer.
    actions = Action.objects.filter(component__in=components)
    unstarted = Progress.objects.filter(
        component__in=actions.values("component"),
        mastered=False,
        attempts=0,
    )
    counts -= _counts(unstarted.filter(Exists(enrolled.filter(pk=OuterRef("learner")))))
    stuck = alerts.stuck_in(course, report).filter(component__in=components).order_by()
    stuck_counts = Counter(dict(stuck.values_list("component").annotate(count=Count("*"))))
    learners = enrolled.count()
    return [
        ClassMastery(
            c, learners, counts[c.pk, False] + counts[c.pk, True], counts[c.pk, True], stuck_counts[c.pk]
        )
        for c in components
    ]


def _counts(rows: QuerySet[Progress]) -> Counter[tuple[int, bool]]:
    grouped = rows.values_list("component", "mastered").annotate(count=Count("*"))
    return Counter({(pk, bool(mastered)): count for pk, mastered, count in bulk.raw_rows(grouped)})


def most_urgent_first(courses: QuerySet[Course]) -> QuerySet[Course]:
    """Courses by the time at which a stuck learner last tried, so that the urgent ones are on page one."""
    return courses.annotate(urgency=alerts.latest_stuck_try()).order_by("-urgency", "name", "key")
