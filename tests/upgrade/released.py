"""Fill a database with the released code. Each function returns what the test needs to know about it."""

from unittest import mock

import both
import stories
from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import SimpleUploadedFile
from mastery_app.services.answers import hook_calls, withdrawals
from mastery_app.services.night import nightly
from mastery_app.services.rules import backends, rule_jobs, rulebook
from mastery_app.services.storage import jobs, transactions

from course_metrics import api as metrics
from mastery_app import adapters, api, inputs
from mastery_app.importers import course_setup, uploads
from mastery_app.importers.options import Options
from mastery_app.models import Action, Course

UNITS = [
    {"key": "welcome", "slides": ["hello"]},
    {"key": "diagnostic", "slides": ["test"], "items": ["d1", "d2"]},
    {"key": "core", "slides": ["a", "b"], "items": ["c1", "c2"]},
    {"key": "end", "slides": ["bye"]},
]


def everything():
    undoable = []
    for story in stories.STORIES:
        story(course := stories.Course(story.__name__))
        for name, change in course.undoable.items():
            story(twin := stories.Course(f"{course.key} without {name}", without=name))
            undoable.append({"course": course.key, "twin": twin.key, "change": change})
    site_rule = site_wide()
    third_parties()
    reports()
    waiting()
    setup_file = course_setup.export(Course.objects.get(key="set_ups"))
    return both.state() | {"undoable": undoable, "site rule": site_rule, "set-up file": setup_file}


def site_wide():
    for key, scores in {"site 1": "11", "site 2": "1111111"}.items():
        (course := stories.Course(key)).call(api.remove_rule)
        course.answer("ann", scores)
    api.set_rule(criterion="ncc", threshold=2)
    return Action.objects.latest("pk").pk


def third_parties():
    """One criterion is uninstalled before the upgrade, and the other after it."""
    for key, criterion, later in (
        ("gone", "gone", None),
        ("was gone", "gone", 9),
        ("was theirs", "theirs", 9),
    ):
        course = stories.Course(key)
        course.call(api.set_rule, component="x", criterion=criterion, threshold=0.5)
        course.start()
        course.answer("ann", "111", "y")
        if later:
            course.rule(later, component="x")


def reports():
    metrics.set_outline(course="reported", units=UNITS)
    for item in ("d1", "d2", "c1", "c2"):
        api.set_item(course="reported", item=item, components=[item[0]])
    metrics.simulate_cohort(course="reported", learners=40)
    course = Course.objects.get(key="reported")
    assert nightly.run(course).status == "published"
    api.record_answer(course="reported", learner="new", item="c1", score=1)
    assert nightly.run(course, dispatch=lambda report, parts: None).status == "running"


def waiting():
    """A call and a job of every kind, none of which has run."""
    course = stories.Course("waiting")
    course.start()
    metrics.set_outline(course="waiting", units=UNITS)
    metrics.set_adaptive_path(course="waiting")
    metrics.set_quantity(course="waiting", quantity="essay")
    api.record_answer(course="waiting", learner="ann", item="c1", score=1)
    ann, answer = {"course": "waiting", "learner": "ann"}, {"course": "waiting", "item": "x0", "score": 1}
    with mock.patch.object(transactions, "write", lambda patiently, at_once, later: later().save()):
        api.record_answer(learner="queued", **answer)
        api.retract_answer(course="waiting", learner="bob", key="x0")
        api.enrol(**ann, cohort="queued")
        metrics.record_events(**ann, events=[{"id": "1", "type": "slide", "slide": "a"}])
        metrics.record_quantity(**ann, quantity="essay", value=1)
        metrics.record_recommendation(**ann, unit="core")
        metrics.finish_unit(**ann, unit="core")
    withdrawals._call([inputs.graded_answer(learner="cy", key="x0", **answer)], gone=True).save()
    hook_calls._as_pending(adapters.named("quiz"), answer | {"learner": "adapted"}).save()

    found, teacher = Course.objects.get(key="waiting"), get_user_model().objects.create_superuser("teacher")
    rule = backends.build_rule({"criterion": "ncc", "threshold": 6})
    mistake = course.rule(1, component="y")
    file = SimpleUploadedFile("answers.csv", b"learner,item,score\nuploaded,x0,1\n")
    with mock.patch.object(jobs, "_start"), mock.patch.object(rule_jobs, "MOST_ANSWERS_AT_ONCE", -1):
        rule_jobs.apply([rulebook.RuleChange(found, None, rule)], actor=teacher, keep_earned=True, reason="")
        rule_jobs.revert(mistake, actor=teacher, keep_earned=True, reason="")
        uploads.start(uploads.keep(file, "waiting", "answers", Options(), teacher), "import", teacher)
        jobs.submit(nightly.run_job, title="Run now", course=found)


def random_histories(count):
    for seed in range(count):
        stories.at_random(stories.Course(f"seed {seed}"), seed)
    return both.state()
