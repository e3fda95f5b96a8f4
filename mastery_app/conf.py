"""Settings. They all live in one `MASTERY` dict, and none is required."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.conf import settings

T = TypeVar("T")

declared: dict[str, "Setting[Any]"] = {}


class Setting(Generic[T]):
    """Call it for its current value. The system checks say `expects` of a value that is not `valid`."""

    def __init__(self, name: str, default: T, expects: str, valid: Callable[[Any], bool]) -> None:
        self.name, self.default, self.expects, self.valid = name, default, expects, valid
        declared[name] = self

    def __call__(self) -> T:
        return getattr(settings, "MASTERY", {}).get(self.name, self.default)


def number(name: str, default: T, low: float, high: float) -> Setting[T]:
    """A whole number unless the default is a float. With a default of None, None is allowed too."""
    kinds, noun = ((int, float), "a number") if isinstance(default, float) else ((int,), "a whole number")
    return Setting(
        name,
        default,
        f"{noun} from {low:,} to {high:,}",
        lambda value: value is default or (type(value) in kinds and low <= value <= high),
    )


def text(name: str, default: str, expects: str) -> Setting[str]:
    return Setting(name, default, expects, lambda value: isinstance(value, str) and bool(value))


def flag(name: str, default: bool) -> Setting[bool]:
    return Setting(name, default, "True or False", lambda value: isinstance(value, bool))


def paths(name: str) -> Setting[list[str]]:
    return Setting(
        name,
        [],
        "a list of dotted paths",
        lambda value: isinstance(value, list | tuple) and all(isinstance(path, str) for path in value),
    )


CRITERIA = paths("CRITERIA")
ANSWER_VALUES = paths("ANSWER_VALUES")
HOST = text("HOST", "mastery_app.host.Host", "the dotted path of a class")
BASE_TEMPLATE = text("BASE_TEMPLATE", "mastery_app/base.html", "the name of a template")
BASE_BLOCK = Setting(
    "BASE_BLOCK", "content", "the name of a block", lambda name: str(name).replace("-", "_").isidentifier()
)
REST_AUTHENTICATION = paths("REST_AUTHENTICATION")
REST_REQUESTS_PER_MINUTE = number("REST_REQUESTS_PER_MINUTE", 6000, 1, 10_000_000)

ANSWER_PRICE = number("ANSWER_PRICE", 0.005, 0, 1)
EARLY_MASTERY_WEIGHT = number("EARLY_MASTERY_WEIGHT", 5.0, 0.1, 100)
TARGET_ACCURACY = number("TARGET_ACCURACY", 0.95, 0.5, 0.999)
FEWEST_ANSWERS = number("FEWEST_ANSWERS", 3, 1, 50)
FIT_FORGETTING = flag("FIT_FORGETTING", False)

ACTIVE_DAYS = number("ACTIVE_DAYS", 14, 1, 3650)
REVIEW = flag("REVIEW", False)
ANSWERS_PER_PART = number("ANSWERS_PER_PART", 500_000, 1, 10_000_000)
MAX_UPLOAD_MB = number("MAX_UPLOAD_MB", 500, 1, 100_000)
MAX_UNPACKED_MB = number("MAX_UNPACKED_MB", 20_000, 1, 10_000_000)
REPORT_RETENTION_DAYS = number("REPORT_RETENTION_DAYS", 30, 1, 36_500)
WORKER_TIMEOUT = number("WORKER_TIMEOUT", 120.0, 1, 1800)
MOST_XLSX_ROWS = 1_048_576  # the format's own limit, for reading and for writing
