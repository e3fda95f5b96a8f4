import json

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.urls import reverse

from mastery_app import api, signals
from mastery_app.models import Action, Learner
from tests.privacy.keys import COMPONENT, COURSE, NAME
from tests.support.commands import export, printed

OURS = ["mastery_app", "course_metrics"]


def rows_about(learner_id):
    return {
        model._meta.label_lower
        for app in OURS
        for model in apps.get_app_config(app).get_models()
        for field in model._meta.fields
        if field.related_model is Learner and model.objects.filter(**{field.name: learner_id}).exists()
    }


def test_the_export_holds_every_table_about_the_learner_and_nothing_of_others(school):
    text = printed("mastery_learner", "export", user=NAME)
    tables = json.loads(text)
    assert tables.keys() >= rows_about(school.learner_id) | {"mastery_app.regrade", "mastery_app.pendingcall"}
    assert {
        "mastery_app.alert",
        "course_metrics.event",
        "course_metrics.learnermeasurements",
    } <= tables.keys()
    assert [answer["score"] for answer in tables["mastery_app.answer"]] == [0.5, 1, 0] + [0, 1, 0] * 3
    assert {row["component"] for row in tables["mastery_app.progress"]} == {COMPONENT, "other"}
    assert [action["kind"] for action in tables["mastery_app.action"]] == ["grant"]
    assert "mate-" not in text


def through_the_admin(school, client_for, make_user):
    clerk = make_user(is_staff=True)
    model = school.learner._meta
    clerk.user_permissions.set(Permission.objects.filter(codename__endswith=f"_{model.model_name}"))
    url = reverse(f"admin:{model.app_label}_{model.model_name}_delete", args=[school.learner.pk])
    assert client_for(clerk).post(url, {"post": "yes"}).status_code == 302


@pytest.mark.parametrize(
    "erase",
    [
        lambda school, *_: api.erase_learner(user=school.learner),
        lambda *_: printed("mastery_learner", "erase", "--noinput", outside_id="needle-17", course=COURSE),
        lambda school, *_: school.learner.delete(),
        through_the_admin,
    ],
    ids=["api", "command", "user deleted", "user deleted in the admin"],
)
def test_erasing_leaves_no_trace_and_harms_nobody_else(school, erase, client_for, make_user):
    classmate = api.export_learner(user=school.classmate)
    assert "needle" in printed("dumpdata", *OURS)
    erase(school, client_for, make_user)
    assert rows_about(school.learner_id) == set()
    assert "needle" not in printed("dumpdata", *OURS)
    assert api.export_learner(user=school.classmate) == classmate
    for app in OURS:
        assert (
            client_for(school.teacher).get(reverse(f"{app}:course_report", args=[COURSE])).status_code == 200
        )
    printed("mastery_nightly")
    curves = export("effort-score", COURSE)
    assert {row["learners"] for row in curves} == {1}


def test_deleting_an_instructor_keeps_what_they_decided(school):
    school.teacher.delete()
    assert api.get_progress(user=school.learner, course=COURSE, component="other").mastered
    assert {action.actor for action in Action.objects.all()} == {None}


def test_an_outside_id_needs_its_course(db):
    with pytest.raises(api.InvalidInputError, match="course"):
        api.erase_learner(learner="17")


@pytest.mark.django_db(transaction=True)
def test_a_dump_loads_back_whole_and_fires_nothing(school, tmp_path):
    everything = [*OURS, school.learner._meta.label]
    (path := tmp_path / "dump.json").write_text(dump := printed("dumpdata", *everything))
    progress = printed("mastery_export", "progress", course=COURSE)
    call_command("flush", interactive=False, verbosity=0)
    heard = []

    def listen(**kwargs):
        heard.append(kwargs)

    signals.progress_changed.connect(listen)
    signals.mastery_achieved.connect(listen)
    call_command("loaddata", path, verbosity=0)
    assert json.loads(printed("dumpdata", *everything)) == json.loads(dump)
    assert printed("mastery_export", "progress", course=COURSE) == progress
    assert "differing" not in printed("mastery_verify")
    assert heard == []
