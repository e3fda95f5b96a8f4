"""What someone can tell an import about a file that does not say it itself."""

import io
import math
from dataclasses import dataclass, field
from datetime import tzinfo
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mastery_app import inputs
from mastery_app.core.errors import InvalidInputError

CHOICES = {
    "match": {
        "username": gettext_lazy("By username"),
        "email": gettext_lazy("By email address"),
        "pk": gettext_lazy("By the user's primary key"),
        "class": gettext_lazy("To those enrolled in the course, by username, email address or name"),
        "none": gettext_lazy("Do not link: those with the same name are other people"),
    },
    "dates": {
        "day-first": gettext_lazy("Day first: 31/01/2024"),
        "month-first": gettext_lazy("Month first: 01/31/2024"),
    },
    "overlap": {
        "same": gettext_lazy("The same answers again, perhaps corrected"),
        "new": gettext_lazy("All are new answers"),
    },
    "lists": {
        "any": gettext_lazy("Commas, semicolons and bars separate topics"),
        "semicolons": gettext_lazy("Only semicolons and bars do"),
        "none": gettext_lazy("Each cell is one topic"),
    },
    "decimal": {"point": gettext_lazy("Point: 1,234.5"), "comma": gettext_lazy("Comma: 1.234,5")},
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """An empty value leaves the matter to the file."""

    format: str = ""
    match: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # our name for a column, and the file's
    questions: list[str] = field(default_factory=list)  # columns of a sheet, or ranges such as Q1..Q9
    ignore: list[str] = field(default_factory=list)  # columns
    points: dict[str, float] = field(default_factory=dict)  # what the question in a column is worth
    quiz: str = ""  # tells its questions from those of others with the same headings
    overlap: str = ""  # what rows are that resemble those of an earlier file
    lists: str = ""  # what separates the components in a cell
    component: str = ""  # for answers that name none
    max_score: float | None = None
    skill_model: str = ""
    source_course: str = ""  # which of the courses in a log
    sheet: str = ""
    time_zone: str = ""
    dates: str = ""
    decimal: str = ""
    encoding: str = ""

    def __post_init__(self) -> None:
        cleaners: dict[str, inputs.Cleaner] = {
            "component": inputs.clean_key,
            "quiz": inputs.clean_key,
            "points": lambda points: list(map(_clean_maximum, points.values())),
            "max_score": _clean_maximum,
            "time_zone": _clean_zone,
            "encoding": _clean_encoding,
        }
        given = {name: value for name in cleaners if (value := getattr(self, name)) not in ("", None)}
        inputs.cleaned({name: cleaners[name] for name in given}, given)

    @property
    def zone(self) -> tzinfo:
        """Of the times that name none."""
        return ZoneInfo(self.time_zone) if self.time_zone else timezone.get_default_timezone()


def parse_columns(pairs: list[str]) -> dict[str, str]:
    """From texts like "learner=Student ID"."""
    columns = {}
    for pair in pairs:
        ours, _equals, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and theirs):
            problem = _("Expected our name and the file's, as in learner=Student, not %.80r.") % pair
            raise InvalidInputError({"columns": problem})
        columns[ours.lower()] = theirs
    return columns


def parse_points(pairs: list[str]) -> dict[str, float]:
    """From texts like "Essay=5"."""
    try:
        return {name.strip(): float(points) for name, points in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError:
        raise InvalidInputError({"points": _("Expected a column and its points, as in Essay=5.")}) from None


def _clean_maximum(value: float) -> None:
    if not 0 < value < math.inf:
        raise ValueError(_("Expected a number above 0."))


def _clean_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(_("Expected a time zone such as Europe/Prague, not %.80r.") % name) from None


def _clean_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(_("Expected an encoding such as cp1252 or utf-16, not %.80r.") % name) from None
