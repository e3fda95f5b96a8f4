"""Write a large load in short steps while it is hidden, so that one short transaction can publish it."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from mastery_app.answers.loading import Columns, Loader, early_retractions, is_among
from mastery_app.core.arrays import Bools, Ints, run_starts
from mastery_app.core.times import sortable
from mastery_app.core.training import named_ids
from mastery_app.models import Answer, Course, Displaced, Learner
from mastery_app.storage import bulk, locks, steps

_FIRST_STEP, _LONGEST_STEP = 5000, 100_000  # rows


class OvertakenError(Exception):
    """Something that the load relied on has changed, so it has to start again."""


def new_pace() -> steps.Pace:
    return steps.Pace(_FIRST_STEP, _LONGEST_STEP)


def by_learner(pace: steps.Pace, learner: Ints) -> Iterator[slice]:
    """Shares of rows in which each learner's stand together, and stay so."""
    size, start = len(learner), 0
    bounds = np.append(np.flatnonzero(run_starts(learner)), size)
    while start < size:
        end = int(bounds[np.searchsorted(bounds, min(start + pace.size, size))])
        yield slice(start, end)
        pace.adjust(end - start)
        start = end


def lock(learner: Ints) -> None:
    """Hold the course's lock. If one has been erased, the file must be read again without them."""
    for batch in bulk.batched(np.unique(learner).tolist(), bulk.IDS_PER_QUERY):
        if locks.lock_learners(Learner.everything.filter(pk__in=batch)) < len(batch):
            raise OvertakenError


class Stager:
    """Only new answers can be hidden. Rows that would alter a stored one are left for the publishing."""

    def __init__(self, course: Course, origin: str, hold: Callable[[], None] | None) -> None:
        """`hold` begins each step, and takes the course's lock. Without it, rows are only counted."""
        self._course, self._origin, self._hold = course, origin, hold
        self._early = early_retractions(course)
        self._all = self._loader()
        self._pace = new_pace()

    def _loader(self) -> Loader:
        return Loader(self._course, self._origin, extend=True, counting_only=not self._hold)

    def add(self, answers: Columns) -> Bools:
        """Each learner's rows stand together. Returns those that are left."""
        left = np.zeros(len(answers.score), bool)
        for rows in by_learner(self._pace, answers.learner):
            work = partial(self._step, answers.take(rows))
            loader, left[rows] = self._pace.step(work) if self._hold else work()
            self._all.absorb(loader)
        return left

    def _step(self, answers: Columns) -> tuple[Loader, Bools]:
        if self._hold:
            self._hold()
            lock(answers.learner)
        loader = self._loader()
        left = loader.add_new(answers, self._early)
        if self._hold:
            bulk.forget_plans()
        return loader, left

    def hand_over(self, loader: Loader) -> None:
        """In the transaction that publishes, once `loader` has made its own retractions."""
        loader.absorb(deepcopy(self._all), unread=True)
        if self._hold:
            self._follow_retractions(loader)
            self._add_displaced(loader)

    def _follow_retractions(self, loader: Loader) -> None:
        """Those that were made or restored since the first step, and could not see the hidden answers."""
        now = early_retractions(self._course)
        ours = Answer.everything.filter(learner__course=self._course, origin=self._origin)
        for keys in bulk.batched({key for _learner, key in now ^ self._early}, bulk.IDS_PER_QUERY):
            for pk, learner, key, was in ours.filter(key__in=keys).values_list(
                "pk", "learner", "key", "retracted"
            ):
                if (is_now := is_among(now, learner, key)) != was:
                    Answer.everything.filter(pk=pk).update(retracted=is_now)
                    loader.loaded.retracted += is_now - was

    def _add_displaced(self, loader: Loader) -> None:
        """Somebody else's answer took the key meanwhile, so these rows are now about a stored answer."""
        displaced = Displaced.objects.filter(answer__origin=self._origin).order_by("answer")
        names = (
            "id",
            "learner",
            "item",
            "named",
            "score",
            "at",
            "graded_at",
            "response_time",
            "hints",
            "retracted",
        )
        rows = list(bulk.raw_rows(displaced.values_list("key", *(f"answer__{name}" for name in names))))
        if not rows:
            return
        found: dict[str, Any] = dict(zip(("key", *names), zip(*rows, strict=True), strict=True))
        for batch in bulk.batched(found["id"], bulk.IDS_PER_QUERY):
            bulk.delete(Answer.everything.filter(pk__in=batch))
        loader.loaded.added -= len(rows)
        loader.loaded.retracted -= sum(found["retracted"])
        columns: dict[str, Any] = {
            name: np.array(found[name], np.int64) for name in ("learner", "item", "hints")
        }
        columns |= {name: np.array(found[name], np.float64) for name in ("score", "response_time")}
        columns |= {name: np.array([*map(sortable, found[name])], np.int64) for name in ("at", "graded_at")}
        sets = [tuple(named_ids(named)) for named in found["named"]]
        keys = np.array(found["key"], object)
        loader.add(Columns(components=np.arange(len(rows)), component_sets=sets, key=keys, **columns))
