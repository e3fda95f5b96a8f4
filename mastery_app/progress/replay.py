"""Fill `Progress` from the fold. Whoever stores holds the locks of the learners concerned."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from mastery_app import progress
from mastery_app.catalog import tags
from mastery_app.core.arrays import Bools
from mastery_app.core.fold import Folded
from mastery_app.core.practice import Pair
from mastery_app.core.progress import ProgressRow
from mastery_app.models import Component, Course, Progress
from mastery_app.progress import announce, grade_notices, log
from mastery_app.storage import bulk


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

    def extend(self, other: "Shift") -> None:
        self.gained += other.gained
        self.lost += other.lost
        self.kept += other.kept

    @property
    def learners(self) -> set[int]:
        return {learner for side in vars(self).values() for _component, learner in side}

    def of(self, learners: Container[int]) -> "Shift":
        return Shift(*([pair for pair in side if pair[1] in learners] for side in vars(self).values()))


def mastered(rows: QuerySet[Progress]) -> set[Pair]:
    return set(bulk.raw_rows(rows.filter(mastered=True).values_list("component", "learner")))


@dataclass(frozen=True)
class Replayed:
    """What a fold gave for some components, ready to be stored."""

    components: Sequence[Component]
    rows: list[Sequence[Any]]
    shift: Shift
    before: dict[Pair, ProgressRow] | None  # if signals are to be sent
    answers: int

    def store(self, learners: Collection[int] | None, earlier_rules: Mapping[int, str]) -> Shift:
        """For some of its learners, or all. `earlier_rules` are digests, for components with a new rule."""
        ids = None if learners is None else set(learners)
        rows = [row for row in self.rows if ids is None or row[1] in ids]
        bulk.delete(log.Slice(self.components, learners).stored)
        bulk.insert_rows(Progress, progress.FIELDS, rows)
        if self.before is not None:
            before = {pair: row for pair, row in self.before.items() if ids is None or pair[1] in ids}
            announce.changes(before, progress.by_pair(rows), earlier_rules)
        shift = self.shift if ids is None else self.shift.of(ids)
        if moved := shift.gained + shift.lost:
            grade_notices.after_mastery(self.components[0].course_id, moved)
        return shift


def work_out(
    components: Sequence[Component], learners: log.Learners, *, notify: bool, change_id: int | None = None
) -> Replayed:
    """It only reads."""
    part, shift = log.Slice(components, learners, for_folding=True), Shift()
    folded = part.folded()
    shift.add(mastered(part.stored), folded, change_id)
    before = progress.stored(components, learners) if notify and announce.is_heard() else None
    return Replayed(components, list(folded.progress.rows()), shift, before, len(part.ledger.log))


def replay(
    components: Iterable[Component],
    learners: Collection[int] | None = None,
    *,
    notify: bool = True,
    change_id: int | None = None,
) -> Shift:
    """At once replace the stored progress on some components of one course.

    `notify` sends the signals about progress. `grade_changed` goes out in any case.
    """
    shift = Shift()
    for batch in log.batches(list(components), learners):
        shift.extend(work_out(batch, learners, notify=notify, change_id=change_id).store(learners, {}))
    return shift


def components_of(course: Course, ids: Collection[int]) -> list[Component]:
    """Read anew, for the rule that is in force now."""
    rows = course.components.defer("description").order_by("pk")
    return [c for c in (rows.filter(pk__in=ids) if len(ids) <= bulk.IDS_PER_QUERY else rows) if c.pk in ids]


def replay_learner(learner_id: int, item_ids: Iterable[int]) -> None:
    """After a late answer, a regrade or a retraction. A learner who is behind stays so, for the rest."""
    components = Component.objects.filter(pk__in=tags.ever_trained(item_ids)).select_related("course")
    replay(components, [learner_id])
