"""Read what is stored about a batch of learners into the core's tables."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from django.db.models import Count, F, Max, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce

from course_metrics.core.activity import EXTERNAL, TALLY, Records
from course_metrics.core.outline import Outline
from course_metrics.core.paths import STEP
from course_metrics.core.tables import NOWHERE, Table, find, greatest, table, totals
from course_metrics.core.timeline import EVENT, STAY, Timeline
from course_metrics.models import (
    Clickstream,
    Event,
    ExternalValue,
    FoldedEvents,
    QuizItem,
    Recommendation,
    Slide,
)
from mastery_app.catalog.outline import IS_TOPIC, topics
from mastery_app.core.arrays import ranges
from mastery_app.core.times import NO_TIME
from mastery_app.models import Answer, Course, Learner, Progress, Tag
from mastery_app.progress import log
from mastery_app.storage import bulk
from mastery_app.storage.arrays import read_columns

# A batch takes about 100 MB at most, whatever the size of the course.
EVENTS_PER_BATCH = 200_000
LEARNERS_PER_BATCH = 2_000
# For a slide that no outline has placed. Its time is kept through folding, and counts once one does.
_NO_UNIT_YET = -2


def batches(learners: QuerySet[Learner], events: QuerySet[Event]) -> list[list[int]]:
    """Split the learners' ids, ascending, so that no batch has many more of these events than the others."""
    counted = (
        events.filter(learner__in=learners).order_by().values_list("learner").annotate(events=Count("*"))
    )
    counts = dict(bulk.raw_rows(counted))
    found: list[list[int]] = [[]]
    load = 0
    for pk in learners.order_by("pk").values_list("pk", flat=True).distinct():
        load += counts.get(pk, 0)
        if found[-1] and (load > EVENTS_PER_BATCH or len(found[-1]) == LEARNERS_PER_BATCH):
            found.append([])
            load = counts.get(pk, 0)
        found[-1].append(pk)
    return found


def click_versions(course: Course) -> dict[str, Any]:
    """Changes whenever anyone's events, recommendations or external values do."""
    streams = Clickstream.objects.filter(learner__course=course).order_by("pk")
    return read_columns(streams, {"learner": np.int64, "version": np.int64})


def _read(rows: QuerySet[Any, Any], dtype: np.dtype[np.void]) -> Table:
    return np.fromiter(bulk.raw_rows(rows), dtype=dtype)


def _id(field: str) -> Coalesce:
    return Coalesce(field, 0, output_field=Event._meta.pk)


def timeline(course: Course, learners: Sequence[int], events: QuerySet[Event]) -> tuple[Timeline, Table]:
    """The learners' events, after those carried over from folding; and their folded stays."""
    columns = ("id", "learner_id", "at", "type", "tab", _id("slide_id"), _id("unit_id"))
    # As one flat run of integers, which numpy takes much faster than rows.
    cells = chain.from_iterable(
        bulk.raw_rows(events.filter(log.of_learners(learners)).order_by().values_list(*columns))
    )
    read = np.fromiter(cells, np.int64).reshape(-1, len(columns))
    raw = np.pad(read, ((0, 0), (0, 1))).view(EVENT).ravel()  # none is settled
    # Read second: whatever is folded between the two queries is then dropped below, and not lost.
    folded = FoldedEvents.objects.filter(learner__in=learners).order_by("learner")
    stays = table(STAY)
    if rows := list(folded.values_list("stays", "carried")):
        stays, carried = (
            np.array([tuple(row) for learner in column for row in learner], dtype=dtype)
            for column, dtype in zip(zip(*rows, strict=True), (STAY, EVENT), strict=True)
        )
        ids = np.array(learners)
        until = greatest(find(ids, carried["learner"]), carried["at"], len(ids), NO_TIME)
        raw = np.concatenate([carried, raw.compress(raw["at"] > until[find(ids, raw["learner"])])])

    slides = read_columns(
        Slide.objects.filter(course=course, unit__isnull=False), {"id": np.int64, "unit_id": np.int64}
    )
    slide = find(slides["id"], raw["slide"])
    raw["unit"] = np.where(slide == NOWHERE, raw["unit"], np.append(slides["unit_id"], 0)[slide])
    raw["unit"][(raw["unit"] == 0) & (raw["slide"] != 0)] = _NO_UNIT_YET
    return Timeline(raw), stays


def records(course: Course, outline: Outline, ids: Sequence[int]) -> Records:
    events, folded = timeline(course, ids, Event.objects.all())
    # Compiling a long list of ids costs more than most of these queries. Other learners' rows are ignored.
    # The range is given twice, or PostgreSQL would read the whole site's rows for each batch.
    span = min(ids, default=0), max(ids, default=0)
    learners = Q(
        learner__in=course.learners.filter(pk__range=span), learner__gte=span[0], learner__lte=span[1]
    )
    advice = Recommendation.objects.filter(learners).order_by("pk")
    external = ExternalValue.objects.filter(learners)
    quizzes = QuizItem.objects.filter(unit__course=course, item__voided=False)
    finished = Clickstream.objects.filter(learners, finished_with__in=outline.unit_ids[-1:].tolist())
    return Records(
        learners=np.array(ids, dtype=np.int64),
        stays=events.stays(folded),
        answers=_answers(course, learners, quizzes),
        mastery=np.concatenate(
            [_course_mastery(course, learners), _unit_mastery(outline, learners, quizzes)]
        ),
        recommendations=_read(advice.values_list("learner_id", "unit_id", "at"), STEP),
        external=_read(external.values_list("learner_id", "quantity_id", "value"), EXTERNAL),
        finished=read_columns(finished, {"learner": np.int64})["learner"],
    )


def _answers(course: Course, learners: Q, quizzes: QuerySet[QuizItem]) -> Table:
    """Each answer to a quiz, since its time ends a visit, and a learner's other answers in one row."""
    answers = Answer.objects.filter(learners, retracted=False).order_by()
    items = read_columns(quizzes, {"item": np.int64, "unit": np.int64})
    has_others = course.items.filter(voided=False, quiz_item=None).exists()
    found = [table(TALLY)]
    if len(items["item"]):
        # Choosing by item more than doubles the cost, so it is done only where it leaves something out.
        is_mixed = has_others or course.items.filter(voided=True).exists()
        in_quizzes = answers.filter(item__in=quizzes.values("item")) if is_mixed else answers
        columns = ("learner_id", "item_id", "score", Value(1), bulk.microseconds("at"))
        found[0] = rows = _read(in_quizzes.values_list(*columns), TALLY)
        # An item that has joined a quiz between the two queries counts for no unit tonight.
        rows["unit"] = np.append(items["unit"], 0)[find(items["item"], rows["unit"])]
    if has_others:
        others = answers.exclude(item__in=course.items.filter(Q(voided=True) | Q(quiz_item__isnull=False)))
        sums = others.values(who=F("learner_id"), unit=Value(0)).annotate(
            earned=Sum("score"), out_of=Count("pk"), last=Max(bulk.microseconds("at"))
        )
        found.append(_read(sums.values_list("who", "unit", "earned", "out_of", "last"), TALLY))
    return np.concatenate(found)


def _course_mastery(course: Course, learners: Q) -> Table:
    progress = Progress.objects.filter(learners).order_by().values("learner")
    progress = progress.exclude(component__in=course.components.exclude(IS_TOPIC))
    counts = progress.annotate(earned=Count("pk", filter=Q(mastered=True)))
    found = read_columns(counts, {"learner": np.int64, "earned": np.float64})
    return table(TALLY, len(found["learner"]), out_of=topics(course).count(), **found)


def _unit_mastery(outline: Outline, learners: Q, quizzes: QuerySet[QuizItem]) -> Table:
    """A unit's components are those that its quiz trains. A learner who has tried none has no row."""
    tags = Tag.objects.filter(item__quiz_item__in=quizzes.filter(unit__in=outline.unit_ids.tolist()))
    columns = {"component": np.int64, "item__quiz_item__unit": np.int64}
    component, unit = read_columns(tags.order_by("component").distinct(), columns).values()
    if not len(component):
        return table(TALLY)
    progress = read_columns(
        Progress.objects.filter(learners, component__in=tags.values("component")),
        {"learner": np.int64, "component": np.int64, "mastered": np.float64},
    )
    first = np.searchsorted(component, progress["component"])
    spans = np.searchsorted(component, progress["component"], side="right") - first
    position = find(outline.unit_ids, unit)
    keys = np.repeat(progress["learner"], spans) * len(outline) + position[ranges(first, spans)]
    keys, pair = np.unique(keys, return_inverse=True)
    learner, place = np.divmod(keys, len(outline))
    return table(
        TALLY,
        len(keys),
        learner=learner,
        unit=outline.unit_ids[place],
        earned=totals(pair, np.repeat(progress["mastered"], spans), len(keys)),
        out_of=np.bincount(position, minlength=len(outline))[place],
    )
