"""One learner, one topic or group, and where the two meet."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.utils.translation import gettext_lazy as _

from mastery_app.catalog import prerequisites, tags
from mastery_app.presenters import grades
from mastery_app.presenters.instructors import content_tables, grid, groups, health
from mastery_app.presenters.instructors.learner_page import Record
from mastery_app.presenters.instructors.needs_help import Troubles
from mastery_app.presenters.learners import explanation, prerequisite_map
from mastery_app.presenters.learners.prerequisite_map import Map
from mastery_app.presenters.output import learning_charts
from mastery_app.presenters.output.tables import Table
from mastery_app.rules import stand_ins
from mastery_app.views.classes import ClassPage
from mastery_app.views.grid import COLUMNS
from mastery_app.views.overview import MasteryTable
from mastery_app.views.paging import paged

SUSPECTS_PER_PAGE = 10
LEARNERS_NAMED = 5


class LearnerPage(ClassPage):
    template_name = "mastery_app/instructors/learner.html"
    tab = "mastery_app:grid"

    def subject(self) -> str:
        return self.learner_name

    @cached_property
    def record(self) -> Record:
        return Record(self.roll, self.outline, self.learner.pk)

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        return {"learner": self.record.table}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "counts": self.record.counts(),
            "grade": grades.card_of(self.course, self.learner),
            "groups": self.record.groups(),
            "page": paged(self.request, self.record.lines),
        }


class ProgressPage(ClassPage):
    template_name = "mastery_app/instructors/progress.html"
    tab = "mastery_app:grid"

    def subject(self) -> str:
        return _("%(learner)s on %(topic)s") % {"learner": self.learner_name, "topic": self.named_topic}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "explanation": explanation.explain(
                self.learner, self.named_topic, page=self.request.GET.get("page"), for_instructor=True
            ),
            "case": Troubles(self.roll, self.outline).cases([(self.named_topic.pk, self.learner.pk)])[0],
        }


class ComponentPage(MasteryTable):
    """Of a topic, or of a group."""

    tab = "mastery_app:content"

    def subject(self) -> str:
        return str(self.component)

    def get_template_names(self) -> list[str]:
        name = "group" if self.outline.is_group(self.component) else "component"
        return [f"mastery_app/instructors/{name}.html"]

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return health.curve_points(self.sections.get("learning_curve", self.component.pk))

    @cached_property
    def questions(self) -> list[dict[str, Any]]:
        """One that a single learner missed is not the hardest, so those with little evidence come last."""
        rows = health.item_rows(self.sections.get("items", self.component.pk))
        return sorted(rows, key=lambda row: row["learners"] < health.HARD_LEARNERS)

    def _with_items(self, rows: list[dict[str, Any]]) -> list[health.ItemHealth]:
        return health.with_items(self.course, [(self.component, row) for row in rows])

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        if self.outline.is_group(self.component):
            return {"mastery": lambda: self.mastery_table(self.component)}
        return {
            "questions": lambda: content_tables.questions(self._with_items(self.questions)),
            "learning-curve": lambda: content_tables.learning_curve(self.points),
        }

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        component = self.component
        context = super().get_context_data(**kwargs) | {"above": self.outline.ancestors(component)}
        if self.outline.is_group(component):
            return context | self.mastery_context(component)
        page = paged(self.request, self.questions)
        return context | {
            "rule": stand_ins.rule_for(component.rule_digest),
            "counts": grid.status_counts(self.roll, component),
            "grid_url": self._grid_url(),
            "lesson": Troubles(self.roll, self.outline).lessons([component], LEARNERS_NAMED)[0],
            "health": health.ComponentHealth.of(component, self.sections.get("health", component.pk)),
            "points": self.points,
            "chart": learning_charts.learning_curve(self.points),
            "page": page,
            "items": self._with_items(page.rows),
        }

    def _grid_url(self) -> str:
        """The page of the grid that holds this topic, with those who need help first."""
        group = next(reversed(self.outline.ancestors(self.component)), None)
        place = groups.shown_in(self.outline, group, COLUMNS).index(self.component)
        query = {
            "group": group.key if group else "",
            "sort": self.component.pk,
            "columns": place // COLUMNS + 1,
        }
        return f"{self.url('grid')}?{urlencode(query)}"


class ContentPage(ClassPage):
    template_name = "mastery_app/instructors/content.html"
    title = _("Content")

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        return {
            "answer-keys": lambda: content_tables.questions(
                health.with_items(self.course, self.summary.suspects())
            ),
            "topics": lambda: content_tables.topics(self.summary.by_verdict()),
        }

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        suspects = paged(self.request, self.summary.suspects(), SUSPECTS_PER_PAGE, "items")
        return super().get_context_data(**kwargs) | {
            "suspects": suspects,
            "items": health.with_items(self.course, suspects.rows),
            "page": paged(self.request, self.summary.by_verdict()),
            "emptied": tags.emptied_components(self.course),
            "voided": self.course.items.filter(voided=True).count(),
            "map": self._map(),
        }

    def _map(self) -> Map | None:
        if not (builds_on := prerequisites.of_course(self.course)):
            return None
        notes = {
            each.component.pk: prerequisite_map.Note(
                each.label, each.tone, self.url("component", component=each.component.key)
            )
            for each in self.summary.components
        }
        names = {pk: name or key for pk, key, name in self.course.components.values_list("pk", "key", "name")}
        return prerequisite_map.laid_out(builds_on, names, notes)
