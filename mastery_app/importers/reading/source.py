"""An open file: unpacked, decoded and held to the limits as it streams."""

import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import IO, Any, TypeVar

from django.utils.translation import gettext as _

from mastery_app import conf
from mastery_app.core.errors import MasteryError
from mastery_app.importers.options import Options
from mastery_app.importers.summary import Summary, printable

MEGABYTE = 1 << 20
MAX_LINE = MEGABYTE  # characters in a line, a row or a JSON record
_HEAD = 2 * MAX_LINE
_BLOCK = 1 << 16

T = TypeVar("T")
OnProgress = Callable[[float], None]  # takes the share done, from 0 to 1


class BadFileError(MasteryError):
    """Rows count from 1 at the top of the file, as in a spreadsheet."""

    def __init__(self, problem: object, row: int | None = None, column: str | None = None) -> None:
        facts = {"problem": problem, "row": row, "column": column}
        if row is not None and column is not None:
            problem = _("Row %(row)d, column “%(column).80s”: %(problem)s") % facts
        elif row is not None:
            problem = _("Row %(row)d: %(problem)s") % facts
        super().__init__(printable(str(problem)))


def parsed(row: int, column: str, parser: Callable[[Any], T], value: Any) -> T:
    """Give a parser's `ValueError` its place in the file."""
    try:
        return parser(value)
    except ValueError as error:
        raise BadFileError(error, row, column) from error


def too_long(row: int) -> BadFileError:
    return BadFileError(_("This row is longer than the limit of %d characters.") % MAX_LINE, row)


def check_unpacked_size(size: int, limit_mb: int) -> None:
    if size > limit_mb * MEGABYTE:
        raise BadFileError(_("Unpacked, the file is larger than the limit of %d MB. Split it.") % limit_mb)


class Source:
    """`file` must be seekable. Each call of `text` or `lines` starts again from the top."""

    def __init__(self, file: IO[bytes], course: str, options: Options, progress: OnProgress) -> None:
        self.file, self.course, self.options, self.progress = file, course, options, progress
        self.summary = Summary()
        self.cache: dict[str, Any] = {}  # for what several formats look at to recognise a file
        self._size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self._magic = file.read(4)

    @property
    def is_workbook(self) -> bool:
        return self._magic == b"PK\x03\x04"

    @cached_property
    def head(self) -> str:
        """The beginning of a text file."""
        if self.is_workbook:
            return ""
        with self.text(quiet=True) as text:
            return text.read(_HEAD)

    @contextmanager
    def text(self, *, quiet: bool = False) -> Iterator[IO[str]]:
        """Bytes that do not decode become lone surrogates, which `cells` refuses wherever we use them."""
        self.file.seek(0)
        unpacked = (
            gzip.GzipFile(fileobj=self.file, mode="rb") if self._magic[:2] == b"\x1f\x8b" else self.file
        )
        stream = io.BufferedReader(
            _Metered(unpacked, lambda: None if quiet else self.report_position()), _BLOCK
        )
        try:
            marked = json.detect_encoding(stream.peek(4))  # by the byte-order mark, or else UTF-8
            encoding = self.options.encoding if self.options.encoding and marked == "utf-8" else marked
            with io.TextIOWrapper(stream, encoding, "surrogateescape") as text:
                yield text
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise BadFileError(_("The gzip file is damaged or cut short (%s).") % error) from error
        except UnicodeError as error:
            raise BadFileError(
                _("The text is damaged, or the option “encoding” is wrong (%s).") % error
            ) from error

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), start=1):
                if len(line) > MAX_LINE:
                    raise too_long(number)
                yield line

    @cached_property
    def digest(self) -> str:
        self.file.seek(0)
        return hashlib.file_digest(self.file, "sha256").hexdigest()  # type: ignore[call-overload]

    def report_position(self) -> None:
        self.progress(self.file.tell() / max(self._size, 1))


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, on_read: Callable[[], None]) -> None:
        self._stream, self._on_read = stream, on_read
        self._size, self._limit_mb = 0, conf.MAX_UNPACKED_MB()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        buffer[: len(block)] = block
        self._size += len(block)
        check_unpacked_size(self._size, self._limit_mb)
        self._on_read()
        return len(block)
