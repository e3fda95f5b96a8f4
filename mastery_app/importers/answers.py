"""What every format of answers shares: from rows that have been read to the answer log, and back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.answers.loading import NO_COMPONENT, Columns, Loaded, Loader
from mastery_app.answers.staging import OvertakenError, Stager
from mastery_app.changes import history
from mastery_app.core.arrays import Ints
from mastery_app.core.times import NO_TIME
from mastery_app.core.training import as_named
from mastery_app.importers import answer_keys, content_keys, erased, matching, overlap, undoing
from mastery_app.importers.base import Importer
from mastery_app.importers.reading import cells
from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.importers.reading.spool import Rows, Spool, Vocabulary, take
from mastery_app.importers.reading.tables import ROWS_PER_CHUNK, coded
from mastery_app.importers.uncounted import Uncounted
from mastery_app.models import Answer, AnswerChange, Component, Course, Import, Item, Learner
from mastery_app.progress.log import Amendments, of_learners
from mastery_app.storage import bulk, steps
from mastery_app.storage.arrays import read_columns

Coded = tuple[Ints, Sequence[Any]]  # for each row an index into the values

NO_SKILL = ("",)  # as the components of an answer: the file says that it trains none

_DEFAULTS = {
    "key": np.array("", object),
    "at": np.int64(NO_TIME),
    "graded_at": np.int64(NO_TIME),
    "response_time": np.float64("nan"),
    "hints": np.int64(0),
    "order": np.float64(0),  # of the rows without a time, where that is not the order of the file
    "listing": np.int64(0),  # rows that differ only in this list one answer twice
}
_WRITING_SHARE = 0.75  # the rest is the replay


class ReadAnswer(NamedTuple):
    row: int
    learner: str
    item: str
    components: tuple[str, ...]
    score: float
    at: int
    key: str = ""
    response_time: float = np.nan


class _Ids(NamedTuple):
    """Ours, in the order of the file's own codes."""

    learners: Ints
    items: Ints
    component_sets: list[tuple[int, ...]]

    def require(self, course: Course) -> None:
        """Somebody may have deleted one between two steps."""
        components = {pk for ids in self.component_sets for pk in ids} - {NO_COMPONENT}
        wanted: Any = {Learner: self.learners, Item: self.items, Component: list(components)}
        for model, ids in wanted.items():
            if not np.isin(
                ids, read_columns(model.objects.filter(course=course), {"id": np.int64})["id"]
            ).all():
                raise OvertakenError


def in_quiz(quiz: str, question: str) -> str:
    return cells.shortened(f"{quiz}: {question}") if quiz else question


class AnswerImporter(Importer):
    """A subclass's `read` calls `add` or `add_each`."""

    kind, can_hide = Import.Kind.ANSWERS, True
    one_time_is_none = False  # whether a time that all rows share is a mere placeholder

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self.retracted_keys: set[str] = set()
        self.item_names: dict[str, str] = {}
        self._spool = Spool(scratch)
        self._sieve = erased.Sieve(source)
        self._learners = matching.LearnerNames(self.options)
        self._items: Vocabulary[str] = Vocabulary()
        self._component_sets: Vocabulary[tuple[str, ...]] = Vocabulary()
        self._times: set[int] = set()  # enough of them to tell whether there are two
        self._stager: Stager | None = None
        self._left: list[Rows] = []  # by the stager

    def add(self, row: Ints, learner: Coded, item: Coded, components: Coded, **columns: np.ndarray) -> None:
        """The columns are "score" and any of those with a default."""
        columns, (learner, item, components) = self._sieve.sift(
            columns | {"row": row}, learner, item, components
        )
        if not len(row := columns["row"]):
            return
        default = (self.options.component,) if self.options.component else None
        sets = [default if default and keys in ((), NO_SKILL) else keys for keys in components[1]]
        columns |= {
            "row": row,
            "learner": self._learners.codes(learner[1])[learner[0]],
            "item": self._items.codes(item[1])[item[0]],
            "components": self._component_sets.codes(sets)[components[0]],
        }
        at = columns.get("at", np.array([NO_TIME]))
        self._times |= {int(at.min()), int(at.max())}
        self._spool.add(columns)

    def add_each(self, answers: Iterable[ReadAnswer]) -> None:
        for batch in bulk.batched(answers, ROWS_PER_CHUNK):
            row, learner, item, components, score, at, key, response_time = zip(*batch, strict=True)
            self.add(
                np.array(row),
                *map(coded, (learner, item, components)),
                score=np.array(score, np.float64),
                at=np.array(at, np.int64),
                key=np.array(key, object),
                response_time=np.array(response_time, np.float64),
            )

    @property
    def is_large(self) -> bool:
        return self._spool.size > steps.FEW_ROWS

    def item_key(self, read: str) -> str:
        """What is stored for an item that was added as this. `prepare` asks."""
        return in_quiz(self.options.quiz, read)

    def item_identity(self, read: str) -> str:
        """What a row without a key is known by."""
        return self.item_key(read)

    def component_key(self, read: str) -> str:
        """For a format that knows a component's key only once it has read the whole file."""
        return read

    def prepare(self, record: Import) -> None:
        self._overlap = overlap.Overlap(self.source, record)
        self.settle(record)
        learner_ids = matching.learner_ids(record, self.source, self._learners.values(), self.learner_names)
        item_ids = self._item_ids(record.course, self._items.values())
        sets = [dict.fromkeys(map(self.component_key, keys)) for keys in self._component_sets.values()]
        keys = list(dict.fromkeys(key for keys in sets for key in keys if key))
        ids = catalog.ensure_components(record.course, keys) | {"": NO_COMPONENT}
        self.summary.count(_("Components"), len(keys))
        self.summary.count(_("Items"), len(item_ids))
        self._ids = _Ids(learner_ids, item_ids, [tuple(ids[key] for key in keys) for keys in sets])
        self._uncounted = Uncounted(record.course, self._ids.component_sets)

    def settle(self, record: Import) -> None:
        """Decide what depends on the course, before anything is created in it."""

    def stage(self, record: Import, progress: OnProgress, hold: Callable[[], None] | None) -> None:
        self._stager = Stager(record.course, record.origin, hold)
        for rows in self._groups(progress):
            if (left := self._stager.add(self._columns(rows))).any():
                self._left.append(take(rows, left))

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        assert record.action
        loader = Loader(record.course, record.origin, extend=True, counting_only=dry_run)
        loader.retract(self.retracted_keys)
        if self._stager:
            self._ids.require(record.course)
            self._stager.hand_over(loader)
        for rows in self._left if self._stager else self._groups(progress):
            loader.add(self._columns(rows))
        loaded = loader.finish(history.impact_of(record.action, record.course))
        changes = [(answer.id, "", False, answer.was_withdrawn) for answer in loaded.marked]
        changes += [(pk, added, False, False) for pk, added in loaded.extended]
        changes += [(pk, "", True, False) for pk in loaded.dated_ids]
        bulk.insert_rows(
            AnswerChange,
            ("answer", "added", "dated", "was_withdrawn", "record"),
            ((*c, record.pk) for c in changes),
        )
        self._count(loaded)
        return bool(loaded.added or loaded.regraded or loaded.awaited or changes)

    @classmethod
    def amendments(cls, record: Import) -> Amendments:
        return undoing.Reversal(record, undoing.Survey.of(record)).amendments

    @classmethod
    def prepare_undo(cls, record: Import) -> None:
        record.survey = undoing.Survey.for_later(record)

    @classmethod
    def undo(cls, record: Import) -> Collection[int]:
        survey = record.survey.until_now(record) if record.survey else undoing.Survey.of(record)
        return undoing.Reversal(record, survey).write()

    @classmethod
    def delete_hidden(cls, origin: str, learners: Sequence[int]) -> None:
        bulk.delete(Answer.everything.filter(of_learners(learners), origin=origin))

    def _groups(self, progress: OnProgress) -> Iterator[Rows]:
        """Each has all the rows of some learners, with their keys and our ids."""
        item_hashes = content_keys.of_texts(map(self.item_identity, self._items.values()))
        set_hashes = content_keys.of_texts("\0".join(keys) for keys in self._component_sets.values())
        is_undated = self.one_time_is_none and len(self._times) == 1 and self._spool.size > 1
        if is_undated and NO_TIME not in self._times:
            self.summary.note(_("All rows have the same time, so they are kept in order without one."))
        named = np.array([as_named(ids) for ids in self._ids.component_sets], object)
        done = 0
        for rows in self._spool.groups():
            rows = {name: np.full(len(rows["row"]), value) for name, value in _DEFAULTS.items()} | rows
            rows = take(rows, np.lexsort((rows["order"], rows["learner"])))
            answer_keys.refuse_shared(rows)
            hashes = item_hashes[rows["item"]], set_hashes[rows["components"]]
            rows |= {"learner": self._ids.learners[rows["learner"]], "item": self._ids.items[rows["item"]]}
            keyless = rows["key"] == ""
            answer_keys.fill(rows, rows["learner"], *hashes, is_undated=is_undated)
            if is_undated:
                rows["at"] = np.full_like(rows["at"], NO_TIME)
            stored = overlap.stored_answers(rows["learner"])
            is_new = self._overlap.settle(rows | {"named": named[rows["components"]]}, stored, keyless)
            self._uncounted.count(self.summary, rows if is_new.all() else take(rows, is_new), stored)
            yield rows
            done += len(rows["row"])
            progress(_WRITING_SHARE * done / self._spool.size)
        self._overlap.finish()

    def _columns(self, rows: Rows) -> Columns:
        return Columns(
            learner=rows["learner"],
            item=rows["item"],
            component_sets=self._ids.component_sets,
            graded_at=np.where(rows["graded_at"] == NO_TIME, rows["at"], rows["graded_at"]),
            **{name: rows[name] for name in ("components", "key", "score", "at", "response_time", "hints")},
        )

    def _item_ids(self, course: Course, read: list[str]) -> Ints:
        ids = catalog.ensure_items(course, keys := list(map(self.item_key, read)))
        if names := {self.item_key(key): name for key, name in self.item_names.items() if name}:
            nameless = [item for item in course.items.filter(name="") if item.key in names]
            for item in nameless:
                item.name = names[item.key]
            course.items.bulk_update(nameless, ["name"], batch_size=200)
        return np.array([ids[key] for key in keys], np.int64)

    def _count(self, loaded: Loaded) -> None:
        self.summary.count(_("Rows that repeat an answer, as for another skill"), loaded.merged)
        self.summary.count(_("New answers"), loaded.added, even_zero=True)
        self.summary.count(_("Answers already there"), loaded.unchanged)
        older = _("Other scores ignored, as the stored grade is newer (a later graded_at would win)")
        self.summary.count(older, loaded.outdated)
        self.summary.count(_("Answers that gained their time"), len(loaded.dated_ids))
        self.summary.count(_("Answers regraded"), loaded.regraded)
        self.summary.count(_("Answers that gained a component"), len(loaded.extended))
        self.summary.count(_("Answers voided or retracted"), loaded.retracted)
