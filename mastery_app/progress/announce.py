"""Tell the host what changed, once it has committed."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from mastery_app import signals
from mastery_app.catalog.outline import IS_TOPIC
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.practice import Pair
from mastery_app.core.progress import ProgressRow
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Component, Progress
from mastery_app.progress import ProgressInfo, of_pairs
from mastery_app.rules import stand_ins


def on_commit(signal: Signal, **arguments: Any) -> None:
    if signal.has_listeners(Progress):
        transaction.on_commit(lambda: signal.send_robust(sender=Progress, **arguments))


def is_heard() -> bool:
    ours = signals.progress_changed, signals.level_reached, signals.mastery_achieved, signals.mastery_lost
    return any(signal.has_listeners(Progress) for signal in ours)


def change(
    before: ProgressRow | None, progress: ProgressInfo, rule_before: MasteryRule | None = None
) -> None:
    """Every signal about progress starts here, whether an answer moved it or a fold did."""
    before, after = before or ProgressRow.fresh(rule_before or progress.rule), progress.row
    is_unmoved = _shown(before) == _shown(after) and not rule_before
    if is_unmoved or not (before.attempts or before.mastered or after.attempts or after.mastered):
        return
    on_commit(signals.progress_changed, progress=progress)
    known = _levels_reached(before, rule_before or progress.rule)
    for level in _levels_reached(after, progress.rule):
        if level not in known:
            on_commit(signals.level_reached, progress=progress, level=level)
    if after.mastered != before.mastered:
        on_commit(signals.mastery_achieved if after.mastered else signals.mastery_lost, progress=progress)


def changes(
    before: Mapping[Pair, ProgressRow], after: Mapping[Pair, ProgressRow], earlier_rules: Mapping[int, str]
) -> None:
    """Call it once `after` is stored. `earlier_rules` are digests, for components with a new rule."""
    moved = [
        pair
        for pair in before.keys() | after.keys()
        if pair[0] in earlier_rules or before.get(pair) != after.get(pair)
    ]
    topics = Component.objects.filter(IS_TOPIC).only("pk").in_bulk({pair[0] for pair in moved})
    pairs = sorted(pair for pair in moved if pair[0] in topics)
    rules = stand_ins.rules_for(earlier_rules.values())
    for pair, progress in zip(pairs, of_pairs(pairs), strict=True):
        change(
            before.get(pair), progress, rules[earlier_rules[pair[0]]] if pair[0] in earlier_rules else None
        )


def _shown(row: ProgressRow) -> tuple[Any, ...]:
    return row.attempts, round(row.estimate, 9), row.mastered, row.mastered_at, row.source


def _levels_reached(row: ProgressRow, rule: MasteryRule) -> list[str]:
    return [level for level, start in rule.levels.items() if row.attempts and row.peak >= start - TOLERANCE]
