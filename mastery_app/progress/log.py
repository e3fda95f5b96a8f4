"""Read the answer log into arrays: the one way in which analyses and replays see it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TypeGuard

import numpy as np
from django.db.models import Count, Q, QuerySet

from mastery_app import conf
from mastery_app.core.arrays import Bools, Ints, ranges
from mastery_app.core.practice import AnswerLog, Pair, Practice
from mastery_app.core.progress import Adjustment, fold_overrides
from mastery_app.core.rule import MasteryRule
from mastery_app.models import Answer, Component, Item, Learner, Override, Tag
from mastery_app.rules import backends
from mastery_app.storage import bulk
from mastery_app.storage.arrays import read_columns

COMPONENTS_PER_BATCH = 500
_MANY_LEARNERS = 20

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
        Answer.objects.filter(item__in=tags.values("item")).values_list("item").annotate(answers=Count("*"))
    )
    sizes: dict[int, int] = defaultdict(int)
    for component, item in tags.values_list("component", "item"):
        sizes[component] += per_item.get(item, 0)
    return sizes


@dataclass(eq=False)
class Slice:
    """What the log holds for some components, without retracted answers and voided items."""

    components: Sequence[Component]
    learners: Learners = None

    @cached_property
    def _tags(self) -> QuerySet[Tag]:
        return Tag.objects.filter(component__in=self.components, item__voided=False)

    @cached_property
    def log(self) -> AnswerLog:
        answers = Answer.objects.filter(retracted=False)
        # With a long list of learners too, SQLite would look up every pair of an item and a learner, and
        # PostgreSQL, misled by its statistics in the middle of a load, would compare every such pair.
        if not _is_long_list(self.learners):
            answers = answers.filter(item__in=self._tags.values("item"))
        # For a whole class, dropping the few who left is cheaper here than a join is in the database.
        is_class = isinstance(self.learners, QuerySet)
        columns = read_columns(
            answers.filter(of_learners(None if is_class else self.learners)).annotate(
                moment=bulk.microseconds("at")
            ),
            dict.fromkeys(("id", "learner", "item", "moment"), np.int64)
            | dict.fromkeys(("score", "response_time", "hints"), np.float64)
            | {"named": object},
        )
        rows, component = self._by_component(columns["item"], columns.pop("named"))
        if isinstance(self.learners, QuerySet):
            wanted = np.isin(columns["learner"][rows], read_columns(self.learners, {"id": np.int64})["id"])
            rows, component = rows[wanted], component[wanted]
        columns["at"] = columns.pop("moment")
        order = np.lexsort((*(columns[name][rows] for name in ("id", "at", "learner")), component))
        rows = rows[order]
        return AnswerLog(
            component=component[order], **{name: column[rows] for name, column in columns.items()}
        )

    def _by_component(self, item: Ints, named: np.ndarray) -> tuple[Ints, Ints]:
        """Each answer's row once for every component that it counts for, and that component."""
        tags = read_columns(
            self._tags.order_by("item"), {"item": np.int64, "component": np.int64, "item__pinned": np.bool_}
        )
        first = np.searchsorted(tags["item"], item)
        counts = np.searchsorted(tags["item"], item, side="right") - first
        rows, tag = np.repeat(np.arange(len(item)), counts), ranges(first, counts)
        component = tags["component"][tag]
        counted = tags["item__pinned"][tag] | _is_named(named, rows, component)
        return rows[counted], component[counted]

    @cached_property
    def adjustments(self) -> dict[Pair, Adjustment]:
        overrides = Override.objects.filter(
            of_learners(self.learners), component__in=self.components, action__undone_at=None
        )
        return fold_overrides(
            bulk.raw_rows(
                overrides.order_by("id").values_list("component", "learner", "kind", bulk.microseconds("at"))
            )
        )

    @cached_property
    def item_keys(self) -> Mapping[int, str]:
        return dict(
            Item.objects.filter(
                pk__in=Tag.objects.filter(component__in=self.components).values("item")
            ).values_list("pk", "key")
        )

    def practice(self, rule: MasteryRule, components: Iterable[Component]) -> Practice:
        """The answers to some of the components, as this rule sees them."""
        restarts = {
            pair: a.restarted_at for pair, a in self.adjustments.items() if a.restarted_at is not None
        }
        log = self.log.where(np.isin(self.log.component, [component.pk for component in components]))
        return Practice(rule, log, restarts, _ItemKeys(self))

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


def _is_named(named: np.ndarray, rows: Ints, component: Ints) -> Bools:
    """Whether each row's answer named that component, or named none."""
    texts = named.tolist()
    codes = {text: code for code, text in enumerate(set(texts))}
    code = np.fromiter(map(codes.__getitem__, texts), dtype=np.int64, count=len(texts))[rows]
    allowed = [int(pk) * len(codes) + code for text, code in codes.items() if text for pk in text.split(",")]
    return (code == codes.get("", -1)) | np.isin(component * len(codes) + code, allowed)
