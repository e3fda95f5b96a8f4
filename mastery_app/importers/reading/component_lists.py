"""The components in one cell."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from warnings import catch_warnings

from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.importers.reading import cells
from mastery_app.importers.reading.source import Source
from mastery_app.models import Component

SEPARATOR = "~~"
JOINED_IDS = re.compile(r"\d+(_\d+)+")
_SEPARATORS = {"any": "[;,|\n]", "semicolons": "[;|\n]"}
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)", re.DOTALL)
_LONGEST_LIST = 5000  # characters


def distinct(keys: Iterable[str]) -> tuple[str, ...]:
    return inputs.clean_components(sorted(filter(None, keys)))


def listed(source: Source, text: str) -> tuple[str, ...]:
    """`~~` and a program's list say what they mean. A comma may as well be part of a name."""
    text, said = text.strip(), source.options.lists
    if SEPARATOR in text or said == "none":
        parts = text.split(SEPARATOR)
    elif (literal := _literal(text)) is not None:
        parts = literal
    elif JOINED_IDS.fullmatch(text) and said == "any":
        parts = text.split("_")
    elif said:
        parts = re.split(_SEPARATORS[said], text[1:-1] if _BRACKETED.fullmatch(text) else text)
    else:
        parts = [text]
        if (re.search(_SEPARATORS["any"], text) or JOINED_IDS.fullmatch(text)) and not _is_known(
            source, text
        ):
            problem = _(
                "%.80r may be one component or several. Set the option “lists” to split at every "
                "separator (--lists any), to spare commas (--lists semicolons), or to keep it whole "
                "(--lists none)."
            )
            raise ValueError(problem % text)
    return distinct(map(cells.optional_key, parts))


def _literal(text: str) -> list[str] | None:
    if len(text) <= _LONGEST_LIST and _BRACKETED.fullmatch(cells.decoded(text)):
        with (
            suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
            catch_warnings(action="ignore"),
        ):
            values = ast.literal_eval(text)
            if isinstance(values, list | tuple | set) and all(type(value) in (int, str) for value in values):
                return list(map(str, values))
    return None


def _is_known(source: Source, text: str) -> bool:
    """The course has a component of this very name."""
    if "components" not in source.cache:
        source.cache["components"] = set(
            Component.objects.filter(course__key=source.course).values_list("key", flat=True)
        )
    return cells.key(text) in source.cache["components"]
