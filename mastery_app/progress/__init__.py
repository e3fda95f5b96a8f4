"""Read progress, which is always live."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from mastery_app import catalog
from mastery_app.catalog.outline import IS_GROUP, Outline
from mastery_app.core import concerns
from mastery_app.core.arrays import TOLERANCE
from mastery_app.core.concerns import Concern
from mastery_app.core.errors import MasteryError
from mastery_app.core.practice import Pair
from mastery_app.core.progress import ProgressRow
from mastery_app.core.rule import MasteryRule
from mastery_app.core.times import SECOND
from mastery_app.inputs import Person
from mastery_app.models import Component, Course, Learner, Progress
from mastery_app.models.fields import to_datetime
from mastery_app.progress import log
from mastery_app.rules import backends, stand_ins
from mastery_app.storage import bulk

FIELDS = ("component", "learner", *ProgressRow._fields)

_Entries = dict[int, tuple[str, ProgressRow | None]]  # by component, the digest of its rule and the row


@dataclass(frozen=True)
class ProgressInfo:
    """Where one learner stands on one component.

    Attributes:
        course: The course's key.
        component: The component's key.
        name: What pages call the component.
        user_id: The primary key of the learner's user, or None.
        learner: Their outside id, or None.
        rule: The rule in force.
    """

    course: str
    component: str
    name: str
    user_id: Any
    learner: str | None
    rule: MasteryRule = field(repr=False, compare=False)
    row: ProgressRow = field(repr=False)

    @property
    def attempts(self) -> int:
        """How many answers count. Quick retries, retracted answers and voided items are left out."""
        return self.row.attempts

    @property
    def estimate(self) -> float:
        """The criterion's current value, on the scale of its threshold."""
        return self.row.estimate

    @property
    def fraction(self) -> float:
        """How full the bar is, from 0 to 1. It stays full once the component is mastered."""
        if self.mastered:
            return 1.0
        return self.rule.filled(self.estimate, self.row.state_column) if self.attempts else 0.0

    @property
    def percent(self) -> int:
        """`fraction` as pages show it: a whole number, rounded down, and 100 only once mastered."""
        return 100 if self.mastered else min(int(100 * self.fraction + TOLERANCE), 99)

    @property
    def level(self) -> str | None:
        """The name of the level that the current estimate reaches."""
        return self.rule.level(self.estimate) if self.attempts else None

    @property
    def mastered(self) -> bool:
        """Whether they have mastery. It stays when the estimate falls."""
        return self.row.mastered

    @property
    def mastered_at(self) -> datetime | None:
        """Since when. It is None without mastery, and where that came from answers that carry no time."""
        return to_datetime(self.row.mastered_at)

    @property
    def slipped(self) -> bool:
        """Mastered, but has since missed three answers without getting three right in a row."""
        return self.row.concern == Concern.SLIPPED

    @property
    def stuck(self) -> bool:
        """Not mastered, and has missed six of the latest ten answers since last getting three in a row."""
        return self.row.concern == Concern.STUCK

    @property
    def stuck_since(self) -> datetime | None:
        """Since when. It is None if they are not stuck, and where the answers carry no time."""
        return to_datetime(self.row.stuck_since)

    @property
    def long_practice(self) -> bool:
        """Neither mastered nor stuck after 20 answers, or twice the rule's shortest run if that is more."""
        return self.row.concern == Concern.LONG_PRACTICE

    @property
    def recent(self) -> tuple[bool, ...]:
        """Whether each of the latest ten counted answers was right, the oldest first."""
        shown = min(self.attempts, concerns.WINDOW)
        return tuple(not self.row.missed >> back & 1 for back in reversed(range(shown)))

    @property
    def last_at(self) -> datetime | None:
        """The time of their latest answer, or None."""
        return to_datetime(self.row.last_at)

    @property
    def answers_needed(self) -> int | None:
        """Correct answers in a row that would bring mastery; None if no number of them would."""
        return 0 if self.mastered else self.rule.answers_needed(self.row.state_column)

    def counts_again_at(self, item_id: int) -> datetime | None:
        """For an item whose latest try was a quick retry."""
        counted_at = self.row.counted_tries.get(item_id)
        return (
            None if counted_at is None else to_datetime(counted_at + round(self.rule.retry_interval * SECOND))
        )


@dataclass(frozen=True)
class GroupInfo(ProgressInfo):
    """A group has no rule. It is mastered when all its topics are, and its estimate is the share that are."""

    topics: Sequence[ProgressInfo] = field(repr=False)

    @classmethod
    def of(cls, person: Person, group: Component, topics: Sequence[ProgressInfo]) -> "GroupInfo":
        rows = [topic.row for topic in topics]
        share = sum(row.mastered for row in rows) / len(rows)
        row = ProgressRow(
            *(sum(row.attempts for row in rows), b"", share, share, share == 1),
            mastered_at=_latest(row.mastered_at for row in rows) if share == 1 else None,
            last_at=_latest(row.last_at for row in rows),
        )
        return cls(
            person.course, group.key, str(group), person.user, person.learner, topics[0].rule, row, topics
        )

    @property
    def fraction(self) -> float:
        return self.estimate

    @property
    def level(self) -> None:
        return None

    @property
    def recent(self) -> tuple[bool, ...]:
        return ()

    @property
    def answers_needed(self) -> int | None:
        return 0 if self.mastered else None


def _latest(times: Iterable[int | None]) -> int | None:
    return max((at for at in times if at is not None), default=None)


def to_row(row: Sequence[Any]) -> ProgressRow:
    """From the driver's values for `ProgressRow._fields`."""
    attempts, state, estimate, peak, mastered, *rest, retried = row
    return ProgressRow(attempts, bytes(state), estimate, peak, bool(mastered), *rest, bytes(retried))  # type: ignore[call-arg]


def stored(
    components: Iterable[Component | int] | None, learners: log.Learners = None
) -> dict[Pair, ProgressRow]:
    """None means all of them."""
    rows = Progress.objects.filter(log.of_learners(learners))
    if components is not None:
        rows = rows.filter(component__in=components)
    return by_pair(bulk.raw_rows(rows.values_list(*FIELDS)))


def with_concern(*wanted: Concern) -> QuerySet[Progress]:
    """Of enrolled learners and others. Filter it by component or by learner, and it reads an index."""
    mastered = {concern == Concern.SLIPPED for concern in wanted}
    return Progress.objects.filter(mastered__in=mastered, concern__in=[concern.value for concern in wanted])


def by_pair(rows: Iterable[Sequence[Any]]) -> dict[Pair, ProgressRow]:
    """From values for `FIELDS`."""
    return {(row[0], row[1]): to_row(row[2:]) for row in rows}


def describe(
    person: Person, component: Component, rule: MasteryRule, values: ProgressRow | None
) -> ProgressInfo:
    return ProgressInfo(
        person.course,
        component.key,
        str(component),
        person.user,
        person.learner,
        rule,
        values or ProgressRow.fresh(rule),
    )


def of_components(person: Person, components: Sequence[Component]) -> list[ProgressInfo]:
    """One entry per component, started or not, in a constant number of queries."""
    rows = catalog.find_learners(person)
    if len(components) == 1:
        rows = rows.filter(Q(progress__component=components[0].pk or 0) | Q(behind=True))
    # One query, so that a change between two cannot pair a row with the wrong rule, or pass unnoticed.
    columns = (f"progress__{name}" for name in ("component", "component__rule_digest", *ProgressRow._fields))
    read = list(bulk.raw_rows(rows.values_list("pk", "behind", *columns)))
    found: _Entries = {row[2]: (row[3], to_row(row[4:])) for row in read if row[2]}
    if behind := {row[0] for row in read if row[1]}:
        with suppress(MasteryError):  # as for anyone under a rule that fails, the last result stands
            found = _folded_now(behind, [c.pk for c in components if c.pk])
    entries = [found.get(component.pk, (component.rule_digest, None)) for component in components]
    rules = stand_ins.rules_for(digest for digest, _values in entries)
    unstarted = cache(ProgressRow.fresh)
    return [
        describe(person, component, rules[digest], values or unstarted(rules[digest]))
        for component, (digest, values) in zip(components, entries, strict=True)
    ]


def mastered_by(learner_id: int, components: Collection[int]) -> set[int]:
    if Learner.objects.filter(pk=learner_id, behind=True).exists():
        return {
            pk for pk, (_rule, row) in _folded_now({learner_id}, components).items() if row and row.mastered
        }
    rows = Progress.objects.filter(learner=learner_id, component__in=components, mastered=True)
    return set(rows.values_list("component", flat=True))


def _folded_now(learners: set[int], components: Iterable[int]) -> _Entries:
    """For a learner whom a change has not reached yet. Nothing is stored, so it needs no lock."""
    found: _Entries = {}
    for batch in bulk.batched(components, log.COMPONENTS_PER_BATCH):
        query = Component.objects.filter(pk__in=batch).select_related("course")
        while current := list(query.all()):
            rows = by_pair(log.Slice(current, learners, for_folding=True).folded().progress.rows())
            digests = {component.pk: component.rule_digest for component in current}
            if digests == dict(query.values_list("pk", "rule_digest")):  # or a rule has changed meanwhile
                by_component = {pair[0]: row for pair, row in rows.items()}
                found |= {pk: (digest, by_component.get(pk)) for pk, digest in digests.items()}
                break
    return found


def outline_of(course_key: str) -> Outline:
    return Outline(Component.objects.filter(course__key=course_key).defer("description"))


def of_course(person: Person) -> list[ProgressInfo]:
    return of_components(person, outline_of(person.course).topics)


def of_keys(person: Person, keys: Iterable[str]) -> list[ProgressInfo]:
    """A component that nobody has answered yet shows an empty bar under the rule that it will get."""
    keys = list(keys)
    rows = Component.objects.filter(course__key=person.course, key__in=keys).annotate(is_group=IS_GROUP)
    known = {component.key: component for component in rows}
    inherited = "" if known.keys() >= set(keys) else catalog.inherited_digest(person.course)
    found = of_components(
        person, [known.get(key) or Component(key=key, rule_digest=inherited) for key in keys]
    )
    if groups := {key: component for key, component in known.items() if component.is_group}:
        outline = outline_of(person.course)
        for place, key in enumerate(keys):
            if key in groups:
                topics = of_components(person, outline.topics_in(groups[key]))
                found[place] = GroupInfo.of(person, groups[key], topics)
    return found


def of_class(
    course: Course, components: Sequence[Component], learners: log.Learners
) -> Callable[[Pair], ProgressInfo]:
    """Read many learners' progress at once. The result looks up any pair, started or not."""
    found_rows = stored(components, learners)
    rules = stand_ins.rules_for(component.rule_digest for component in components)
    person = Person(course=course.key)
    unstarted = {c.pk: ProgressRow.fresh(rules[c.rule_digest]) for c in components}
    by_id = {component.pk: component for component in components}

    def look_up(pair: Pair) -> ProgressInfo:
        component = by_id[pair[0]]
        values = found_rows.get(pair) or unstarted[pair[0]]
        return describe(person, component, rules[component.rule_digest], values)

    return look_up


def of_pairs(pairs: Iterable[Pair]) -> Iterator[ProgressInfo]:
    """For any mix of components and learners, by their ids."""
    for batch in bulk.batched(pairs, bulk.PAIRS_PER_QUERY):
        components = Component.objects.select_related("course").in_bulk({pair[0] for pair in batch})
        learners = Learner.objects.in_bulk({pair[1] for pair in batch})
        found_rows = stored(components, list(learners))
        for pair in batch:
            component, learner = components[pair[0]], learners[pair[1]]
            person = Person(course=component.course.key, user=learner.user_id, learner=learner.outside_id)
            yield describe(person, component, backends.rule_for(component.rule_digest), found_rows.get(pair))
