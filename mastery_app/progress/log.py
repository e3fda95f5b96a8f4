"""Read the answers and the changes into arrays: the one way in which analyses and folds see them."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeGuard

import numpy as np
from django.db import connection
from django.db.models import Count, Q, QuerySet, Sum

from mastery_app import conf
from mastery_app.core.fold import Folded, fold
from mastery_app.core.history import History
from mastery_app.core.ledger import Ledger
from mastery_app.core.practice import AnswerLog, Practice
from mastery_app.core.rule import MasteryRule
from mastery_app.core.times import sortable
from mastery_app.core.training import Training
from mastery_app.models import Answer, Component, Item, Learner, Progress, Tag
from mastery_app.progress import history
from mastery_app.rules import backends, stand_ins
from mastery_app.storage import bulk, steps
from mastery_app.storage.arrays import read_columns

COMPONENTS_PER_BATCH = 500
# Someone is waiting. Components past this many answers are left out, and the page says so.
MOST_ANSWERS_FOR_A_PAGE = 2_000_000
MOST_ANSWERS_UNASKED = 50_000  # that a page reads just for being opened
_MANY_LEARNERS = 20
_FEW_ITEMS, _FEW_COMPONENTS = 500, 20

# A few learners' ids, a query for many, or None for everyone.
Learners = Collection[int] | QuerySet[Learner] | None


def _is_long_list(learners: Learners) -> TypeGuard[Collection[int]]:
    return learners is not None and not isinstance(learners, QuerySet) and len(learners) >= _MANY_LEARNERS


def of_learners(learners: Learners) -> Q:
    if _is_long_list(learners):
        # In the middle of an import PostgreSQL has no statistics, and without the range would scan the table.
        return Q(learner__in=learners, learner__gte=min(learners), learner__lte=max(learners))
    return Q() if learners is None else Q(learner__in=learners)


def batches(components: Sequence[Component], learners: Learners = None) -> list[list[Component]]:
    """Group components so that each group has about as many answers, and they fit comfortably in memory."""
    is_class = learners is None or isinstance(learners, QuerySet)
    found: list[list[Component]] = []
    for chunk in bulk.batched(components, COMPONENTS_PER_BATCH):
        known = _sizes(chunk) if is_class and len(chunk) > 1 else {}
        sizes = np.array([known.get(component.pk, 0) for component in chunk])
        count = math.ceil(sizes.sum() / conf.ANSWERS_PER_PART())
        # Each component goes to the share of the answers in which its middle lies.
        shares = (np.cumsum(sizes) - sizes / 2) * count // (sizes.sum() + 1)
        for _share, group in groupby(zip(shares, chunk, strict=True), key=itemgetter(0)):
            found.append([component for _share, component in group])
    return found


def _sizes(components: Sequence[Component]) -> dict[int, int]:
    tags = Tag.objects.filter(component__in=components)
    per_item = dict(
        Answer.everything.filter(item__in=tags.values("item"))
        .values_list("item")
        .annotate(answers=Count("*"))
    )
    sizes: dict[int, int] = defaultdict(int)
    for component, item in tags.values_list("component", "item"):
        sizes[component] += per_item.get(item, 0)
    return sizes


def answer_counts(components: Iterable[Component]) -> dict[int, int]:
    """By component id. Progress knows nearly enough, for a tenth of the cost of counting."""
    counts: dict[int, int] = defaultdict(int)
    for batch in bulk.batched(components, COMPONENTS_PER_BATCH):
        rows = Progress.objects.filter(component__in=batch).values_list("component")
        counts.update(rows.annotate(answers=Sum("attempts")))
    return counts


def affordable(components: Sequence[Component]) -> Sequence[Component]:
    """The first components, and at least one, that a page can afford to read."""
    counts, total = answer_counts(components[1:] and components), 0
    for place, component in enumerate(components):
        total += counts[component.pk]
        if place and total > MOST_ANSWERS_FOR_A_PAGE:
            return components[:place]
    return components


@dataclass(frozen=True)
class Amendments:
    """How the log would differ once an import is undone."""

    origin: str  # of the answers that go
    answers: Mapping[int, Mapping[str, Any]]  # by id, the fields that are put back
    named: Mapping[int, frozenset[int]]  # by item, all that its answers would still name
    components: Collection[int]  # whose progress may differ

    def patch(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        for row in np.flatnonzero(np.isin(columns["id"], list(self.answers))).tolist():
            for name, value in self.answers[int(columns["id"][row])].items():
                if name in columns:
                    columns[name][row] = sortable(value) if name == "at" else value
        counting = ~columns.pop("retracted")
        return {name: column[counting] for name, column in columns.items()}


@dataclass(eq=False)
class Slice:
    """What the two logs hold for some components of one course, or would hold after an edit."""

    components: Sequence[Component]
    learners: Learners = None
    edit: Callable[[History], History] | None = None
    amendments: Amendments | None = None
    for_folding: bool = False  # and nothing else, so that times and hints are read only if a rule values them

    @cached_property
    def _ids(self) -> list[int]:
        return [component.pk for component in self.components]

    @property
    def _few_learners(self) -> Q:
        """For a whole class, dropping the few who left from arrays is cheaper than a join."""
        return of_learners(None if isinstance(self.learners, QuerySet) else self.learners)

    @property
    def stored(self) -> QuerySet[Progress]:
        return Progress.objects.filter(of_learners(self.learners), component__in=self._ids)

    @cached_property
    def _unedited(self) -> History:
        are_few = bool(self._few_learners) and not _is_long_list(self.learners)
        return history.load(self.components[0].course, self._ids, self._few_learners, are_few=are_few)

    @cached_property
    def history(self) -> History:
        found = self._unedited
        if self.amendments:
            named = {
                item: Training(ids) for item, ids in self.amendments.named.items() if item in found.items
            }
            found = replace(found, items={**found.items, **named})
        return self.edit(found) if self.edit else found

    @cached_property
    def ledger(self) -> Ledger:
        columns = self._answers()
        ids: Any = self.learners
        if isinstance(ids, QuerySet) or _is_long_list(ids):
            ids = read_columns(ids, {"id": np.int64})["id"] if isinstance(ids, QuerySet) else list(ids)
            wanted = np.isin(columns["learner"], ids)
            columns = {name: column[wanted] for name, column in columns.items()}
        return Ledger(columns, self.history, set(self._ids))

    def _answers(self) -> dict[str, np.ndarray]:
        kinds: dict[str, Any] = dict.fromkeys(("id", "learner", "item", "moment"), np.int64)
        kinds |= {"score": np.float64, "named": object}
        if not self.for_folding or any(rule.values for rule in self._rules):
            kinds |= dict.fromkeys(("response_time", "hints"), np.float64)
        answers = Answer.objects.annotate(moment=bulk.microseconds("at"))
        if self.amendments:
            answers, kinds["retracted"] = answers.exclude(origin=self.amendments.origin), bool
        else:
            answers = answers.filter(retracted=False)
        parts = [read_columns(answers.filter(condition), kinds) for condition in self._conditions()]
        parts = parts or [read_columns(answers.none(), kinds)]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in kinds}
        unread = np.zeros(len(columns["id"]))
        columns = {"at": columns.pop("moment"), "response_time": unread, "hints": unread.copy(), **columns}
        return self.amendments.patch(columns) if self.amendments else columns

    def _conditions(self) -> Iterator[Q]:
        """One for each query. Together they find the answers wanted, and perhaps some more."""
        if not _is_long_list(self.learners):
            if self._few_learners and len(self._ids) > _FEW_COMPONENTS:
                return iter([self._few_learners])
            if self._few_learners or connection.vendor != "sqlite":
                return (self._few_learners & Q(item__in=ids) for ids in self._items)
            # By their ids, SQLite reads the rows in the table's order, and so each page once.
            shares = steps.to_read(self._item_ids, 50, bulk.IDS_PER_QUERY)
            return (Q(pk__in=Answer.everything.filter(item__in=ids).values("pk")) for ids in shares)
        # Given both lists, SQLite would look up every pair of an item and a learner, and PostgreSQL, misled
        # by its statistics in the middle of a load, would compare every such pair.
        shares = steps.to_read(sorted(self.learners), 100, bulk.IDS_PER_QUERY)
        if len(self._item_ids) > _FEW_ITEMS:
            return map(of_learners, shares)
        return (Q(item__in=self._item_ids, learner__gte=ids[0], learner__lte=ids[-1]) for ids in shares)

    @cached_property
    def _item_ids(self) -> list[int]:
        """Of the items that train the components at any time."""
        ids = set(self._ids)
        return list(dict.fromkeys(item for item, component in self.history.tags if component in ids))

    @property
    def _rules(self) -> Iterable[MasteryRule]:
        """All that hold at any time."""
        return stand_ins.rules_for(
            d for change in self.history.changes for d in change.rules.values()
        ).values()

    @cached_property
    def _items(self) -> list[QuerySet[Any, Any] | list[int]]:
        """The same items, in as many parts as queries need."""
        # `Tag` still shows a tagging that the edit leaves out.
        if not any(change.tags for change in (*self._unedited.changes, *self.history.changes)):
            return [Tag.objects.filter(component__in=self._ids).values("item")]
        return [*bulk.batched(self._item_ids, bulk.IDS_PER_QUERY)] or [[]]

    @cached_property
    def log(self) -> AnswerLog:
        """The answers that count today, quick retries apart."""
        return self.ledger.current()

    def folded(self) -> Folded:
        return fold(self.ledger, backends.rule_for, _ItemKeys(self))

    @cached_property
    def item_keys(self) -> Mapping[int, str]:
        return {
            pk: key
            for ids in self._items
            for pk, key in Item.objects.filter(pk__in=ids).values_list("pk", "key")
        }

    def practice(self, rule: MasteryRule, components: Iterable[Component]) -> Practice:
        """The answers to some of the components, as this rule sees them."""
        return Practice(rule, self.log.on([component.pk for component in components]), _ItemKeys(self))

    def by_rule(self) -> Iterator[tuple[str, list[Component]]]:
        """The components that share each rule in force, with its digest."""
        groups = defaultdict(list)
        for component in self.components:
            groups[component.rule_digest].append(component)
        yield from groups.items()

    def practices(self) -> Iterator[tuple[list[Component], Practice]]:
        """The answers under the rules in force, with the components that share each rule."""
        rules = backends.rules_for(component.rule_digest for component in self.components)
        for digest, components in self.by_rule():
            yield components, self.practice(rules[digest], components)


class _ItemKeys(Mapping[int, str]):
    """Queries only if a rule with item difficulties asks."""

    def __init__(self, reading: Slice) -> None:
        self._reading = reading

    def __getitem__(self, item: int) -> str:
        return self._reading.item_keys[item]

    def __iter__(self) -> Iterator[int]:
        return iter(self._reading.item_keys)

    def __len__(self) -> int:
        return len(self._reading.item_keys)
