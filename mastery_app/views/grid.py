"""The learner-by-component grid, and its downloads."""

from functools import cached_property
from typing import Any

from django.http import Http404, HttpRequest
from django.utils.translation import gettext_lazy as _

from mastery_app.models import Component
from mastery_app.presenters.instructors import grid
from mastery_app.presenters.instructors.grid import Grid
from mastery_app.views.classes import ClassPage
from mastery_app.views.downloads import download
from mastery_app.views.paging import paged

COLUMNS = 8


class GridPage(ClassPage):
    template_name = "mastery_app/instructors/grid.html"
    title = _("Learners")

    @cached_property
    def grid(self) -> Grid:
        asked = self.request.GET
        return grid.Grid(
            self.course,
            self.report,
            search=asked.get("search", ""),
            cohort=asked.get("cohort", ""),
            only_stuck=bool(asked.get("stuck")),
            sort=asked.get("sort") or "name",
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = paged(self.request, self.grid.learner_ids)
        columns = paged(self.request, self.grid.components, COLUMNS, "columns")
        headings = [("name", _("Learner")), ("mastered", _("Mastered"))]
        headings += [(str(component.pk), component) for component in columns.rows]
        return super().get_context_data(**kwargs) | {
            "grid": self.grid,
            "cohorts": list(self.grid.cohorts),
            "page": page,
            "columns": columns,
            "headings": [self._heading(*heading) for heading in headings],
            "rows": self._rows(page.rows, columns.rows),
        }

    def _heading(self, column: str, label: object) -> dict[str, Any]:
        order = {column: "ascending", f"-{column}": "descending"}.get(self.grid.sort)
        return {"label": label, "order": order, "sort": f"-{column}" if order == "ascending" else column}

    def _rows(self, learner_ids: list[int], components: list[Component]) -> list[dict[str, Any]]:
        # A cell's address extends its learner's. Reversing each would take longer than all the queries.
        stem = self.url("learner", learner=0)
        tails = [self.url("standing", learner=0, component=c.key).removeprefix(stem) for c in components]
        rows = []
        for row in self.grid.rows(learner_ids, components):
            url = self.url("learner", learner=row.learner_id)
            cells = [(url + tail, *cell) for tail, cell in zip(tails, row.cells, strict=True)]
            rows.append({"name": row.name, "mastered": row.mastered, "url": url, "cells": cells})
        return rows


class GridDownload(GridPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if kwargs["format"] not in {"csv", "xlsx"}:  # in JSON, components of one name would overwrite another
            raise Http404
        return download(self.grid.table(), kwargs["format"], self.course.key, "learners")
