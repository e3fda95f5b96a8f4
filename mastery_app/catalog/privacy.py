"""Export or erase everything that we hold about one person.

Both follow the foreign keys, so a table that an app adds later is covered without being listed here.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import CASCADE, Model, Q, QuerySet

from mastery_app.models import Course, Erasure, FormerKey, GradeNotice, Learner, PendingCall
from mastery_app.models.fields import now_microseconds
from mastery_app.storage import bulk, locks

_BOOKKEEPING = {"version", "behind", "staged", "horizon", "named", "state", "retried", "handler", "batch"}
_SHARED = "about"  # in the payload of a call that is about several people

Names = tuple[Any, str | None]  # a user's primary key, and an outside id

_DELETED = "\0"  # before a course's key, in which it cannot occur
_EVERYONE: Names = (None, "")


class Subject(NamedTuple):
    """Someone whom a call is about. The course is empty where it is not known."""

    course: str
    user: Any
    outside_id: str | None


def sides(people: Iterable[Names]) -> tuple[set[Any], set[str]]:
    """Their users, and their outside ids."""
    people = list(people)
    return {user for user, _ in people if user is not None}, {name for _, name in people if name is not None}


def naming(people: Iterable[Names]) -> Q:
    """A filter for the rows that have either name of any of them."""
    users, outside_ids = sides(people)
    return Q(user__in=users) | Q(outside_id__in=outside_ids)


def attribute(call: PendingCall, subjects: Collection[Subject]) -> None:
    """Note whom a call is about. Its own fields can name one person in one course."""
    courses, people = {s.course for s in subjects}, {s[1:] for s in subjects}
    call.course_key = courses.pop() if len(courses) == 1 else ""
    if len(subjects) == 1:
        call.user_id, call.outside_id = people.pop()
    elif subjects:
        call.payload[_SHARED] = [[s.course, _as_text(s.user), s.outside_id] for s in subjects]


def _as_text(user: Any) -> str | None:
    return None if user is None else str(user)


def _rows(
    model: Any, course_field: str, user: Any, outside_id: str | None, course: str | None
) -> QuerySet[Any]:
    named = Q(pk__in=[])
    if user is not None:
        named |= Q(user=user)
    if outside_id is not None:
        named |= Q(outside_id=outside_id)
    return model._base_manager.filter(named, **({} if course is None else {course_field: course}))


def _roots(
    user: Any, outside_id: str | None, course: str | None
) -> tuple[QuerySet[Learner], QuerySet[PendingCall]]:
    learners = _rows(Learner, "course__key", user, outside_id, course)
    calls = _rows(PendingCall, "course_key", user, outside_id, course)
    # A call may know them by their other name, or not know its course.
    for key, user_id, other_id in learners.values_list("course__key", "user", "outside_id"):
        calls |= _rows(PendingCall, "course_key", user_id, other_id, key)
        calls |= _rows(PendingCall, "course_key", user_id, None, "")
    return learners, calls | _rows(PendingCall, "course_key", user, None, "")


def _notices(known_as: Iterable[Subject]) -> QuerySet[GradeNotice]:
    """They name the person as the host does, and may have outlasted the learner."""
    found = GradeNotice.objects.none()
    for course, user, outside_id in known_as:
        found |= _rows(GradeNotice, "course__key", user, outside_id, course or None)
    return found


def _known_as(learners: QuerySet[Learner], asked: Subject) -> set[Subject]:
    return {asked, *map(Subject._make, learners.values_list("course__key", "user", "outside_id"))}


def _shared_calls(known_as: Collection[Subject]) -> Iterator[tuple[PendingCall, list[Any]]]:
    """Those that are about this person among others, each with the others."""

    def is_them(course: str, user: str | None, outside_id: str | None) -> bool:
        return any(
            (
                user is not None
                and user == _as_text(name.user)
                and (course == name.course or not (course and name.course))
            )
            or (outside_id is not None and (course, outside_id) == (name.course, name.outside_id))
            for name in known_as
        )

    for call in PendingCall.objects.filter(payload__has_key=_SHARED).order_by("pk"):
        others = [subject for subject in call.payload[_SHARED] if not is_them(*subject)]
        if others != call.payload[_SHARED]:
            yield call, others


def export(user: Any, outside_id: str | None, course: str | None) -> dict[str, list[dict[str, Any]]]:
    """The rows of each table, by its name, with keys in place of our own ids where a row has one."""
    tables: dict[str, list[dict[str, Any]]] = {}
    roots = _roots(user, outside_id, course)
    known_as = _known_as(roots[0], Subject(course or "", user, outside_id))
    for root in (*roots, _notices(known_as)):
        for rows in _with_dependents(root):
            if records := _records(rows):
                tables.setdefault(rows.model._meta.label_lower, []).extend(records)
    for call, _others in _shared_calls(known_as):
        # Its arguments and its error may tell of the others.
        shown = {"id": call.pk, "course_key": call.course_key, "created_at": call.created_at}
        tables.setdefault(PendingCall._meta.label_lower, []).append(shown)
    return tables


def _with_dependents(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    yield rows
    for relation in bulk.dependents(rows.model):
        # Some rows hang from the learner as well as from an action, and are listed once.
        if relation.on_delete is CASCADE and not _belongs_to_learner(relation, rows.model):
            dependents = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
            if dependents.exists():
                yield from _with_dependents(dependents)


def _belongs_to_learner(relation: Any, parent: type[Model]) -> bool:
    return parent is not Learner and any(
        f.related_model is Learner for f in relation.related_model._meta.fields
    )


def _records(rows: QuerySet[Any]) -> list[dict[str, Any]]:
    if hasattr(rows.model, "readable"):  # a model that packs its figures unpacks them itself
        return [row.readable() for row in rows.order_by("pk")]
    fields = [field for field in rows.model._meta.concrete_fields if field.name not in _BOOKKEEPING]
    values = rows.order_by("pk").values_list(*map(_readable, fields))
    return [dict(zip((field.name for field in fields), row, strict=True)) for row in values.iterator()]


def _readable(field: Any) -> str:
    has_key = field.is_relation and any(f.name == "key" for f in field.related_model._meta.fields)
    return f"{field.name}__key" if has_key else field.name


def erase(user: Any, outside_id: str | None, course: str | None) -> int:
    """Returns the number of rows deleted. Class figures lose the learner in the next nightly run."""

    def work() -> int:
        learners, calls = _roots(user, outside_id, course)
        locks.lock_in_order(Course.objects.filter(pk__in=list(learners.values_list("course", flat=True))))
        locks.lock_learners(Learner.everything.filter(pk__in=list(learners.values_list("pk", flat=True))))
        known_as = _known_as(learners, Subject(course or "", user, outside_id))
        shared = list(_shared_calls(known_as))
        deleted = calls.delete()[0] + _notices(known_as).delete()[0] + learners.delete()[0]
        for call, others in shared:  # it stays for the others, and the digests keep this person out of it
            row = PendingCall.objects.filter(pk=call.pk)
            if others:
                row.update(payload=call.payload | {_SHARED: others})
            else:
                deleted += row.delete()[0]
        if deleted or shared:
            _remember(known_as)
        return deleted

    return locks.retrying(work)


def _remember(subjects: Iterable[Subject]) -> None:
    for digest in {digest for subject in subjects for digest in _digests(*subject)}:
        Erasure.objects.update_or_create(digest=digest, defaults={"at": now_microseconds()})


def note_deletion(course: str, people: Iterable[Names] = (_EVERYONE,)) -> None:
    """Of learners, or of the whole course. Unlike after an erasure, a backfill may bring them back."""
    _remember(Subject(_DELETED + course, *names) for names in people)


def deletions(course: str, people: Collection[Names]) -> dict[Names, int]:
    """When each of these people was last deleted from this course, or with it."""
    found = erasures(_DELETED + course, [*people, _EVERYONE]) if people else {}
    whole = found.get(_EVERYONE, 0)
    return {names: at for names in people if (at := max(found.get(names, 0), whole))}


def erasures(course: str, people: Collection[Names]) -> dict[Names, int]:
    """When those of these people who were erased from this course, or from all, last were."""
    if len(people) > 1 and not Erasure.objects.exists():  # usual, and it spares hashing every name
        return {}
    found, has_former_keys = _erased_under([course], people)
    if has_former_keys:
        former = FormerKey.objects.filter(course__key=course).values_list("key", flat=True)
        found = _erased_under([course, *former], people)[0]
    return found


def _erased_under(keys: list[str], people: Collection[Names]) -> tuple[dict[Names, int], bool]:
    """Also whether the course with the first key has had others, which thus costs no query."""
    owners = [
        (digest, names)
        for names in people
        for key in (*keys, "")
        for digest in _digests(key, names[0], names[1] if key else None)
    ]
    times: dict[str, int] = {}
    for batch in bulk.batched([digest for digest, _names in owners], bulk.IDS_PER_QUERY):
        # Live answers ask too, and the ORM would cost more than the query.
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT digest, at FROM {Erasure._meta.db_table}"
                f" WHERE digest IN ({', '.join(['%s'] * len(batch))})"
                f" UNION ALL SELECT '', 0 FROM {FormerKey._meta.db_table} f"
                f" JOIN {Course._meta.db_table} c ON c.id = f.course_id"
                f" WHERE c.{connection.ops.quote_name('key')} = %s",
                [*batch, keys[0]],
            )
            times.update(cursor.fetchall())
    found: dict[Names, int] = {}
    for digest, names in owners:
        if digest in times:
            found[names] = max(times[digest], found.get(names, 0))
    return found, "" in times


def _digests(course: str, user: Any, outside_id: str | None) -> list[str]:
    names = {"user": user, "outside_id": outside_id}
    return [
        sha256(json.dumps([course, kind, str(name)]).encode()).hexdigest()
        for kind, name in names.items()
        if name is not None
    ]
