"""Keys, numbers and times as people and spreadsheets spell them. A bad one raises `ValueError`."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo
from hashlib import blake2b

from django.utils.translation import gettext as _

from mastery_app import inputs
from mastery_app.core.times import EPOCH, MICROSECOND, NO_TIME, SECOND
from mastery_app.importers.options import Options
from mastery_app.importers.reading import spelled_times
from mastery_app.models.fields import MAX_KEY_LENGTH, now_microseconds

MISSING = frozenset({"", ".", "-", "--", "–", "—", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N"})
FIRST_TIMESTAMP = 946_684_800  # the year 2000, in seconds. A smaller number counts something else.

_PLACEHOLDERS = MISSING | {"?", "nan", "NaN", "undefined", "unknown", "Unknown", "anonymous", "Anonymous"}
_UNDECODED = re.compile("[\udc80-\udcff]")
_REPLACED = "\N{REPLACEMENT CHARACTER}"
_SERIAL_DAYS = 36_526, 73_051  # a spreadsheet's numbers for the years 2000 to 2099
_SERIAL_OF_1970 = 25_569
_CLOCKS_DIFFER_BY = 600 * SECOND
_WALL_EPOCH = EPOCH.replace(tzinfo=None)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_TIMESTAMP = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}|\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)[ ,T]*(.*)")
_CLOCK = re.compile(
    r"(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?", re.IGNORECASE
)
_LONGEST_TIME = 80


def key(text: str) -> str:
    """Without the spaces around it, and with accents and spaces spelled one way. It may be empty."""
    return inputs.clean_name(_tidied(text))


def optional_key(text: str) -> str:
    """Empty for a mark that stands for a missing value."""
    return "" if (found := key(text)) in MISSING else found


def required_key(text: str) -> str:
    if not (found := key(text)):
        raise ValueError(_("This cell must not be empty."))
    if found in MISSING:
        raise ValueError(_("%r stands for a missing value. Fill it in, or delete these rows.") % found)
    return found


def whole_id(text: str) -> str:
    """A column of ids with a gap in it comes out of pandas as 12.0. It may be empty."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", optional_key(text))


def is_nobody(text: str) -> bool:
    return text.strip() in _PLACEHOLDERS


def learner(text: str) -> str:
    if text.strip() and is_nobody(text):
        problem = _(
            "%r names nobody, and would become one learner made of many. Delete these rows, or map "
            "another column to learner."
        )
        raise ValueError(problem % text.strip())
    return required_key(text)


def decoded(text: str) -> str:
    if not text.isascii() and _UNDECODED.search(text):
        problem = _(
            "This is not UTF-8 text. Save the file as “CSV UTF-8”, or set the option “encoding”. Windows "
            "in Western Europe and the Americas uses cp1252 (--encoding cp1252)."
        )
        raise ValueError(problem)
    return text


def _tidied(text: str) -> str:
    if _REPLACED in decoded(text):
        problem = _("A letter of %.80r was lost in a wrong encoding. Export the file again, as UTF-8.")
        raise ValueError(problem % text)
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def display_name(text: str) -> str:
    """On one line, and cut to fit. Nothing is known by it, so a letter that was lost before may go."""
    return inputs.clean_title(_tidied(text.replace(_REPLACED, "")))


def shortened(text: str) -> str:
    """A key for a name of any length."""
    text = inputs.clean_text(_tidied(text))
    if len(text) <= MAX_KEY_LENGTH:
        return text
    return f"{text[: MAX_KEY_LENGTH - 17]}…{blake2b(text.encode(), digest_size=8).hexdigest()}"


class Numbers:
    """Reads the numbers of one file, which has one decimal mark."""

    def __init__(self, options: Options) -> None:
        self._mark = {"point": ".", "comma": ","}.get(options.decimal)

    @classmethod
    def lenient(cls) -> "Numbers":
        """For telling whether a text is a number at all."""
        return cls(Options(decimal="point"))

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
            raise ValueError(_("Expected a number, not %.80r.") % decoded(text))
        return number

    def whole(self, text: str) -> float:
        """For a column without fractions, where 1.234 and 1,234 leave nothing open."""
        return self(re.sub("[.,]", "", text) if _EITHER_WAY.fullmatch(text.strip()) else text)


def _decimal_mark(text: str) -> str | None:
    text = text.partition("/")[0].strip(" %")
    if text in MISSING or _EITHER_WAY.fullmatch(text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        return grouped[2] or {",": ".", ".": ","}.get(grouped[1])
    return "," if "," in text else "." if "." in text else None


class Times:
    """Reads the times of one file as microseconds. It has one order of day and month."""

    def __init__(self, options: Options) -> None:
        self._options, self._zone = options, options.zone
        self._day_first = {"day-first": True, "month-first": False}.get(options.dates)
        self._seen: Collection[str] = ()
        self._counts_days: bool | None = None
        self._latest = now_microseconds() + _CLOCKS_DIFFER_BY

    def learn(self, texts: Collection[str]) -> None:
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
                if (moment := self._numbered(text)) is None:
                    return NO_TIME
            else:
                moment = self._spelled(decoded(text))
        if moment.tzinfo:
            since = moment - EPOCH
        else:
            since = moment - _WALL_EPOCH - (zone or self._zone).utcoffset(moment)  # type: ignore[operator]
        if 0 <= (microseconds := since // MICROSECOND) <= self._latest:
            return microseconds
        if microseconds < 0:
            raise ValueError(_("Expected a time since the year 1970, not %.80r.") % text)
        problem = _(
            "%.80r lies in the future. Correct it, or set the option “time zone” or “dates”. If the column "
            "only gives the order, map it to “order”."
        )
        raise ValueError(problem % text)

    def _numbered(self, text: str) -> datetime | None:
        """A spreadsheet's days, or a Unix time. A column with both counts from some start of its own."""
        number = float(text.replace(",", "."))
        if number == 0:
            return None
        if self._counts_days is None:
            self._counts_days = number < _SERIAL_DAYS[1]
        if self._counts_days and _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
            return _WALL_EPOCH + timedelta(seconds=round((number - _SERIAL_OF_1970) * 86_400))
        for per_second in () if self._counts_days else (1, 1000, 1_000_000):
            if FIRST_TIMESTAMP <= number / per_second < inputs.LAST_MICROSECOND / 1e6 / 5:
                return EPOCH + round(number * (1_000_000 // per_second)) * MICROSECOND
        problem = _(
            "%.80r is not a date, a spreadsheet's serial date or a Unix time like the column's others. If "
            "the column only gives the order, map it to “order”."
        )
        raise ValueError(problem % text)

    def _spelled(self, text: str) -> datetime:
        try:
            if len(text) > _LONGEST_TIME:
                raise ValueError
            wall, zone = spelled_times.without_zone(text, self._options)
            if date := _DATE.fullmatch(wall):
                year, month, day = (int(date[group]) for group in self._order(date))
                year += 0 if year > 99 else 2000 if year < 70 else 1900
                moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{_clock(date[5])}")
            else:
                moment = spelled_times.with_month_name(wall)
        except spelled_times.UnclearError:
            raise
        except (ValueError, ArithmeticError):
            raise ValueError(_("Expected a time such as 2024-01-31 14:30:00, not %.80r.") % text) from None
        return moment if moment.tzinfo else moment.replace(tzinfo=zone)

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
                    raise spelled_times.UnclearError(problem % date[0])
        return (4, 1, 3) if self._day_first is False else (4, 3, 1)


def _clock(text: str) -> str:
    if not (clock := _CLOCK.fullmatch(text or "0:00")):
        raise ValueError
    hour, rest, half, zone = int(clock[1]), clock[2], clock[3], clock[4] or ""
    if half:
        hour = hour % 12 + 12 * (half.upper() == "PM")
    return f"{hour:02}{rest}{'Z' if zone.isalpha() else zone}"
