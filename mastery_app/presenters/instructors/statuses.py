"""The one status that instructors see for a learner on a topic, on any page and in any spreadsheet."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Max, TextChoices
from django.utils import formats, timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from mastery_app.core.concerns import Concern
from mastery_app.core.mastery import Source
from mastery_app.core.practice import Pair
from mastery_app.models import Action, Course
from mastery_app.models.fields import to_datetime
from mastery_app.nightly.open_alerts import active_since
from mastery_app.progress import ProgressInfo
from mastery_app.storage import bulk

NEEDS_HELP = (Concern.STUCK, Concern.LONG_PRACTICE)
# What `Describer.status` reads of a stored row, in the order of its arguments.
DECIDING = ("concern", "mastered", "attempts", "last_at", "restarted_at")
_SHADES = 3


class Status(TextChoices):
    """Those who most need help come first."""

    STUCK = "stuck", _("Stuck")
    LONG_PRACTICE = "long", _("Long practice")
    SLIPPED = "slipped", _("Slipped")
    REVOKED = "revoked", _("Revoked")
    STOPPED = "stopped", _("Stopped")
    PRACTISING = "practising", _("Practising")
    NOT_STARTED = "not-started", _("Not started")
    MASTERED = "mastered", _("Mastered")

    @property
    def mark(self) -> str:
        """For the key of the grid. A practising learner's own mark is their percentage."""
        return _MARKS[self]


_MARKS = dict(zip(Status, ("!", "∞", "↓", "⊘", "–", "%", "·", "✓"), strict=True))
_OF_CONCERN: dict[str, Status] = {
    Concern.STUCK: Status.STUCK,
    Concern.LONG_PRACTICE: Status.LONG_PRACTICE,
    Concern.SLIPPED: Status.SLIPPED,
}
RANK = {status: rank for rank, status in enumerate(Status)}


class Cell(NamedTuple):
    status: Status
    label: str
    mark: str
    look: str  # classes of instructors.css
    detail: str
    percent: int | None
    day: date | None  # of the mastery, or of its revocation
    level: str

    @property
    def text(self) -> str:
        return f"{self.label}. {self.detail}".strip()


class GroupCell(NamedTuple):
    """How one learner is doing on the topics of a group."""

    mastered: int
    topics: int
    needing_help: int

    @property
    def mark(self) -> str:
        return f"{self.mastered}/{self.topics}" + _MARKS[Status.STUCK] * bool(self.needing_help)

    @property
    def look(self) -> str:
        if self.needing_help:
            return "mastery-mark--group mastery-mark--long"
        return "mastery-mark--group" + " mastery-mark--mastered" * (self.mastered == self.topics)

    @property
    def text(self) -> str:
        mastered = ngettext(
            "%(mastered)d of %(topics)d topic mastered.",
            "%(mastered)d of %(topics)d topics mastered.",
            self.topics,
        )
        needs = gettext("Needs help with %d.") % self.needing_help if self.needing_help else ""
        return f"{mastered % self._asdict()} {needs}".strip()


class Describer:
    """Words for many cells. It translates each phrase and formats each date once."""

    def __init__(self, course: Course, **about: Any) -> None:
        """`about` narrows the revocations that it reads, by `learner` or `component`."""
        revocations = course.actions.filter(kind=Action.Kind.REVOKE, undone_at=None, **about)
        latest = revocations.values_list("component", "learner").annotate(latest=Max("at"))
        self._revocations = {(component, learner): at for component, learner, at in bulk.raw_rows(latest)}
        self._active_since = active_since()
        self._zone = timezone.get_current_timezone()
        self._words = cache(_words)

    def status(
        self,
        pair: Pair,
        concern: str,
        mastered: bool,
        attempts: int,
        last_at: int | None,
        restarted_at: int | None,
    ) -> Status:
        if concern:
            return _OF_CONCERN[concern]
        if mastered:
            return Status.MASTERED
        if self._revoked_at(pair, restarted_at) is not None:
            return Status.REVOKED
        if not attempts:
            return Status.NOT_STARTED
        return Status.STOPPED if last_at is not None and last_at < self._active_since else Status.PRACTISING

    def cell(self, pair: Pair, info: ProgressInfo) -> Cell:
        row = info.row
        status = self.status(pair, row.concern, row.mastered, row.attempts, row.last_at, row.restarted_at)
        at = row.mastered_at if row.mastered else self._revoked_at(pair, row.restarted_at)
        recent = info.recent if row.concern else ()
        return self._words(
            status,
            info.percent,
            info.level or "",
            self.day(to_datetime(at)),
            row.source == Source.GRANTED,
            (sum(recent), len(recent)),
            row.attempts if status == Status.LONG_PRACTICE else 0,
        )

    def day(self, moment: datetime | None) -> date | None:
        return moment and (moment.astimezone(self._zone) if moment.tzinfo else moment).date()

    def _revoked_at(self, pair: Pair, restarted_at: int | None) -> int | None:
        """A later restart leaves nothing of a revocation."""
        at = self._revocations.get(pair)
        return at if at is not None and (restarted_at is None or restarted_at < at) else None


def tally(found: Iterable[Status]) -> list[tuple[str, int]]:
    """Without the rare statuses that nobody has. As everywhere, mastered includes those who slipped."""
    counts = Counter(found)
    slipped = counts.pop(Status.SLIPPED, 0)
    counts[Status.MASTERED] += slipped
    always = Status.STUCK, Status.PRACTISING, Status.NOT_STARTED, Status.MASTERED
    shown = [(str(status.label), counts[status]) for status in Status if counts[status] or status in always]
    return [*shown, (gettext("Of those, slipped"), slipped)] if slipped else shown


def _words(
    status: Status,
    percent: int,
    level: str,
    day: date | None,
    is_granted: bool,
    recent: tuple[int, int],
    answers: int,
) -> Cell:
    when = formats.date_format(day, "SHORT_DATE_FORMAT") if day else ""
    is_mastered = status in (Status.MASTERED, Status.SLIPPED)
    sentences = []
    if answers:
        sentences.append(ngettext("%d answer so far.", "%d answers so far.", answers) % answers)
    if recent[1]:
        sentences.append(
            gettext("%(right)d of the last %(answers)d right.") % {"right": recent[0], "answers": recent[1]}
        )
    if when and not is_mastered:
        sentences.append(gettext("Mastery was revoked on %s.") % when)
    elif when:
        sentences.append((gettext("Granted on %s.") if is_granted else gettext("Reached on %s.")) % when)
    if not is_mastered and status != Status.NOT_STARTED:
        sentences.append(gettext("%(percent)d%% of the way.") % {"percent": percent})
    if level:
        sentences.append(gettext("Level: %s.") % level)
    mark, look = status.mark, f"mastery-mark--{status.value}"
    if status == Status.PRACTISING:
        mark, look = str(percent), f"{look} mastery-mark--shade-{percent * _SHADES // 100}"
    elif when and not is_mastered and status != Status.REVOKED:
        mark += Status.REVOKED.mark
    shown = None if status == Status.NOT_STARTED else percent
    return Cell(status, str(status.label), mark, look, " ".join(sentences), shown, day, level)
