"""Keys, numbers and times as people and spreadsheets spell them. A bad one raises `ValueError`."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, tzinfo
from hashlib import blake2b

from dateutil import parser as date_parser
from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.core.times import EPOCH, MICROSECOND, NO_TIME
from mastery_app.importers.options import Options
from mastery_app.models.fields import MAX_KEY_LENGTH

MISSING = frozenset({"", ".", "-", "NA", "N/A", "n/a", "NULL", "null", "None", "\\N"})
FIRST_TIMESTAMP = 315_532_800  # 1980, in seconds. A smaller number counts something else.

_WALL_EPOCH = EPOCH.replace(tzinfo=None)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_TIMESTAMP = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}|\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)[ ,T]*(.*)")
_CLOCK = re.compile(
    r"(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d:?\d\d)?", re.IGNORECASE
)
_LONGEST_TIME = 80


def key(text: str) -> str:
    """Without the spaces around it, and with accents and spaces spelled one way. It may be empty."""
    return inputs.clean_name(_tidied(text))


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def shortened(text: str) -> str:
    """A key for a name of any length."""
    text = _tidied(inputs.clean_text(text))
    if len(text) <= MAX_KEY_LENGTH:
        return text
    return f"{text[: MAX_KEY_LENGTH - 17]}…{blake2b(text.encode(), digest_size=8).hexdigest()}"


class Numbers:
    """Reads the numbers of one file, which has one decimal mark."""

    def __init__(self, options: Options) -> None:
        self._mark = {"point": ".", "comma": ","}.get(options.decimal)

    def learn(self, texts: Iterable[str]) -> None:
        """Look for a number that gives the decimal mark away."""
        if self._mark is None:
            self._mark = next(filter(None, map(_decimal_mark, texts)), None)

    def __call__(self, text: str) -> float:
        """NaN for a missing value."""
        plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
        if plain in MISSING:
            return math.nan
        if _EITHER_WAY.fullmatch(plain):
            if self._mark is None and "," in plain:
                problem = _("In %r the comma may mark decimals or thousands. Set the option “decimal”.")
                raise ValueError(problem % plain)
            plain = plain.replace("." if self._mark == "," else ",", "")
        elif grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        plain = plain.replace(",", ".")
        if len(plain) > _LONGEST_TIME or not _NUMBER.fullmatch(plain) or math.isinf(number := float(plain)):
            raise ValueError(_("Expected a number, not %.80r.") % text)
        return number

    def whole(self, text: str) -> float:
        """For a column without fractions, where 1.234 and 1,234 leave nothing open."""
        return self(re.sub("[.,]", "", text) if _EITHER_WAY.fullmatch(text.strip()) else text)


def _decimal_mark(text: str) -> str | None:
    text = text.strip()
    if text in MISSING or _EITHER_WAY.fullmatch(text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        return grouped[2] or {",": ".", ".": ","}.get(grouped[1])
    return "," if "," in text else "." if "." in text else None


class Times:
    """Reads the times of one file as microseconds. It has one order of day and month."""

    def __init__(self, options: Options) -> None:
        self._zone = options.zone
        self._day_first = {"day-first": True, "month-first": False}.get(options.dates)
        self._seen: Iterable[str] = ()

    def learn(self, texts: Iterable[str]) -> None:
        """Should a date leave the order of day and month open, one of these may settle it."""
        self._seen = texts

    def __call__(self, text: str, zone: tzinfo | None = None) -> int:
        """NO_TIME for a missing value or a 0."""
        try:
            moment = datetime.fromisoformat(text) if text[4:5] == "-" else None
        except ValueError:
            moment = None
        if moment is None:
            text = unicodedata.normalize("NFKC", text).strip()
            if text in MISSING:
                return NO_TIME
            if _TIMESTAMP.fullmatch(text):
                return _from_timestamp(text)
            moment = self._spelled(text)
        if moment.tzinfo:
            since = moment - EPOCH
        else:
            since = moment - _WALL_EPOCH - (zone or self._zone).utcoffset(moment)  # type: ignore[operator]
        if 0 <= (microseconds := since // MICROSECOND) < inputs.LAST_MICROSECOND:
            return microseconds
        raise ValueError(_("Expected a time between the years 1970 and 3000, not %.80r.") % text)

    def _spelled(self, text: str) -> datetime:
        date = _DATE.fullmatch(text)
        order = self._order(date) if date else ()
        try:
            if not date:
                return _with_month_name(text)
            year, month, day = (int(date[group]) for group in order)
            year += 0 if year > 99 else 2000 if year < 70 else 1900
            return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{_clock(date[5])}")
        except (ValueError, ArithmeticError):
            raise ValueError(_("Expected a time such as 2024-01-31 14:30:00, not %.80r.") % text) from None

    def _order(self, date: re.Match[str]) -> tuple[int, int, int]:
        """The groups that hold the year, the month and the day."""
        if len(date[1]) == 4:
            return 1, 3, 4
        if self._day_first is None and date[2] != ".":
            others = (_DATE.fullmatch(text.strip()) for text in self._seen)
            for other in (date, *filter(None, others)):
                if len(other[1]) < 4 and max(int(other[1]), int(other[3])) > 12:
                    self._day_first = int(other[1]) > 12
                    break
            else:
                self._seen = ()
                if int(date[1]) != int(date[3]):
                    problem = _("In %.80r the day or the month may come first. Set the option “dates”.")
                    raise ValueError(problem % date[0])
        return (4, 1, 3) if self._day_first is False else (4, 3, 1)


def _clock(text: str) -> str:
    if not (clock := _CLOCK.fullmatch(text or "0:00")):
        raise ValueError
    hour, rest, half, zone = int(clock[1]), clock[2], clock[3], clock[4] or ""
    if half:
        hour = hour % 12 + 12 * (half.upper() == "PM")
    return f"{hour:02}{rest}{'Z' if zone.isalpha() else zone}"


def _with_month_name(text: str) -> datetime:
    if len(text) > _LONGEST_TIME:
        raise ValueError
    # The parser fills in what is missing, so a whole date is one that two different defaults agree on.
    first, second = (
        date_parser.parse(text, default=_WALL_EPOCH.replace(n, n, n), tzinfos=_offset) for n in (1, 3)
    )
    if first != second or not re.search("[A-Za-z]{3}", text):
        raise ValueError
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError  # an abbreviation such as CST names several zones
    return seconds


def _from_timestamp(text: str) -> int:
    number = float(text.replace(",", "."))
    if number == 0:
        return NO_TIME
    for per_second in (1, 1000, 1_000_000):
        if FIRST_TIMESTAMP <= number / per_second < inputs.LAST_MICROSECOND / 1e6 / 5:
            return round(number * (1_000_000 // per_second))
    raise ValueError(
        _(
            "%.80r is neither a date nor a Unix time. If it is a spreadsheet's serial number, format the "
            "column as dates. If it only gives the order, map the column to “order”."
        )
        % text
    )
