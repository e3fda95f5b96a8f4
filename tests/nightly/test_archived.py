from mastery_app import api
from mastery_app.models import Course, Report
from tests.support.commands import printed


def test_the_night_skips_an_archived_course_unless_it_is_named(db):
    for course in ("past", "present"):
        api.record_answer(learner="s", course=course, item="q", components=["a"], score=1)
    Course.objects.filter(key="past").update(archived=True)
    printed("mastery_nightly")
    assert list(Report.objects.values_list("course__key", flat=True)) == ["present"]
    printed("mastery_nightly", "--course", "past")
    assert Report.objects.count() == 2
