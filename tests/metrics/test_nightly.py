import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from course_metrics import api as metrics_api
from course_metrics.core.simulation import HardQuiz
from course_metrics.models import Event, FoldedEvents, LearnerMeasurements, NightlyScore
from course_metrics.services import learner_records, score_setup
from course_metrics.services import nightly as step
from course_metrics.services.simulation import fill_course
from mastery_app import api
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.times import DAY
from mastery_app.models import Course, Item, Section
from mastery_app.models.fields import now_microseconds
from tests.metrics.courses import EXAMPLE, click, every_table, exported, night, outlined, simulated
from tests.support.commands import export

pytestmark = pytest.mark.django_db


def answer(course, learner, item, score, **more):
    api.record_answer(learner=learner, course=course, item=item, score=score, **more)


def test_the_worked_example_comes_out_of_the_commands():
    course = outlined(questions=[2])
    click(course, "ann", *EXAMPLE)
    answer("chess", "ann", "u0q0", 1)
    answer("chess", "ann", "u0q1", 0.5)
    call_command("mastery_nightly", verbosity=0)
    (row,) = export("quantities", "chess")
    expected = {"learner": "ann", "unit": "u0", "time_spent": 693, "completion": 0.5, "grade": 0.75}
    assert expected.items() <= row.items()
    assert row["engagement"] == pytest.approx(0.508398, abs=1e-6)
    assert exported(course, "paths") == [
        {"learner": "ann", "deviation": 0, "actual": ["u0"], "recommended": ["u0"]}
    ]


def test_a_hard_placement_quiz_is_no_finding():
    course = simulated(fault=HardQuiz(unit=1))
    night(course)
    assert exported(course, "findings") == []
    metrics_api.set_adaptive_path(course="chess")
    night(course)
    assert exported(course, "findings")[0]["finding"].startswith("The quiz in Unit 1 looks too hard")


def test_answers_alone_give_the_metric_of_grades():
    for learner, score in enumerate([0.9, 0.9, 0.85, 0.5]):
        answer("algebra", f"learner{learner}", "q", score)
    answer("algebra", "learner0", "withdrawn", 0, key="k")
    api.retract_answer(course="algebra", key="k")
    answer("algebra", "learner1", "faulty", 0)
    Item.objects.filter(key="faulty").update(voided=True)
    course = Course.objects.get()
    night(course)
    (single,), (score,) = exported(course, "metric"), exported(course, "course-score")
    assert (single["quantity"], single["unit"]) == ("grade", None)
    assert (single["consistency"], single["metric"]) == pytest.approx((0.625, 0.528125))
    assert (score["consistency"], score["score"]) == pytest.approx((0.5, 0.441667), abs=1e-6)


def test_a_voided_question_of_a_quiz_counts_in_no_grade():
    course = outlined(questions=(2,))
    answer("chess", "ann", "u0q0", 1)
    answer("chess", "ann", "u0q1", 0)
    Item.objects.filter(key="u0q1").update(voided=True)
    night(course)
    assert [exported(course, name)[0]["grade"] for name in ("quantities", "course-quantities")] == [1, 1]


def test_each_cohort_is_scored_by_its_own_learners():
    for learner, (cohort, score) in enumerate(
        [("a", 1), ("b", 0.5), ("a", 1), ("b", 0.1), ("alone", 1), ("", 0)]
    ):
        answer("algebra", str(learner), "q", score)
        api.enrol(learner=str(learner), course="algebra", cohort=cohort)
    night(course := Course.objects.get())
    scores = {row["cohort"]: (row["score"], row["efficacy"]) for row in exported(course, "cohort-scores")}
    assert scores == {"a": (1, 1), "b": (0, pytest.approx(0.3))}


def test_mastery_is_shared_out_by_the_components_of_each_quiz():
    course = outlined(slides=(1, 1), questions=(2, 1))
    api.set_rule(course="chess", criterion="ncc", threshold=1)
    api.set_item(course="chess", item="u0q1", components=["skill1", "extra"])
    api.set_component(course="chess", component="untaught")
    for item, score in (("u0q0", 0), ("u1q0", 1)):
        answer("chess", "ann", item, score)
    night(course)
    assert [row["mastered"] for row in exported(course, "quantities")] == pytest.approx([1 / 3, 1])
    assert exported(course, "course-quantities")[0]["mastered"] == 1 / 4


def test_instructors_and_those_who_left_are_not_counted(make_user):
    course, teacher = outlined(), make_user()
    for name in ("ann", "gone", "teacher"):
        click(course, name, *EXAMPLE)
    course.learners.filter(outside_id="gone").update(enrolled=False)
    course.learners.filter(outside_id="teacher").update(user=teacher)
    api.add_instructor(user=teacher, course="chess")
    night(course)
    assert [row["learner"] for row in exported(course, "quantities")] == ["ann"]
    assert exported(course, "drop-off")[0]["reached"] == 1


def test_the_report_is_the_same_in_many_parts(monkeypatch):
    course = simulated(learners=40, cohorts=["a", "b"], external="points")
    night(course)
    whole = every_table(course)
    assert all(whole[name] for name in whole.keys() - {"findings"})
    monkeypatch.setattr(learner_records, "EVENTS_PER_BATCH", 500)
    api.set_course(course="chess", name="Renamed")
    api.enrol(learner="idle", course="chess")
    course.learners.filter(outside_id="idle").delete()
    assert night(course).results.exclude(fingerprint="").get(step="metrics").parts.count() > 4
    assert every_table(course) == whole


def test_an_unchanged_course_is_skipped_but_the_active_are_counted_again(monkeypatch):
    course = outlined(slides=(4, 1))
    click(course, "ann", *EXAMPLE)
    night(course)
    assert (exported(course, "drop-off")[0]["active"], exported(course, "drop-off")[0]["left"]) == (1, 0)
    monkeypatch.setattr(step, "now_microseconds", lambda: now_microseconds() + 15 * DAY)
    with CaptureQueriesContext(connection) as queries:
        night(course)
    assert not [query for query in queries if Event._meta.db_table in query["sql"]]
    assert (exported(course, "drop-off")[0]["active"], exported(course, "drop-off")[0]["left"]) == (0, 1)
    assert exported(course, "unit-distributions")[0]["mean"] == 693  # she has done with the unit now
    monkeypatch.setattr(step, "now_microseconds", lambda: now_microseconds() + 30 * DAY)
    with CaptureQueriesContext(connection) as queries:
        night(course)
    assert not [
        q for q in queries if q["sql"].startswith("SELECT") and "measurements" in q["sql"].split("WHERE")[0]
    ]
    assert exported(course, "drop-off")[0]["left"] == 1
    click(course, "ann", (2000, "slide", "u0s3"), (2007, "logout"))
    night(course)
    assert exported(course, "quantities")[0]["time_spent"] == 700


def test_each_day_keeps_one_score_and_new_choices_start_a_new_period():
    course = simulated(learners=20)
    night(course)
    night(course)
    NightlyScore.objects.update(day=timezone.now().date() - timedelta(days=2))
    score_setup.choose(course, {"grade": 5}, None, ["u0"])
    night(course)
    first, second = exported(course, "score-history")
    assert (first["period"], second["period"]) == (1, 2)
    parts = exported(course, "quantity-scores")
    assert second["score"] == pytest.approx(sum(p["score"] * p["weight"] for p in parts) / (len(parts) + 4))


def test_erasing_a_learner_leaves_nothing_about_them(settings):
    settings.MASTERY = {"EVENT_RETENTION_DAYS": 5}
    course = outlined()
    ann = click(course, "ann-the-learner", *EXAMPLE, days_ago=9)
    night(course)
    assert "ann-the-learner" not in json.dumps(list(Section.objects.values_list("data")))
    assert (LearnerMeasurements.objects.count(), FoldedEvents.objects.count()) == (1, 1)
    assert ann.measurements.get().readable()["units"][0]["time_spent"] == 693
    ann.delete()
    assert (LearnerMeasurements.objects.count(), FoldedEvents.objects.count()) == (0, 0)
    assert exported(course, "quantities") == exported(course, "paths") == []


def test_a_simulated_cohort_is_refused_twice_or_without_an_outline():
    simulated(learners=2)
    outlined("short")
    for key, problem in (("chess", "already has"), ("short", "four units")):
        with pytest.raises(InvalidInputError, match=problem):
            fill_course(key, 2)


@pytest.mark.parametrize("bad", [{"learners": -1}, {"learners": 2.5}, {"days": 0}])
def test_a_simulated_cohort_of_an_impossible_size_is_refused(bad):
    outlined(slides=(1, 1, 1, 1))
    with pytest.raises(InvalidInputError) as refusal:
        metrics_api.simulate_cohort(course="chess", **{"learners": 2} | bad)
    assert refusal.value.problems.keys() == bad.keys()


def test_the_adaptive_logic_decides_who_has_finished():
    """Two see the closing slide, of whom one has failed the last quiz. The third is not tracked there."""
    course = outlined(slides=(1, 1), questions=(1, 0))
    then = timezone.now() - timedelta(days=30)
    for learner, score in (("passed", 1), ("failed", 0), ("untracked", 1)):
        answer("chess", learner, "u0q0", score, at=then)
        metrics_api.finish_unit(learner=learner, course="chess", unit="u0", at=then)
    for learner in ("passed", "failed"):
        click(course, learner, (0, "slide", "u1s0"), (60, "logout"), days_ago=28)
    metrics_api.finish_unit(learner="untracked", course="chess", unit="u1", at=then + timedelta(days=1))
    night(course)
    finished = {row["learner"]: row["finished"] for row in exported(course, "course-quantities")}
    assert finished == {"passed": True, "failed": False, "untracked": True}
    assert [(row["left"], row["finished"]) for row in exported(course, "drop-off")] == [(1, 0), (0, 2)]
