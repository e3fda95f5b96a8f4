"""Every answer that counts for a component at some time, and which of them count when."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mastery_app.core import training
from mastery_app.core.arrays import Bools, Ints, ranges, stable_order
from mastery_app.core.history import RESTART, Change, History
from mastery_app.core.practice import AnswerLog
from mastery_app.core.times import NO_TIME
from mastery_app.core.training import Training


class Reach(NamedTuple):
    """What a change makes of some tags: `training.NONE`, `THOSE_NAMING_IT` or `ALL` for each."""

    tags: Ints
    values: np.ndarray


class Ledger:
    """`log` has a row for each answer and each component that its item ever trains, which is a *tag*.

    A *pair* is a component and a learner with a row, or whom a change names. Pairs are numbered in order.
    """

    def __init__(
        self, answers: Mapping[str, np.ndarray], history: History, components: Collection[int]
    ) -> None:
        """`answers` holds the columns of an `AnswerLog` but for the component, and also "named"."""
        self.history = history
        self._tags = [tag for tag in history.tags if tag[1] in components]
        tag_item, tag_component = np.array(self._tags, np.int64).reshape(-1, 2).T
        first = np.searchsorted(tag_item, answers["item"])
        counts = np.searchsorted(tag_item, answers["item"], side="right") - first
        rows, tag = np.repeat(np.arange(len(first)), counts), ranges(first, counts)
        named = self._named_pairs(components)
        self._stride = 1 + int(max(answers["learner"].max(initial=0), named[1].max(initial=0)))
        self._components = np.array(sorted(components), np.int64)
        keys = self._key(tag_component[tag], answers["learner"][rows])
        order = _in_order(keys, answers["at"][rows], answers["id"][rows])
        rows, self.tag, keys = rows[order], tag[order], keys[order]
        columns = {name: column[rows] for name, column in answers.items() if name != "named"}
        self.log = AnswerLog.of(component=tag_component[self.tag], **columns)
        self._names_it = _names_it(answers["named"], rows, self.log.component)

        self._keys = np.union1d(keys[self.log.sequences.starts], self._key(*named))
        self.component, self.learner = self._components[self._keys // self._stride], self._keys % self._stride
        self.starts, self.ends = (np.searchsorted(keys, self._keys, side) for side in ("left", "right"))
        self.pair: Ints = np.repeat(np.arange(len(self._keys)), self.ends - self.starts)  # of each row

    def _named_pairs(self, components: Collection[int]) -> np.ndarray:
        changes = self.history.changes
        pairs = [(c.component, pk) for c in changes if c.component in components for pk in c.learners]
        return np.array(pairs, np.int64).reshape(-1, 2).T

    def _key(self, component: Ints, learner: Ints) -> Ints:
        return np.searchsorted(self._components, component) * self._stride + learner

    def find(self, pairs: Collection[tuple[int, int]]) -> tuple[Ints, Bools]:
        """The numbers of those that it has, and which those are."""
        component, learner = np.array(list(pairs), np.int64).reshape(-1, 2).T
        keys = self._key(component, learner)
        known = np.isin(component, self._components) & (learner < self._stride) & np.isin(keys, self._keys)
        return np.searchsorted(self._keys, keys[known]), known

    def named_by(self, change: Change) -> Ints:
        return self.find([(change.component or 0, learner) for learner in change.learners])[0]

    def rows_of(self, pairs: Ints) -> Ints:
        return ranges(self.starts[pairs], self.ends[pairs] - self.starts[pairs])

    def rows_with(self, tags: Ints) -> Ints:
        order, bounds = self._by_tag
        return order[ranges(bounds[tags], bounds[tags + 1] - bounds[tags])]

    @cached_property
    def _by_tag(self) -> tuple[Ints, Ints]:
        # numpy sorts small integers by radix.
        order = np.argsort(self.tag.astype(np.min_scalar_type(len(self._tags))), kind="stable")
        return order, np.append(0, np.cumsum(np.bincount(self.tag, minlength=len(self._tags))))

    def counting(self, reach: np.ndarray, rows: Ints | slice) -> Bools:
        """Which of the rows count, given each tag's reach."""
        return training.counts(reach[self.tag[rows]], self._names_it[rows])

    def before(self, change: Change, rows: Ints | slice) -> Bools:
        """Which of the rows had arrived by the change, or were given on the site before it and came late."""
        at = self.log.at[rows]
        return (self.log.id[rows] <= change.last_answer) | (at <= change.at) & (at >= self.history.opened_at)

    @cached_property
    def first_reach(self) -> np.ndarray:
        items, nothing = self.history.items, Training()
        return np.array([items.get(item, nothing).reach(pk) for item, pk in self._tags], np.int8)

    @cached_property
    def reaches(self) -> dict[Change, Reach]:
        """For each tagging and voiding that concerns these components, in order."""
        changes = [change for change in self.history.changes if change.tags or change.voided]
        tags_of = defaultdict(list)
        for tag, (item, _component) in enumerate(self._tags if changes else ()):
            tags_of[item].append(tag)
        items, voided, found = dict(self.history.items), set(), {}
        for change in changes:
            voided.add(change.voided)
            for item, later in change.tags.items():
                items[item] = items.get(item, Training()).then(later)
            if tags := [tag for item in (*change.tags, change.voided) for tag in tags_of.get(item, ())]:  # type: ignore[arg-type]
                pairs = map(self._tags.__getitem__, tags)
                values = [training.NONE if item in voided else items[item].reach(pk) for item, pk in pairs]
                found[change] = Reach(np.array(tags), np.array(values, np.int8))
        return found

    def current(self) -> AnswerLog:
        """The answers that count today, quick retries apart."""
        reach, earliest = self.first_reach.copy(), np.full(len(self.component), NO_TIME)
        for tags, values in self.reaches.values():
            reach[tags] = values
        for change in self.history.changes:
            if change.kind == RESTART:
                earliest[self.named_by(change)] = change.at + 1
        return self.log.where(self.counting(reach, slice(None)) & (self.log.at >= earliest[self.pair]))


def _in_order(keys: Ints, at: Ints, ids: Ints) -> Ints:
    """Sort by all three. Few answers arrive late, so only their pairs need more than one plain sort."""
    order = np.argsort(ids)
    order = order[stable_order(keys[order])]
    keys, at = keys[order], at[order]
    late = np.flatnonzero(np.isin(keys, keys[1:][(at[1:] < at[:-1]) & (keys[1:] == keys[:-1])]))
    order[late] = order[late[np.lexsort((at[late], keys[late]))]]
    return order


def _names_it(named: np.ndarray, rows: Ints, component: Ints) -> Bools:
    """Whether each row's answer named that component, or named none."""
    texts = named.tolist()
    codes = {text: code for code, text in enumerate(set(texts))}
    if not any(codes):
        return np.ones(len(rows), bool)
    code = np.fromiter(map(codes.__getitem__, texts), dtype=np.int64, count=len(texts))[rows]
    allowed = [pk * len(codes) + code for text, code in codes.items() for pk in training.named_ids(text)]
    return (code == codes.get("", -1)) | np.isin(component * len(codes) + code, allowed)
