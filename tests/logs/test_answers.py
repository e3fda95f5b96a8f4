"""What the statements and events of real systems mean as answers."""

from datetime import UTC, datetime
from functools import partial

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.models import Answer
from tests.importing.samples import check, statement, voiding

RIGHT, WRONG = {"success": True}, {"success": False}


@pytest.fixture
def load(run_import):
    return partial(run_import, "mastery_import")


def stored(*fields):
    answers = Answer.objects.filter(retracted=False).order_by("at", "pk")
    return list(answers.values_list(*fields or ["score"], flat=len(fields) < 2))


def inside(*activities):
    parents = [{"id": key, "definition": {"type": f"urn:types/{kind}"}} for key, kind in activities]
    return {"context": {"contextActivities": {"parent": parents}}}


@pytest.mark.parametrize("options", [[], ["--source-course=https://example.org/course"]])
def test_a_problems_own_statement_is_not_counted_beside_its_parts(load, options):
    printed = load("xapi-parent-and-parts.jsonl", "--component=k", *options)
    progress = api.get_progress(learner="s01", course="alg", component="k")
    assert (progress.attempts, round(progress.estimate, 3), progress.mastered) == (6, 0.882, False)
    assert "a total of parts that count by themselves: 2" in printed


def test_a_total_counts_for_a_learner_who_has_no_parts_wherever_it_stands(load):
    quiz, bob = {"id": "urn:quiz"}, {"account": {"name": "bob"}}
    load([statement(1, WRONG), statement(2, RIGHT, object=quiz), statement(3, RIGHT, object=quiz, actor=bob)])
    assert stored("learner__outside_id", "item__key") == [("ann", "urn:q1"), ("bob", "urn:quiz")]


def test_the_source_course_picks_answers(load):
    courses = ["https://lms/course/course-v1:A+B+C", "https://lms/course/course-v1:X+Y+Z"]
    log = [statement(n, RIGHT, **inside((course, "course"))) for n, course in enumerate(courses)]
    log.append(statement(2, RIGHT))
    assert "The log holds these courses" in load(log, "--dry-run")
    assert "another course: 2" in load(log, "--source-course=course-v1:X+Y+Z")
    assert stored("item__key") == ["urn:q1"]


def test_a_manual_grade_is_the_answer_or_its_regrade_in_any_file(load):
    def grade(number, question, share):
        return statement(number, {"score": {"scaled": share}}, "scored", object={"id": f"urn:q{question}"})

    first = [
        grade(6, 2, 0.75),
        statement(1, {"response": "An essay"}),
        statement(2, WRONG),
        grade(3, 1, 0.25),
    ]
    first += [grade(4, 1, 0.5), grade(7, 2, 0.1), voiding(7)]
    load(first)
    assert stored("item__key", "score") == [("urn:q2", 0.75), ("urn:q1", 0.5)]
    load([grade(8, 1, 1)])
    assert "New answers: 0" in load(first)
    assert stored("item__key", "score") == [("urn:q2", 0.75), ("urn:q1", 1)]


def test_moodle_grades_a_slot_of_an_attempt_on_a_scale_from_minus_one(load):
    def grade(number, attempt, raw):
        slot = {"id": f"https://m/review.php?attempt={attempt}&slot=2"}
        slot["definition"] = {"type": "http://activitystrea.ms/schema/1.0/review#slot"}
        score = {"min": 0, "max": 1, "raw": raw, "scaled": 2 * raw - 1}
        return statement(
            number, {"score": score}, "scored", object=slot, **inside(("urn:quiz", "assessment"))
        )

    load([grade(1, 7, 0.25), grade(2, 8, 1), grade(3, 7, 0.5)])
    assert stored("item__key", "score") == [("urn:quiz#slot=2", 0.5), ("urn:quiz#slot=2", 1)]


def test_durations(load):
    day = 86_400
    seconds = {"P4W": 28 * day, "P0Y0M0DT0H1M2.5S": 62.5, "P1M2DT1M": 32 * day + 60, "PT0S": 0, "P0Y": 0}
    load([statement(n, RIGHT | {"duration": text}) for n, text in enumerate(seconds)])
    assert stored("response_time") == list(seconds.values())
    for text in ("4W", "-PT1S", "soon"):
        with pytest.raises(CommandError, match=r"Row 1, column “result\.duration”"):
            load([statement(9, RIGHT | {"duration": text})])


def test_what_is_worth_no_points_is_no_wrong_answer(load):
    nothing = statement(1, WRONG | {"score": {"scaled": 0, "raw": 0, "min": 0, "max": 0}})
    for log in ("edx-zero-points.jsonl", [nothing]):
        assert "worth no points: 1 (row 1)" in load(log)
    assert stored() == []


def test_a_placeholder_is_no_learner(load):
    assert "nobody was signed in: 1" in load([check(1, "anonymous")])
    assert "has no id: 1" in load([statement(1, RIGHT, actor={"account": {"name": "-"}})])
    assert stored() == []


def test_an_attempt_has_its_own_result_and_not_the_highest(load):
    parts = {"a": {"correctness": "correct", "npoints": True}, "b": {"correctness": "incorrect"}}
    parts["c"] = {"correctness": "partially-correct", "npoints": 0.5}
    load([check(1, grade=3, max_grade=3, correct_map=parts)])
    assert stored() == [0.5]


def test_a_log_doubles_no_answer_that_has_another_key(load, make_user):
    """The first was imported by version 0.1. The others were recorded live, just before they were logged."""
    item = check(1)["event"]["problem_id"]
    known = {"user": make_user("ann"), "course": "alg", "item": item, "score": 0.25}
    for key, minute, second in (("~0123", 1, 0.000001), ("1#2:p", 2, 58), ("2#3:p", 4, 58)):
        at = datetime.fromtimestamp(datetime(2024, 3, 1, 10, minute, tzinfo=UTC).timestamp() + second, UTC)
        api.record_answer(**known, key=key, at=at, graded_at=at)
    Answer.objects.filter(key="~0123").update(origin="import:0")
    log = [check(1, attempts=1), check(3, attempts=2, grade=4), check(5, attempts=4)]
    assert "New answers: 1" in load(log, "--match=username")
    assert stored() == [0.25, 1, 0.25, 0.25]
