"""Tell the host what changed, once it has committed."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from mastery_app import signals
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.practice import Pair
from mastery_app.core.progress import ProgressRow
from mastery_app.models import Progress
from mastery_app.progress import ProgressInfo, of_pairs


def on_commit(signal: Signal, **arguments: Any) -> None:
    if signal.receivers:
        transaction.on_commit(lambda: signal.send_robust(sender=Progress, **arguments))


def is_heard() -> bool:
    return any(
        s.receivers for s in (signals.progress_changed, signals.level_reached, signals.mastery_achieved)
    )


def change(before: ProgressRow | None, progress: ProgressInfo) -> None:
    before, after = before or ProgressRow.fresh(progress.rule), progress.row
    if before._replace(last_at=after.last_at, horizon=after.horizon) == after:
        return
    on_commit(signals.progress_changed, progress=progress)
    for level, threshold in progress.rule.levels.items():
        if before.peak < threshold - TOLERANCE <= after.peak:
            on_commit(signals.level_reached, progress=progress, level=level)
    if after.mastered and not before.mastered:
        on_commit(signals.mastery_achieved, progress=progress)


def mastery_gained(pairs: Sequence[Pair]) -> None:
    """For mastery that came from a rule change or an instructor's action."""
    if signals.mastery_achieved.receivers:
        for progress in of_pairs(pairs):
            on_commit(signals.mastery_achieved, progress=progress)
