"""Read a report's tables, with names in place of the positions that it stores."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext

from course_metrics.core.journeys import AT_QUIZ
from course_metrics.core.quantities import BUILT_IN, EXTERNAL
from course_metrics.core.tables import NOWHERE, Row
from course_metrics.models import NightlyScore
from mastery_app.models import Course, Report, Section
from mastery_app.nightly.reports import Sections, outdated_courses

FIGURES, SETUP = "metrics", "metrics-setup"
SCORE = ("learners", "score", "low", "high", "efficacy", "consistency")


class Figures:
    """Before the first report, every table is empty."""

    def __init__(self, sections: Sections) -> None:
        self._sections = sections
        self._tables: dict[str, list[Row]] = {}

    def __getitem__(self, name: str) -> list[Row]:
        if name not in self._tables:
            # Of two tables with one name, this gives the later.
            self._tables[name] = _current(name, self._sections.all(FIGURES, [name]).get(name, []))
        return self._tables[name]

    @cached_property
    def setup(self) -> dict[str, Any]:
        return dict(self._sections.get(SETUP, default={"units": [], "slides": []}))

    @cached_property
    def quantities(self) -> dict[str, Row]:
        """By name. No two labels are alike."""
        declared = self["quantities"]
        labels = [quantity_label(q["name"], q["label"]) for q in declared]
        unique = _distinct(labels, [q["name"] for q in declared])
        return {
            q["name"]: q | {"label": label, "help": _help(q)}
            for q, label in zip(declared, unique, strict=True)
        }

    @cached_property
    def unit_titles(self) -> list[str]:
        units = self.setup["units"]
        return _distinct([unit["title"] for unit in units], [unit["key"] for unit in units])

    @cached_property
    def slide_numbers(self) -> list[int]:
        """Each slide's number within its unit, from 1."""
        seen: Counter[int] = Counter()
        numbers = []
        for slide in self.setup["slides"]:
            seen[slide["unit"]] += 1
            numbers.append(seen[slide["unit"]])
        return numbers

    def titled(self, rows: Iterable[Row]) -> list[Row]:
        """For pages: each unit and quantity gains a `…_title`, and a quantity the `kind` of its values."""
        titled = [dict(row) for row in rows]
        for row in titled:
            for name in row.keys() & {"unit", "other_unit"}:
                row[f"{name}_title"] = "" if row[name] == NOWHERE else self.unit_titles[row[name]]
            for name in row.keys() & {"quantity", "other_quantity"}:
                row[f"{name}_title"] = self.quantities[row[name]]["label"]
            if "quantity" in row:
                row["kind"] = self.quantities[row["quantity"]]["kind"]
        return titled

    def keyed(self, rows: Iterable[Row]) -> list[Row]:
        """For exports: units and slides by the host's keys."""
        places = {"unit": "units", "other_unit": "units", "slide": "slides"}
        return [
            row
            | {
                name: None if row[name] == NOWHERE else self.setup[places[name]][row[name]]["key"]
                for name in row.keys() & places
            }
            for row in rows
        ]

    def slides(self) -> list[Row]:
        left = {row["stop"]: row["left"] for row in self["stops"]}
        return [
            row
            | {"number": number, "title": slide["title"] or slide["key"], "left": left.get(row["slide"], 0)}
            for row, slide, number in zip(
                self["slides"], self.setup["slides"], self.slide_numbers, strict=True
            )
        ]

    def means(self) -> list[Row]:
        """The class's mean of each quantity, in the quantity's own unit."""
        return self.titled(row for row in self["overall"] if not row["by_recommended"])

    def left_at_quiz(self, unit: int) -> int:
        return sum(row["left"] for row in self["stops"] if (row["unit"], row["stop"]) == (unit, AT_QUIZ))

    def unit_summary(self) -> list[Row]:
        """The paper's Table 1, with a row for each unit."""
        singles = {(row["unit"], row["quantity"]): row for row in self["singles"]}
        return [
            row
            | {
                f"{figure}_{quantity}": singles.get((row["unit"], quantity), {}).get(figure)
                for figure in ("mean", "metric")
                for quantity in ("time_spent", "engagement", "completion")
            }
            for row in self["funnel"]
        ]


def _current(name: str, rows: list[Row]) -> list[Row]:
    """A report from an older version judged everyone who had reached a unit."""
    if name != "funnel":
        return rows
    return [
        {
            "judged": row["reached"],
            "judged_left": row["left"],
            "done": row["reached"],
            "estimate": row["lost"],
        }
        | row
        for row in rows
    ]


def _help(quantity: Row) -> str:
    text = quantity.get("help") or next((kind.help for kind in BUILT_IN if kind.name == quantity["name"]), "")
    return text and gettext(text)


def quantity_label(name: str, label: str) -> str:
    """Translated, unless the host wrote it."""
    return (label or name.removeprefix(EXTERNAL)) if name.startswith(EXTERNAL) else gettext(label)


def _distinct(names: list[str], keys: list[str]) -> list[str]:
    # A chart would merge two bars of one name.
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({key})" for name, key in zip(names, keys, strict=True)]


def history(course: Course) -> list[Row]:
    """Oldest first. `period` goes up whenever the score began to rest on other quantities or choices."""
    rows: list[Any] = list(course.nightly_scores.order_by("day").values("day", "basis", *SCORE))
    for before, row in zip([None, *rows], rows, strict=False):
        row["period"] = before["period"] + (before["basis"] != row["basis"]) if before else 1
    return rows


def runs(course: Course, others: QuerySet[Course], search: str, limit: int) -> list[Row]:
    """The latest score of this course, and then of the newest others that have one. None is outdated."""
    standing = NightlyScore.objects.exclude(course__in=outdated_courses())
    others = others.filter(Q(name__icontains=search) | Q(key__icontains=search))
    newest = standing.filter(course=OuterRef("pk")).order_by("-day").values("pk")[:1]
    scored = others.exclude(pk=course.pk).annotate(latest=Subquery(newest)).filter(latest__isnull=False)
    ids = list(scored.order_by("-pk").values_list("latest", flat=True)[:limit])
    own = list(standing.filter(course=course).select_related("course").order_by("-day")[:1])
    scores = [*own, *NightlyScore.objects.filter(pk__in=ids).select_related("course").order_by("-course_id")]
    titles = _distinct([str(score.course) for score in scores], [score.course.key for score in scores])
    details = _last_reported([score.course_id for score in scores])
    return [
        {
            "course": score.course.key,
            "title": title,
            **details[score.course_id],
            "day": score.day,
            "is_own": score in own,
            "comparable": score.basis == own[0].basis if own else None,
        }
        | {name: getattr(score, name) for name in SCORE}
        for score, title in zip(scores, titles, strict=True)
    ]


def _last_reported(courses: list[int]) -> dict[int, Row]:
    """Each course's mean grade, and its funnel with the units' keys and titles."""
    published = Report.objects.filter(course__in=courses, status=Report.Status.PUBLISHED)
    newest = published.order_by().values("course").annotate(last=Max("pk")).values_list("last", flat=True)
    sections = Section.objects.filter(result__reports__in=list(newest)).order_by("pk")
    units = dict(sections.filter(name=SETUP).values_list("result__course", "data__units"))
    chosen = sections.filter(name=FIGURES, key__in=["funnel", "overall"])
    tables = {
        (pk, name): _current(name, rows or [])
        for pk, name, rows in chosen.values_list("result__course", "key", "data")
    }
    return {
        pk: {
            "grade": next(
                (r["mean"] for r in tables.get((pk, "overall"), []) if r["quantity"] == "grade"), None
            ),
            "funnel": [
                row | {"key": unit["key"], "unit_title": unit["title"]}
                for row, unit in zip(tables.get((pk, "funnel"), []), units.get(pk, []), strict=False)
            ],
        }
        for pk in courses
    }
