"""Small invented files in the shape of real ones, each of a kind that is easy to misread."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.models import Component, Course, Item, Learner
from tests.importing.stored import answers, attempts, everything, tags, times

CASES = Path(__file__).parent / "cases"
RIIID = ["--format=research", "--column=item=content_id", "--column=score=answered_correctly"]


@pytest.fixture
def case(command, settings):
    settings.TIME_ZONE = "UTC"
    return lambda name, *options: command(CASES / name, *options)


def progress(learner, component):
    return api.get_progress(learner=learner, course="alg", component=component)


def test_offsets_after_gmt_and_utc(case):
    case("gmt-offset.csv")
    assert sorted(zip(answers("item__key"), times(), strict=True)) == [
        (("q1",), "03-14 08:00"),
        (("q2",), "03-14 14:00"),
        (("q3",), "03-14 03:30"),
        (("q4",), "03-14 08:00"),
    ]


def test_the_time_of_google_forms(case):
    case("gmt-offset-numeric.csv")
    assert times() == ["03-14 08:00"]


def test_encodings(case):
    case("answers-utf8.csv")
    with pytest.raises(CommandError, match=r"Row 2, column “learner”: .*--encoding"):
        case("answers-cp1252.csv")
    assert "Nothing new" in case("answers-cp1252.csv", "--encoding=cp1252")
    assert "Nothing new" in case("answers-utf16.txt")
    assert "Nothing new" in case("answers-utf16.txt", "--encoding=cp1252")
    assert attempts() == {("Zoë01", "Brüche"): 2, ("s02", "Brüche"): 1}


def test_a_dash_in_a_plain_table_is_no_score(case):
    assert "Skipped, no score: 6" in case("moodle-unanswered-long.csv")


def test_a_dash_in_a_finished_moodle_attempt_is_wrong(load):
    header = "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/13.00"
    row = "a,b,s01,Finished,14 March 2024  9:00 AM,14 March 2024  9:10 AM,10 mins,7.00" + ",1.00,-" * 6
    load(header + "".join(f",Q. {n + 1} /1.00" for n in range(13)) + f"\n{row},1.00\n", "--component=k")
    assert (sum(score for (score,) in answers("score")), attempts()) == (7, {("s01", "k"): 13})
    assert not progress("s01", "k").mastered


@pytest.mark.parametrize("options", [[], ["--column=item=question_id", "--column=component=subject_id"]])
def test_lists_of_components(case, options):
    case("component-lists.csv", *options)
    assert tags() == {"q1": {"1", "5"}, "q2": {"1", "7"}, "q3": {"5"}}


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ("any", {"adding", "halving"}),
        ("semicolons", {"adding", "halving", "adding, halving"}),
        ("none", {"adding", "adding;halving", "adding, halving"}),
    ],
)
def test_separators_between_components_are_asked_about(case, lists, expected):
    with pytest.raises(CommandError, match=r"Row 2, column “component”: .*one component or several"):
        case("component-separators.csv")
    case("component-separators.csv", f"--lists={lists}")
    assert set(Component.objects.values_list("key", flat=True)) == expected


def test_pairs_with_the_value_0_are_no_tags(case):
    assert "Skipped, its value is 0: 2" in case("q-matrix-long.csv")
    assert tags() == {"q1": {"adding"}, "q2": {"halving"}}


@pytest.mark.parametrize("options", [[], ["--column=component=adding"]])
def test_a_matrix_of_answers_and_one_of_tags(case, options):
    case("matrix.csv")
    assert (len(answers()), sum(score for (score,) in answers("score"))) == (8, 6)
    assert [row for row in answers() if row[0] == "s02"] == [("s02", "q1", 0), ("s02", "q3", 1)]
    case("q-matrix.csv", *options)
    assert tags() == {"q1": {"adding"}, "q2": {"halving"}, "q3": {"adding", "halving"}}
    assert attempts()["s02", "halving"] == 1


def test_a_time_in_the_future_is_refused(case):
    with pytest.raises(CommandError, match=r"Row 2, column “time”: .*in the future"):
        case("future-answer.csv")
    assert not Course.objects.exists()


@pytest.mark.parametrize("options", [[], RIIID])
@pytest.mark.parametrize("name", ["riiid.csv", "riiid-no-lectures.csv"])
def test_relative_times_give_only_an_order(case, name, options):
    assert ("Skipped, a lecture: 1" in case(name, *options)) == (name == "riiid.csv")
    assert answers("item__key", "score", "at") == [
        ("11", 1, None),
        ("12", 0, None),
        ("13", 1, None),
        ("14", 1, None),
    ]


def test_the_summary_counts_quick_retries(case):
    for options in (["--dry-run"], []):
        assert "as quick retries of a question (the rule's retry_interval): 7\n" in case(
            "quiz-retake.csv", *options
        )
    assert attempts() == {("s01", "k"): 7}


@pytest.mark.parametrize("options", [[], ["--column=item=skill", "--column=component=skill"]])
def test_timed_answers_without_items_all_count(case, options):
    assert "Will not count" not in case("skill-only-timed.csv", *options)
    assert (progress("s01", "adding").attempts, progress("s01", "adding").mastered) == (8, True)
    assert times()[-1] == "03-14 09:07"


def test_answers_without_items_or_times(case):
    case("skill-only.csv")
    assert answers() == [
        *(("s01", "adding", score) for score in (0, 1, 1)),
        ("s02", "adding", 1),
        ("s02", "halving", 0),
    ]
    assert attempts() == {("s01", "adding"): 3, ("s02", "adding"): 1, ("s02", "halving"): 1}


def test_assistments_2015(case):
    case("assistments-2015.csv")
    assert answers() == [("1", "70", 0), ("1", "70", 0.666666667), ("1", "70", 1), ("2", "71", 1)]
    assert progress("1", "70").estimate == pytest.approx(0.44)


def test_scores_out_of_a_maximum(case):
    case("score-out-of.csv")
    assert answers("score") == [(1,), (0.5,)]


def test_moodle(case):
    printed = case("moodle-quiz-grades.csv")
    assert answers("learner__outside_id", "score") == [
        *(("s01@example.org", score) for score in (1, 1, 0.5)),
        *(("s02@example.org", score) for score in (1, 0, 0, 1, 1, 1)),
    ]
    assert times() == ["03-14 09:10"] * 3 + ["03-14 09:12"] * 3 + ["03-15 14:05"] * 3
    assert answers("item__key")[:3] == [(f"moodle-quiz: Q. {n}",) for n in (1, 2, 3)]
    assert "not finished: 1 (row 5)" in printed
    assert "averages: 1 (row 6)" in printed


def test_canvas(case):
    case("canvas-student-analysis.csv")
    assert answers() == [
        ("1", "101", 1),
        ("1", "102", 0),
        ("1", "103", 0.5),
        ("2", "101", 0),
        ("2", "102", 1),
    ]
    assert Item.objects.get(key="103").name == "Third question"
    assert Learner.objects.get(outside_id="2").name == "s02"
    assert not any(response in str(everything()) for response in ("blue", "five", "lines"))


def test_gradescope(case):
    case("gradescope-grades.csv")
    assert answers() == [
        ("s01@example.org", "T1", 0.8),
        ("s01@example.org", "T2", 1),
        ("s02@example.org", "T1", 1),
    ]
    assert times()[0] == "03-14 17:10"


def test_zipgrade(case):
    case("zipgrade-full.csv")
    assert answers() == [("1", "T1: Q1", 1), ("1", "T1: Q2", 0), ("2", "T1: Q1", 1), ("2", "T1: Q2", 1)]
