"""Change a course's key."""

from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.catalog import privacy
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.models import Course, Hidden, PendingCall
from mastery_app.progress import grade_notices, refolding


def change_key(old: str, new: str) -> None:
    """Everything stays with the course, and the old key is free for another."""

    def work() -> None:
        course = catalog.existing_course(old)
        if Course.objects.filter(key=new).exists():
            raise InvalidInputError({"to": _("Another course has the key %.80r.") % new})
        if Hidden.objects.filter(course=course, alive_at__isnull=False).exists():
            raise MasteryError(_("An import into this course is running. Change the key once it has ended."))
        Course.objects.filter(pk=course.pk).update(key=new)
        course.former_keys.get_or_create(key=old)
        privacy.note_deletion(old)  # or the night would record its latest answers anew, under this key
        PendingCall.objects.filter(course_key=old).update(course_key=new)
        grade_notices.doubt(course)
        grade_notices.after_change(course)

    if catalog.existing_course(old).key != new:
        refolding.exclusively(Course.objects.filter(key=old), work)
