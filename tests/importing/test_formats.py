"""The formats of other systems' answers."""

import json

import pytest
from django.core.management import CommandError

from mastery_app.models import Item
from tests.importing import samples
from tests.importing.samples import json_lines, statement, voiding
from tests.importing.stored import answers, attempts, everything, last_import
from tests.support.stored import assert_progress_is_a_replay


def test_assistments(load):
    assert "Skipped, a scaffolding question: 1 (row 4)" in load(samples.ASSISTMENTS)
    assert answers("item__key", "score", "at", "response_time", "hints") == [
        ("101", 0, None, 2.5, 2),
        ("104", 1, None, 0.9, 0),
        ("103", 1, None, None, 0),
    ]
    assert attempts() == {("7", "Area"): 2, ("7", "2"): 1}


def test_seconds_from_the_start_give_an_order_and_no_date(load):
    load(samples.RESEARCH + "0\t6\t1709366700\t1\t3\n")
    assert answers("item__key", "score", "at") == [
        ("4", 0, None),
        ("4", 1, None),
        ("5", 1, None),
        ("6", 1, None),
    ]


def test_timestamps_that_are_all_dates_stay_dates(load):
    load("user_id,item_id,timestamp,correct\n0,6,1709366700,1\n0,5,0,1\n")
    assert answers("item__key", "at") == [("5", None), ("6", 1709366700_000_000)]


def test_assistments_ids_joined_by_an_underscore_are_several_skills(load):
    rows = "1,7,101,1,1_13_2,Area\n2,7,102,1,13,Pi\n3,7,103,1,1,Area\n"
    load("order_id,user_id,problem_id,correct,skill_id,skill_name\n" + rows)
    assert attempts() == {("7", "Area"): 2, ("7", "Pi"): 2, ("7", "2"): 1}


def test_datashop_steps(load):
    assert "Skill model: Fine." in load(samples.STEPS)
    assert answers("learner__outside_id", "item__key", "score", "hints", "response_time") == [
        ("s1", "Unit 1 / p1 / y", 1, 0, None),
        ("s1", 'Unit 1 / p1 / "x', 0, 2, 16),
        ("s2", "Unit 1 / p1 / y", 0, 0, 3),
    ]
    assert attempts() == {("s1", "area, [round]"): 2, ("s1", 'say "pi"'): 1}


def test_datashop_steps_saved_again_by_a_spreadsheet(load):
    saved = samples.STEPS.replace('area, [round]~~say "pi"', '"area, [round]~~say ""pi"""')
    load(saved.replace("2007-05-18", "5/18/2007").replace("2007-05-19", "5/19/2007"))
    assert "Nothing new" in load(samples.STEPS)


def test_another_skill_model_counts_the_same_answers(load):
    with pytest.raises(CommandError, match="Single-KC, Fine, Coarse"):
        load(samples.STEPS, "--skill-model=Default")
    load(samples.STEPS)
    assert "New answers: 0" in load(samples.STEPS, "--skill-model=coarse")
    assert (attempts()["s1", "shapes"], attempts()["s2", "shapes"]) == (2, 1)


def test_datashop_transactions(load):
    load(samples.TRANSACTIONS)
    (_x, wrong, first), (_y, right, second) = answers("item__key", "score", "at")
    assert (wrong, right, second - first) == (0, 1, 60_000_000)
    assert attempts() == {("s1", "area"): 2, ("s1", "pi"): 1}


@pytest.mark.parametrize(
    "content",
    [
        json_lines(*samples.STATEMENTS),
        json_lines(*({"statement": each} for each in samples.STATEMENTS)),
        json.dumps(samples.STATEMENTS),
        json.dumps({"statements": samples.STATEMENTS, "more": ""}, indent=2),
    ],
    ids=["lines", "wrapped", "array", "page"],
)
def test_xapi(load, content):
    load(content)
    assert answers("learner__outside_id", "item__name", "score", "response_time") == [
        ("ann", "Question 1", 0.5, 64.5),
        ("ann", "Question 2", 0.25, None),
        ("bob@example.org", "Question 3", 0, None),
    ]
    assert attempts() == {("ann", "urn:area"): 2, ("bob@example.org", "urn:area"): 1}


def test_a_voiding_holds_whenever_it_arrives_until_it_is_undone(load, command):
    right = {"success": True}
    load(json_lines(statement(1, right), statement(2, right), statement(3, right), voiding(3)))
    load(json_lines(voiding(1), voiding(4)))
    voids = last_import()
    load(json_lines(statement(1, right), statement(3, right), statement(4, right)))
    assert attempts() == {("ann", "urn:area"): 1}
    command("--undo", voids)
    assert attempts() == {("ann", "urn:area"): 3}


def test_bad_statements_name_their_line(load):
    good = json_lines(*samples.STATEMENTS)
    with pytest.raises(CommandError, match="Row 7: This is not valid JSON"):
        load(good + good[:50])
    with pytest.raises(CommandError, match="Row 7, column “timestamp”"):
        load(good + json_lines(statement(7, None, timestamp="soon")))
    with pytest.raises(CommandError, match="cut short"):
        load(json.dumps(samples.STATEMENTS)[:-1])


def test_a_tracking_log_that_a_tool_has_indented(load):
    assert "New answers: 2" in load(json.dumps([samples.check(1), samples.check(2)], indent=2))


def test_a_tracking_log_without_one_readable_event_is_refused(load):
    with pytest.raises(CommandError, match="No line holds a whole event"):
        load(json.dumps(samples.check(1))[:-5])


def test_milliseconds_with_a_thousands_point(load):
    load(samples.ASSISTMENTS.replace(b"2500", b"2.500"))
    assert answers("response_time")[0] == (2.5,)


def test_a_tracking_log(load):
    printed = load(samples.TRACKING_LOG)
    assert answers("learner__outside_id", "score") == [("ann", 0.25), ("ann", 1), ("bob", 0.25)]
    assert "nobody was signed in: 1 (row 6)" in printed
    assert "cuts a long line: 1 (row 7)" in printed
    assert Item.objects.get().name == "Areas"
    assert "192.0.2.7" not in str(everything())


@pytest.mark.parametrize("course", ["course-v1:X+Y+Z", "mine"])
def test_a_tracking_log_is_read_for_one_course(load, course):
    load(samples.TRACKING_LOG, *["--source-course=course-v1:X+Y+Z"] * (course == "mine"), course=course)
    assert answers("learner__outside_id") == [("bob",)]


@pytest.mark.parametrize(
    "name",
    [
        "ASSISTMENTS",
        "RESEARCH",
        "STEPS",
        "TRANSACTIONS",
        "TRACKING_LOG",
        "CANVAS",
        "MOODLE",
        "ITEMS",
        "SETUP",
    ],
)
def test_each_format_imports_once_and_is_undone_without_a_trace(load, command, name):
    load("learner,component,item,score\n" + "s1,area,q1,1\n" * 7 + "7,,q2,1\n" * 7)
    before, first = everything(but_history=True), last_import()
    load(getattr(samples, name))
    assert_progress_is_a_replay()
    after = everything()
    assert everything(but_history=True) != before
    assert "Nothing new" in load(getattr(samples, name))
    assert everything() == after
    command("--undo", last_import())
    assert everything(but_history=True) == before
    command("--undo", first)
    assert [name for name, rows in everything(but_history=True).items() if rows] == ["Course"]


def test_moving_a_level_column_of_datashop_changes_no_item(load):
    def file(*levels):
        names, cells = ("\t".join(part) for part in zip(*levels, strict=True))
        return (
            f"Anon Student Id\t{names}\tProblem Name\tStep Name\tAttempt At Step\tOutcome\n"
            f"s1\t{cells}\tp1\tx\t1\tCORRECT\n"
        )

    unit, section = ("Level (Unit)", "u1"), ("Level (Section)", "a")
    load(file(unit, section))
    assert "Nothing new" in load(file(section, unit))
