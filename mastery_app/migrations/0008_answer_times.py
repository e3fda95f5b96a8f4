"""Work out which answers had arrived by each change, and mend those that are dated after their arrival."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import F, Max, Min, Q

from mastery_app.migrations._data import BATCH, DAY, Tables, batched, raw, step
from mastery_app.models.fields import now_microseconds, to_microseconds

ANSWERS_PER_QUERY = 50_000


def convert(table: Tables) -> None:
    now = now_microseconds()
    imports = table("Import").exclude(action=None).values_list("pk", raw("action__at"))
    imported_at = {f"import:{pk}": at for pk, at in imports}
    mend_those_covered(table, now)
    find_last_answers(table, now, imported_at)
    mend_those_ahead(table, now, imported_at)


def mend_those_covered(table: Tables, now: int) -> None:
    """A restart or a revocation was dated ahead for a learner whose answers were. Now they move instead."""
    ahead = table("Override").filter(kind__in=["restarted", "revoked"], at__gt=F("action__at"))
    for learner, made, until in ahead.order_by("pk").values_list("learner", raw("action__at"), raw("at")):
        later = table("Answer").filter(learner=learner, at__gt=made).order_by("pk")
        rows = list(later.values_list("pk", raw("at"), raw("graded_at")))
        # It took the time of an answer that had arrived, unless that was more than a day ahead.
        had_arrived = [pk for pk, at, _graded in rows if at == until]
        if until >= made + DAY:
            had_arrived += [pk for pk, at, graded in rows if at > now and not made < (graded or 0) <= now][:1]
        last = max(had_arrived, default=0)
        for batch in batched(pk for pk, _at, graded in rows if pk <= last or (graded or now) <= made):
            _no_later_than(table("Answer").filter(pk__in=batch), made)


def _no_later_than(answers: Any, arrival: int) -> None:
    """A grading time that the host did not state is the arrival itself."""
    answers.filter(at__gt=arrival, graded_at__lte=arrival).update(at=F("graded_at"))
    answers.filter(at__gt=arrival).update(at=arrival)
    answers.filter(graded_at__gt=arrival, regrades=None).update(graded_at=arrival)


def find_last_answers(table: Tables, now: int, imported_at: dict[str, int]) -> None:
    """For each change, the answer before the first one that evidently came after it."""
    actions = list(table("Action").annotate(made=raw("at"), ended=raw("ended_at")).exclude(at=0))
    if not actions:
        return
    highest = table("Answer").aggregate(last=Max("pk"))["last"] or 0
    waiting: dict[int | None, list[tuple[int, Any, str]]] = defaultdict(list)  # by course, the earliest last
    for action in actions:
        for at, field in ((action.made, "last_answer"), (action.ended, "ended_answer")):
            if at is not None:
                setattr(action, field, highest)
                waiting[action.course_id].append((at, action, field))
    for moments in waiting.values():
        moments.sort(key=lambda moment: -moment[0])
    for pk, course, at in _arrivals(table, now, imported_at):
        for moments in (waiting[course], waiting[None]):
            while moments and moments[-1][0] < at:
                setattr(*moments.pop()[1:], pk - 1)
    table("Action").bulk_update(actions, ["last_answer", "ended_answer"], batch_size=BATCH)


def _arrivals(table: Tables, now: int, imported_at: dict[str, int]) -> Iterator[tuple[int, int, int]]:
    """In order: an answer, its course, and a time before which it had not arrived."""
    courses = dict(table("Item").values_list("pk", "course"))
    first_graded = dict(table("Regrade").values_list("answer").annotate(first=Min(raw("graded_at"))))
    answers = table("Answer").order_by("pk").values_list("pk", "item", "origin", raw("at"), raw("graded_at"))
    pk = 0
    while rows := list(answers.filter(pk__gt=pk)[:ANSWERS_PER_QUERY]):
        for pk, item, origin, at, graded_at in rows:
            arrival = imported_at.get(origin) or first_graded.get(pk, graded_at) or at
            if arrival and arrival <= now and item in courses:
                yield pk, courses[item], arrival


def mend_those_ahead(table: Tables, now: int, imported_at: dict[str, int]) -> None:
    is_ahead = Q(at__gt=now) | Q(graded_at__gt=now)
    regrades = table("Regrade").filter(Q(graded_at__gt=now) | Q(answer__in=table("Answer").filter(is_ahead)))
    columns = ("pk", "answer", raw("graded_at"), "replaced_at")
    for pk, answer, graded_at, replaced_at in list(regrades.order_by("pk").values_list(*columns)):
        replaced = min(to_microseconds(replaced_at), now)
        if graded_at is not None and graded_at > now:
            table("Regrade").filter(pk=pk).update(graded_at=replaced)
        own = table("Answer").filter(pk=answer)
        own.filter(at__gt=now).update(at=min(graded_at or replaced, replaced))
        if not table("Regrade").filter(answer=answer, pk__gt=pk).exists():
            own.filter(graded_at__gt=now).update(graded_at=replaced)
    by_arrival = defaultdict(list)
    for pk, origin in table("Answer").filter(is_ahead).values_list("pk", "origin").iterator():
        by_arrival[min(imported_at.get(origin, now), now)].append(pk)
    for arrival, ids in by_arrival.items():
        for batch in batched(ids):
            _no_later_than(table("Answer").filter(pk__in=batch), arrival)


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0007_taggings")]

    operations = [step(convert)]
