"""Read a host's history through its adapter, and bring the answer log in line with it.

Each stretch of rows is written in short steps, and doing one twice changes nothing. So a run can be killed
at any moment, and the next goes on from the last stretch that it noted. Each learner is folded once, at the
end, unless somebody needs their progress sooner.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db import DatabaseError
from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from mastery_app.adapters import Adapter
from mastery_app.answers import arguments, moves, naming, reconciling, recording
from mastery_app.core.arrays import Ints
from mastery_app.core.errors import InvalidInputError, MasteryError, describe_error
from mastery_app.inputs import Change, GradedAnswer
from mastery_app.models import Answer, Backfill, Course, PendingCall
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import refolding
from mastery_app.storage import bulk, django_internals, locks, pending, steps
from mastery_app.storage.arrays import read_columns

ROWS_PER_QUERY = 2000
# A long stretch has more of each learner's rows together, and so is written faster.
FIRST_STRETCH = 20_000
LONGEST_STRETCH = 100_000
# Past both of these, a history that was narrowed by mistake is likelier than so many deletions.
FEW_ANSWERS, SMALL_SHARE = 100, 0.1
PROBLEMS_SHOWN = 10
_IDS_PER_ROW = 50_000


@dataclass
class Result:
    """`rows` and `failures` include those of an interrupted run that this one went on from."""

    rows: int = 0
    resumed_at: int = 0
    failures: int = 0
    problems: list[str] = field(default_factory=list)
    changes: reconciling.Changes = field(default_factory=reconciling.Changes)
    held_back: int = 0  # answers that the history lacks, but that were left to count

    def fail(self, what: object, error: Exception) -> None:
        self.failures += 1
        if len(self.problems) < PROBLEMS_SHOWN:
            self.problems.append(f"{what}: {describe_error(error)}")


def history_of(adapter: Adapter) -> Iterable[Any]:
    if adapter.history:
        return adapter.history()
    if adapter.model:
        return adapter.model._base_manager.all()
    raise MasteryError(_("The adapter %r listens to a signal, and was given no `history`.") % adapter.name)


def is_table(adapter: Adapter, history: Iterable[Any]) -> bool:
    """Only a query for rows has an order to go on in, and can show that a row is gone."""
    return bool(adapter.model) and isinstance(history, QuerySet) and not django_internals.is_sliced(history)


def run(
    adapter: Adapter,
    *,
    restart: bool = False,
    withdraw_many: bool = False,
    progress: Callable[[int], object] = lambda rows: None,
) -> Result:
    """`progress` hears how many rows have been read in all."""
    history = history_of(adapter)
    has_order = is_table(adapter, history)
    pending.retry(PendingCall.objects.filter(payload__adapter=adapter.name))
    if restart or not has_order:
        Backfill.objects.filter(adapter=adapter.name).delete()
    state = _begin(adapter)
    result = Result(rows=state.rows, resumed_at=state.rows, failures=state.failures)
    pages = by_key(history, state.last_row) if has_order else in_turn(history)
    for read_at, changes, last in _stretches(adapter, pages, result, progress):
        found = _store(adapter, changes, read_at, result)
        _note(state, result, found, arguments.pack(last.pk) if has_order else None)
    missing = _withdraw_moved(adapter, state, result)
    if has_order and not adapter.keep_deleted:
        _withdraw_missing(state, missing, result, withdraw_many)
    refolding.finish_for_reading(Course.objects.all())
    locks.retrying(lambda: bulk.delete(Backfill.objects.filter(pk=state.pk)))
    return result


def _begin(adapter: Adapter) -> Backfill:
    if state := Backfill.objects.filter(adapter=adapter.name).first():
        return state
    last = Answer.everything.aggregate(last=Max("pk"))["last"]
    counting = Answer.everything.filter(origin=adapter.origin, retracted=False)
    parts = [
        read_columns(counting.filter(pk__range=(ids[0], ids[-1])), {"id": np.int64})["id"]
        for ids in steps.to_read(range((last or -1) + 1), _IDS_PER_ROW, 100 * _IDS_PER_ROW)
    ]

    def work() -> Backfill:
        Backfill.objects.filter(adapter=adapter.name).update(noted_at=now_microseconds())
        state, is_new = Backfill.objects.get_or_create(adapter=adapter.name)
        for ids in parts if is_new else ():
            _keep_ids(state, ids, found=False)
        return state

    return steps.step(work)


def by_key(history: Any, last_row: Any) -> Iterator[list[Any]]:
    rows = history.order_by("pk")
    page = list((rows.filter(pk__gt=arguments.unpack(last_row)) if last_row else rows)[:ROWS_PER_QUERY])
    while page:
        yield page
        page = list(rows.filter(pk__gt=page[-1].pk)[:ROWS_PER_QUERY])


def in_turn(history: Iterable[Any]) -> Iterator[list[Any]]:
    events = history.iterator(ROWS_PER_QUERY) if isinstance(history, QuerySet) else history
    return bulk.batched(events, ROWS_PER_QUERY)


def _stretches(
    adapter: Adapter, pages: Iterator[list[Any]], result: Result, progress: Callable[[int], object]
) -> Iterator[tuple[int, list[Change], Any]]:
    """Each has the time before its first row was read, what its rows give, and its last row."""
    while True:
        read_at, changes, page = now_microseconds(), list[Change](), []
        size = min(max(FIRST_STRETCH, result.rows), LONGEST_STRETCH)
        for page in pages:
            changes += _translate(adapter, page, result)
            result.rows += len(page)
            progress(result.rows)
            if len(changes) >= size:
                break
        if not page:
            return
        yield read_at, changes, page[-1]


def _translate(adapter: Adapter, page: list[Any], result: Result) -> Iterator[Change]:
    for number, event in enumerate(page, start=result.rows + 1):
        try:
            changes = adapter.changes(event)
            if not all(change.key for change in changes):
                raise InvalidInputError({"key": _("Without one, each backfill would add the answer again.")})
        except DatabaseError:
            raise  # it says nothing about this row, so stop here and go on another time
        except Exception as error:
            result.fail(_("Row %s") % getattr(event, "pk", number), error)
        else:
            yield from changes


def _store(adapter: Adapter, changes: list[Change], read_at: int, result: Result) -> list[int]:
    """Returns the ids of the answers that were there already."""
    by_course = defaultdict(list)
    for change in changes:
        if isinstance(change, GradedAnswer):
            by_course[change.course].append(change)
    found = []
    for course, answers in by_course.items():
        found += reconciling.merge(course, answers, adapter.origin, read_at, result.changes, result.fail)
        naming.fill_in_steps(course, answers)
    for change in changes:
        if not (isinstance(change, GradedAnswer) or reconciling.is_about_someone_erased(change)):
            try:
                result.changes.withdrawn += recording.submit(change) == "retracted"
            except InvalidInputError as error:
                result.fail(change.key, error)
    return found


def _note(state: Backfill, result: Result, found: list[int], last_row: Any) -> None:
    def work() -> None:
        as_we_left_it = Backfill.objects.filter(pk=state.pk, rows=state.rows)
        if not as_we_left_it.update(
            rows=result.rows, failures=result.failures, last_row=last_row, noted_at=now_microseconds()
        ):
            raise MasteryError(_("Another backfill of %r is under way.") % state.adapter)
        _keep_ids(state, np.array(found, np.int64), found=True)

    locks.retrying(work)
    state.rows = result.rows


def _keep_ids(state: Backfill, ids: Ints, *, found: bool) -> None:
    for start in range(0, len(ids), _IDS_PER_ROW):
        state.answer_ids.create(found=found, ids=ids[start : start + _IDS_PER_ROW].astype("<i8").tobytes())


def _kept_ids(state: Backfill, *, found: bool) -> Ints:
    return np.frombuffer(b"".join(state.answer_ids.filter(found=found).values_list("ids", flat=True)), "<i8")


def _withdraw_moved(adapter: Adapter, state: Backfill, result: Result) -> list[int]:
    """They would count twice. Returns the other answers that the history lacks."""
    known = _kept_ids(state, found=False)
    missing = known[~np.isin(known, _kept_ids(state, found=True))].tolist()
    moved = moves.among(missing, adapter.origin)
    result.changes.moved += reconciling.withdraw(sorted(moved))
    return [pk for pk in missing if pk not in moved]


def _withdraw_missing(state: Backfill, missing: list[int], result: Result, withdraw_many: bool) -> None:
    is_many = len(missing) > max(FEW_ANSWERS, SMALL_SHARE * len(_kept_ids(state, found=False)))
    # The answer of a row that failed looks missing too.
    if result.failures or (is_many and not withdraw_many):
        result.held_back = len(missing)
    else:
        result.changes.withdrawn += reconciling.withdraw(missing)
