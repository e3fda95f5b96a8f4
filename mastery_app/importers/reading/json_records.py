"""JSON objects one at a time, however many a file holds."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from mastery_app.importers.reading.source import MAX_LINE, BadFileError, Source, too_long

MAX_DEPTH = 64

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_MORE = r'"more"\s*:\s*(?:"[^"]*"|null)'


def dig(value: Any, *path: str) -> Any:
    """What lies at this path of keys, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    """Empty unless there is a string or a whole number."""
    found = dig(value, *path)
    return str(found) if type(found) in (str, int) else ""


def number_at(value: Any, *path: str) -> float | None:
    """None if there is nothing. Anything else but a number raises `ValueError`."""
    if (found := dig(value, *path)) is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(found, bool) and math.isfinite(number := float(found)):
            return number
    raise ValueError(_("Expected a number, not %.80r.") % (found,))


def decode(text: str, row: int, start: int = 0) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends. Bad JSON raises `ValueError`."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise _too_deep(row) from None
    if text.count("{", start, end) + text.count("[", start, end) > MAX_DEPTH:
        level = [value]
        for _depth in range(MAX_DEPTH):
            inner = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
            level = [child for children in inner for child in children if isinstance(child, dict | list)]
        if level:
            raise _too_deep(row)
    return value, end


def not_json(error: ValueError, row: int) -> BadFileError:
    return BadFileError(_("This is not valid JSON (%s).") % getattr(error, "msg", error), row)


def _too_deep(row: int) -> BadFileError:
    return BadFileError(_("The JSON is nested deeper than the limit of %d levels.") % MAX_DEPTH, row)


def records(source: Source, wrapper: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines, of arrays, or of `{wrapper: [...]}` pages, each with its first line."""
    opening = re.compile(rf'\[|\{{\s*(?:{_MORE}\s*,\s*)?"{wrapper}"\s*:\s*\[')
    closing = {"[": re.compile(r"\]"), "{": re.compile(rf"\]\s*(?:,\s*{_MORE}\s*)?\}}")}
    inside = None
    for row, window in _windows(source):
        text, start = window.text, window.position
        if bracket := (inside or opening).match(text, start):
            inside = None if inside else closing[text[start]]
            window.position = bracket.end()
            continue
        try:
            value, window.position = decode(text, row, start)
        except ValueError as error:
            if len(text) - start > MAX_LINE and text.find("\n", start, start + MAX_LINE) < 0:
                raise too_long(row) from None
            raise not_json(error, row) from None
        if window.position - start > MAX_LINE:
            raise too_long(row)
        if not isinstance(value, dict):
            raise BadFileError(_("Expected a JSON object."), row)
        source.summary.rows += 1
        yield row, value
    if inside:
        raise BadFileError(_("The file is cut short: its list never ends."))


class _Window:
    text = ""
    position = 0


def _windows(source: Source) -> Iterator[tuple[int, _Window]]:
    """A window at the start of each value, with room for the longest. The reader moves its position."""
    window, row, counted, is_last = _Window(), 1, 0, False
    with source.text() as stream:
        while True:
            window.position = _BETWEEN.match(window.text, window.position).end()  # type: ignore[union-attr]
            row += window.text.count("\n", counted, window.position)
            counted = window.position
            if not is_last and len(window.text) - window.position <= MAX_LINE:
                more = stream.read(2 * MAX_LINE)
                window.text, is_last = window.text[window.position :] + more, not more
                window.position = counted = 0
            elif window.position == len(window.text):
                return
            else:
                yield row, window
