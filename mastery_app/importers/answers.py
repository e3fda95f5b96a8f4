"""What every format of answers shares: from rows that have been read to the answer log, and back."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.answers.loading import NO_COMPONENT, Columns, Loaded, Loader
from mastery_app.core.arrays import Ints
from mastery_app.core.times import NO_TIME
from mastery_app.importers import answer_keys, content_keys, erased, matching, undoing
from mastery_app.importers.base import Importer
from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.importers.reading.spool import Spool, Vocabulary, take
from mastery_app.importers.reading.tables import ROWS_PER_CHUNK, coded
from mastery_app.models import AnswerChange, Course, Import, Tag
from mastery_app.progress.log import Amendments
from mastery_app.storage import bulk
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


class AnswerImporter(Importer):
    """A subclass's `read` calls `add` or `add_each`."""

    kind = Import.Kind.ANSWERS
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

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        course = record.course
        loader = Loader(course, record.origin, extend=True, counting_only=dry_run)
        loader.retract(self.retracted_keys)
        done = 0
        for columns in self._columns(record):
            loader.add(columns)
            done += len(columns.score)
            progress(_WRITING_SHARE * done / self._spool.size)
        loaded = loader.finish(lambda share: progress(_WRITING_SHARE + (1 - _WRITING_SHARE) * share))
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
        return undoing.Reversal(record).amendments

    @classmethod
    def undo(cls, record: Import) -> Collection[int]:
        return undoing.Reversal(record).write()

    def _columns(self, record: Import) -> Iterator[Columns]:
        items, sets = self._items.values(), self._component_sets.values()
        learner_ids = matching.learner_ids(record, self.source, self._learners.values())
        item_ids = self._item_ids(record.course, items)
        keys = list(dict.fromkeys(key for keys in sets for key in keys if key))
        ids = catalog.ensure_components(record.course, keys) | {"": NO_COMPONENT}
        self.summary.count(_("Components"), len(keys))
        self.summary.count(_("Items"), len(items))
        item_hashes = content_keys.of_texts(items)
        set_hashes = content_keys.of_texts("\0".join(keys) for keys in sets)
        id_sets = [tuple(ids[key] for key in keys) for keys in sets]
        untagged = self._untagged(record.course, item_ids)
        is_unnamed = np.array([keys in ((), NO_SKILL) for keys in sets], bool)
        is_undated = self.one_time_is_none and len(self._times) == 1 and self._spool.size > 1
        if is_undated and NO_TIME not in self._times:
            self.summary.note(_("All rows have the same time, so they are kept in order without one."))
        for rows in self._spool.groups():
            rows = {name: np.full(len(rows["row"]), value) for name, value in _DEFAULTS.items()} | rows
            rows = take(rows, np.lexsort((rows["order"], rows["learner"])))
            answer_keys.refuse_shared(rows)
            hashes = item_hashes[rows["item"]], set_hashes[rows["components"]]
            answer_keys.fill(rows, learner_ids[rows["learner"]], *hashes, is_undated=is_undated)
            at = np.full_like(rows["at"], NO_TIME) if is_undated else rows["at"]
            waiting = is_unnamed[rows["components"]] & untagged[rows["item"]]
            self.summary.count(_("Rows without a component, kept until their item has one"), waiting.sum())
            yield Columns(
                learner=learner_ids[rows["learner"]],
                item=item_ids[rows["item"]],
                component_sets=id_sets,
                at=at,
                graded_at=np.where(rows["graded_at"] == NO_TIME, at, rows["graded_at"]),
                **{name: rows[name] for name in ("components", "key", "score", "response_time", "hints")},
            )

    def _item_ids(self, course: Course, keys: list[str]) -> Ints:
        ids = catalog.ensure_items(course, keys)
        if self.item_names:
            nameless = [item for item in course.items.filter(name="") if self.item_names.get(item.key)]
            for item in nameless:
                item.name = self.item_names[item.key]
            course.items.bulk_update(nameless, ["name"], batch_size=200)
        return np.array([ids[key] for key in keys], np.int64)

    @staticmethod
    def _untagged(course: Course, item_ids: Ints) -> np.ndarray:
        tags = read_columns(Tag.objects.filter(component__course=course), {"item": np.int64})
        return ~np.isin(item_ids, tags["item"])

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
