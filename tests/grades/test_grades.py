"""What a grade is, and the files that carry it."""

import csv
import io
from itertools import permutations

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.models import Component, Course, Learner
from mastery_app.presenters.grades import in_percent
from tests.grades.conftest import answer
from tests.support.commands import export, printed
from tests.support.manual import examples


def fraction(user):
    return api.get_grade(user=user, course="alg").fraction


def test_a_grade_is_the_weighted_share_and_new_components_leave_it_alone(ann):
    assert api.get_grade(user=ann, course="alg") == api.Grade("alg", ann.pk, None, 0, hidden=False)
    answer("b", user=ann)
    assert fraction(ann) == 3 / 4
    answer("later", user=ann)
    answer("b", 0, user=ann)  # mastery stays
    assert fraction(ann) == 3 / 4
    api.set_grading(course="alg", weights={"a": 0.1, "b": 0.2, "later": 0.7, "never": 0})
    assert api.get_grading(course="alg") == {"a": 0.1, "b": 0.2, "later": 0.7}
    answer("a", user=ann)
    assert fraction(ann) == 1
    api.set_grading(course="alg", weights={})
    assert fraction(ann) is None


def test_the_manuals_example(make_user):
    exec(examples("docs/grades.md")[0], {"user": make_user()})


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_undoing_leaves_the_weights_of_the_last_change_in_force(ann, order):
    weights = [2, 5, 2]
    changes = [api.set_grading(course="alg", weights={"a": weight, "b": 3}) for weight in weights]
    for undone in order:
        api.undo_action(course="alg", action=changes[undone])
        weights[undone] = None
        assert api.get_grading(course="alg") == {"a": [1, *filter(None, weights)][-1], "b": 3}


def test_reading_creates_nothing(ann, make_user):
    assert fraction(make_user()) == 0
    assert api.get_grade(learner="x", course="nowhere") == api.Grade("nowhere", None, "x", None)
    assert (Course.objects.count(), Learner.objects.count()) == (1, 1)


def test_bad_weights_are_refused_whole(ann):
    api.set_component(course="alg", component="c", parent="group")
    too_many = dict.fromkeys(map(str, range(10_001)), 1)
    bad_values = (-1, float("nan"), float("inf"), 1e7, "2", None, True)
    for weights in (
        None,
        ["a"],
        {"": 1},
        {"new": 1, "group": 1},
        too_many,
        *({"new": v} for v in bad_values),
    ):
        with pytest.raises(api.InvalidInputError, match="weights"):
            api.set_grading(course="alg", weights=weights)
    assert api.get_grading(course="alg") == {"a": 1, "b": 3}
    assert not Component.objects.filter(key="new").exists()


def test_only_a_graded_component_hides_the_grade(ann, hide):
    hide("ungraded")
    assert not api.get_grade(user=ann, course="alg").hidden
    hide("b")
    assert api.get_grade(user=ann, course="alg").hidden


def test_an_answer_that_changes_no_mastery_costs_no_query_for_grades(ann, gradebook):
    def queries(score, **more):
        with CaptureQueriesContext(connection) as seen:
            answer("a", score, user=ann, **more)
        return [query["sql"] for query in seen if "weight" in query["sql"] or "notice" in query["sql"]]

    assert queries(0, key="k") == queries(0.1, key="k") == []  # an answer, and its regrade
    assert len(queries(1)) == 2
    assert queries(1) == []


def test_only_everything_is_shown_as_100_percent():
    shown = [in_percent(share) for share in (None, 0, 0.0001, 0.07, 2 / 3, 0.9999, 1)]
    assert shown == ["–", "0%", "0.1%", "7%", "66.7%", "99.9%", "100%"]


def test_the_gradebook_files(ann, make_user):
    def rows(table):
        return list(csv.reader(io.StringIO(printed("mastery_export", table, course="alg"))))

    ann.email = "ann@example.com"
    ann.save()
    api.set_grading(course="alg", weights={"a": 1, "b": 2})
    answer("b", user=ann)
    answer("a", learner="S-17")
    api.enrol(user=make_user("Points Possible"), course="alg")
    api.enrol(user=make_user("left"), course="alg", enrolled=False)
    assert rows("canvas-gradebook") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Mastery"],
        ["Points Possible", "", "", "", "", "100"],
        ["ann", "", "", "ann", "", "66.67"],
        ["S-17", "", "S-17", "S-17", "", "33.33"],
        ["points possible", "", "", "Points Possible", "", "0.0"],
    ]
    assert rows("moodle-gradebook")[:3] == [
        ["Name", "Username", "Email address", "ID number", "Mastery"],
        ["ann", "ann", "ann@example.com", "ann", "66.67"],
        ["S-17", "S-17", "S-17", "S-17", "33.33"],
    ]
    assert export("grades")[0] == {"learner": "ann", "fraction": 2 / 3}
    api.set_grading(course="alg", weights={})
    assert export("grades") == []


def test_canvas_gets_back_the_ids_of_its_own_quiz(ann, tmp_path):
    (path := tmp_path / "quiz.csv").write_text(
        "name,id,sis_id,section,section_id,submitted,101: Add,1,n correct,n incorrect,score\n"
        "Bo Kim,17,S-9,A,7,2024-03-14 09:10:00 UTC,4,1,1,0,1\n"
    )
    printed("mastery_import", path, "--component", "b", course="alg", verbosity=0)
    answer("a", learner="18")
    assert printed("mastery_export", "canvas-gradebook", course="alg").splitlines()[-2:] == [
        "Bo Kim,17,,,,75.0",
        "18,,18,18,,25.0",
    ]
