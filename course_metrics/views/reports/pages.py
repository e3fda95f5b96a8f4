"""The report's pages. They read the last published figures, and never the event log."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from course_metrics.services import exports, outlines, wording
from course_metrics.services.figures import Figures, history, runs
from course_metrics.views.reports import distributions, journeys, scores
from course_metrics.views.reports.choices import ChoicesForm
from course_metrics.views.reports.panel import Link, Panel
from mastery_app import host
from mastery_app.models import Submission
from mastery_app.nightly import runner
from mastery_app.storage import jobs
from mastery_app.views import once
from mastery_app.views.base import CoursePage
from mastery_app.views.downloads import download

MOST_FINDINGS = 5
MOST_RUNS = 20


class MetricsPage(CoursePage):
    template_name = "course_metrics/report.html"
    tab = "course_metrics:course_report"
    name = ""  # of its URL
    needs_outline = False
    shows_figures = True

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.sections)

    def panels(self) -> list[Panel]:
        return []

    def url(self, name: str, **query: str) -> str:
        path = reverse(f"course_metrics:{name}", kwargs={"course": self.course.key})
        return f"{path}?{urlencode(query)}" if query else path

    def pick(
        self, parameter: str, options: Mapping[str, str], default: str = ""
    ) -> tuple[str | None, list[Link]]:
        """The option that the address names, or else the default or the first; and a link to each."""
        wanted = (self.request.GET.get(parameter), default, *options)
        chosen = next((key for key in wanted if key in options), None)
        return chosen, [
            Link(label, self.url(self.name, **{parameter: key}), key == chosen)
            for key, label in options.items()
        ]

    def quantities_in(self, table: str) -> dict[str, str]:
        used = {row.get(column) for row in self.figures[table] for column in ("quantity", "other_quantity")}
        return {name: quantity["label"] for name, quantity in self.figures.quantities.items() if name in used}

    def get_title(self) -> str:
        return f"{self.title} · {self.course}"

    def get_template_names(self) -> list[str]:
        if self.shows_figures and self.sections.is_outdated:
            return ["course_metrics/outdated.html"]
        return super().get_template_names()

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "is_guessed": outlines.is_guessed(self.course),
            "failures": self.figures["failures"],
            "pages": [
                Link(str(page.title), self.url(page.name), page.name == self.name)
                for page in PAGES
                if self.figures.setup["units"] or not page.needs_outline or page.name == self.name
            ],
            "panels": [panel for panel in self.panels() if panel.rows or panel.empty],
        }


class Overview(MetricsPage):
    template_name = "course_metrics/overview.html"
    name, title = "course_report", _("Findings")

    def panels(self) -> list[Panel]:
        funnel = journeys.funnel(self.figures)
        return [
            scores.by_quantity(self.figures),
            funnel if funnel.rows else distributions.cdfs(self.figures, ["grade"], str(_("Grades"))),
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        findings = wording.findings(self.figures)
        return super().get_context_data(**kwargs) | {
            "findings": [row | {"url": self._evidence(row)} for row in findings[:MOST_FINDINGS]],
            "more_findings": len(findings[MOST_FINDINGS:]),
            "checked": wording.checked(self.figures),
            "score": next(iter(self.figures["score"]), None),
            "has_outline": bool(self.figures.setup["units"]),
        }

    def _evidence(self, finding: dict[str, Any]) -> str:
        if finding["kind"] == "ignored":
            return self.url(Paths.name)
        if finding["kind"] == "hard_quiz":
            return self.url(Units.name, quantity="grade")
        if any(slide["unit"] == finding["unit"] for slide in self.figures.setup["slides"]):
            return self.url(Slides.name, unit=self.figures.setup["units"][finding["unit"]]["key"])
        return self.url(DropOff.name)


class DropOff(MetricsPage):
    name, title, needs_outline = "drop_off", _("Drop-off"), True

    def panels(self) -> list[Panel]:
        return [panel(self.figures) for panel in (journeys.funnel, journeys.outcomes, journeys.unit_summary)]


class Units(MetricsPage):
    name, title, needs_outline = "units", _("Units"), True

    def panels(self) -> list[Panel]:
        quantity, links = self.pick("quantity", self.quantities_in("boxes"))
        boxes = distributions.boxes(self.figures, quantity)
        boxes.links = links
        return [boxes, distributions.tests(self.figures, quantity)]


class Slides(MetricsPage):
    name, title, needs_outline = "slides", _("Slides"), True

    def panels(self) -> list[Panel]:
        setup, titles = self.figures.setup, self.figures.unit_titles
        positions = {setup["units"][slide["unit"]]["key"]: slide["unit"] for slide in setup["slides"]}
        key, links = self.pick("unit", {key: titles[position] for key, position in positions.items()})
        slides = journeys.slides(self.figures, positions.get(key))
        slides.links = links
        return [slides]


class Paths(MetricsPage):
    name, title, needs_outline = "paths", _("Paths"), True

    def panels(self) -> list[Panel]:
        title = str(_("How far paths stray from the recommended one"))
        return [
            journeys.transitions(self.figures),
            distributions.cdfs(self.figures, ["deviation"], title),
        ]


class WholeCourse(MetricsPage):
    template_name = "course_metrics/whole_course.html"
    name, title = "whole_course", _("Whole course")

    def panels(self) -> list[Panel]:
        figures = self.figures
        names = [
            name
            for name, quantity in figures.quantities.items()
            if quantity["category"] != "behavioural" and name != "deviation"
        ]
        return [
            distributions.overall(figures),
            distributions.cdfs(figures, names, str(_("Grades and other results"))),
            distributions.correlations(figures),
            distributions.scatter(
                figures, *self.pick("quantity", self.quantities_in("correlations"), "grade")
            ),
        ]


class Compare(MetricsPage):
    name, title = "compare", _("Compare")

    @cached_property
    def search(self) -> str:
        return self.request.GET.get("search", "").replace("\0", "").strip()[:255]

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        return runs(self.course, host.courses_taught(self.request.user), self.search, MOST_RUNS)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # Which courses it lists depends on who asks, so this table is not among the course's exports.
        if file_format := request.GET.get("format"):
            table = exports.scores_by_day(self.runs, "course", "comparable")
            return download(table, file_format, self.course.key, "runs")
        return super().get(request, *args, **kwargs)

    def panels(self) -> list[Panel]:
        return [
            scores.trend(history(self.course)),
            scores.by_unit(self.figures),
            scores.by_cohort(self.figures),
            scores.by_run(self.runs, bool(self.search)),
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        searchable = bool(self.search) or len(self.runs) > MOST_RUNS
        return super().get_context_data(**kwargs) | {"search": self.search, "searchable": searchable}


class Metric(MetricsPage):
    name, title = "metric", _("The paper's metric")

    def panels(self) -> list[Panel]:
        return [
            p(self.figures) for p in (scores.published, scores.published_units, scores.joint, scores.singles)
        ]


class Choices(MetricsPage):
    template_name = "course_metrics/choices.html"
    name, title, shows_figures = "choices", _("Scoring"), False

    @cached_property
    def form(self) -> ChoicesForm:
        return ChoicesForm(self.course, self.request.POST if self.request.method == "POST" else None)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not self.form.is_valid():
            return self.get(request, *args, **kwargs)

        def work() -> Submission:
            self.form.save()
            title = str(_("Scoring %s again") % self.course)
            job = jobs.submit(runner.run_job, title=title, course=self.course, actor=request.user)
            return once.outcome(job, self.url(Overview.name))

        return once.act(request, work)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"form": self.form}


PAGES = (Overview, DropOff, Units, Slides, Paths, WholeCourse, Compare, Metric, Choices)
