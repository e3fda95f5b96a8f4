"""Translation for code that may not import Django. The app hands over Django's catalogue at start-up."""

from collections.abc import Callable
from gettext import NullTranslations
from typing import NamedTuple


class Catalogue(NamedTuple):
    gettext: Callable[[str], str] = NullTranslations().gettext
    ngettext: Callable[[str, str, int], str] = NullTranslations().ngettext
    localize: Callable[[str], str] = str


catalogue = Catalogue()


def gettext(message: str) -> str:
    return catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return catalogue.ngettext(singular, plural, count)


def gettext_noop(message: str) -> str:
    """Mark a label for extraction; whoever shows it translates it."""
    return message


def number(value: float) -> str:
    """A short number with the reader's decimal separator."""
    return catalogue.localize(f"{value:.6f}".rstrip("0").rstrip("."))


def percent(share: float) -> str:
    return gettext("%(number)s%%") % {"number": number(round(100 * share, 1))}
