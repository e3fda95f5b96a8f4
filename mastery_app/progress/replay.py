"""Fill `Progress` from the fold. Whoever stores holds the locks of the learners concerned."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from django.db.models import QuerySet

from mastery_app import progress
from mastery_app.catalog import tags
from mastery_app.core.arrays import Bools
from mastery_app.core.fold import Folded
from mastery_app.core.practice import Pair
from mastery_app.models import Component, Course, Progress
from mastery_app.progress import announce, log
from mastery_app.storage import bulk

_ANSWERS_PER_GROUP = 250_000


@dataclass
class Shift:
    """Who gained and who lost mastery, and who would have lost it had the change not kept it."""

    gained: list[Pair] = field(default_factory=list)
    lost: list[Pair] = field(default_factory=list)
    kept: list[Pair] = field(default_factory=list)

    def add(self, before: Collection[Pair], after: Folded, change_id: int | None = None) -> None:
        """`before` had mastery."""

        def pairs(wanted: Bools) -> set[Pair]:
            rows = after.progress
            return set(zip(rows.component[wanted].tolist(), rows.learner[wanted].tolist(), strict=True))

        now = pairs(after.progress.mastered)
        self.gained += now.difference(before)
        self.lost += (pair for pair in before if pair not in now)
        self.kept += pairs(after.is_only_kept & (after.kept_by == change_id))


def mastered(rows: QuerySet[Progress]) -> set[Pair]:
    return set(bulk.raw_rows(rows.filter(mastered=True).values_list("component", "learner")))


def replay(
    components: Iterable[Component],
    learners: log.Learners = None,
    *,
    notify: bool = True,
    change_id: int | None = None,
    earlier_rules: Mapping[int, str] | None = None,
) -> Shift:
    """Replace the stored progress on some components of one course, and with `notify` send the signals.

    `earlier_rules` has the digest of each component whose rule has just changed.
    """
    shift, is_heard = Shift(), notify and announce.is_heard()
    for batch in log.batches(list(components), learners, by_progress=bool(earlier_rules)):
        part = log.Slice(batch, learners, for_folding=True)
        folded, before = part.folded(), progress.stored(batch, learners) if is_heard else {}
        shift.add(mastered(part.stored), folded, change_id)
        bulk.delete(part.stored)
        bulk.insert_rows(Progress, progress.FIELDS, folded.progress.rows())
        if is_heard:
            announce.changes(before, progress.by_pair(folded.progress.rows()), earlier_rules or {})
    return shift


def components_of(course: Course, ids: Collection[int]) -> list[Component]:
    """Read anew, for the rule that is in force now."""
    rows = course.components.defer("description").order_by("pk")
    return [c for c in (rows.filter(pk__in=ids) if len(ids) <= bulk.IDS_PER_QUERY else rows) if c.pk in ids]


def replay_learner(learner_id: int, item_ids: Iterable[int]) -> None:
    """After a late answer, a regrade or a retraction."""
    components = Component.objects.filter(pk__in=tags.ever_trained(item_ids)).select_related("course")
    replay(components, [learner_id])


def replay_learners(
    components: Collection[Component],
    answers_by_learner: Counter[int],
    on_progress: Callable[[float], None] = lambda share: None,
) -> None:
    """After a load, which sends no signals. A few learners at a time, so that memory stays bounded."""
    group: list[int] = []
    size = 0
    for done, (learner, answers) in enumerate(sorted(answers_by_learner.items()), start=1):
        group.append(learner)
        size += answers
        if size >= _ANSWERS_PER_GROUP or len(group) == bulk.IDS_PER_QUERY or done == len(answers_by_learner):
            replay(components, group, notify=False)
            on_progress(done / len(answers_by_learner))
            group, size = [], 0
