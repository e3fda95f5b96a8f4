"""Rebuild progress from the answer log. Whoever calls these holds the locks of the learners concerned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mastery_app import progress
from mastery_app.core import progress as standing
from mastery_app.core.practice import Pair, Practice
from mastery_app.core.progress import ProgressRow
from mastery_app.core.times import sortable
from mastery_app.models import Action, Component, Override, Progress
from mastery_app.progress import announce, log
from mastery_app.storage import bulk


@dataclass
class Shift:
    """Who gained and who lost mastery, and who would have lost it had it not been kept."""

    gained: list[Pair] = field(default_factory=list)
    lost: list[Pair] = field(default_factory=list)
    kept: list[Pair] = field(default_factory=list)


def standings_under(
    reading: log.Slice, components: Sequence[Component], practice: Practice
) -> dict[Pair, ProgressRow]:
    ids = {component.pk for component in components}
    return standing.replay(practice, {pair: a for pair, a in reading.adjustments.items() if pair[0] in ids})


def recompute(reading: log.Slice) -> dict[Pair, ProgressRow]:
    """What progress should be, under the rules in force. This writes nothing."""
    standings: dict[Pair, ProgressRow] = {}
    for components, practice in reading.practices():
        standings |= standings_under(reading, components, practice)
    return standings


def differences(stored: dict[Pair, ProgressRow], expected: dict[Pair, ProgressRow]) -> list[Pair]:
    return sorted(
        pair
        for pair in stored.keys() | expected.keys()
        if pair not in stored or pair not in expected or not stored[pair].matches(expected[pair])
    )


def replay(
    components: Iterable[Component],
    learners: log.Learners = None,
    *,
    keep_for: Action | None = None,
    notify: bool = True,
) -> Shift:
    """Replace stored progress by a replay.

    With `keep_for`, mastery that the replay would take away or postpone is recorded as kept by that
    action. With `notify`, `mastery_achieved` goes out on commit for whoever gained mastery.
    """
    shift = Shift()
    for batch in log.batches(list(components), learners):
        rows = Progress.objects.filter(log.of_learners(learners), component__in=batch)
        mastered = rows.filter(mastered=True).values_list("component", "learner", "mastered_at")
        before = {(component, learner): at for component, learner, at in bulk.raw_rows(mastered)}
        reading = log.Slice(batch, learners)
        after = recompute(reading)
        lost = [pair for pair in before if pair not in after or not after[pair].mastered]
        if keep_for and keep(reading, before, after, keep_for):
            after = recompute(reading)
        (shift.kept if keep_for else shift.lost).extend(lost)
        shift.gained += [pair for pair, now in after.items() if now.mastered and pair not in before]
        bulk.delete(rows)
        bulk.insert_rows(Progress, progress.FIELDS, (pair + now for pair, now in after.items()))
    if notify:
        announce.mastery_gained(shift.gained)
    return shift


def replay_learner(learner_id: int, item_ids: Iterable[int]) -> None:
    """After a late answer, a regrade or a retraction, with the signals that a live answer sends."""
    components = list(Component.objects.filter(tags__item__in=item_ids).distinct())
    before = progress.stored(components, [learner_id]) if announce.is_heard() else None
    replay(components, [learner_id], notify=False)
    if before is not None:
        pairs = [(component.pk, learner_id) for component in components]
        for pair, now in zip(pairs, progress.of_pairs(pairs), strict=True):
            announce.change(before.get(pair), now)


def keep(
    reading: log.Slice, before: dict[Pair, int | None], after: dict[Pair, ProgressRow], action: Action
) -> bool:
    """Record the mastery in `before` that `after` lacks or postpones, and say whether there was any."""
    kept = [
        (*pair, Override.Kind.KEPT.value, at, action.pk)
        for pair, at in before.items()
        if pair not in after or not after[pair].mastered or sortable(after[pair].mastered_at) > sortable(at)
    ]
    bulk.insert_rows(Override, ("component", "learner", "kind", "at", "action"), kept)
    del reading.adjustments  # read them again
    return bool(kept)
