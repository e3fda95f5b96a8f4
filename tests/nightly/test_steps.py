"""Steps and analyses that other apps add, and the names under which results are stored."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from mastery_app import api, registry
from mastery_app.models import Course, StepResult
from mastery_app.nightly import reports, runner
from mastery_app.nightly.analyses import Analysis, ComponentStep
from mastery_app.nightly.steps import Output, Step
from tests.nightly.held import planned


class Weather(Analysis):
    today = "rain"

    def inputs(self):
        return self.today

    def analyse(self, batch):
        return Output({"weather": {"": self.today}}, is_reusable=self.today != "unknown")


class Nameless(ComponentStep):
    def parts(self):
        return []

    def combine(self, sections):
        return Output()


class Impostor(Step):
    name = "components"


@pytest.fixture
def course(db):
    api.record_answer(learner="ann", course="alg", item="q", score=1, components=["x"])
    return Course.objects.get()


def computed(course):
    return runner.run(course).results.filter(step="components").earliest("pk")


def test_an_analysis_runs_again_when_its_own_inputs_change(course, monkeypatch):
    monkeypatch.setattr(registry, "analyses", [*registry.analyses, f"{__name__}.Weather"])
    assert computed(course) == computed(course)
    monkeypatch.setattr(Weather, "today", "sun")
    assert reports.sections_of(runner.run(course)).get("weather") == "sun"


def test_an_analysis_may_say_that_its_output_is_not_to_be_reused(course, monkeypatch):
    monkeypatch.setattr(registry, "analyses", [*registry.analyses, f"{__name__}.Weather"])
    monkeypatch.setattr(Weather, "today", "unknown")
    assert computed(course) != computed(course)


def test_results_are_stored_under_a_steps_own_name_or_else_its_path(course, monkeypatch):
    monkeypatch.setattr(registry, "steps", [*registry.steps, f"{__name__}.Nameless"])
    names = set(runner.run(course).results.values_list("step", flat=True))
    assert names == {"components", "target", "weekly_mail", "metrics", "retention", f"{__name__}.Nameless"}


def test_two_steps_of_one_name_fail_the_run(course, monkeypatch):
    monkeypatch.setattr(registry, "steps", [*registry.steps, f"{__name__}.Impostor"])
    assert "Two nightly steps are named 'components'" in runner.run(course).error


def test_a_run_left_open_by_the_first_release_finishes(course):
    report, parts = planned(course)
    for name, path in {
        "components": "mastery_app.services.night.analyses.ComponentStep",
        "metrics": "course_metrics.services.nightly.MetricsStep",
        "retention": "course_metrics.services.retention.RetentionStep",
    }.items():
        assert StepResult.objects.filter(step=name).update(step=path)
    renaming = import_module("mastery_app.migrations.0002_outdated_reports").Migration.operations[-1]
    renaming.code(apps, SimpleNamespace(connection=connection))
    for part in parts:
        runner.run_part(report.pk, part)
    assert reports.latest(course) == report
