"""Plain tables of answers: their spellings, faults and options."""

import gzip
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.models import Course
from mastery_app.models.fields import to_microseconds
from tests.importing.spellings import CLEAN, SPELLINGS, with_times, workbook
from tests.importing.stored import answers, attempts, times

FIELDS = ("learner__outside_id", "item__key", "score", "at", "response_time", "hints")
# The test site is in Prague.
EXPECTED = [
    ("Zoë", "q1", 0.5, to_microseconds(datetime(2024, 3, 2, 8, 5, tzinfo=UTC)), 1234.5, 0),
    ("Zoë", "q2", 1, to_microseconds(datetime(2024, 7, 14, 13, tzinfo=UTC)), None, 2),
]
HEADER = "learner,component,item,score,time\n"


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_answers(load, name):
    load(SPELLINGS[name])
    assert answers(*FIELDS) == EXPECTED
    assert "Nothing new" in load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("name,grade\nann,1\n", "not recognised from “name, grade”"),
        ("learner,item\nann,q1\n", "Row 1: The column “score” is missing"),
        ("learner,item,score,Score\nann,q1,1,0\n", "Row 1, column “score”: Two columns"),
        (CLEAN.replace("0.5", "NaN"), "Row 2, column “score”: Expected a number"),
        (CLEAN.replace("0.5", "7"), "Row 2, column “score”: .*max score"),
        (CLEAN.replace("1234.5", "-1"), "Row 2, column “response_time”"),
        (CLEAN.replace(",,2", ",,2.5"), "Row 3, column “hints”"),
        (CLEAN.replace("q2", "q" * 256), "Row 3, column “item”: Expected at most 255"),
        (CLEAN.replace("q2", "q\0"), "Row 3, column “item”: .*NUL"),
        (CLEAN + "\nann,,,1\n", "Row 5, column “item”: .*empty"),
        (CLEAN.replace("Zoë", "-"), "Row 2, column “learner”: '-' names nobody"),
        (CLEAN.replace("q2", "N/A"), "Row 3, column “item”: .*missing value"),
        (CLEAN.replace("add", "Br\ufffdche"), "Row 2, column “component”: .*wrong encoding"),
        ("Schüler,Aufgabe\nann,1\n".encode("cp1252"), "Row 1.*--encoding"),
        (CLEAN + "ann,add,q", "Row 4, column “score”: The row ends"),
        (CLEAN.replace("0.5", "0,5"), "Row 2: There are 8 cells under 7"),
        ("Student,Q1,Q2\nAnn,1,0\n,,,a note\n", "Row 3: There are 4 cells under 3"),
        (CLEAN + ",,,,,,,a note\n", "There are 8 cells under 7"),
        (CLEAN.replace("q1", '"q1'), "Row 2: A quotation mark"),
        (with_times("02/03/2024", "03/04/2024"), "Row 2, column “time”: .*day or the month"),
        (with_times("14/03/2024", "03/14/2024"), "Row 3, column “time”"),
        (with_times("45353", "1720962000"), "Row 3, column “time”: .*only gives the order"),
        (with_times("0", "400000000"), "Row 3, column “time”: .*only gives the order"),
        (with_times("2024-03-02", "2600000000"), "Row 3, column “time”: .*future"),
        (with_times("2024/03/02 9:05 AM IST", ""), "Row 2, column “time”: .*several time zones"),
        (with_times("2 listopada 2024 9:05", ""), "Row 2, column “time”: .*different months"),
        (with_times("2. března 2024 3:05 večer", ""), "Row 2, column “time”: Expected a time"),
        (with_times("March", "July"), "Row 2, column “time”"),
        ("learner;item;score;response_time\nann;q1;1;1,234\n", "Row 2, .*decimals or thousands"),
        (CLEAN.encode("utf-16")[:-1], "option “encoding”"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (SPELLINGS["xlsx"][:-99], "not a readable xlsx"),
    ],
    ids=lambda value: str(value)[-30:] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_the_place_and_stores_nothing(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)
    assert not Course.objects.exists()


def test_options_settle_what_a_file_leaves_open(load):
    file = "learner;item;score;time;response_time\nann;q1;1;02/03/2024;1,234\n".encode("utf-16")
    load(file, "--encoding=utf-16", "--dates=month-first", "--decimal=comma", "--time-zone=UTC")
    assert answers("at", "response_time") == [(to_microseconds(datetime(2024, 2, 3, tzinfo=UTC)), 1.234)]


def test_bytes_that_are_not_utf8_do_no_harm_in_a_column_that_is_not_read(load):
    assert "not read: r?ponse" in load("learner,item,score,réponse\nann,q,1,thé\n".encode("latin-1"))


def test_a_table_under_a_teachers_own_headings(load):
    printed = load(
        """
        Student,Topic,Question,Correct,Date,Time,Remark
        Ann Lee,Averages,1,yes,14/03/2024,09:05,good
        Ann Lee,Averages,2,no,14/03/2024,09:06,
        Total,,,1,,,
        """,
        "--time-zone=UTC",
    )
    assert (answers(), times()) == (
        [("Ann Lee", "1", 1), ("Ann Lee", "2", 0)],
        ["03-14 09:05", "03-14 09:06"],
    )
    assert attempts() == {("Ann Lee", "Averages"): 2}
    assert "Columns not read: Remark." in printed


def test_other_headings_are_not_tried_where_ours_suffice(load):
    assert "Columns not read: topic, date." in load(
        "learner,item,score,topic,date\nann,q1,1,add,2024-03-14\n"
    )


def test_a_mark_for_a_missing_value_is_neither_a_key_nor_a_component(load):
    load("learner,item,component,score,key\nann,q1,-,1,NULL\nann,q2,N/A,1,NULL\n")
    assert (len(answers()), attempts()) == (2, {})


def test_a_name_with_a_comma_needs_no_option_once_the_course_has_it(load):
    api.set_component(course="alg", component="Sums, big and small")
    load('learner,item,component,score\nann,q1,"Sums, big and small",1\n')
    assert attempts() == {("ann", "Sums, big and small"): 1}


def test_the_summary_says_why_answers_will_not_count(load):
    load(HEADER + "ann,add,q1,0,2024-03-02 09:00\nbob,add,q2,0,2024-03-02 09:01\n")
    api.void_item(course="alg", item="q2", reason="unclear")
    api.restart_component(course="alg", learner="bob", component="add", reason="again")
    rows = [
        "ann,add,q1,1,09:30",
        "ann,add,q1,1,10:10",
        "ann,add,q2,1,09:00",
        "bob,add,q3,1,09:00",
        "ann,,q4,1,09:00",
    ]
    printed = load(HEADER + "".join(f"{row[:-5]}2024-03-02 {row[-5:]}\n" for row in rows))
    for reason in ("retry_interval)", "is voided", "before a restart", "their item has one"):
        assert f"{reason}: 1\n" in printed
    assert attempts() == {("ann", "add"): 2, ("bob", "add"): 0}


def test_any_table_by_a_column_mapping(load):
    sheets = workbook(
        Notes=[["nothing", "here"]],
        Marks=[
            ["Student ID", "Question", "Points", "Out of", "#"],
            [7, "b", 1.125, 4.5, 2],
            [7, "a", 2, 2, 1],
        ],
    )
    mapping = ["learner=student id", "item=Question", "score=Points", "max_score=Out of", "order=#"]
    load(sheets, "--sheet=Marks", "--component=add", *(f"--column={pair}" for pair in mapping))
    assert answers() == [("7", "a", 1), ("7", "b", 0.25)]
    assert attempts() == {("7", "add"): 2}


def test_points_out_of_one_maximum(load):
    load("learner,item,score\nann,q1,4\nann,q2,50%\n", "--max-score=5")
    assert answers("score") == [(0.8,), (0.5,)]
