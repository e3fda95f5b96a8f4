from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from mastery_app import api, registry
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.models import Course, Job, Part, Report, StepResult
from mastery_app.nightly import reports, runner
from mastery_app.nightly.analyses import ComponentStep
from mastery_app.nightly.steps import Output, Step
from tests.support.commands import export, printed


class Fragile(ExponentialMovingAverage):
    name = "fragile"

    def step(self, state, value, difficulty):
        if state.shape[1] > 1:
            raise RuntimeError("Cannot count past one")
        return super().step(state, value, difficulty)


class Sabotage(Step):
    def compute(self, part):
        if self.course.name == "doomed":
            raise RuntimeError("The disk is full")
        return Output()


@pytest.fixture
def course(db):
    for learner in range(3):
        for item in range(9):
            answer(learner, item, "x")
            answer(learner, item, "y")
    return Course.objects.get()


def answer(learner, item, component="x", course="alg"):
    api.record_answer(
        learner=learner,
        course=course,
        item=f"{component}{item}",
        key=f"{component}{item}",
        score=1,
        components=[component],
    )


def curves(course="alg"):
    return export("effort-score", course)


def learners_by_component(course="alg"):
    return {row["component"]: row["learners"] for row in curves(course)}


def computed(course):
    return runner.run(course).results.exclude(fingerprint="").get(step="components").pk


def test_the_rules_own_threshold_is_always_a_row(course):
    api.set_rule(course="alg", component="y", criterion="ema", threshold=0.77)
    runner.run(course)
    assert [(row["component"], row["effort"]) for row in curves() if row["threshold"] == 0.77] == [("y", 5)]


def test_exporting_before_the_first_run_says_what_to_do(course):
    with pytest.raises(CommandError, match="mastery_nightly"):
        curves()


@pytest.mark.parametrize(
    "change",
    [
        lambda: answer(0, 99),
        lambda: api.record_answer(learner=0, course="alg", item="x0", key="x0", score=0),
        lambda: api.retract_answer(course="alg", key="x0"),
        lambda: api.set_rule(criterion="ncc"),
        lambda: api.set_item(course="alg", item="x0", components=["y"]),
        lambda: api.enrol(learner=0, course="alg", enrolled=False),
        lambda: api.erase_learner(learner=0, course="alg"),
    ],
)
def test_a_course_is_computed_again_only_after_a_change(course, change):
    first = computed(course)
    assert computed(course) == first
    change()
    assert computed(course) != first


def test_a_change_of_settings_is_a_change(course, settings):
    first = computed(course)
    settings.MASTERY = {"ANSWER_PRICE": 0.01}
    assert computed(course) != first


def test_a_failing_course_stops_no_other_and_keeps_its_last_report(course, monkeypatch):
    monkeypatch.setattr(registry, "steps", [*registry.steps, f"{__name__}.Sabotage"])
    call_command("mastery_nightly", verbosity=0)
    api.set_course(course="alg", name="doomed")
    answer("new", 0)
    answer("new", 0, course="geo")
    with pytest.raises(CommandError, match="alg: RuntimeError: The disk is full"):
        call_command("mastery_nightly", verbosity=0)
    assert (learners_by_component(), learners_by_component("geo")) == ({"x": 3, "y": 3}, {"x": 1})


def test_a_failing_criterion_stops_no_other_component(db, settings, admin_client):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Fragile"]}
    api.set_rule(course="alg", component="x", criterion="fragile")
    for learner in range(2):
        answer(learner, 0, "x")
        answer(learner, 0, "y")
    report = runner.run(Course.objects.get())
    assert list(reports.sections_of(report).all("failure").values()) == [
        "The rule failed in “fragile”: RuntimeError: Cannot count past one"
    ]
    assert learners_by_component() == {"y": 2}
    assert (
        "Cannot count past one"
        in admin_client.get(reverse("mastery_app:component_thresholds", args=["alg", "x"])).text
    )


def test_parts_in_any_order_and_twice_give_the_report_of_one_run(course, settings):
    runner.run(course)
    whole = curves()
    settings.MASTERY = {"ANSWERS_PER_PART": 1}
    assert len(ComponentStep(course).parts()) == 2
    sent = []
    report = runner.run(course, lambda report_id, parts: sent.extend(parts))
    for part in sent[:0:-1] * 2:
        runner.run_part(report.pk, part)
    assert reports.latest(course) != report
    runner.run_part(report.pk, sent[0])
    assert (reports.latest(course), curves()) == (report, whole)


def test_an_abandoned_run_is_marked_as_failed(course):
    lost = Report.objects.create(
        course=course, running_for=course, started_at=timezone.now() - 2 * runner.LEASE
    )
    assert runner.run(course).status == "published"
    lost.refresh_from_db()
    assert lost.status == "failed"


def test_old_runs_and_their_figures_are_pruned(course):
    for item in range(10, 14):
        answer(0, item)
        runner.run(course)
    assert StepResult.objects.filter(step="components").exclude(fingerprint="").count() == 2
    assert not Part.objects.filter(done=False).exists()
    Report.objects.update(started_at=timezone.now() - timedelta(days=31))
    runner.run(course)
    assert (Report.objects.count(), learners_by_component()) == (2, {"x": 3, "y": 3})


@pytest.mark.django_db(transaction=True)
def test_the_admin_lists_stale_reports_and_runs_them_now(course, admin_client, make_user, client_for):
    runs, run_now = reverse("admin:mastery_app_report_changelist"), reverse("admin:mastery_app_report_run")
    assert "1 course has no fresh report" in admin_client.get(runs).text
    assert client_for(make_user(is_staff=True)).post(run_now).status_code == 403
    assert "The reports are up to date" in admin_client.post(run_now, follow=True).text
    assert "no fresh report" not in admin_client.get(runs).text
    Report.objects.update(finished_at=timezone.now() - timedelta(days=3))
    assert "3\xa0days ago" in admin_client.get(runs).text


def test_old_jobs_are_pruned(db):
    for days in (29, 31):
        Job.objects.create(title=f"{days} days old", finished_at=timezone.now() - timedelta(days=days))
    call_command("mastery_nightly")
    assert Job.objects.get().title == "29 days old"


@pytest.mark.parametrize("moment", ["_open", "_plan", "_store_once", "_publish", "_prune"])
def test_a_course_that_is_deleted_during_the_night_stops_no_other(
    transactional_db, monkeypatch, caplog, moment
):
    for key in ("gone", "later"):
        answer("ann", 1, course=key)
    stage = getattr(runner, moment)

    def after_the_deletion(*arguments):
        Course.objects.filter(key="gone").delete()
        return stage(*arguments)

    monkeypatch.setattr(runner, moment, after_the_deletion)
    assert printed("mastery_nightly").startswith("later: published")
    assert not caplog.records


def test_a_run_that_cannot_even_begin_stops_no_other(course, monkeypatch):
    answer("ann", 1, course="later")
    hold = reports.hold
    monkeypatch.setattr(reports, "hold", lambda held: 1 / 0 if held == course else hold(held))
    with pytest.raises(CommandError, match="alg: ZeroDivisionError"):
        printed("mastery_nightly")
    assert Report.objects.get(status="published").course.key == "later"
