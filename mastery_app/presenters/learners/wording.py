"""Progress in words, the same for a learner and for their instructor."""

from contextlib import suppress
from datetime import datetime

from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mastery_app.core import concerns
from mastery_app.core.errors import RuleError
from mastery_app.core.mastery import Source
from mastery_app.core.values import ResponseTime
from mastery_app.progress import ProgressInfo
from mastery_app.rules.stand_ins import StandIn


def day(moment: datetime) -> str:
    return formats.date_format(timezone.localtime(moment) if timezone.is_aware(moment) else moment)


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
    plain = _("Mastered on %s."), _("Mastered.")
    dated, undated = {
        Source.GRANTED: (_("Granted by an instructor on %s."), _("Granted by an instructor.")),
        Source.KEPT: (_("Mastered on %s, under an earlier rule."), _("Mastered under an earlier rule.")),
        Source.VOIDED: (
            _("Mastered on %s, before a question was voided."),
            _("Mastered before a question was voided."),
        ),
        Source.RETAGGED: (
            _("Mastered on %s, before its questions were changed."),
            _("Mastered before its questions were changed."),
        ),
    }.get(Source(progress.row.source), plain)
    is_plain = (dated, undated) == plain
    if progress.slipped and is_plain:
        dated, undated = _("Mastered on %s, but has slipped since."), _("Mastered, but has slipped since.")
    text = dated % day(progress.mastered_at) if progress.mastered_at else undated
    return f"{text} {_('It has slipped since.')}" if progress.slipped and not is_plain else text


def _what_is_left(progress: ProgressInfo) -> str:
    rule = progress.rule
    count = progress.answers_needed if progress.attempts else rule.run_length
    if count is None:
        return _("Correct answers alone cannot reach this threshold.")
    if any(isinstance(step, ResponseTime) for step in rule.values):
        text = ngettext(
            "At least %d more correct answer to master this. Speed counts.",
            "At least %d more correct answers to master this. Speed counts.",
            count,
        )
    elif rule.difficulties:
        text = ngettext(
            "About %d more correct answer to master this.",
            "About %d more correct answers to master this.",
            count,
        )
    elif progress.attempts:
        text = ngettext(
            "%d more correct answer to master this.", "%d more correct answers to master this.", count
        )
    else:
        text = ngettext(
            "%d correct answer to master this.", "%d correct answers in a row to master this.", count
        )
    return text % count
