"""Load many answers at once, with the same result as recording each, but one fold and no signals."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from mastery_app.answers import grades, hiding, lookups, retractions
from mastery_app.answers.live_sql import ANSWER_FIELDS
from mastery_app.answers.lookups import Identity
from mastery_app.catalog import tags
from mastery_app.core.arrays import Bools, Floats, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.core.training import as_named, named_ids
from mastery_app.models import Answer, Course, EarlyRetraction, Hidden, Impact, Item
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import refolding
from mastery_app.storage import bulk, locks

# As an answer's only component: it counts for none, whatever its item trains, until that is set by hand.
NO_COMPONENT = 0

Early = set[tuple[int | None, str]]  # a learner or None for all, and a key


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Checked answers in the order of their arrival. Times are microseconds or NO_TIME."""

    learner: Ints
    item: Ints
    components: Ints  # an index into `component_sets`
    component_sets: Sequence[tuple[int, ...]]
    key: np.ndarray
    score: Floats
    at: Ints
    graded_at: Ints
    response_time: Floats  # NaN for none
    hints: Ints

    def take(self, rows: Any) -> "Columns":
        return replace(self, **{n: c[rows] for n, c in vars(self).items() if n != "component_sets"})


@dataclass
class Loaded:
    added: int = 0
    regraded: int = 0
    retracted: int = 0
    unchanged: int = 0
    outdated: int = 0  # of the unchanged: with another score, which lost to a newer grade
    merged: int = 0  # rows that repeat the key of another in the same columns
    awaited: int = 0  # retractions of answers that have not arrived
    marked: list[retractions.Marked] = field(default_factory=list)  # retracted, and there before
    dated_ids: list[int] = field(default_factory=list)  # of such answers that had no time
    extended: list[tuple[int, str]] = field(default_factory=list)  # such an answer, and what it now names too


class _Stored(NamedTuple):
    id: int
    item: int
    score: float
    graded_at: int
    named: str
    at: int | None
    origin: str


class Loader:
    """Use it under the locks of the course and of the answers' learners, and end with `finish`.

    With `extend`, a repeated key adds its components, and a missing time, to the answer. With
    `counting_only`, new answers are not written, and the caller must roll back the rest.
    """

    def __init__(
        self, course: Course, origin: str, *, extend: bool = False, counting_only: bool = False
    ) -> None:
        self._course, self._origin = course, origin
        self._extend, self._counting_only = extend, counting_only
        self.loaded = Loaded()
        self.tags: set[tuple[int, int]] = set()
        self._known_names: dict[int, frozenset[int]] = {}
        self.items: set[int] = set()
        self.touched: set[int] = set()  # learners
        self._has_too_many_to_read = False

    def absorb(self, other: "Loader", *, unread: bool = False) -> None:
        """Take on what another has done by `add_new`. `unread`: so much that `finish` must not read it."""
        for name in ("added", "retracted", "unchanged", "outdated", "merged"):
            setattr(self.loaded, name, getattr(self.loaded, name) + getattr(other.loaded, name))
        self.tags |= other.tags
        self.items |= other.items
        self.touched |= other.touched
        self._has_too_many_to_read |= unread

    def retract(self, keys: Collection[str]) -> None:
        """Everyone's answers with these keys, including those yet to come."""
        for batch in bulk.batched(sorted(keys), bulk.IDS_PER_QUERY):
            changed, awaited = retractions.mark(self._course, batch)
            self.loaded.awaited += awaited
            self.loaded.marked += changed
            for answer in changed:
                self.loaded.retracted += not answer.was_withdrawn
                self._touch(answer.learner, answer.item)

    def add(self, answers: Columns, *, only_stored: Container[Identity] | None = None) -> None:
        """`only_stored` spares looking for the others. If one is there after all, the database refuses it."""
        answers = _not_in_the_future(answers)
        rows, first = _identities(answers)
        if only_stored is not None:
            rows = {identity: row for identity, row in rows.items() if identity in only_stored}
        self._add(answers, first, self._stored(rows), early_retractions(self._course))

    def add_new(self, answers: Columns, early: Early) -> Bools:
        """Like `add`, but it alters no stored answer. Returns the rows that it left out for that."""
        answers = _not_in_the_future(answers)
        rows, first = _identities(answers)
        stored = self._stored(rows)
        left = np.isin(first, first[_altering(answers, first, stored)])
        if left.any():
            place = np.cumsum(~left) - 1
            stored = {int(place[row]): answer for row, answer in stored.items() if not left[row]}
            answers, first = answers.take(~left), place[first[~left]]
        self._add(answers, first, stored, early)
        return left

    def _stored(self, rows: dict[Identity, int]) -> dict[int, _Stored]:
        """The rows whose learner and key the log already has."""
        columns = ("id", "item", "score", bulk.microseconds("graded_at"), "named", "at", "origin")
        found = {
            rows[key]: _Stored._make(row) for key, row in lookups.stored(rows, *columns, hidden_too=True)
        }
        others = Hidden.objects.all() if self._counting_only else Hidden.objects.exclude(origin=self._origin)
        hidden = set(others.values_list("origin", flat=True)) if found else ()
        if in_the_way := [row for row, answer in found.items() if answer.origin in hidden]:
            ids = [found.pop(row).id for row in in_the_way]
            hiding.displace(() if self._counting_only else ids)
        return found

    def _add(self, answers: Columns, first: Ints, stored: dict[int, _Stored], early: Early) -> None:
        size = len(first)
        is_new = first == np.arange(size)
        is_new[list(stored)] = False
        named = self._name(answers, first, is_new, stored)
        if self._extend:
            self._add_times(answers, stored)

        score, graded_at = answers.score.copy(), answers.graded_at.copy()
        score[list(stored)] = [answer.score for answer in stored.values()]
        graded_at[list(stored)] = [answer.graded_at for answer in stored.values()]
        is_news = grades.is_news(answers.score, answers.graded_at, score[first], graded_at[first])
        contested = np.isin(first, first[is_news])

        retracted = _retracted(answers, early)
        if self._counting_only:
            contested &= ~is_new[first]
        else:
            self._insert(answers, named, retracted, is_new)
        added = np.flatnonzero(contested & is_new).tolist()
        stored_now = stored | self._stored(
            {(int(answers.learner[row]), answers.key[row]): row for row in added}
        )
        regraded = self._regrade(answers, first, contested & ~is_new, stored_now)

        self.touched.update(answers.learner[is_new].tolist())
        self.items.update(answers.item[is_new].tolist())
        self.loaded.added += int(is_new.sum())
        self.loaded.retracted += int((is_new & retracted).sum())
        self.loaded.merged += int((first != np.arange(size)).sum())
        self.loaded.regraded += len(regraded & stored.keys())
        self.loaded.unchanged += len(stored.keys() - regraded)
        others = set(first[answers.score != score[first]].tolist())
        agreeing = set(first[answers.score == score[first]].tolist())
        self.loaded.outdated += len(others - agreeing - regraded)

    def finish(self, impact: Impact | None = None) -> Loaded:
        """The learners are then behind, until the caller has the refolding finished."""
        if self._counting_only:
            return self.loaded
        followed = False
        if tags.newly_named(self.tags):
            locks.lock_whole_course(self._course)  # nobody may answer an item while it gets a tag
            tags.name_too(new := tags.newly_named(self.tags))
            followed = self._has_too_many_to_read or bool(tags.followed(new))
        items = self.items.union(item for item, _component in self.tags) if followed else self.items
        learners = None if followed else sorted(self.touched)
        refolding.begin(self._course, tags.ever_trained(items), learners, impact=impact, notify=False)
        bulk.forget_plans()
        return self.loaded

    def finish_step(self, tagged: set[tuple[int, int]]) -> Loaded:
        """Like `finish`, at a cost that does not grow with the items. These tags are known to be there."""
        if not self.tags <= tagged:
            return self.finish()
        every = set(self._course.components.values_list("pk", flat=True)) if self.touched else ()
        refolding.begin(self._course, every, sorted(self.touched), notify=False)
        bulk.forget_plans()
        return self.loaded

    def _touch(self, learner: int, item: int) -> None:
        self.touched.add(learner)
        self.items.add(item)

    def _name(self, answers: Columns, first: Ints, is_new: Bools, stored: dict[int, _Stored]) -> np.ndarray:
        """`Answer.named` for each row. This also notes the tags that the names call for."""
        sets = answers.component_sets
        named = np.array([as_named(ids) for ids in sets], object)[answers.components]
        pairs = set(zip(answers.item[is_new].tolist(), answers.components[is_new].tolist(), strict=True))
        self.tags |= {(item, pk) for item, code in pairs for pk in sets[code] if pk != NO_COMPONENT}
        if not self._extend:
            return named
        known = named.copy()
        known[list(stored)] = np.array([answer.named for answer in stored.values()], object)
        more = defaultdict(set)
        for row in np.flatnonzero(named != known[first]).tolist():
            more[int(first[row])].update(sets[answers.components[row]])
        for row, ids in more.items():
            had = named_ids(known[row])
            if not (added := ids - had - {NO_COMPONENT}):
                continue
            named[row] = as_named(added | had - {NO_COMPONENT})
            answer = stored.get(row)
            item = answer.item if answer else int(answers.item[row])
            self.tags |= {(item, pk) for pk in added}
            if answer and had:  # one that names none follows its item's tags
                Answer.objects.filter(pk=answer.id).update(named=named[row])
                self._touch(int(answers.learner[row]), answer.item)
            if answer and (had or not self._named_before(answer.item) >= added):
                self.loaded.extended.append((answer.id, as_named(added)))
        return named

    def _named_before(self, item: int) -> frozenset[int]:
        if item not in self._known_names:
            self._known_names[item] = named_ids(Item.objects.get(pk=item).named)
        return self._known_names[item]

    def _add_times(self, answers: Columns, stored: dict[int, _Stored]) -> None:
        for row, answer in stored.items():
            if answer.at is None and answers.at[row] != NO_TIME:
                Answer.objects.filter(pk=answer.id).update(at=int(answers.at[row]))
                self.loaded.dated_ids.append(answer.id)
                self._touch(int(answers.learner[row]), answer.item)

    def _insert(self, answers: Columns, named: np.ndarray, retracted: Bools, which: Bools) -> None:
        def values(column: np.ndarray, missing: Bools | None = None) -> list[Any]:
            return (column if missing is None else np.where(missing, None, column))[which].tolist()  # type: ignore[call-overload]

        rows = zip(
            *map(values, (answers.learner, answers.item, answers.key, answers.score)),
            values(answers.at, answers.at == NO_TIME),
            values(answers.graded_at, answers.graded_at == NO_TIME),
            values(answers.response_time, np.isnan(answers.response_time)),
            *map(values, (answers.hints, named, retracted)),
            repeat(self._origin),
        )
        bulk.insert_rows(Answer, ANSWER_FIELDS, rows)

    def _regrade(self, answers: Columns, first: Ints, which: Bools, stored: dict[int, _Stored]) -> set[int]:
        """Returns the first rows of the answers whose score changed."""
        changed = set()
        for row in np.flatnonzero(which).tolist():
            answer, at = stored[first[row]], int(answers.graded_at[row])
            grade = float(answers.score[row]), None if at == NO_TIME else at
            if grades.regrade(answer.id, *grade, stated=True, origin=self._origin):
                changed.add(int(first[row]))
                self._touch(int(answers.learner[row]), answer.item)
        return changed


def _not_in_the_future(answers: Columns) -> Columns:
    """As for a live answer, no time is later than its arrival."""
    now = now_microseconds()
    return replace(answers, at=np.minimum(answers.at, now), graded_at=np.minimum(answers.graded_at, now))


def _identities(answers: Columns) -> tuple[dict[Identity, int], Ints]:
    """The first row of each learner and key, and that row for each row."""
    rows: dict[Identity, int] = {}
    identities = zip(answers.learner.tolist(), answers.key.tolist(), strict=True)
    return rows, np.fromiter(map(rows.setdefault, identities, count()), np.int64, len(answers.key))


def _altering(answers: Columns, first: Ints, stored: dict[int, _Stored]) -> Ints:
    """The rows that bring a stored answer a newer grade, a time, or a component that it does not name."""
    rows = np.flatnonzero(np.isin(first, list(stored)))
    known = [stored[row] for row in first[rows].tolist()]
    score, graded_at = np.array([a.score for a in known]), np.array([a.graded_at for a in known], np.int64)
    alters = grades.is_news(answers.score[rows], answers.graded_at[rows], score, graded_at)
    alters |= np.array([a.at is None for a in known], bool) & (answers.at[rows] != NO_TIME)
    names = list(zip(answers.components[rows].tolist(), (a.named for a in known), strict=True))
    adds = {
        (code, named): bool(set(answers.component_sets[code]) - named_ids(named) - {NO_COMPONENT})
        for code, named in set(names)
    }
    return rows[alters | np.fromiter(map(adds.__getitem__, names), bool, len(rows))]


def early_retractions(course: Course) -> Early:
    return set(EarlyRetraction.objects.filter(course=course).values_list("learner", "key"))


def is_among(early: Early, learner: int, key: Any) -> bool:
    return (learner, key) in early or (None, key) in early


def _retracted(answers: Columns, early: Early) -> Bools:
    if not early:
        return np.zeros(len(answers.key), bool)
    return np.array([*map(partial(is_among, early), answers.learner.tolist(), answers.key.tolist())], bool)
