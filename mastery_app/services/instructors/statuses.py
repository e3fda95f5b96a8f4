"""The one word that instructors see for a learner and a component, on a page or in a spreadsheet."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from django.db.models import TextChoices
from django.utils import formats, timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app import conf
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.practice import Pair
from mastery_app.core.standing import Standing
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Progress
from mastery_app.models.fields import to_microseconds
from mastery_app.services.rules import backends
from mastery_app.services.standings import log, progress
from mastery_app.services.standings.progress import ProgressInfo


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


def active_since(now: datetime | None = None) -> int:
    """Whoever last answered before this has stopped."""
    return to_microseconds((now or timezone.now()) - timedelta(days=conf.ACTIVE_DAYS()))


def progress_of(
    course: Course, components: Sequence[Component], learners: log.Learners
) -> Callable[[Pair], ProgressInfo]:
    """Read many learners' progress at once. The result looks up any pair, started or not."""
    standings = progress.stored(components, learners)
    rules = backends.rules_for(component.rule_digest for component in components)
    person = Person(course=course.key)
    unstarted = {c.pk: Standing.fresh(rules[c.rule_digest]) for c in components}
    by_id = {component.pk: component for component in components}

    def look_up(pair: Pair) -> ProgressInfo:
        component = by_id[pair[0]]
        standing = standings.get(pair) or unstarted[pair[0]]
        return progress.describe(person, component, rules[component.rule_digest], standing)

    return look_up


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
        last_at = info.standing.last_at
        return Status.STOPPED if last_at is not None and last_at < self._active_since else Status.PRACTISING

    def cell(self, pair: Pair, info: ProgressInfo) -> Cell:
        day = None
        if moment := info.mastered_at:
            day = (moment.astimezone(self._zone) if moment.tzinfo else moment).date()
        percent = int(100 * info.fraction + TOLERANCE)  # rounded down, so that 100% is never "nearly"
        is_granted = info.standing.source == Progress.Source.GRANTED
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
