"""Find or create the learners that a file names. Accounts are linked only on request, and never created."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from django.contrib.auth import get_user_model
from django.core.exceptions import FieldDoesNotExist, ValidationError
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.core.arrays import Ints
from mastery_app.host import get_host
from mastery_app.importers.options import Options
from mastery_app.importers.reading.source import BadFileError, Source
from mastery_app.importers.reading.spool import Vocabulary, in_group_order
from mastery_app.models import Answer, Course, Import, Learner
from mastery_app.storage import bulk, primary


class LearnerNames(Vocabulary[str]):
    """An address that is to be matched is one learner in any case, under its first spelling."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._spellings: dict[str, str] | None = {} if options.match == "email" else None

    def codes(self, values: Iterable[str]) -> Ints:
        if self._spellings is not None:
            values = [self._spellings.setdefault(name.lower(), name) for name in values]
        return super().codes(values)


def learner_ids(
    record: Import, source: Source, names: Sequence[str], shown: Mapping[str, str] | None = None
) -> Ints:
    """One id for each of the `LearnerNames`, some of which are `shown` by another.

    The caller holds the course's lock.
    """
    match, course = source.options.match, record.course
    ids: dict[str, int] = {}
    if not match:
        _refuse_namesakes(record, names)
    is_linking = match not in ("", "none")
    if is_linking:
        enrolled = in_class(course, names) if match == "class" else {}
        for batch in bulk.batched(in_group_order(names), bulk.IDS_PER_QUERY):
            users = (
                {n: enrolled[n] for n in batch if n in enrolled}
                if match == "class"
                else accounts(match, batch)
            )
            ids |= _link(record, users)
        source.summary.count(_("Learners with an account"), len(ids), even_zero=True)
    outside = catalog.ensure_outside_learners(course, (n for n in in_group_order(names) if n not in ids))
    source.summary.count(_("Learners without an account") if is_linking else _("Learners"), len(outside))
    ids |= outside
    if shown:
        _name(
            record,
            {ids[key]: name for key, name in shown.items() if key in outside and name not in ("", key)},
        )
    return np.array([ids[name] for name in names], np.int64)


def _name(record: Import, names: Mapping[int, str]) -> None:
    nameless = Learner.objects.filter(course=record.course, name="", user=None).values_list("pk", flat=True)
    if named := [pk for pk in nameless if pk in names]:
        Learner.objects.bulk_update(
            [Learner(pk=pk, name=names[pk]) for pk in named], ["name"], batch_size=100
        )
    if earlier := [pk for pk in named if pk <= record.changes["before"]["Learner"]]:
        record.changes.setdefault("linked", {})["name"] = earlier


def in_class(course: Course, names: Iterable[str]) -> dict[str, Any]:
    """The user that each name means, among the enrolled alone, so that it tells of no other account."""
    enrolled = get_host().enrolled(course).exclude(user=None)
    listed = Q(pk__in=enrolled.values("user"))
    if (roster := get_host().roster(course)) is not None:
        listed |= Q(pk__in=roster)
    exact: dict[Any, Any] = dict(enrolled.values_list("outside_id", "user"))
    alike = defaultdict(set)
    user: Any
    for user in get_user_model()._base_manager.filter(listed).iterator():
        exact.setdefault(str(user.get_username()), user.pk)
        full_name = user.get_full_name() if hasattr(user, "get_full_name") else ""
        for name in (getattr(user, user.get_email_field_name(), ""), full_name):
            alike[_words(name or "")].add(user.pk)
    known = set(course.learners.filter(user=None).values_list("outside_id", flat=True))
    found = {}
    for name in names:
        if name in exact:
            found[name] = exact[name]
        elif len(users := alike.get(_words(name), set())) == 1 and name not in known:
            [found[name]] = users
    return found


def _words(name: str) -> tuple[str, ...]:
    """“Lee, Ann” is “ann lee”."""
    return tuple(" ".join(reversed(name.casefold().split(", "))).split())


def _refuse_namesakes(record: Import, names: Sequence[str]) -> None:
    """A second learner for one person could never be merged with the first."""
    learners = Learner.objects.filter(course=record.course)
    model = get_user_model()
    fields = {field.name for field in model._meta.fields} & {
        model.USERNAME_FIELD,
        model.get_email_field_name(),
    }
    known = learners.exclude(user=None).values_list(*(f"user__{field}" for field in fields))
    taken = {name.lower() if "@" in name else name for row in known for name in map(str, row)}
    shared = {name for name in names if (name.lower() if "@" in name else name) in taken} if taken else set()
    if shared and (shared := shared - set(learners.values_list("outside_id", flat=True))):
        problem = _(
            "An account in this course also has the name %.80r. If they are one person, link to accounts "
            "(--match username, or --match email). If not, say that they are other people (--match none)."
        )
        raise BadFileError(problem % min(shared))


@primary.reading()
def accounts(match: str, names: list[str], *, refuse_shared: bool = True) -> dict[str, Any]:
    """The primary key of the user that each name means. For "class", whom it might mean."""
    if match == "class":
        by_email = {}
        with suppress(BadFileError):  # the users have no address
            by_email = accounts("email", names, refuse_shared=False)
        return by_email | accounts("username", names)
    model = get_user_model()
    field = {"username": model.USERNAME_FIELD, "email": model.get_email_field_name(), "pk": "pk"}[match]
    try:
        column: Any = model._meta.pk if match == "pk" else model._meta.get_field(field)
        users = model._base_manager.annotate(known_as=Lower(field) if match == "email" else F(field))
    except FieldDoesNotExist:
        raise BadFileError(_("This site's users have no email address to match by.")) from None
    wanted = {}
    for name in names:
        with suppress(ValidationError):  # not even of the right type
            value = column.to_python(name.lower() if match == "email" else name)
            if not isinstance(value, int) or (str(value) == name and abs(value) < 2**63):
                wanted[value] = name
    found: dict[str, Any] = {}
    for value, pk in users.filter(known_as__in=wanted).values_list("known_as", "pk"):
        if value in wanted:  # MySQL also finds other cases and accents
            if refuse_shared and wanted[value] in found:
                raise BadFileError(_("Several accounts have the address %.80r.") % value)
            found[wanted[value]] = None if wanted[value] in found else pk
    return {name: pk for name, pk in found.items() if pk is not None}


def _link(record: Import, accounts: dict[str, Any]) -> dict[str, int]:
    learners = Learner.objects.filter(course=record.course)
    by_user = {learner.user_id: learner for learner in learners.filter(user__in=accounts.values())}
    by_name = {learner.outside_id: learner for learner in learners.filter(outside_id__in=accounts)}
    new: dict[Any, Learner] = {}
    for name, user in accounts.items():
        own, named = by_user.get(user), by_name.get(name)
        if named and named != own and (own or named.user_id is not None):
            problem = _(
                "%.80r is already in this course as another learner than the account that it matches. "
                "Undo the import that added it, then import again with matching."
            )
            raise BadFileError(problem % name)
        if named and not own:
            _fill(record, named, "user_id", user)
        elif own and own.outside_id is None:
            _fill(record, own, "outside_id", name)  # so that a later import finds them without matching
        elif not own:
            new.setdefault(user, Learner(course=record.course, user_id=user, outside_id=name))
    Learner.objects.bulk_create(new.values())
    ids = dict(learners.filter(user__in=accounts.values()).values_list("user", "pk"))
    return {name: ids[user] for name, user in accounts.items()}


def _fill(record: Import, learner: Learner, field: str, value: Any) -> None:
    Learner.objects.filter(pk=learner.pk).update(**{field: value})
    record.changes.setdefault("linked", {}).setdefault(field, []).append(learner.pk)


def unlink(record: Import) -> None:
    """Undo the links that an import made, except for someone who has since answered on the site."""
    linked: dict[str, Iterable[int]] = record.changes.get("linked", {})
    for field, ids in linked.items():
        for batch in bulk.batched(ids, bulk.IDS_PER_QUERY):
            if field == "name":
                Learner.objects.filter(pk__in=batch).update(name="")
                continue
            if field == "user_id":
                live = Answer.objects.filter(learner__in=batch).exclude(origin__startswith=Import.ORIGIN)
                batch = list(set(batch) - set(live.values_list("learner", flat=True).distinct()))
            both = Learner.objects.filter(pk__in=batch).exclude(user=None).exclude(outside_id=None)
            both.update(**{field: None})
