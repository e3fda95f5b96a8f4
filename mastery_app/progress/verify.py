"""Compare stored progress with the fold over the answers and the changes."""

from mastery_app import progress
from mastery_app.core.practice import Pair
from mastery_app.models import Component, Course
from mastery_app.progress import log, replay
from mastery_app.storage import locks


def verify(course: Course, *, repair: bool = False) -> list[Pair]:
    """The components and learners whose progress differs. It is safe while learners answer."""
    batches = log.batches(list(course.components.order_by("pk")))
    suspects = {pair[0] for batch in batches for pair in _differences(batch)}
    if not suspects:
        return []

    # An answer between the two reads looks like a difference too, so look again with writers held off.
    def confirm() -> list[Pair]:
        locks.lock_whole_course(course)
        components = [component for component in course.components.order_by("pk") if component.pk in suspects]
        found = [pair for batch in log.batches(components) for pair in _differences(batch)]
        if repair:
            wrong = {pair[0] for pair in found}
            replay.replay(component for component in components if component.pk in wrong)
        return found

    return locks.retrying(confirm)


def _differences(components: list[Component]) -> list[Pair]:
    stored, expected = (
        progress.stored(components),
        progress.by_pair(log.Slice(components, for_folding=True).folded().progress.rows()),
    )
    return sorted(
        pair
        for pair in stored.keys() | expected.keys()
        if pair not in stored or pair not in expected or not stored[pair].matches(expected[pair])
    )
