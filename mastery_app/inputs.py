"""What callers hand us, checked before anything is written."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import update_wrapper
from itertools import islice
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.utils.functional import Promise
from django.utils.translation import gettext as _

from mastery_app.core.errors import InvalidInputError
from mastery_app.models.fields import MAX_KEY_LENGTH, now_microseconds, to_microseconds

MAX_COMPONENTS_PER_ANSWER = 100
MAX_HINTS = 10_000
LAST_MICROSECOND = 32_503_680_000_000_000  # the year 3000
MOST_PROBLEMS = 20

Key = str | int | UUID
Cleaner = Callable[[Any], Any]


def clean_text(value: object) -> str:
    if not isinstance(value, str | Promise):
        raise ValueError(_("Expected text, not %.80r.") % (value,))
    text = str(value)
    if not text.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        raise ValueError(_("Text cannot hold a NUL character or half a surrogate pair."))
    return text


def clean_name(value: object) -> str:
    if len(text := clean_text(value)) > MAX_KEY_LENGTH:
        raise ValueError(
            _("Expected at most %(limit)d characters, not %(length)d.")
            % {"limit": MAX_KEY_LENGTH, "length": len(text)}
        )
    return text


def clean_key(value: object) -> str:
    if type(value) is str and 0 < len(value) <= MAX_KEY_LENGTH and value.isprintable():
        return value  # the usual case, spared the slow checks against abstract classes
    if isinstance(value, Integral | UUID) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str) or not value:
        raise ValueError(_("Expected a key, which is a non-empty string, not %.80r.") % (value,))
    return clean_name(value)


def clean_key_or_blank(value: object) -> str:
    return "" if value == "" else clean_key(value)


def clean_keys(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        values = [values]
    return tuple(dict.fromkeys(map(clean_key, values)))


def clean_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(_("Expected true or false."))
    return value


def clean_user(user: Any) -> Any:
    """The primary key of a user, given the user or the key."""
    model = get_user_model()
    try:
        pk = user.pk if isinstance(user, model) else model._meta.pk.to_python(user)
    except (ValidationError, TypeError):
        pk = None
    if pk is None or hasattr(user, "_meta") != isinstance(user, model) or isinstance(user, bool):
        raise ValueError(_("Expected a saved user or a user's primary key, not %.80r.") % (user,))
    return pk


def clean_time(moment: object) -> int:
    if not isinstance(moment, datetime):
        raise ValueError(_("Expected a datetime, not %.80r.") % (moment,))
    microseconds = to_microseconds(moment)
    if not 0 <= microseconds < LAST_MICROSECOND:
        raise ValueError(_("Expected a time between the years 1970 and 3000, not %s.") % moment)
    return microseconds


def as_number(value: Any) -> float:
    """NaN for whatever is not a number, so that every comparison fails."""
    is_number = isinstance(value, (float, int, Real, Decimal)) or getattr(value, "shape", None) == ()
    try:
        return float(value) if is_number else math.nan
    except (OverflowError, ValueError):
        return math.nan


def as_id(text: str) -> int | None:
    """None for whatever a database could not take as one."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None


def in_seconds(duration: object) -> object:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def clean_duration(value: object) -> float:
    seconds = as_number(in_seconds(value))
    if not 0 <= seconds < math.inf:
        raise ValueError(_("Expected 0 or more seconds, not %.80r.") % (value,))
    return seconds


@dataclass(frozen=True)
class Between:
    low: float
    high: float
    is_whole: bool = False

    def __call__(self, value: object) -> float:
        number = as_number(value)
        if self.low <= number <= self.high and (not self.is_whole or number.is_integer()):
            return int(number) if self.is_whole else number
        if self.is_whole:
            problem = _("Expected a whole number from %(low)d to %(high)d, not %(value).80r.")
        else:
            problem = _("Expected a number from %(low)g to %(high)g, not %(value).80r.")
        raise ValueError(problem % {"low": self.low, "high": self.high, "value": value})


SHARE = Between(0, 1)


@dataclass(frozen=True)
class OneOf:
    choices: Collection[str]

    def __call__(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.choices:
            facts = {"choices": ", ".join(self.choices), "text": value}
            raise ValueError(_("Expected one of %(choices)s, not %(text).80r.") % facts)
        return str(value)


def clean_components(values: object) -> tuple[str, ...]:
    if len(keys := clean_keys(values)) > MAX_COMPONENTS_PER_ANSWER:
        raise ValueError(_("An answer trains at most %d components.") % MAX_COMPONENTS_PER_ANSWER)
    return keys


def clean_title(value: object) -> str:
    """A question's whole text may serve as its name, so a long one is cut and not refused."""
    if value is None:
        return ""
    text = " ".join(clean_text(value).split())
    return text if len(text) <= MAX_KEY_LENGTH else text[: MAX_KEY_LENGTH - 1] + "…"


def clean_titles(values: object) -> dict[str, str]:
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise ValueError(_("Expected a dict of names by key, not %.80r.") % (values,))
    return {clean_key(key): title for key, name in values.items() if (title := clean_title(name))}


def optional(clean: Cleaner, default: object = None) -> Cleaner:
    """The result keeps `clean` as `__wrapped__`, so that it can be described."""
    return update_wrapper(lambda value: default if value is None else clean(value), clean, (), ())


def cleaned(cleaners: Mapping[str, Cleaner], given: Mapping[str, object]) -> dict[str, Any]:
    """Run each cleaner on its argument, and report all problems at once."""
    values = {}
    problems = {name: _("Unknown argument.") for name in given if name not in cleaners}
    for name, clean in cleaners.items():
        try:
            values[name] = clean(given.get(name))
        except ValueError as error:
            problems[name] = str(error)
    if problems:
        raise InvalidInputError(problems)
    return values


def each(name: str, clean: Cleaner, given: object, limit: int) -> list[Any]:
    """Clean a list, and name each problem by its place, as in `units[2].slides[0].key`."""
    if (
        isinstance(given, str | bytes | Mapping)
        or not isinstance(given, Iterable)
        or len(entries := list(islice(given, limit + 1))) > limit
    ):
        raise InvalidInputError({name: _("Expected a list of at most %d.") % limit})
    values = []
    problems: dict[str, str] = {}
    for index, entry in enumerate(entries):
        try:
            values.append(clean(entry))
        except InvalidInputError as error:
            problems |= {f"{name}[{index}].{field}": text for field, text in error.problems.items()}
        except ValueError as error:
            problems[f"{name}[{index}]"] = str(error)
        if len(problems) >= MOST_PROBLEMS:
            break
    if problems:
        raise InvalidInputError(problems)
    return values


def valid_key(name: str, value: object) -> str:
    return cleaned({name: clean_key}, {name: value})[name]


@dataclass(kw_only=True, eq=False)
class Person:
    """Someone in a course, known by a user's primary key, by an outside id (`learner`), or by both."""

    course: str
    user: Any = None
    learner: str | None = None

    @property
    def is_named(self) -> bool:
        return self.user is not None or self.learner is not None


@dataclass(kw_only=True, eq=False)
class GradedAnswer(Person):
    """Times are microseconds. Where `at` or `graded_at` is None, `received_at` stands in."""

    item: str
    score: float
    components: tuple[str, ...] = ()
    key: str | None = None
    at: int | None = None
    graded_at: int | None = None
    response_time: float | None = None
    hints: int = 0
    course_name: str = ""
    item_name: str = ""
    component_names: dict[str, str] = field(default_factory=dict)
    origin: str = ""
    received_at: int = field(default_factory=now_microseconds)

    def __post_init__(self) -> None:
        # A time from a fast clock would outlast a restart, and outrank later answers and grades.
        if self.at is not None:
            self.at = min(self.at, self.received_at)
        if self.graded_at is not None and self.graded_at > self.received_at:
            self.graded_at = None


@dataclass(kw_only=True, eq=False)
class Retraction(Person):
    """Without a user or learner, it is about everyone's answer with that key."""

    key: str
    restore: bool = False


Change = GradedAnswer | Retraction

# What a call takes. The REST API describes its bodies from these.
_PERSON = {"course": clean_key, "user": optional(clean_user), "learner": optional(clean_key)}
RETRACTION = _PERSON | {"key": clean_key}
ANSWER: dict[str, Cleaner] = _PERSON | {
    "item": clean_key,
    "score": SHARE,
    "components": clean_components,
    "key": optional(clean_key),
    "at": optional(clean_time),
    "graded_at": optional(clean_time),
    "response_time": optional(clean_duration),
    "hints": optional(Between(0, MAX_HINTS, is_whole=True), 0),
    "course_name": clean_title,
    "item_name": clean_title,
    "component_names": clean_titles,
}


def person(**given: object) -> Person:
    return Person(**_with_someone(cleaned(_PERSON, given)))


def graded_answer(*, origin: str = "", **given: object) -> GradedAnswer:
    return GradedAnswer(origin=origin, **_with_someone(cleaned(ANSWER, given)))


def retraction(*, restore: bool = False, **given: object) -> Retraction:
    return Retraction(restore=restore, **cleaned(RETRACTION, given))


def data_subject(**given: object) -> dict[str, Any]:
    values = _with_someone(cleaned(_PERSON | {"course": optional(clean_key)}, given))
    if values["learner"] is not None and values["course"] is None:
        raise InvalidInputError(
            {"course": _("Name the course: another may use this outside id for someone else.")}
        )
    return {"user": values["user"], "outside_id": values["learner"], "course": values["course"]}


def _with_someone(values: dict[str, Any]) -> dict[str, Any]:
    if values["user"] is None and values["learner"] is None:
        raise InvalidInputError({"user": _("Give a user, or a learner's outside id as `learner`.")})
    return values
