"""Frameworks, item tables and a course's set-up."""

import json

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.catalog import prerequisites
from mastery_app.models import Component, Course, Progress, Tag
from tests.importing import samples
from tests.importing.stored import attempts, last_import, tags
from tests.support.commands import printed


def components():
    return list(Component.objects.order_by("pk").values_list("key", "name", "description"))


def exported(course):
    return printed("mastery_export_setup", course=course)


def test_canvas_outcomes_bring_their_calculation_method(load):
    load(samples.CANVAS)
    assert components() == [("g", "Shapes", ""), ("area", "Area", "Of a disc"), ("pi", "Pi", "")]
    load("learner,component,item,score\n" + "".join(f"ann,area,q,{n / 5}\n" for n in (2, 3, 4)))
    progress = api.get_progress(learner="ann", course="alg", component="area")
    assert (progress.estimate, progress.level, progress.mastered) == (3.48, "Meets", True)
    rule = api.get_rule(course="alg", component="pi")
    assert (rule.threshold, rule.answers_needed()) == (4, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n_mastery", "guess", "Row 4, column “calculation_method”"),
        ("4,Good", "four,Good", "Row 4, column “ratings”"),
        ("average,65", "average,650", "Row 3, column “calculation_method”"),
        ("pi,outcome", "area,outcome", "Row 4, column “vendor_guid”"),
    ],
)
def test_a_bad_outcome_names_its_row(load, old, new, message):
    with pytest.raises(CommandError, match=message):
        load(samples.CANVAS.replace(old, new))
    assert not Course.objects.exists()


@pytest.mark.parametrize("word", ["ID number", "Identifiant"])
def test_moodle_competencies_in_any_language(load, word):
    load(samples.MOODLE.replace("ID number", word))
    assert components() == [("shapes", "Shapes", "Flat & round\nSolid"), ("Area", "Area", "")]


def test_an_item_table_makes_waiting_answers_count(load):
    load("learner,item,score\nann,q1,1\nann,q2,1\nann,q3,1\n")
    assert "Skipped, no component: 1 (row 5)" in load(samples.ITEMS)
    assert attempts() == {("ann", "area"): 2, ("ann", "pi"): 1, ("ann", "units"): 1}


def test_answers_under_other_names_are_not_taken_for_an_item_table(load):
    file = "who,item,component,outcome\nann,q1,area,1\n"
    with pytest.raises(CommandError, match="not recognised"):
        load(file)
    load(file, "--format=items")
    assert Tag.objects.count() == 1


def test_an_unknown_column_of_zeros_and_ones_beside_tags_is_asked_about(load):
    file = "item,component,applies\nq1,area,1\nq1,pi,0\n"
    with pytest.raises(CommandError, match=r"column “applies”: .*map it to value"):
        load(file)
    load(file, "--column=value=applies", "--quiz=Week 1")
    assert tags() == {"Week 1: q1": {"area"}}


def test_marks_with_a_column_for_each_learner_are_not_taken_for_tags(load):
    load("learner,item,score\nann,q1,1\nbob,q1,1\n")
    with pytest.raises(CommandError, match="may be learners"):
        load("Question,ann,bob\nq2,1,0\n")


def test_a_setup_moves_to_next_term_without_its_learners(load):
    load(samples.CANVAS)
    load(samples.ITEMS)
    api.record_answer(learner="ann", course="alg", item="q9", score=1, components=["área/1"])
    api.set_rule(course="alg", criterion="ncc", threshold=4, values={"hint_penalty": {}})
    prerequisites.set_by_keys("alg", {"area": ["pi"]})
    file = exported("alg")
    load(file, course="next")
    assert json.loads(exported("next")) == json.loads(file)
    assert api.get_rule(course="next", component="units").threshold == 4
    assert prerequisites.by_keys("next") == {"area": ["pi"]}
    assert '"ann"' not in file
    assert not attempts("next")


def test_a_bad_part_leaves_the_earlier_parts_unwritten(load):
    with pytest.raises(CommandError, match="cycle"):
        load(samples.SETUP.replace('["pi"]', '["area"]'))
    assert not Course.objects.exists()


def test_undo_takes_back_the_mastery_that_a_file_gave_and_no_other(load, command):
    load("learner,component,item,score\n" + "ann,area,q,1\n" * 7 + "bob,area,q,1\n")
    api.set_rule(course="alg", criterion="ncc", threshold=20)
    load(samples.CANVAS)
    assert Progress.objects.filter(mastered=True).count() == 2
    command("--undo", last_import())
    assert Progress.objects.get(mastered=True).learner.outside_id == "ann"


def test_undo_leaves_what_someone_changed_since(load, command):
    load(samples.CANVAS)
    api.set_rule(course="alg", component="pi", criterion="ncc", threshold=4)
    command("--undo", last_import())
    assert [key for key, _name, _description in components()] == ["pi"]
    assert api.get_rule(course="alg", component="pi").criterion.name == "ncc"
