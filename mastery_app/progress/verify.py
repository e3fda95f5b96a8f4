"""Compare stored progress with the fold over the answers and the changes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from mastery_app import progress
from mastery_app.core.practice import Pair
from mastery_app.models import Component, Course, Learner
from mastery_app.progress import log, refolding, replay
from mastery_app.storage import bulk, locks, steps


def verify(course: Course, *, repair: bool = False) -> list[Pair]:
    """The components and learners whose progress differs. It is safe while learners answer."""
    refolding.finish(course)
    batches = log.batches(list(course.components.order_by("pk")))
    suspects: dict[int, set[int]] = defaultdict(set)
    for component, learner in (pair for batch in batches for pair in _differences(batch, None)):
        suspects[learner].add(component)

    # An answer between the two reads looks like a difference too, so look again with writers held off.
    def confirm(learners: Sequence[int]) -> list[Pair]:
        locks.lock_course(course)
        refolding.lock_and_catch_up(Learner.objects.filter(pk__in=learners))
        components = replay.components_of(course, set().union(*map(suspects.__getitem__, learners)))
        found = [
            pair for batch in log.batches(components, learners) for pair in _differences(batch, learners)
        ]
        if repair and found:
            replay.replay(
                replay.components_of(course, {pair[0] for pair in found}), {pair[1] for pair in found}
            )
        return found

    pace = steps.Pace(20, bulk.IDS_PER_QUERY)
    return sorted(
        pair for share in pace.shares(sorted(suspects)) for pair in pace.step(partial(confirm, share))
    )


def _differences(components: list[Component], learners: log.Learners) -> list[Pair]:
    stored = progress.stored(components, learners)
    expected = progress.by_pair(log.Slice(components, learners, for_folding=True).folded().progress.rows())
    return sorted(
        pair
        for pair in stored.keys() | expected.keys()
        if pair not in stored or pair not in expected or not stored[pair].matches(expected[pair])
    )
