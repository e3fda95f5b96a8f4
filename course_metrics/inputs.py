"""What callers hand us, checked before anything is written."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from course_metrics.core.event_types import EventType
from course_metrics.models import AdaptivePath, ExternalQuantity, Slide
from mastery_app.core.errors import InvalidInputError
from mastery_app.inputs import (
    SHARE,
    Between,
    Cleaner,
    OneOf,
    Person,
    clean_key,
    clean_keys,
    clean_name,
    clean_time,
    cleaned,
    each,
    in_seconds,
    optional,
)
from mastery_app.models.fields import now_microseconds

MAX_EVENTS_PER_CALL = 10_000
MAX_UNITS = 500
MAX_SLIDES = 20_000
MAX_QUIZ_ITEMS = 50_000
MAX_VIDEO_SECONDS = 1_000_000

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


class _Amount(Between):
    """A `timedelta` counts as its seconds."""

    def __call__(self, value: object) -> float:
        return super().__call__(in_seconds(value))


def _time_or_now(moment: object) -> int:
    return now_microseconds() if moment is None else clean_time(moment)


def _fields(cleaners: Mapping[str, Cleaner], given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(_("Expected a dict, not %.80r.") % (given,))
    return cleaned(cleaners, given)


def _given_fields(cleaners: Mapping[str, Cleaner], given: object) -> dict[str, Any]:
    return {name: value for name, value in _fields(cleaners, given).items() if value is not None}


# Events

clean_event_type = OneOf(EVENT_TYPES)
_POSITION = optional(_Amount(0, MAX_VIDEO_SECONDS))
_EVENT: dict[str, Cleaner] = {
    "id": clean_key,
    "type": clean_event_type,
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
    return Clicks(**vars(who), events=each("events", click, events, MAX_EVENTS_PER_CALL))


def at_unit(who: Person, **given: object) -> AtUnit:
    return AtUnit(**vars(who), **cleaned({"unit": clean_key, "at": _time_or_now}, given))


# External quantities

_LARGEST_VALUE = sys.float_info.max**0.25  # variances of variances stay finite
_MEASUREMENT: dict[str, Cleaner] = {
    "quantity": clean_key,
    "value": _Amount(0, _LARGEST_VALUE),
    "at": _time_or_now,
}
_QUANTITY = {
    "label": optional(clean_name),
    "category": optional(OneOf(ExternalQuantity.Category.values)),
    "maximum": optional(_Amount(ExternalQuantity.SMALLEST_MAXIMUM, _LARGEST_VALUE)),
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


SLIDE = {
    "key": clean_key,
    "title": optional(clean_name, ""),
    "kind": optional(OneOf(Slide.Kind.values), Slide.Kind.TEXT.value),
    "expected_seconds": optional(_Amount(Slide.SHORTEST, Slide.LONGEST)),
    "url": optional(clean_url),
}
UNIT = {"key": clean_key, "title": optional(clean_name, ""), "slides": lambda raw: raw, "items": clean_keys}


def _slide(given: object) -> dict[str, Any]:
    slide = _fields(SLIDE, given if isinstance(given, Mapping) else {"key": given})
    if not slide["url"]:
        del slide["url"]
    return slide


def _unit(given: object) -> dict[str, Any]:
    unit = _fields(UNIT, given)
    slides = [] if unit["slides"] is None else each("slides", _slide, unit["slides"], MAX_SLIDES)
    return unit | {"slides": slides}


def outline(units: object) -> list[dict[str, Any]]:
    found = each("units", _unit, units, MAX_UNITS)
    lists = {
        "units": ([unit["key"] for unit in found], MAX_UNITS),
        "slides": ([slide["key"] for unit in found for slide in unit["slides"]], MAX_SLIDES),
        "items": ([item for unit in found for item in unit["items"]], MAX_QUIZ_ITEMS),
    }
    for name, (keys, limit) in lists.items():
        if len(keys) > limit:
            raise InvalidInputError({name: _("Expected at most %d of them.") % limit})
        if repeated := [key for key, count in Counter(keys).items() if count > 1]:
            raise InvalidInputError({name: _("The key %.80r stands twice in the outline.") % repeated[0]})
    return found


# Adaptive paths


def _placement(given: object) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise ValueError(_("Expected a dict of grades by unit, not %.80r.") % (given,))
    return {clean_key(unit): SHARE(grade) for unit, grade in given.items()}


_ADAPTIVE_PATH = {
    "diagnostic": optional(clean_key),
    "placement": optional(_placement),
    "basis": optional(OneOf(AdaptivePath.Basis.values)),
    "pass_mark": optional(SHARE),
    "max_repeats": optional(Between(0, 1000, is_whole=True)),
}


def adaptive_path(given: object) -> dict[str, Any]:
    path = AdaptivePath()
    defaults = {"placement": {}, "basis": str(path.basis), "pass_mark": path.pass_mark}
    return dict.fromkeys(_ADAPTIVE_PATH) | defaults | _given_fields(_ADAPTIVE_PATH, given)
