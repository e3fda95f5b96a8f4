"""What callers hand us, checked before anything is written."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from course_metrics.core.event_types import EventType
from course_metrics.models import AdaptivePath, ExternalQuantity, Slide
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import (
    Cleaner,
    Person,
    as_number,
    clean_key,
    clean_keys,
    clean_name,
    clean_time,
    cleaned,
    in_seconds,
    optional,
)
from mastery_app.models.fields import now_microseconds

MAX_EVENTS_PER_CALL = 10_000
MAX_UNITS = 500
MAX_SLIDES = 20_000
MAX_QUIZ_ITEMS = 50_000
MAX_VIDEO_SECONDS = 1_000_000
_MOST_PROBLEMS = 20

EVENT_TYPES = {kind.name.lower(): kind.value for kind in EventType}
NEEDED_FIELDS: dict[int, str] = {EventType.SLIDE: "slide", EventType.UNIT_ENTER: "unit"}


class Click(NamedTuple):
    """An event as it is stored, except that its slide and unit are still the host's keys."""

    key: int
    at: int
    type: int
    tab: int = 0
    slide: str | None = None
    unit: str | None = None
    position: float | None = None
    seek_to: float | None = None


@dataclass(kw_only=True, eq=False)
class Clicks(Person):
    events: list[Click]


@dataclass(kw_only=True, eq=False)
class AtUnit(Person):
    unit: str
    at: int


@dataclass(kw_only=True, eq=False)
class Measurement(Person):
    quantity: str
    value: float
    at: int


def digest(text: str) -> int:
    """Stands for an event's id. Among a million events of one learner, two clash once in 37 million times."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def tab_number(tab: str | None) -> int:
    """0 for no tab. Other numbers stay exact in JSON."""
    return digest(tab) % (2**53 - 1) + 1 if tab else 0


def between(low: float, high: float) -> Cleaner:
    def clean(value: object) -> float:
        if not low <= (number := as_number(in_seconds(value))) <= high:
            raise ValueError(
                _("Expected a number from %(low)g to %(high)g, not %(value).80r.")
                % {"low": low, "high": high, "value": value}
            )
        return number

    return clean


def one_of(names: Iterable[str]) -> Cleaner:
    names = list(names)

    def clean(value: object) -> str:
        if not isinstance(value, str) or value not in names:
            raise ValueError(
                _("Expected one of %(names)s, not %(value).80r.")
                % {"names": ", ".join(names), "value": value}
            )
        return str(value)

    return clean


def _time_or_now(moment: object) -> int:
    return now_microseconds() if moment is None else clean_time(moment)


def _fields(cleaners: Mapping[str, Cleaner], given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(_("Expected a dict, not %.80r.") % (given,))
    return cleaned(cleaners, given)


def _given_fields(cleaners: Mapping[str, Cleaner], given: object) -> dict[str, Any]:
    return {name: value for name, value in _fields(cleaners, given).items() if value is not None}


def _each(name: str, clean: Cleaner, given: object, limit: int) -> list[Any]:
    """Clean a list, and name each problem by its place, as in `units[2].slides[0].key`."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InvalidInputError({name: _("Expected a list, not %.80r.") % (given,)})
    entries = list(islice(given, limit + 1))
    _require_at_most(name, len(entries), limit)
    values = []
    problems: dict[str, str] = {}
    for index, entry in enumerate(entries):
        try:
            values.append(clean(entry))
        except InvalidInputError as error:
            problems |= {f"{name}[{index}].{field}": text for field, text in error.problems.items()}
        except ValueError as error:
            problems[f"{name}[{index}]"] = str(error)
        if len(problems) >= _MOST_PROBLEMS:
            break
    if problems:
        raise InvalidInputError(problems)
    return values


def _require_at_most(name: str, count: int, limit: int) -> None:
    if count > limit:
        raise InvalidInputError({name: _("Expected at most %d of them.") % limit})


# Events

_POSITION = optional(between(0, MAX_VIDEO_SECONDS))
_EVENT = {
    "id": clean_key,
    "type": one_of(EVENT_TYPES),
    "tab": optional(clean_key),
    "slide": optional(clean_key),
    "unit": optional(clean_key),
    "position": _POSITION,
    "from": _POSITION,
    "to": _POSITION,
}


def click(given: object, clean_at: Cleaner = _time_or_now) -> Click:
    event = _fields(_EVENT | {"at": clean_at}, given)
    kind = EVENT_TYPES[event["type"]]
    if (needed := NEEDED_FIELDS.get(kind)) and not event[needed]:
        raise InvalidInputError({needed: _("An event of the type %r needs one.") % event["type"]})
    position = event["position"] if event["from"] is None else event["from"]
    place = tab_number(event["tab"]), event["slide"], event["unit"]
    return Click(digest(event["id"]), event["at"], kind, *place, position, event["to"])


def clicks(who: Person, events: object) -> Clicks:
    return Clicks(**vars(who), events=_each("events", click, events, MAX_EVENTS_PER_CALL))


def at_unit(who: Person, **given: object) -> AtUnit:
    return AtUnit(**vars(who), **cleaned({"unit": clean_key, "at": _time_or_now}, given))


# External quantities

_LARGEST_VALUE = sys.float_info.max**0.25  # variances of variances stay finite
_MEASUREMENT = {"quantity": clean_key, "value": between(0, _LARGEST_VALUE), "at": _time_or_now}
_QUANTITY = {
    "label": optional(clean_name),
    "category": optional(one_of(ExternalQuantity.Category.values)),
    "maximum": optional(between(ExternalQuantity.SMALLEST_MAXIMUM, _LARGEST_VALUE)),
}


def measurement(who: Person, **given: object) -> Measurement:
    return Measurement(**vars(who), **cleaned(_MEASUREMENT, given))


def quantity(given: object) -> dict[str, Any]:
    return _given_fields(_QUANTITY, given)


# Outlines


def clean_url(value: object) -> str:
    """Nothing that a click would run, such as `javascript:`."""
    is_text = isinstance(value, str) and value.isprintable() and len(value) <= Slide.LONGEST_URL
    if not (is_text and re.fullmatch(r"((https?://[^/\s]|/(?![/\\]))\S*)?", str(value))):
        raise ValueError(
            _("Expected an address that starts with https://, http:// or /, not %.80r.") % (value,)
        )
    return str(value)


_SLIDE = {
    "key": clean_key,
    "title": optional(clean_name),
    "kind": optional(one_of(Slide.Kind.values)),
    "expected_seconds": optional(between(Slide.SHORTEST, Slide.LONGEST)),
    "url": optional(clean_url),
}
_UNIT = {"key": clean_key, "title": optional(clean_name), "slides": lambda raw: raw, "items": clean_keys}


def _slide(given: object) -> dict[str, Any]:
    slide = _fields(_SLIDE, given if isinstance(given, Mapping) else {"key": given})
    if not slide["url"]:
        del slide["url"]
    return slide | {"title": slide["title"] or "", "kind": slide["kind"] or Slide.Kind.TEXT.value}


def _unit(given: object) -> dict[str, Any]:
    unit = _fields(_UNIT, given)
    slides = [] if unit["slides"] is None else _each("slides", _slide, unit["slides"], MAX_SLIDES)
    return unit | {"title": unit["title"] or "", "slides": slides}


def outline(units: object) -> list[dict[str, Any]]:
    found = _each("units", _unit, units, MAX_UNITS)
    lists = {
        "units": ([unit["key"] for unit in found], MAX_UNITS),
        "slides": ([slide["key"] for unit in found for slide in unit["slides"]], MAX_SLIDES),
        "items": ([item for unit in found for item in unit["items"]], MAX_QUIZ_ITEMS),
    }
    for name, (keys, limit) in lists.items():
        _require_at_most(name, len(keys), limit)
        if repeated := [key for key, count in Counter(keys).items() if count > 1]:
            raise InvalidInputError({name: _("The key %.80r stands twice in the outline.") % repeated[0]})
    return found


# Adaptive paths

_SHARE = between(0, 1)


def _placement(given: object) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise ValueError(_("Expected a dict of grades by unit, not %.80r.") % (given,))
    return {clean_key(unit): _SHARE(grade) for unit, grade in given.items()}


def _repeats(value: object) -> int:
    if not (number := between(0, 1000)(value)).is_integer():
        raise ValueError(_("Expected a whole number, not %.80r.") % (value,))
    return int(number)


_ADAPTIVE_PATH = {
    "diagnostic": optional(clean_key),
    "placement": optional(_placement),
    "basis": optional(one_of(AdaptivePath.Basis.values)),
    "pass_mark": optional(_SHARE),
    "max_repeats": optional(_repeats),
}


def adaptive_path(given: object) -> dict[str, Any]:
    path = AdaptivePath()
    defaults = {"placement": {}, "basis": str(path.basis), "pass_mark": path.pass_mark}
    return dict.fromkeys(_ADAPTIVE_PATH) | defaults | _given_fields(_ADAPTIVE_PATH, given)
