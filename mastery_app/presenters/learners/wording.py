"""Progress in words, the same for a learner and for their instructor."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
from django.utils import formats, timezone
from django.utils.text import get_text_list
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from mastery_app.core import concerns
from mastery_app.core.errors import RuleError
from mastery_app.core.mastery import Source
from mastery_app.core.values import ResponseTime
from mastery_app.progress import ProgressInfo
from mastery_app.rules.stand_ins import StandIn

_NAMES_LISTED = 3

# Each with a date, and without.
_EARNED = gettext_noop("Mastered on %s."), gettext_noop("Mastered.")
_SLIPPED = (
    gettext_noop("Mastered on %s, but has slipped since."),
    gettext_noop("Mastered, but has slipped since."),
)
_HELD = {
    Source.GRANTED: (
        gettext_noop("Granted by an instructor on %s."),
        gettext_noop("Granted by an instructor."),
    ),
    Source.KEPT: (
        gettext_noop("Mastered on %s, under an earlier rule."),
        gettext_noop("Mastered under an earlier rule."),
    ),
    Source.VOIDED: (
        gettext_noop("Mastered on %s, before a question was voided."),
        gettext_noop("Mastered before a question was voided."),
    ),
    Source.RETAGGED: (
        gettext_noop("Mastered on %s, before its questions were changed."),
        gettext_noop("Mastered before its questions were changed."),
    ),
}


def _local(moment: datetime) -> datetime:
    return timezone.localtime(moment) if timezone.is_aware(moment) else moment


def day(moment: datetime) -> str:
    return formats.date_format(_local(moment))


def counts_again(moment: datetime | None) -> str:
    """From when a question counts, rounded up to the minute. It is empty once that has passed."""
    if moment is None or moment <= (now := timezone.now()):
        return ""
    moment = _local((moment + timedelta(minutes=1, microseconds=-1)).replace(second=0, microsecond=0))
    return _("It counts again from %(time)s (in %(wait)s).") % {
        "time": formats.date_format(moment, "TIME_FORMAT" if day(moment) == day(now) else "DATETIME_FORMAT"),
        "wait": timeuntil(moment, now.replace(second=0, microsecond=0)),
    }


def locked(needs: Sequence[str]) -> str:
    names = [_("“%s”") % name for name in needs[:_NAMES_LISTED]]
    if more := len(needs) - len(names):
        names.append(ngettext("%d more topic", "%d more topics", more) % more)
    return _("Master %s first.") % get_text_list(list(names), _("and"))


def of_group(mastered: int, topics: int, hidden: int) -> str:
    counts = {"mastered": mastered, "topics": topics}
    text = ngettext(
        "%(mastered)d of %(topics)d topic mastered.", "%(mastered)d of %(topics)d topics mastered.", topics
    )
    unseen = ngettext("%d is hidden for now.", "%d are hidden for now.", hidden) % hidden
    return f"{text % counts} {unseen}" if hidden else text % counts


def status(progress: ProgressInfo) -> str:
    if not isinstance(progress.rule, StandIn):
        with suppress(RuleError):
            return _status(progress)
    return _mastery(progress) if progress.mastered else _("Progress cannot be worked out at the moment.")


def _status(progress: ProgressInfo) -> str:
    if not progress.mastered:
        return _what_is_left(progress)
    # A mastered bar stays full, so only words can show the way back.
    if progress.slipped:
        count = concerns.to_recover(progress.row.missed)
        way_back = ngettext(
            "%d more correct answer to catch up.", "%d correct answers in a row to catch up.", count
        )
        return f"{_mastery(progress)} {way_back % count}"
    return _mastery(progress)


def _mastery(progress: ProgressInfo) -> str:
    held = _HELD.get(Source(progress.row.source))
    dated, undated = held or (_SLIPPED if progress.slipped else _EARNED)
    text = _(dated) % day(progress.mastered_at) if progress.mastered_at else _(undated)
    return f"{text} {_('It has slipped since.')}" if progress.slipped and held else text


def _what_is_left(progress: ProgressInfo) -> str:
    rule = progress.rule
    count = progress.answers_needed if progress.attempts else rule.run_length
    if count is None:
        return _("Correct answers alone cannot reach this threshold.")
    if count > 1 and _must_be_in_a_row(progress, count):
        first = ngettext("%d correct answer in a row", "%d correct answers in a row", count)
        more = ngettext("%d more correct answer in a row", "%d more correct answers in a row", count)
    else:
        first = ngettext("%d correct answer", "%d correct answers", count)
        more = ngettext("%d more correct answer", "%d more correct answers", count)
    if any(isinstance(step, ResponseTime) for step in rule.values):
        text = _("At least %s to master this. Speed counts.")
    else:
        text = _("About %s to master this.") if rule.difficulties else _("%s to master this.")
    return text % ((more if progress.attempts else first) % count)


def _must_be_in_a_row(progress: ProgressInfo, count: int) -> bool:
    """Whether a miss just before the last of them would cost more than that one answer."""
    criterion, state, average = progress.rule.criterion, progress.row.state_column, np.zeros(1)
    with criterion.running():
        for value in (*[1.0] * (count - 1), 0.0, 1.0):
            state = criterion.step(state, np.array([value]), average)
        return not progress.rule.is_met(criterion.estimate(state)[0])
