"""Plain tables of answers: their spellings, faults and options."""

import gzip
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from mastery_app.models import Course
from mastery_app.models.fields import to_microseconds
from tests.importing.spellings import CLEAN, SPELLINGS, with_times, workbook
from tests.importing.stored import answers, attempts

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
        (CLEAN + "\nTotal,,,1\n", "Row 5, column “item”: .*empty"),
        (CLEAN + "ann,add,q", "Row 4, column “score”: The row ends"),
        (CLEAN.replace("0.5", "0,5"), "Row 2: There are 8 cells under 7"),
        (CLEAN.replace("q1", '"q1'), "Row 2: A quotation mark"),
        (with_times("02/03/2024", "03/04/2024"), "Row 2, column “time”: .*day or the month"),
        (with_times("14/03/2024", "03/14/2024"), "Row 3, column “time”"),
        (with_times("45353.378", "45487.625"), "Row 2, column “time”: .*serial number"),
        (with_times("March", "July"), "Row 2, column “time”"),
        ("learner;item;score;response_time\nann;q1;1;1,234\n", "Row 2, .*decimals or thousands"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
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


def test_bytes_that_are_not_utf8_keep_keys_apart(load):
    load((HEADER + "René,a,q,1,\nRenè,a,q,1,\nrené,a,q,1,\n").encode("latin-1"))
    assert len(attempts()) == 3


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
