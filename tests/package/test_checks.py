import pytest
from celery import current_app
from django.core.checks import run_checks

from mastery_app import api
from mastery_app.beat import BEAT_SCHEDULE
from mastery_app.checks import check_schedule
from mastery_app.core.criteria import Criterion, ExponentialMovingAverage

urlpatterns = []


class Unfinished(Criterion):
    name = label = "unfinished"


class Namesake(ExponentialMovingAverage):
    pass


class Own(ExponentialMovingAverage):
    name = "own"


class Replicas:
    def db_for_read(self, model, **hints):
        return "replica"


def found(**options):
    return [
        (message.id, message.hint) for message in run_checks(tags=["mastery"], **{"databases": []} | options)
    ]


def test_the_default_installation_is_clean(db):
    assert run_checks(databases=["default"]) == []


@pytest.mark.parametrize(
    ("mastery", "check", "fix"),
    [
        ([], "E001", "MASTERY = {"),
        ({"CRITERA": []}, "E002", "Did you mean 'CRITERIA'"),
        ({"CRITERIA": "a.B"}, "E003", "list of dotted paths"),
        ({"ACTIVE_DAYS": 0}, "E003", "whole number from 1"),
        ({"CRITERIA": ["no.Such"]}, "E004", "dotted path"),
        ({"HOST": f"{__name__}.Own"}, "E005", "Subclass mastery_app.host.Host"),
        ({"ANSWER_VALUES": [f"{__name__}.Own"]}, "E005", "AnswerValue"),
        ({"CRITERIA": [f"{__name__}.Unfinished"]}, "E006", "abstract methods"),
        ({"CRITERIA": [f"{__name__}.Namesake"]}, "E007", "another `name`"),
        ({"BASE_TEMPLATE": "nowhere.html"}, "E009", "BASE_TEMPLATE"),
        ({"BASE_TEMPLATE": "admin/base_site.html", "BASE_BLOCK": "middle"}, "E010", "BASE_BLOCK"),
    ],
)
def test_each_bad_setting_is_named_with_its_fix(settings, mastery, check, fix):
    settings.MASTERY = mastery
    [(name, hint)] = found()
    assert name == f"mastery.{check}"
    assert fix in hint


def test_a_block_of_a_parent_template_will_do(settings):
    settings.MASTERY = {"BASE_TEMPLATE": "admin/base_site.html"}
    assert found() == []


@pytest.mark.parametrize(
    ("name", "value", "checks"),
    [
        ("TEMPLATES", [], ["mastery.E008"]),
        ("DATABASE_ROUTERS", [Replicas()], ["mastery.E012"]),
        ("ROOT_URLCONF", __name__, ["mastery.W001"] * 2),
    ],
)
def test_the_hosts_own_settings(settings, name, value, checks):
    setattr(settings, name, value)
    assert [check for check, _ in found()] == checks


def test_deployment_needs_a_schedule(monkeypatch):
    assert [check for check, _ in found(include_deployment_checks=True)] == ["mastery.W002"]
    monkeypatch.setitem(current_app.conf, "beat_schedule", BEAT_SCHEDULE)
    assert found(include_deployment_checks=True) == []


def test_a_schedule_that_the_app_does_not_read_is_named(settings):
    settings.CELERY_BEAT_SCHEDULE = BEAT_SCHEDULE
    [warning] = check_schedule()
    assert ("namespace='CELERY'" in warning.msg, "schedule_nightly(app)" in warning.hint) == (True, True)


def test_a_stored_rule_whose_criterion_is_gone(db, settings):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Own"]}
    api.set_rule(criterion="own")
    settings.MASTERY = {}
    assert [check for check, _ in found(databases=["default"])] == ["mastery.W003"]
