"""The tables of the export command."""

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host, registry
from mastery_app.core.errors import InvalidInputError
from mastery_app.presenters.output import spreadsheets, tables
from mastery_app.presenters.output.tables import Table
from mastery_app.rest.base import HEAVY, VIEW_PROGRESS, ApiView, Operation, Page
from mastery_app.rest.shapes import ANY_RECORD, TEXT, list_of, page_of, record
from mastery_app.views.downloads import download


def _withheld(view: ApiView) -> set[str]:
    sees_all = view.has_permission(VIEW_PROGRESS) or host.may_change_rules(view.request.user, view.course)
    return set() if sees_all else registry.tables_for_editors


def _build(view: ApiView, name: str) -> Table:
    if name in _withheld(view):
        raise PermissionDenied
    try:
        return tables.build(name, view.course)
    except InvalidInputError as error:
        raise Http404(*error.problems.values()) from error


class Tables(ApiView):
    @Operation(VIEW_PROGRESS, host.teaches, gives=record({"course": TEXT, "results": list_of(TEXT)}))
    def get(self, request: Request, course: str) -> Response:
        """The names of the tables that the caller may read."""
        names = sorted(tables.builders().keys() - _withheld(self))
        return Response({"course": self.course.key, "results": names})


class TableRows(ApiView):
    @Operation(
        VIEW_PROGRESS, host.teaches, query=Page, gives=page_of(ANY_RECORD, columns=list_of(TEXT)), cost=HEAVY
    )
    def get(self, request: Request, course: str, table: str) -> Response:
        """A page of a table's rows. One from the nightly report is a 409 until there is a report."""
        built = _build(self, table)
        return self.paged(spreadsheets.records(Table(built.columns, self.page(built))), columns=built.columns)


class TableFile(ApiView):
    @Operation(VIEW_PROGRESS, host.teaches, cost=HEAVY)
    def get(self, request: Request, course: str, table: str, ending: str) -> FileResponse:
        """A whole table as a file: csv, json or xlsx."""
        if ending not in (endings := spreadsheets.CONTENT_TYPES):
            raise Http404(_("A table's file ends in one of: %s.") % ", ".join(endings))
        return download(_build(self, table), ending, course, table, for_excel=False)
