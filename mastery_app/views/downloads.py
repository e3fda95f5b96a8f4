"""Tables as files."""

from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import FileResponse, Http404, HttpRequest
from django.utils.text import slugify

from mastery_app import registry
from mastery_app.core.errors import MasteryError
from mastery_app.presenters.output import spreadsheets, tables
from mastery_app.presenters.output.tables import Table
from mastery_app.views.base import CoursePage

_BYTES_IN_MEMORY = 8 << 20


def download(table: Table, file_format: str, *name: str, for_excel: bool = True) -> FileResponse:
    """Excel reads a CSV file as UTF-8 only if it starts with a byte order mark, which programs trip over."""
    if file_format not in spreadsheets.CONTENT_TYPES:
        raise Http404
    file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (the response closes it)
    if for_excel and file_format == "csv":
        file.write(BOM_UTF8)
    spreadsheets.write(table, file_format, file)
    file.seek(0)
    return FileResponse(
        file,
        as_attachment=True,
        filename=f"{slugify('-'.join(name), allow_unicode=True)[-100:]}.{file_format}",
        content_type=spreadsheets.CONTENT_TYPES[file_format],
    )


class Downloads(CoursePage):
    """A page whose tables can be saved as they are shown: at its own address, with `?download=name.csv`."""

    def downloads(self) -> Mapping[str, Callable[[], Table]]:
        """By the name that `_downloads.html` is given as `shown`."""
        return {}

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if "download" not in request.GET:
            return super().get(request, *args, **kwargs)
        name, _dot, file_format = request.GET["download"].rpartition(".")
        return self.download(name, file_format)

    def download(self, name: str, file_format: str) -> FileResponse:
        # In JSON, one heading would overwrite another of the same name.
        if file_format not in {"csv", "xlsx"} or not (build := self.downloads().get(name)):
            raise Http404
        try:
            return download(build(), file_format, self.course.key, self.kwargs.get("component", ""), name)
        except MasteryError as error:
            raise Http404(str(error)) from error


class TableDownload(CoursePage):
    def is_allowed(self) -> bool:
        return (
            self.may_change if self.kwargs["table"] in registry.tables_for_editors else super().is_allowed()
        )

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            table = tables.build(kwargs["table"], self.course)
            return download(table, kwargs["format"], self.course.key, kwargs["table"])
        except MasteryError as error:
            raise Http404(str(error)) from error
