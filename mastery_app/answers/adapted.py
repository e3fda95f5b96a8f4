"""Write what an adapter gave for one event: as one batch, and only what is news."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from django.db import transaction

from mastery_app import catalog
from mastery_app.adapters import Adapter
from mastery_app.answers import batches, recording, withdrawals
from mastery_app.answers.holdings import Holdings, names_of
from mastery_app.answers.live import Outcome
from mastery_app.catalog import privacy
from mastery_app.inputs import Change, GradedAnswer
from mastery_app.storage.savepoints import savepoint

# For a row that was there before: whether it may have given this answer already.
IsOld = Callable[[Change], bool]


def write(adapter: Adapter, changes: Sequence[Change], is_old: IsOld | None, *, is_late: bool) -> None:
    """`is_late` says that the call was made a while ago."""
    by_course = defaultdict(list)
    for change in changes:
        by_course[change.course].append(change)
    answers, retractions = defaultdict(list), []
    for course, own in by_course.items():
        if is_old or len(own) > 1:  # a single new answer is seldom a repeat, and is spared the look
            with savepoint():
                holdings = Holdings(course, own)
                own = [change for change in own if not holdings.has_as_is(change)]
        for change in _without_erased(course, own, is_old, is_late):
            if isinstance(change, GradedAnswer):
                answers[course, names_of(change)].append(change)
            else:
                retractions.append(change)
    with transaction.atomic() if len(answers) + len(retractions) > 1 else nullcontext():
        for theirs in answers.values():
            outcomes = zip(theirs, batches.submit(theirs), strict=True)
            known = [answer for answer, outcome in outcomes if outcome != Outcome.RECORDED]
            if known and adapter.model and not adapter.keep_deleted:
                withdrawals.bring_back(known)
        for retraction in retractions:
            recording.submit(retraction)


def _without_erased(course: str, changes: list[Change], is_old: IsOld | None, is_late: bool) -> list[Change]:
    """An answer from before its learner's erasure stays out, unless it has been recorded on purpose since."""
    times = {change: at for change in changes if (at := _time(change, is_old, is_late)) is not None}
    if not times:
        return changes
    with savepoint():
        erasures = privacy.erasures(course, set(map(names_of, times)))
        suspects = [change for change, at in times.items() if at <= erasures.get(names_of(change), -1)]
        gone = _unknown(course, suspects) if suspects else set()
    return [change for change in changes if change not in gone]


def _unknown(course: str, changes: list[Change]) -> set[Change]:
    """The answers that we do not have, and the retractions that would create their learner."""
    holdings = Holdings(course, changes)
    return {
        change
        for change in changes
        if not (holdings.has(change) if isinstance(change, GradedAnswer) else catalog.find_learners(change))
    }


def _time(change: Change, is_old: IsOld | None, is_late: bool) -> int | None:
    """When it was answered, as far as we can tell: 0 for some time ago, and None for just now."""
    if not isinstance(change, GradedAnswer):
        return 0
    if change.at is not None:
        return change.at
    if is_old and is_old(change):
        return 0
    return change.received_at if change.graded_at is None and is_late else change.graded_at
