"""Load many answers at once, with the same result as recording each, but one replay and no signals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from mastery_app.answers import grades, lookups, retractions
from mastery_app.answers.lookups import Identity
from mastery_app.catalog import tags
from mastery_app.core.arrays import Bools, Floats, Ints
from mastery_app.core.times import NO_TIME
from mastery_app.core.training import as_named, named_ids
from mastery_app.models import Answer, Course, EarlyRetraction, Item
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks

# As an answer's only component: it counts for none, whatever its item trains, until that is set by hand.
NO_COMPONENT = 0

_FIELDS = ("learner", "item", "key", "score", "at", "graded_at", "response_time", "hints", "named")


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


class Loader:
    """Use it inside one transaction, and end with `finish`.

    With `extend`, a repeated key adds its components, and a missing time, to the answer. With
    `counting_only`, most of the writing is left out, and the caller must roll back.
    """

    def __init__(
        self, course: Course, origin: str, *, extend: bool = False, counting_only: bool = False
    ) -> None:
        locks.lock_whole_course(course)
        self._course, self._origin = course, origin
        self._extend, self._counting_only = extend, counting_only
        self._loaded = Loaded()
        self._tags: set[tuple[int, int]] = set()  # of the columns at hand
        self._tagged: set[tuple[int, int]] = set()
        self._for_everyone: set[int] = set()  # components that earlier answers now count for
        self._known_names: dict[int, frozenset[int]] = {}
        self._items: set[int] = set()
        self._touched: Counter[int] = Counter()  # how many answers of each learner changed

    def retract(self, keys: Collection[str]) -> None:
        """Everyone's answers with these keys, including those yet to come."""
        for batch in bulk.batched(sorted(keys), bulk.IDS_PER_QUERY):
            changed, awaited = retractions.mark(self._course, batch)
            self._loaded.awaited += awaited
            self._loaded.marked += changed
            for answer in changed:
                self._loaded.retracted += not answer.was_withdrawn
                self._touch(answer.learner, answer.item)

    def add(self, answers: Columns) -> None:
        size, now = len(answers.score), now_microseconds()
        # As for a live answer, no time is later than its arrival.
        answers = replace(
            answers, at=np.minimum(answers.at, now), graded_at=np.minimum(answers.graded_at, now)
        )
        rows: dict[Identity, int] = {}
        identities = zip(answers.learner.tolist(), answers.key.tolist(), strict=True)
        first = np.fromiter(map(rows.setdefault, identities, count()), np.int64, size)
        stored = _stored(rows)
        is_new = first == np.arange(size)
        is_new[list(stored)] = False
        named = self._name(answers, first, is_new, stored)
        self._add_tags()
        if self._extend:
            self._add_times(answers, stored)

        score, graded_at = answers.score.copy(), answers.graded_at.copy()
        score[list(stored)] = [answer.score for answer in stored.values()]
        graded_at[list(stored)] = [answer.graded_at for answer in stored.values()]
        is_news = grades.is_news(answers.score, answers.graded_at, score[first], graded_at[first])
        contested = np.isin(first, first[is_news])

        retracted = self._retracted_early(answers)
        self._insert(answers, named, retracted, is_new & contested if self._counting_only else is_new)
        added = np.flatnonzero(contested & is_new).tolist()
        stored_now = stored | _stored({(int(answers.learner[row]), answers.key[row]): row for row in added})
        regraded = self._regrade(answers, first, contested & ~is_new, stored_now)

        self._touched.update(answers.learner[is_new].tolist())
        self._items.update(np.unique(answers.item[is_new]).tolist())
        self._loaded.added += int(is_new.sum())
        self._loaded.retracted += int((is_new & retracted).sum())
        self._loaded.merged += size - len(rows)
        self._loaded.regraded += len(regraded & stored.keys())
        self._loaded.unchanged += len(stored.keys() - regraded)
        others = set(first[answers.score != score[first]].tolist())
        agreeing = set(first[answers.score == score[first]].tolist())
        self._loaded.outdated += len(others - agreeing - regraded)

    def finish(self, progress: Callable[[float], None] = lambda share: None) -> Loaded:
        if not self._counting_only:
            replay.replay(replay.components_of(self._course, self._for_everyone), notify=False)
            rest = tags.ever_trained(self._items) - self._for_everyone
            replay.replay_learners(replay.components_of(self._course, rest), self._touched, progress)
        bulk.forget_plans()
        return self._loaded

    def _touch(self, learner: int, item: int) -> None:
        self._touched[learner] += 1
        self._items.add(item)

    def _name(self, answers: Columns, first: Ints, is_new: Bools, stored: dict[int, _Stored]) -> np.ndarray:
        """`Answer.named` for each row. This also notes the tags that the names call for."""
        sets = answers.component_sets
        named = np.array([as_named(ids) for ids in sets], object)[answers.components]
        for pair in np.unique(answers.item[is_new] * len(sets) + answers.components[is_new]).tolist():
            self._tag(pair // len(sets), sets[pair % len(sets)])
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
            self._tag(answer.item if answer else int(answers.item[row]), added)
            if answer and had:  # one that names none follows its item's tags
                Answer.objects.filter(pk=answer.id).update(named=named[row])
                self._touch(int(answers.learner[row]), answer.item)
            if answer and (had or not self._named_before(answer.item) >= added):
                self._loaded.extended.append((answer.id, as_named(added)))
        return named

    def _named_before(self, item: int) -> frozenset[int]:
        if item not in self._known_names:
            self._known_names[item] = named_ids(Item.objects.get(pk=item).named)
        return self._known_names[item]

    def _tag(self, item: int, components: Iterable[int]) -> None:
        self._tags.update((item, component) for component in components if component != NO_COMPONENT)

    def _add_times(self, answers: Columns, stored: dict[int, _Stored]) -> None:
        for row, answer in stored.items():
            if answer.at is None and answers.at[row] != NO_TIME:
                Answer.objects.filter(pk=answer.id).update(at=int(answers.at[row]))
                self._loaded.dated_ids.append(answer.id)
                self._touch(int(answers.learner[row]), answer.item)

    def _add_tags(self) -> None:
        self._for_everyone |= tags.add_named(self._tags - self._tagged)
        self._tagged |= self._tags
        self._tags = set()

    def _retracted_early(self, answers: Columns) -> Bools:
        early: set[tuple[Any, str]] = set(
            EarlyRetraction.objects.filter(course=self._course).values_list("learner", "key")
        )
        if not early:
            return np.zeros(len(answers.key), bool)
        identities = zip(answers.learner.tolist(), answers.key.tolist(), strict=True)
        return np.array([pair in early or (None, pair[1]) in early for pair in identities], bool)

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
        bulk.insert_rows(Answer, (*_FIELDS, "retracted", "origin"), rows)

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


def _stored(rows: dict[Identity, int]) -> dict[int, _Stored]:
    """The rows whose learner and key the log already has."""
    found = lookups.stored(rows, "id", "item", "score", bulk.microseconds("graded_at"), "named", "at")
    return {rows[identity]: _Stored._make(columns) for identity, columns in found}
