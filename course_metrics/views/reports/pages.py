"""The report's pages. They read the last published figures, and never the event log."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from course_metrics.core.metric import RESULTS_ALONE
from course_metrics.services import outlines, rescoring, wording
from course_metrics.services.figures import Figures, history, runs
from course_metrics.views.reports import distributions, journeys, losses, scores
from course_metrics.views.reports.choices import ChoicesForm
from course_metrics.views.reports.panel import Link, Panel
from mastery_app import host
from mastery_app.models import Submission
from mastery_app.presenters.output.tables import Table
from mastery_app.views import once
from mastery_app.views.downloads import Downloads

MOST_FINDINGS = 5
MOST_RUNS = 20
ABSENCES = ("loss", "quiet")  # the kinds of finding about learners who are away


class MetricsPage(Downloads):
    template_name = "course_metrics/report.html"
    tab = "course_metrics:course_report"
    name = ""  # of its URL
    under = ""  # the name of the link that is marked as current, for a page that has none of its own
    needs_outline = False
    shows_figures = True
    for_researchers = False

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.sections)

    def panels(self) -> list[Panel]:
        return []

    def downloads(self) -> dict[str, Callable[[], Table]]:
        return {panel.table: panel.download for panel in self.panels() if panel.rows}

    def url(self, name: str, **query: str) -> str:
        path = reverse(f"course_metrics:{name}", kwargs={"course": self.course.key})
        return f"{path}?{urlencode(query)}" if query else path

    def pick(
        self, parameter: str, options: Mapping[str, str], default: str = ""
    ) -> tuple[str | None, list[Link]]:
        """The option that the address names, or else the default or the first; and a link to each."""
        wanted = (self.request.GET.get(parameter), default, *options)
        kept = {name: self.request.GET[name] for name in ["search"] if name in self.request.GET}
        chosen = next((key for key in wanted if key in options), None)
        return chosen, [
            Link(label, self.url(self.name, **kept, **{parameter: key}), key == chosen)
            for key, label in options.items()
        ]

    def funnel(self) -> Panel:
        panel = journeys.funnel(self.figures)
        panel.actions = [
            Link(str(_("See who has gone quiet or left")), self.url("quiet")),
            Link(str(_("Holidays")), self.url("holidays")),
        ]
        return panel

    def quantities_in(self, table: str) -> dict[str, str]:
        used = {row.get(column) for row in self.figures[table] for column in ("quantity", "other_quantity")}
        return {name: quantity["label"] for name, quantity in self.figures.quantities.items() if name in used}

    def get_title(self) -> str:
        return f"{self.title} · {self.course}"

    def get_template_names(self) -> list[str]:
        if self.shows_figures and self.sections.is_outdated:
            return ["course_metrics/outdated.html"]
        return super().get_template_names()

    def _links(self, *, for_researchers: bool) -> list[Link]:
        return [
            Link(str(page.title), self.url(page.name), page.name in (self.name, self.under))
            for page in PAGES
            if page.for_researchers == for_researchers
            and (self.figures.setup["units"] or not page.needs_outline or page.name == self.name)
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        research = self._links(for_researchers=True)
        return super().get_context_data(**kwargs) | {
            "is_guessed": outlines.is_guessed(self.course),
            "is_outline": self.under == "outline",
            "failures": self.figures["failures"],
            "pages": [
                *self._links(for_researchers=False),
                Link(str(_("Outline")), self.url("outline"), self.under == "outline"),
                Link(str(_("For researchers")), research[0].url, self.for_researchers),
            ],
            "research_pages": research if self.for_researchers else [],
            "panels": [panel for panel in self.panels() if panel.rows or panel.empty],
        }


class Overview(MetricsPage):
    template_name = "course_metrics/overview.html"
    name, title = "course_report", _("Findings")

    def panels(self) -> list[Panel]:
        funnel = self.funnel()
        return [
            funnel if funnel.rows else distributions.cdfs(self.figures, ["grade"], str(_("Grades"))),
            distributions.means(self.figures),
        ]

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        return wording.findings(self.figures)

    def downloads(self) -> dict[str, Callable[[], Table]]:
        headings = {"finding": _("Finding"), "evidence": _("Evidence"), "advice": _("Advice")}
        headings |= {"unit_title": _("Unit"), "slide_title": _("Slide")}
        table = Table(
            [*map(str, headings.values())], [[row[name] for name in headings] for row in self.findings]
        )
        return super().downloads() | ({"findings": lambda: table} if self.findings else {})

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "findings": [
                row | {"url": self._evidence(row), "learners_url": self._learners(row)}
                for row in self.findings[:MOST_FINDINGS]
            ],
            "may_be_holiday": any(row["kind"] in ABSENCES and 2 * row["value"] > 1 for row in self.findings),
            "more_findings": len(self.findings[MOST_FINDINGS:]),
            "checked": wording.checked(self.figures),
            "unjudged": wording.unjudged(self.figures),
            "score": next(iter(self.figures["score"]), None),
            "is_by_results": self.figures.setup.get("balance") == RESULTS_ALONE,
            "has_outline": bool(self.figures.setup["units"]),
        }

    def _learners(self, finding: dict[str, Any]) -> str | None:
        if finding["kind"] not in ABSENCES:
            return None
        return self.url("quiet", unit=self.figures.setup["units"][finding["unit"]]["key"])

    def _evidence(self, finding: dict[str, Any]) -> str:
        if finding["kind"] == "ignored":
            return self.url(Paths.name)
        if finding["kind"] == "hard_quiz":
            return self.url(Units.name, quantity="grade")
        setup = self.figures.setup
        unit = setup["units"][finding["unit"]]["key"]
        if finding["slide_title"]:
            return (
                self.url(Slides.name, unit=unit, slide=setup["slides"][finding["slide"]]["key"]) + "#chosen"
            )
        if finding["kind"] != "quiet" and any(slide["unit"] == finding["unit"] for slide in setup["slides"]):
            return self.url(Slides.name, unit=unit)
        return self.url(DropOff.name)


class DropOff(MetricsPage):
    name, title, needs_outline = "drop_off", _("Drop-off"), True

    def panels(self) -> list[Panel]:
        return [self.funnel()]


class Units(MetricsPage):
    name, title, needs_outline = "units", _("Units"), True

    def panels(self) -> list[Panel]:
        quantity, links = self.pick("quantity", self.quantities_in("boxes"))
        boxes = distributions.boxes(self.figures, quantity)
        boxes.links = links
        return [boxes]


class Slides(MetricsPage):
    name, title, needs_outline = "slides", _("Slides"), True

    def panels(self) -> list[Panel]:
        setup, titles = self.figures.setup, self.figures.unit_titles
        positions = {setup["units"][slide["unit"]]["key"]: slide["unit"] for slide in setup["slides"]}
        key, links = self.pick("unit", {key: titles[position] for key, position in positions.items()})
        slides = journeys.slides(self.figures, positions.get(key), self.request.GET.get("slide"))
        slides.links = links
        return [slides]


class Paths(MetricsPage):
    name, title, needs_outline = "paths", _("Paths"), True

    def panels(self) -> list[Panel]:
        title = str(_("How far paths stray from the recommended one"))
        return [
            journeys.outcomes(self.figures),
            journeys.transitions(self.figures),
            distributions.cdfs(self.figures, ["deviation"], title),
        ]


class Differences(MetricsPage):
    name, title, needs_outline, for_researchers = "differences", _("Differences between units"), True, True

    def panels(self) -> list[Panel]:
        quantity, links = self.pick("quantity", self.quantities_in("tests"))
        tests = distributions.tests(self.figures, quantity)
        tests.links = links
        return [tests]


class WholeCourse(MetricsPage):
    template_name = "course_metrics/whole_course.html"
    name, title, for_researchers = "whole_course", _("Whole course"), True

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
            scores.by_quantity(figures),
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

    def _losses(self, title: Any, table: str, funnels: losses.Funnels) -> Panel:
        names = losses.large_enough(funnels)
        pages = {
            str(n + 1): names[n : n + losses.MOST_COLUMNS] for n in range(0, len(names), losses.MOST_COLUMNS)
        }
        page, links = self.pick(
            table, {key: " – ".join(dict.fromkeys([p[0], p[-1]])) for key, p in pages.items()}
        )
        panel = losses.side_by_side(self.figures, str(title), table, funnels, pages.get(page or "", []))
        panel.links = links
        return panel

    def panels(self) -> list[Panel]:
        return [
            self._losses(
                _("Where each cohort loses people"), "cohort-losses", losses.of_cohorts(self.figures)
            ),
            self._losses(
                _("Where each term loses people"), "term-losses", losses.of_terms(self.figures, self.runs)
            ),
            scores.trend(history(self.course)),
            scores.by_unit(self.figures),
            scores.by_cohort(self.figures),
            scores.by_run(self.runs, bool(self.search)),
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        searchable = bool(self.search) or len(self.runs) > MOST_RUNS
        return super().get_context_data(**kwargs) | {"search": self.search, "searchable": searchable}


class Metric(MetricsPage):
    name, title, for_researchers = "metric", _("The paper's metric"), True

    def panels(self) -> list[Panel]:
        return [
            panel(self.figures)
            for panel in (
                scores.published,
                scores.published_units,
                scores.joint,
                scores.singles,
                journeys.unit_summary,
            )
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
            return once.outcome(rescoring.submit(self.course, request.user), self.url(Overview.name))

        return once.act(request, work)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "form": self.form,
            "score": next(iter(self.figures["score"]), None),
        }


PAGES = (Overview, DropOff, Slides, Units, Paths, Compare, Choices, Differences, WholeCourse, Metric)
