"""Copy a course to a new term, by way of its set-up file."""

from io import BytesIO
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.catalog import setup
from mastery_app.changes import drafts
from mastery_app.core.errors import InvalidInputError
from mastery_app.importers import course_setup, runs
from mastery_app.importers.options import Options
from mastery_app.models import Course, Import, Instructor
from mastery_app.models.fields import MAX_KEY_LENGTH
from mastery_app.storage import locks


def copy(source_key: str, key: str, *, name: object = None, actor: Any = None) -> Course:
    """All or nothing. The host may have made the new course already, as long as it has no content."""
    changes, actor_id = setup.given(name=name), drafts.signed(actor=actor)["actor_id"]
    if key == source_key:
        raise InvalidInputError({"to": _("The new term needs a key of its own.")})

    def work() -> Course:
        locks.lock_in_order(Course.objects.filter(key__in=[source_key, key]))
        source, course = catalog.existing_course(source_key), catalog.locked_course(key)
        if course.components.exists() or course.items.exists():
            problem = _("The course %.80r already has topics or questions. Choose a new key.")
            raise InvalidInputError({"to": problem % key})
        if not source.family:
            Course.objects.filter(pk=source.pk).update(family=course.family or _new_family(source))
        setup.update(Course.objects.filter(pk=course.pk), changes)
        if not course.instructors.exists():
            Instructor.objects.bulk_create(
                Instructor(course=course, user_id=user, may_change_rules=may)
                for user, may in source.instructors.values_list("user", "may_change_rules")
            )
        record = Import(file_name=(_("The set-up of %s") % source)[:MAX_KEY_LENGTH], actor_id=actor_id)
        file = BytesIO(course_setup.export(source).encode())
        runs.run(file, record, key, Options(format=course_setup.SetupFile.name), [Import.Kind.SETUP])
        return catalog.existing_course(key)

    return locks.retrying(work)


def _new_family(source: Course) -> str:
    """Never the name of a family that exists, whose courses would be shown each other's figures."""
    is_taken = Course.objects.filter(family=source.key).exists()
    return f"{source.key[:200]}-{uuid4().hex}" if is_taken else source.key
