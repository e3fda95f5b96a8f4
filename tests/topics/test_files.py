"""Groups, order and voidings in imported files."""

import json

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.importers import course_setup
from mastery_app.models import Component, Course, Item
from tests.importing import samples
from tests.importing.conftest import command, load  # noqa: F401
from tests.importing.stored import last_import
from tests.topics.reading import masteries, tags, tree

# ruff: noqa: F811


def setup_file(**parts):
    return json.dumps({"format": course_setup.FORMAT, "version": 1, **parts})


def test_groups_order_and_voidings_move_to_next_term(tagged, load):
    api.set_component(course="alg", component="adding", parent="fractions")
    api.set_component(course="alg", component="halving", parent="fractions")
    api.order_components(course="alg", components=["halving"])
    api.record_answer(course="alg", learner="ann", item="stray", score=1, components=["fractions"])
    api.void_item(course="alg", item="q1", reason="Ann found a mistake")
    load(file := course_setup.export(tagged), course="next")
    assert "Ann" not in file
    assert tree("next") == ["fractions", "fractions/halving", "fractions/adding"]
    assert course_setup.export(Course.objects.get(key="next")) == file
    for item in ("q1", "q2"):
        api.record_answer(course="next", learner="cy", item=item, score=1)
    assert api.get_progress(course="next", learner="cy", component="adding").attempts == 1
    [voiding] = [change for change in api.get_history(course="next") if change.kind == "void"]
    api.undo_action(course="next", action=voiding.id)
    assert api.get_progress(course="next", learner="cy", component="adding").mastered


def test_undoing_a_set_up_takes_its_groups_order_and_voidings_back(tagged, load):
    api.set_component(course="alg", component="adding", parent="old")
    api.order_components(course="alg", components=["halving", "adding"])
    before = course_setup.export(tagged), masteries()
    voided = dict.fromkeys(["q1", "q2", "unseen"], True)
    load(setup_file(groups={"adding": "new", "new": "top"}, order={"top": 1, "halving": 2}, voided=voided))
    assert masteries() == {("ann", "halving")}
    [change] = [change for change in api.get_history(course="alg") if change.kind == "import"]
    assert change.lost == 1
    foreseen = api.preview_undo(course="alg", action=change.id)
    assert foreseen == api.undo_action(course="alg", action=change.id) == (1, 0, 0)
    assert (course_setup.export(tagged), masteries()) == before


def test_a_file_revives_no_question(tagged, load):
    earlier = course_setup.export(tagged)
    api.void_item(course="alg", item="q1", reason="Wrong key")
    load(earlier)
    load(setup_file(voided={"q1": False}))
    assert Item.objects.get(key="q1").voided


@pytest.mark.parametrize(
    "parts",
    [
        {"groups": {"a": "b", "b": "a"}},
        {"groups": {"a": ["b"]}},
        {"groups": {"a": "g"}, "items": {"q": {"components": ["g"]}}},
        {"order": {"a": -1}},
        {"order": {"a": "1"}},
        {"voided": {"q": "yes"}},
    ],
)
def test_a_bad_part_refuses_the_file(load, parts):
    with pytest.raises(CommandError):
        load(setup_file(**parts))
    assert not Course.objects.exists()


def test_canvas_keeps_the_first_parent_and_no_empty_group(load):
    rows = "a,group,A,\nb,group,B,a\nc,outcome,C,b a\nd,outcome,D,lost\ne,group,E,a\nf,group,F,e\n"
    said = load("vendor_guid,object_type,title,parent_guids\n" + rows)
    assert tree() == ["a", "a/b", "a/b/c", "d"]
    for note in ("a group with no outcomes: 2", "in the first of them", "'lost' is neither"):
        assert note in said


def test_moodle_keeps_its_hierarchy_until_it_is_undone(load, command):
    api.set_course(course="alg")
    load(samples.MOODLE.replace(",shapes,Shapes", "F,shapes,Shapes"))
    assert tree() == ["shapes", "shapes/Area"]
    command("--undo", last_import())
    assert not Component.objects.exists()


def test_a_parent_that_has_questions_stays_a_topic(load):
    api.set_item(course="alg", item="q1", components=["shapes"])
    assert "has questions, so it cannot be a group" in load(samples.MOODLE)
    assert (tree(), tags()) == (["shapes", "Area"], {"q1": ["shapes"]})


def link(child, parent, kind="isChildOf", **more):
    ends = {"originNodeURI": {"identifier": child}, "destinationNodeURI": {"identifier": parent}}
    return {"associationType": kind, **ends, **more}


PACKAGE = {
    "CFDocument": {"identifier": "doc", "title": "An invented framework"},
    "CFItems": [
        {
            "identifier": "2",
            "humanCodingScheme": "F.2",
            "fullStatement": "Halve\na fraction. " + "And so on. " * 30,
        },
        {
            "identifier": "1",
            "humanCodingScheme": "F.1",
            "fullStatement": "Add two.",
            "abbreviatedStatement": "Adding",
        },
        {"identifier": "f", "fullStatement": "Fractions"},
    ],
    "CFAssociations": [
        link("2", "f", sequenceNumber=10),
        link("1", "f", sequenceNumber="9"),
        link("f", "doc"),
        link("f", "1", "isRelatedTo"),
        link("elsewhere", "1"),
    ],
}


def test_a_case_package_gives_its_tree_in_its_order(load):
    assert "1EdTech CASE package" in load(json.dumps(PACKAGE, indent=1))
    assert tree() == ["f", "f/1", "f/2"]
    group, first, second = api.get_components(course="alg")
    assert (group.name, first.name, first.description) == ("Fractions", "F.1 Adding", "Add two.")
    assert (second.name[:21], len(second.name)) == ("F.2 Halve a fraction.", 120)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"CFItems": []}, "no “CFItems”"),
        ({"CFItems": ["x"]}, "list of JSON objects"),
        ({"CFItems": [{"fullStatement": "x"}]}, "number 1 has no “identifier”"),
        ({"CFAssociations": [link("1", "f"), link("f", "1")]}, "inside itself"),
    ],
)
def test_a_bad_package_is_refused(load, wrong, message):
    with pytest.raises(CommandError, match=message):
        load(json.dumps(PACKAGE | wrong))
    assert not Course.objects.exists()
