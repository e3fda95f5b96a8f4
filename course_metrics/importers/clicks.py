"""What every format of clicks shares: from rows that have been read to the event log, and back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import IO, Any, NamedTuple

import numpy as np
from django.db.models import Count, Exists, F, Max, OuterRef
from django.utils.translation import gettext as _

from course_metrics import inputs
from course_metrics.importers.derived_outline import DerivedOutline, Place, remove_unused
from course_metrics.models import Clickstream, Event, ExternalValue, FoldedEvents, Recommendation
from course_metrics.services import event_log, outlines, streams
from mastery_app.answers import staging
from mastery_app.core.arrays import Ints
from mastery_app.core.errors import MasteryError
from mastery_app.core.times import NO_TIME
from mastery_app.importers import content_keys, erased, matching
from mastery_app.importers.answers import Coded
from mastery_app.importers.base import Importer
from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.importers.reading.spool import Rows, Spool, Vocabulary, take
from mastery_app.importers.reading.tables import ROWS_PER_CHUNK, coded
from mastery_app.models import Course, Import
from mastery_app.progress import log
from mastery_app.storage import bulk, steps
from mastery_app.storage.arrays import read_columns

_NO_KEY = 0


class ReadClick(NamedTuple):
    row: int
    learner: str
    id: str  # without one, it is known by its content
    at: int
    type: int
    place: Place
    tab: str = ""
    position: float = np.nan
    seek_to: float = np.nan


def video_seconds(value: Any) -> float:
    """NaN unless it is a position in a video. Players send many other things, and no figure needs it."""
    try:
        seconds = float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return seconds if 0 <= seconds <= inputs.MAX_VIDEO_SECONDS else np.nan


def key_of(event_id: str) -> int:
    return inputs.digest(event_id) if event_id else _NO_KEY


class ClickImporter(Importer):
    """A subclass's `read` calls `add` or `add_each`, and tells `outline` what it learns about slides."""

    kind, can_hide = Import.Kind.CLICKS, True

    def __init__(self, source: Source, scratch: IO[bytes]) -> None:
        super().__init__(source, scratch)
        self.outline = DerivedOutline()
        self.voided_ids: set[str] = set()
        self._spool = Spool(scratch)
        self._sieve = erased.Sieve(source)
        self._learners = matching.LearnerNames(self.options)
        self._places: Vocabulary[Place] = Vocabulary()
        self._staged: int | None = None  # how many events

    def add(self, learner: Coded, place: Coded, **columns: np.ndarray) -> None:
        """The columns are row, key, at, type, tab, position and seek_to."""
        columns, (learner, place) = self._sieve.sift(columns, learner, place)
        if len(columns["row"]):
            columns["learner"] = self._learners.codes(learner[1])[learner[0]]
            columns["place"] = self._places.codes(place[1])[place[0]]
            self._spool.add(columns)

    def add_each(self, clicks: Iterable[ReadClick]) -> None:
        for batch in bulk.batched(filter(self._has_time, clicks), ROWS_PER_CHUNK):
            row, learner, event_id, at, kind, place, tab, position, seek_to = zip(*batch, strict=True)
            tab_codes, tabs = coded(tab)
            self.add(
                *map(coded, (learner, place)),
                row=np.array(row),
                key=np.array([key_of(text) for text in event_id], np.int64),
                at=np.array(at, np.int64),
                type=np.array(kind, np.int64),
                tab=np.array([inputs.tab_number(text) for text in tabs], np.int64)[tab_codes],
                position=np.array(position, np.float64),
                seek_to=np.array(seek_to, np.float64),
            )

    def _has_time(self, click: ReadClick) -> bool:
        if click.at == NO_TIME:
            self.summary.skip(_("no time"), click.row)
        return click.at != NO_TIME

    @property
    def is_large(self) -> bool:
        return self._spool.size > steps.FEW_ROWS

    def prepare(self, record: Import) -> None:
        learners = self._learners.values()
        self._learner_ids = matching.learner_ids(record, self.source, learners, self.learner_names)
        if self._staged is None:  # a dry run prepares once more, for its last transaction
            self.outline.begin(record, self._places.values())
            self._relied_on = _relied_on(record.course)

    def stage(self, record: Import, progress: OnProgress, hold: Callable[[], None] | None) -> None:
        def insert(rows: Rows) -> int:
            assert hold
            hold()
            staging.lock(rows["learner"])
            streams.lock_many((learners := np.unique(rows["learner"])).tolist())
            is_new = ~np.isin(content_keys.mixed(rows["learner"], rows["key"]), _stored(learners)[0])
            bulk.insert_rows(Event, event_log.FIELDS, self._values(take(rows, is_new), record.origin))
            return int(is_new.sum())

        pace, self._staged = staging.new_pace(), 0
        for rows in self._new_rows(progress):
            for share in staging.by_learner(pace, rows["learner"]):
                own = take(rows, share)
                self._staged += pace.step(partial(insert, own)) if hold else len(own["row"])

    def write(self, record: Import, progress: OnProgress, *, dry_run: bool) -> bool:
        added = self._staged or 0
        if self._staged is not None and not dry_run:
            staging.lock(self._learner_ids)
            if self._relied_on != _relied_on(record.course):
                raise staging.OvertakenError
        streams.lock_many(set(self._learner_ids.tolist()))
        for rows in self._new_rows(progress) if self._staged is None else ():
            if not dry_run:
                bulk.insert_rows(Event, event_log.FIELDS, self._values(rows, record.origin))
            added += len(rows["row"])
        self.summary.count(_("New events"), added, even_zero=True)
        self.outline.finish(self.summary)
        record.changes["events"] = added
        return bool(added)

    def _new_rows(self, progress: OnProgress) -> Iterator[Rows]:
        """Each group has all the new events of some learners, in order."""
        place_hashes = content_keys.of_texts("\0".join(place) for place in self._places.values())
        done = 0
        for rows in self._spool.groups():
            done += len(rows["row"])
            rows["learner"] = self._learner_ids[rows["learner"]]
            rows = take(rows, np.lexsort((rows["at"], rows["learner"])))
            _fill_keys(rows, place_hashes[rows["place"]])
            self.outline.observe(rows := self._new(rows))
            yield rows
            progress(done / self._spool.size)

    def _new(self, rows: Rows) -> Rows:
        """Those that the log should have, and does not have yet."""
        voided = np.isin(rows["key"], np.array([key_of(text) for text in self.voided_ids], np.int64))
        self.summary.skip(_("voided by another statement"), np.sort(rows["row"][voided]).tolist())
        rows = take(rows, ~voided)
        identity = content_keys.mixed(rows["learner"], rows["key"])
        repeated = content_keys.occurrences(identity) > 0 if len(identity) else np.zeros(0, bool)
        self.summary.skip(_("a repeat of another row"), np.sort(rows["row"][repeated]).tolist())
        stored, until = _stored(np.unique(rows["learner"]))
        known = ~repeated & np.isin(identity, stored)
        self.summary.count(_("Events already there"), known.sum())
        wanted = ~repeated & ~known
        if until:
            folded = wanted & (rows["at"] <= [until.get(pk, NO_TIME) for pk in rows["learner"].tolist()])
            reason = _("from a time that retention has already folded into totals")
            self.summary.skip(reason, np.sort(rows["row"][folded]).tolist())
            wanted &= ~folded
        return take(rows, wanted)

    def _values(self, rows: Rows, origin: str) -> Iterator[tuple[Any, ...]]:
        columns = [rows[name] for name in ("learner", "key", "at", "type", "tab")]
        columns += [ids[rows["place"]] for ids in (self.outline.slide_ids, self.outline.unit_ids)]
        for seconds in (rows["position"], rows["seek_to"]):
            columns.append(np.where(np.isnan(seconds), None, seconds))  # type: ignore[call-overload]
        return zip(*(column.tolist() for column in columns), repeat(origin), strict=False)

    @classmethod
    def prepare_undo(cls, record: Import) -> None:
        """How many of its events each learner has."""
        learners = list(record.course.learners.order_by("pk").values_list("pk", flat=True))
        added = Event.objects.filter(origin=record.origin).values_list("learner").annotate(events=Count("*"))
        shares = steps.to_read(learners, 200, bulk.IDS_PER_QUERY)
        record.survey = {
            pk: events for share in shares for pk, events in added.filter(log.of_learners(share))
        }

    @classmethod
    def undo(cls, record: Import) -> None:
        streams.lock_many(record.survey.keys() & record.course.learners.values_list("pk", flat=True))
        if FoldedEvents.objects.filter(learner__course=record.course).exists():
            cls.prepare_undo(record)  # retention may have run since
            if sum(record.survey.values()) < record.changes["events"]:
                raise MasteryError(
                    _("This import cannot be undone: retention has folded its events into totals.")
                )

    @classmethod
    def delete_hidden(cls, origin: str, learners: Sequence[int]) -> None:
        theirs = Clickstream.objects.filter(log.of_learners(learners))
        theirs.update(version=F("version"))  # their locks
        bulk.delete(Event.everything.filter(log.of_learners(learners), origin=origin))
        model: Any
        for model in (Event, Recommendation, ExternalValue, FoldedEvents):
            theirs = theirs.filter(~Exists(model._base_manager.filter(learner=OuterRef("learner"))))
        Clickstream.objects.filter(pk__in=list(theirs.values_list("pk", flat=True))).delete()

    @classmethod
    def after_deleting(cls, record: Import) -> None:
        remove_unused(record)


def _relied_on(course: Course) -> object:
    """After an edit of the outline, or a run of retention, the events must be staged anew."""
    folded = FoldedEvents.objects.filter(learner__course=course).aggregate(Count("pk"), Max("until"))
    return outlines.read(course), folded


def _fill_keys(rows: Rows, place: np.ndarray) -> None:
    """Know a row without an id by its content, and by how often that has come before."""
    if (keyless := rows["key"] == _NO_KEY).any():
        seconds = (np.nan_to_num(rows[name], nan=-1) + 0.0 for name in ("position", "seek_to"))
        content = content_keys.mixed(rows["at"], rows["type"], rows["tab"], place, *seconds)[keyless]
        occurrence = content_keys.occurrences(content_keys.mixed(content, rows["learner"][keyless]))
        rows["key"][keyless] = content_keys.mixed(content, occurrence).view(np.int64)


def _stored(learner_ids: Ints) -> tuple[np.ndarray, dict[int, int]]:
    """A hash of each event that these learners have, and until when each one's events are folded."""
    hashes = [np.zeros(0, np.uint64)]
    until: dict[int, int] = {}
    for batch in bulk.batched(learner_ids.tolist(), bulk.IDS_PER_QUERY):
        found = read_columns(
            Event.objects.filter(log.of_learners(batch)), {"learner": np.int64, "key": np.int64}
        )
        hashes.append(content_keys.mixed(*found.values()))
        until.update(
            bulk.raw_rows(FoldedEvents.objects.filter(learner__in=batch).values_list("learner", "until"))
        )
    return np.concatenate(hashes), until
