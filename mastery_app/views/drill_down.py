"""One learner, one component, and where the two meet."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from mastery_app import host
from mastery_app.catalog import prerequisites, tags
from mastery_app.presenters.instructors import alerts, grid, health, statuses
from mastery_app.presenters.instructors.health import Summary
from mastery_app.presenters.learners import explanation, prerequisite_map
from mastery_app.presenters.learners.prerequisite_map import Map
from mastery_app.presenters.output import learning_charts
from mastery_app.rules import stand_ins
from mastery_app.views.classes import ClassPage
from mastery_app.views.grid import COLUMNS
from mastery_app.views.paging import paged

SHOWN = 5


class LearnerPage(ClassPage):
    template_name = "mastery_app/instructors/learner.html"
    tab = "mastery_app:grid"

    def subject(self) -> str:
        return self.learner_name

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lines = grid.lines_of(self.course, self.report, self.learner)
        stuck = alerts.stuck_in(self.course, self.report).filter(learner=self.learner)
        return super().get_context_data(**kwargs) | {
            "counts": statuses.tally(line.cell.status for line in lines),
            "page": paged(self.request, lines),
            "cases": alerts.cases(self.course, list(stuck[:SHOWN])),
        }


class ProgressPage(ClassPage):
    template_name = "mastery_app/instructors/progress.html"
    tab = "mastery_app:grid"

    def subject(self) -> str:
        return _("%(learner)s on %(component)s") % {"learner": self.learner_name, "component": self.component}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        about = {"learner": self.learner, "component": self.component}
        stuck = alerts.stuck_in(self.course, self.report).filter(**about)
        return super().get_context_data(**kwargs) | {
            "explanation": explanation.explain(
                self.learner, self.component, page=self.request.GET.get("page")
            ),
            "cases": alerts.cases(self.course, list(stuck)),
        }


class ComponentPage(ClassPage):
    template_name = "mastery_app/instructors/component.html"
    tab = "mastery_app:content"

    def subject(self) -> str:
        return str(self.component)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        component = self.component
        stuck = alerts.stuck_in(self.course, self.report).filter(component=component)
        points = health.curve_points(self.sections.get("learning_curve", component.pk))
        page = paged(self.request, health.item_rows(self.sections.get("items", component.pk)))
        earlier = self.course.components.filter(pk__lt=component.pk).count()
        return super().get_context_data(**kwargs) | {
            "rule": stand_ins.rule_for(component.rule_digest),
            "counts": grid.status_counts(self.course, self.report, component),
            "grid_url": f"{self.url('grid')}?sort=-{component.pk}&columns={earlier // COLUMNS + 1}",
            "cases": alerts.cases(self.course, list(stuck[:SHOWN])),
            "health": health.ComponentHealth.of(component, self.sections.get("health", component.pk)),
            "points": points,
            "chart": learning_charts.learning_curve(points),
            "page": page,
            "items": health.with_items(self.course, [(component, row) for row in page.rows]),
        }


class ContentPage(ClassPage):
    template_name = "mastery_app/instructors/content.html"
    title = _("Content")
    TABLES = {"content-health": _("verdicts"), "learning-curves": _("curves"), "items": _("questions")}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        summary = health.Summary(self.course, self.sections)
        suspects = paged(self.request, summary.suspects(), 2 * SHOWN, "items")
        return super().get_context_data(**kwargs) | {
            "suspects": suspects,
            "items": health.with_items(self.course, suspects.rows),
            "page": paged(self.request, summary.by_verdict()),
            "emptied": tags.emptied_components(self.course),
            "may_change": host.may_change_rules(self.request.user, self.course),
            "voided": self.course.items.filter(voided=True).count(),
            "tables": self.TABLES.items(),
            "map": self._map(summary),
        }

    def _map(self, summary: Summary) -> Map | None:
        if not prerequisites.of_course(self.course):
            return None
        notes = {
            health.component.pk: prerequisite_map.Note(
                str(health.verdict.label), health.tone, self.url("component", component=health.component.key)
            )
            for health in summary.components
        }
        return prerequisite_map.draw(self.course, notes)
