"""`api.table` gives what the export command writes, with types that pandas can calculate with."""

import shlex
from datetime import UTC, datetime

import pandas as pd
import pytest

from mastery_app import api
from mastery_app.presenters.output import tables
from tests.metrics import courses
from tests.support.commands import export, printed
from tests.support.manual import examples

pytestmark = pytest.mark.django_db


def test_columns_keep_their_type_around_gaps():
    moment = datetime(2025, 3, 1, 9, 30, 0, 123457, tzinfo=UTC)
    api.set_rule(course="alg", criterion="ncc", threshold=1)
    api.record_answer(learner="007", course="alg", item="q", score=1, components=["1"], at=moment)
    api.record_answer(learner="=8", course="alg", item="q", score=0, components=["1"])
    frame = api.table("progress", course="alg")
    assert frame.dtypes.astype(str).to_dict() == {
        "learner": "string",
        "component": "string",
        "attempts": "Int64",
        "estimate": "float64",
        "mastered": "boolean",
        "mastered_at": "datetime64[us, UTC]",
        "fraction": "float64",
        "level": "object",
    }
    assert frame.learner.tolist() == ["007", "=8"]
    assert frame.mastered_at.tolist() == [moment, pd.NaT]


def test_a_course_without_answers_gives_the_columns():
    api.set_course(course="alg")
    frame = api.table("progress", course="alg")
    assert (frame.shape, frame.mastered_at.dt.year.tolist()) == ((0, 8), [])


def test_every_table_equals_its_export():
    course = courses.simulated(learners=25)
    api.set_grading(course=course.key, weights={"skill1": 1})
    courses.night(course)
    for name in tables.builders():
        frame, rows = api.table(name, course=course.key), export(name, course.key)
        assert len(frame) == len(rows), name
        for column, cells in frame.items():
            written = [row[column] for row in rows]
            assert cells.isna().tolist() == [cell is None for cell in written], (name, column)
            known = [cell for cell in written if cell is not None]
            if cells.dtype.kind == "M":
                assert column in ("day", "mastered_at")
            else:
                assert cells.dropna().tolist() == known, (name, column)
                assert cells.dtype != object or all(isinstance(c, dict | list) for c in known), (name, column)


def test_what_is_missing_is_named():
    api.set_course(course="alg")
    with pytest.raises(api.InvalidInputError, match=r"no table named 'nope'.*progress"):
        api.table("nope", course="alg")
    with pytest.raises(api.InvalidInputError, match="no course"):
        api.table("progress", course="geo")
    with pytest.raises(api.MasteryError, match="report"):
        api.table("items", course="alg")


def test_the_manuals_analysis_prints_what_it_shows(capsys):
    page, names = "docs/analysis.md", {}
    for line in examples(page, "sh")[0].splitlines():
        printed(*shlex.split(line)[2:])
    for code, shown in zip(examples(page), examples(page, "text"), strict=True):
        exec(code, names)
        assert capsys.readouterr().out.split() == shown.split()
