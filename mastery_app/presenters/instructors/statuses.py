"""The one word that instructors see for a learner and a component, on a page or in a spreadsheet."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from functools import cache
from typing import NamedTuple

from django.db.models import TextChoices
from django.utils import formats, timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.mastery import Source
from mastery_app.core.practice import Pair
from mastery_app.nightly.open_alerts import active_since
from mastery_app.progress import ProgressInfo


class Status(TextChoices):
    STUCK = "stuck", _("Stuck")
    STOPPED = "stopped", _("Stopped")
    PRACTISING = "practising", _("Practising")
    SLIPPED = "slipped", _("Slipped")
    MASTERED = "mastered", _("Mastered")
    NOT_STARTED = "not-started", _("Not started")


class Cell(NamedTuple):
    status: str
    label: str
    detail: str
    level: str

    @property
    def text(self) -> str:
        return f"{self.label} {self.detail}".strip() + (f" · {self.level}" if self.level else "")


class Describer:
    """Words for many cells. It translates each phrase and formats each date once."""

    def __init__(self, stuck: Collection[Pair]) -> None:
        self._stuck = stuck
        self._active_since = active_since()
        self._zone = timezone.get_current_timezone()
        self._words = cache(_words)

    def status(self, pair: Pair, info: ProgressInfo) -> Status:
        if info.mastered:
            return Status.SLIPPED if info.slipped else Status.MASTERED
        if not info.attempts:
            return Status.NOT_STARTED
        if pair in self._stuck:
            return Status.STUCK
        last_at = info.row.last_at
        return Status.STOPPED if last_at is not None and last_at < self._active_since else Status.PRACTISING

    def cell(self, pair: Pair, info: ProgressInfo) -> Cell:
        day = None
        if moment := info.mastered_at:
            day = (moment.astimezone(self._zone) if moment.tzinfo else moment).date()
        percent = int(100 * info.fraction + TOLERANCE)  # rounded down, so that 100% is never "nearly"
        is_granted = info.row.source == Source.GRANTED
        return self._words(self.status(pair, info), percent, info.level, day, is_granted)


def tally(found: Iterable[str]) -> dict[Status, int]:
    counts = Counter(found)
    return {status: counts[status] for status in Status}


def _words(status: Status, percent: int, level: str | None, day: date | None, is_granted: bool) -> Cell:
    when = formats.date_format(day, "SHORT_DATE_FORMAT") if day else ""
    details = {
        Status.MASTERED: when,
        Status.SLIPPED: gettext("mastered %s") % when if when else gettext("mastered earlier"),
        Status.NOT_STARTED: "",
    }
    detail = details.get(status, gettext("%(number)s%%") % {"number": percent})
    return Cell(status.value, str(status.label), detail, gettext("granted") if is_granted else level or "")
