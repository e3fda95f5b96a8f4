"""Tables as files."""

from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import FileResponse, Http404, HttpRequest
from django.utils.text import slugify

from mastery_app.core.errors import MasteryError
from mastery_app.presenters.output import spreadsheets, tables
from mastery_app.presenters.output.tables import Table
from mastery_app.views.base import CoursePage

_BYTES_IN_MEMORY = 8 << 20


def download(table: Table, file_format: str, *name: str) -> FileResponse:
    if file_format not in spreadsheets.CONTENT_TYPES:
        raise Http404
    file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (the response closes it)
    spreadsheets.write(table, file_format, file)
    file.seek(0)
    return FileResponse(
        file,
        as_attachment=True,
        filename=f"{slugify('-'.join(name), allow_unicode=True)[-100:]}.{file_format}",
        content_type=spreadsheets.CONTENT_TYPES[file_format],
    )


class TableDownload(CoursePage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            table = tables.build(kwargs["table"], self.course)
            return download(table, kwargs["format"], self.course.key, kwargs["table"])
        except MasteryError as error:
            raise Http404(str(error)) from error
