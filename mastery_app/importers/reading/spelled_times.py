"""Times with words in them: the names of months, in any language that Django knows, and of time zones."""

import gettext
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path

from dateutil import parser as date_parser
from django.conf import locale, settings
from django.utils import translation
from django.utils.translation import gettext as _

from mastery_app.core.times import EPOCH
from mastery_app.importers.options import Options

_MONTHS = "January February March April May June July August September October November December"
_HALVES = "AM PM"
_ENGLISH = date_parser.parserinfo()
# Hours from UTC. CST, IST, BST and AST each name several zones.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
_ZONES |= {"AKST": -9, "AKDT": -8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_OFFSET = re.compile(r" ?(?:GMT|UTC) ?([+-])(\d\d?)(?::?([0-5]\d))?(?: \(.*\))?$", re.IGNORECASE)
_ABBREVIATION = re.compile(r" (?![AP]M$)([A-Z]{3,5})$")
_HALF_OF_DAY = re.compile(r"(?<=\d) ?([ap])\. ?m\.", re.IGNORECASE)
_IDEOGRAPHS = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일](?: ?\(.\))?")
_WORD = re.compile(r"[^\d\s.,:/+-]{2,}")
_LAST_WORD = re.compile(r"(?<=:\d\d) ([^\d\s]+)$")
_WORD_AFTER_CLOCK = re.compile(r":\d\d ?(?!(?:[AP]M|Uhr|hs?)$)[^\W\d]", re.IGNORECASE)
_CLOCK_WITH_A_POINT = re.compile(r"(?<=[ ,])(\d\d?)[.h](\d\d)$")


class UnclearError(ValueError):
    """It is a time, but the file does not say which."""


def without_zone(text: str, options: Options) -> tuple[str, tzinfo | None]:
    """Takes off a zone such as GMT+1, which dateutil would read with the opposite sign, or EST."""
    text, zone = _IDEOGRAPHS.sub(r"\1-\2-\3", _HALF_OF_DAY.sub(r" \1m", text.replace("−", "-"))), None
    if offset := _OFFSET.search(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        text, zone = text[: offset.start()], timezone(-ahead if offset[1] == "-" else ahead)
    elif (named := _ABBREVIATION.search(text)) and not _ENGLISH.month(named[1]):
        text, zone = text[: named.start()], _named_zone(named[1], options)
    if (word := _LAST_WORD.search(text)) and word[1].upper() not in ("AM", "PM"):
        halves = set(_in_any_language(_HALVES).get(word[1].casefold().rstrip("."), {}).values())
        text = text[: word.start()] + f" {halves.pop()}" if len(halves) == 1 else text
    return text, zone


def _named_zone(name: str, options: Options) -> timezone | None:
    seasons = (datetime(2024, month, 1, tzinfo=options.zone) for month in (1, 7))
    known = {name: timedelta(hours=hours) for name, hours in _ZONES.items()}
    known |= {str(season.tzname()): season.utcoffset() or timedelta() for season in seasons}
    if name not in known and not options.time_zone:
        raise UnclearError(_("%s may be one of several time zones. Set the option “time zone”.") % name)
    return timezone(known[name]) if name in known else None


def with_month_name(text: str) -> datetime:
    text = _CLOCK_WITH_A_POINT.sub(r"\1:\2", text)
    if any(map(_ENGLISH.month, _WORD.findall(text))):
        with suppress(ValueError):
            return _whole(text)
    return _whole(_in_english(text))


def _whole(text: str) -> datetime:
    # The parser fills in what is missing, so a whole date is one that two different defaults agree on.
    defaults = (EPOCH.replace(n, n, n, tzinfo=None) for n in (1, 3))
    first, second = (date_parser.parse(text, default=day, tzinfos=_offset) for day in defaults)
    if first != second:
        raise ValueError
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError
    return seconds


def _in_english(text: str) -> str:
    """The month's name is the last that might be one, since a weekday's can look like one. Other words go."""
    names = [word for word in _WORD.findall(text) if word.casefold() in _in_any_language(_MONTHS)]
    if not names or _WORD_AFTER_CLOCK.search(text):  # it may mean “in the afternoon”
        raise ValueError
    by_language = _in_any_language(_MONTHS)[names[-1].casefold()]
    if len(months := set(by_language.values())) > 1:
        ours = (
            str(language).split("-")[0] for language in (translation.get_language(), settings.LANGUAGE_CODE)
        )
        months = {by_language[language] for language in ours if language in by_language}
    if len(months) != 1:
        raise UnclearError(_("%r names different months in different languages. Use numbers.") % names[-1])
    english = {names[-1]: months.pop(), "AM": "AM", "PM": "PM", "am": "AM", "pm": "PM"}
    return re.sub(r"\.(?=\s|$)", "", _WORD.sub(lambda word: english.get(word[0], ""), text))


@cache
def _in_any_language(english: str) -> dict[str, dict[str, str]]:
    """For each translation of one of these words, which of them it is, by language."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in Path(locale.__file__).parent.glob("*/LC_MESSAGES/django.mo"):
        with path.open("rb") as file:
            words = gettext.GNUTranslations(file)
        for word in english.split():
            for name in (
                words.gettext(word),
                words.pgettext("alt. month", word),
                words.gettext(word[:3].lower()),
            ):
                found[name.casefold().rstrip(".")][path.parts[-3]] = word
    return dict(found)
