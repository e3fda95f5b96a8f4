"""The heat map of learners by topics, and its downloads."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from django.http import Http404, HttpRequest
from django.utils.translation import gettext_lazy as _

from mastery_app.models import Component
from mastery_app.presenters import grades
from mastery_app.presenters.instructors import groups
from mastery_app.presenters.instructors.grid import Grid
from mastery_app.presenters.instructors.roll import Roll
from mastery_app.presenters.instructors.statuses import Status
from mastery_app.presenters.output.tables import Table
from mastery_app.views.classes import ClassPage
from mastery_app.views.paging import paged

COLUMNS, ROWS = 25, 30
LARGEST_UNPAGED = 40  # so that no ordinary class is split
MOST_LEVEL_HEADINGS = 8  # beyond this, the names of topics are turned on their side
MOST_ROOMY_ROWS = 20


class GridPage(ClassPage):
    template_name = "mastery_app/instructors/grid.html"
    title = _("Learners")

    @cached_property
    def grid(self) -> Grid:
        asked = self.request.GET
        group = next((each for each in self.outline.groups if each.key == asked.get("group")), None)
        if asked.get("group") and not group:
            raise Http404
        return Grid(
            Roll(self.course, asked.get("cohort", "")),
            self.outline,
            group,
            search=asked.get("search", ""),
            only_needing_help=bool(asked.get("stuck")),
            sort=asked.get("sort") or "name",
        )

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        return {"learners": self.grid.table}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        grid, learners = self.grid, self.grid.learner_ids
        page = paged(self.request, learners, ROWS if len(learners) > LARGEST_UNPAGED else LARGEST_UNPAGED)
        columns = paged(self.request, groups.shown_in(self.outline, grid.group, COLUMNS), COLUMNS, "columns")
        leading = {"name": _("Learner"), "mastered": _("Mastered")}
        leading |= {"grade": _("Grade")} if grid.grading.weights else {}
        return super().get_context_data(**kwargs) | {
            "grid": grid,
            "roll": grid.roll,
            "above": self.outline.ancestors(grid.group) if grid.group else [],
            "page": page,
            "columns": columns,
            "leading": [self._heading(*each) for each in leading.items()],
            "headings": [self._heading(str(each.pk), each) | self._place(each) for each in columns.rows],
            "rows": self._rows(page.rows, columns.rows),
            "is_wide": len(columns.rows) > MOST_LEVEL_HEADINGS,
            "is_tall": len(page.rows) > MOST_ROOMY_ROWS,
            "statuses": list(Status),
        }

    def _heading(self, column: str, label: object) -> dict[str, Any]:
        order = {column: "ascending", f"-{column}": "descending"}.get(self.grid.sort)
        return {"label": label, "order": order, "sort": f"-{column}" if order == "ascending" else column}

    def _place(self, component: Component) -> dict[str, Any]:
        is_group = self.outline.is_group(component)
        return {"is_group": is_group, "path": self.outline.path(component)}

    def _rows(self, learner_ids: list[int], columns: list[Component]) -> list[dict[str, Any]]:
        # A cell's address extends its learner's. Reversing each would take longer than all the queries.
        stem = self.url("learner", learner=0)
        tails = [self.url("standing", learner=0, component=c.key).removeprefix(stem) for c in columns]
        opened = [self._opening(c) if self.outline.is_group(c) else "" for c in columns]
        rows = []
        for row in self.grid.rows(learner_ids, columns):
            url = self.url("learner", learner=row.learner_id)
            cells = [
                (group or url + tail, cell.look, cell.text, cell.mark)
                for group, tail, cell in zip(opened, tails, row.cells, strict=True)
            ]
            grade = "" if row.grade is None else grades.in_percent(row.grade)
            rows.append(
                {"name": row.name, "mastered": row.mastered, "grade": grade, "url": url, "cells": cells}
            )
        return rows

    def _opening(self, group: Component) -> str:
        query = self.request.GET.copy()
        query["group"] = group.key
        query.pop("columns", None)
        return f"?{query.urlencode()}"


class GridDownload(GridPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self.download("learners", kwargs["format"])
