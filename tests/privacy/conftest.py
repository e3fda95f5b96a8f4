"""A course with something in every table."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.core.management import call_command

from course_metrics import api as metrics
from mastery_app import api, signals
from mastery_app.models import Action, Course, Import, Job, Learner
from tests.privacy.keys import COMPONENT, COURSE, ITEM, NAME


def take_part(user, scores):
    start = datetime.now(UTC) - timedelta(days=2)
    for number, score in enumerate(scores):
        answer = {
            "item": f"{ITEM}{number or ''}",
            "key": f"{user}-{number}",
            "at": start + timedelta(minutes=number),
        }
        api.record_answer(user=user, course=COURSE, score=score, components=[COMPONENT, "other"], **answer)
    events = [
        {"id": f"e{n}", "type": "slide", "slide": "s1", "at": start + timedelta(seconds=30 * n)}
        for n in range(3)
    ]
    metrics.record_events(user=user, course=COURSE, events=events)
    metrics.record_recommendation(user=user, course=COURSE, unit="u1", at=start)
    metrics.record_quantity(user=user, course=COURSE, quantity="points", value=sum(scores))


@pytest.fixture
def school(make_user):
    learner, classmate, teacher, other_teacher = (
        make_user(name) for name in (NAME, "mate", "teacher", "other")
    )
    metrics.set_outline(course=COURSE, units=[{"key": "u1", "slides": ["s1"], "items": [ITEM]}])
    api.add_instructor(user=teacher, course=COURSE, may_change_rules=True)
    api.add_instructor(user=other_teacher, course=COURSE.swapcase(), may_change_rules=True)
    take_part(learner, [0, 1, 0] * 4)
    take_part(classmate, [1] * 8)
    api.enrol(user=learner, learner="needle-17", course=COURSE, cohort="<i>a")
    api.set_prerequisites(course=COURSE, component=COMPONENT, requires=["other"])
    api.record_answer(user=learner, course=COURSE, item=ITEM, key=f"{learner}-0", score=0.5)
    api.retract_answer(user=learner, course=COURSE, key="needle-early")
    signals.answer_graded.send(None, user=learner, course=COURSE, item="needle-failed", score=7)
    grant = api.grant_mastery(
        user=learner, course=COURSE, component="other", reason="needle's oral exam", actor=teacher
    )
    api.set_rule(course=COURSE, criterion="ncc", threshold=9, actor=teacher)
    call_command("mastery_nightly", verbosity=0)
    return SimpleNamespace(
        learner=learner,
        learner_id=Learner.objects.get(user=learner).pk,
        classmate=classmate,
        teacher=teacher,
        other_teacher=other_teacher,
        grant=grant,
        rule_change=Action.objects.get(kind="rule").pk,
        upload=Course.objects.get(key=COURSE)
        .imports.create(file_name="<i>.csv", status=Import.Status.DONE)
        .pk,
        job=Job.objects.create(title="A job", actor=teacher).pk,
    )
