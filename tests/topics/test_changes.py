"""Tagging, ordering, merging and removing from Python."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.changes import topics
from mastery_app.importers import course_setup
from mastery_app.presenters.output import tables
from mastery_app.storage import bulk
from tests.topics.reading import masteries, tags, tree


def test_a_tagging_is_previewed_applied_as_one_change_and_undone(course):
    asked = {"course": "alg", "items": ["q1", "q2"], "components": ["adding"]}
    with CaptureQueriesContext(connection) as queries:
        assert api.preview_tagging(**asked) == (1, 0, 0)
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    change = api.tag_items(**asked)
    assert masteries() == {("ann", "adding")}
    assert [item.key for item in api.get_items(course="alg", untagged=True)] == ["q3", "q4"]
    assert api.tag_items(**asked) is None
    assert api.undo_action(course="alg", action=change).lost == 1
    assert not any(tags().values())


def test_topics_are_added_to_and_taken_from_those_that_a_question_has(tagged):
    api.tag_items(course="alg", items=["q1", "q3"], components=["odd"], mode="add")
    assert tags() == {"q1": ["adding", "odd"], "q2": ["adding"], "q3": ["halving", "odd"], "q4": ["halving"]}
    api.tag_items(course="alg", items=["q1", "q2", "q3"], components=["adding"], mode="remove")
    assert tags() == {"q1": ["odd"], "q2": [], "q3": ["halving", "odd"], "q4": ["halving"]}


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"components": None}, "components"),
        ({"mode": "toggle"}, "mode"),
        ({"mode": "remove", "components": ["nowhere"]}, "components"),
        ({"components": map(str, range(101))}, "components"),
        ({"items": map(str, range(201))}, "items"),
    ],
)
def test_a_bad_tagging_writes_nothing(course, monkeypatch, wrong, field):
    monkeypatch.setattr(topics, "MOST_TAGS", 200)
    with pytest.raises(api.InvalidInputError) as refused:
        api.tag_items(**{"course": "alg", "items": ["q1"], "components": ["adding"]} | wrong)
    assert list(refused.value.problems) == [field]
    assert (tree(), len(tags())) == ([], 4)


def test_a_merge_moves_questions_and_prerequisites_and_its_undoing_restores_everything(tagged):
    api.set_component(course="alg", component="halving", parent="later")
    api.set_rule(course="alg", component="halving", criterion="ncc", threshold=5)
    api.set_prerequisites(course="alg", component="halving", requires=["adding", "counting"])
    api.set_prerequisites(course="alg", component="ratios", requires=["halving"])
    api.grant_mastery(course="alg", learner="bob", component="halving", reason="Oral exam")
    before = course_setup.export(tagged), masteries()
    asked = {"course": "alg", "components": ["halving"], "into": "adding"}
    assert api.preview_merge(**asked) == (0, 1, 0)
    change = api.merge_components(**asked)
    assert tags() == {f"q{number}": ["adding"] for number in range(1, 5)}
    assert tree() == ["adding", "counting", "ratios"]
    assert api.get_prerequisites(course="alg") == {"adding": ["counting"], "ratios": ["adding"]}
    assert api.get_progress(course="alg", learner="ann", component="adding").attempts == 4
    assert "halving" not in course_setup.export(tagged)
    api.undo_action(course="alg", action=change)
    assert (course_setup.export(tagged), masteries()) == before


def test_a_merge_that_would_close_a_cycle_is_refused(tagged):
    api.set_prerequisites(course="alg", component="between", requires=["adding"])
    api.set_prerequisites(course="alg", component="halving", requires=["between"])
    for call in (api.preview_merge, api.merge_components):
        with pytest.raises(api.InvalidInputError, match="cycle"):
            call(course="alg", components=["halving"], into="adding")


def test_removing_a_group_keeps_its_contents(tagged):
    for key, parent in (("adding", "fractions"), ("halving", "fractions"), ("fractions", "numbers")):
        api.set_component(course="alg", component=key, parent=parent)
    before = tree()
    change = api.remove_components(course="alg", components=["fractions"])
    assert tree() == ["numbers", "numbers/adding", "numbers/halving"]
    assert masteries() == {("ann", "adding"), ("ann", "halving")}
    api.undo_action(course="alg", action=change)
    assert tree() == before


def test_an_undone_removal_fits_in_with_later_changes(tagged):
    api.set_component(course="alg", component="halving", parent="fractions")
    api.set_component(course="alg", component="other", parent="fractions")
    api.set_prerequisites(course="alg", component="halving", requires=["other"])
    first = api.remove_components(course="alg", components=["halving"])
    api.remove_components(course="alg", components=["other"])
    api.set_rule(course="alg", criterion="ncc", threshold=3)
    api.undo_action(course="alg", action=first)
    assert (tree(), api.get_prerequisites(course="alg")) == (["adding", "halving"], {})
    assert api.get_rule(course="alg", component="halving").threshold == 3
    assert ("ann", "halving") in masteries()


def test_answers_do_not_bring_a_removed_topic_back_but_setting_it_up_does(tagged):
    assert api.preview_removal(course="alg", components=["adding"]).lost == 1
    api.remove_components(course="alg", components=["adding"])
    for item in ("q1", "new"):
        api.record_answer(course="alg", learner="ann", item=item, score=1, components=["adding"])
    assert tree() == ["halving"]
    assert [item.key for item in api.get_items(course="alg", untagged=True)] == ["q1", "q2", "new"]
    assert api.preview_tagging(course="alg", items=["q1", "q2"], components=["adding"]).gained == 1
    api.set_component(course="alg", component="adding")
    assert (tree(), tags()["new"]) == (["adding", "halving"], ["adding"])


def test_order_holds_within_a_group_and_newcomers_follow(db):
    for key, parent in (("a", ""), ("b", "g"), ("c", "g"), ("d", "")):
        api.set_component(course="alg", component=key, parent=parent)
    api.order_components(course="alg", components=["d", "c"])
    api.set_component(course="alg", component="e")
    assert tree() == ["d", "a", "g", "g/c", "g/b", "e"]
    with pytest.raises(api.InvalidInputError, match="nothing with the key"):
        api.order_components(course="alg", components=["z"])


def test_a_topic_needs_as_many_questions_as_its_rule_counts(tagged):
    api.set_rule(course="alg", component="adding", criterion="ncc", threshold=5)
    api.set_rule(course="alg", component="drill", criterion="ncc", threshold=5, retry_interval=0)
    api.void_item(course="alg", item="q4", reason="Wrong key")
    found = {each.key: (each.items, each.items_needed) for each in api.get_components(course="alg")}
    assert found == {"adding": (2, 5), "halving": (1, 2), "drill": (0, 1)}


def test_a_group_has_no_questions_rule_prerequisites_or_mastery(tagged):
    api.set_component(course="alg", component="adding", parent="g")
    place = {"course": "alg", "component": "g"}
    for call in (
        lambda: api.set_item(course="alg", item="q1", components=["g"]),
        lambda: api.tag_items(course="alg", items=["q1"], components=["g"], mode="add"),
        lambda: api.get_rule(**place),
        lambda: api.set_rule(**place, criterion="ncc"),
        lambda: api.set_target(course="alg", components=["g"]),
        lambda: api.set_prerequisites(**place, requires=["halving"]),
        lambda: api.set_prerequisites(course="alg", component="halving", requires=["g"]),
        lambda: api.grant_mastery(**place, learner="ann", reason="Why not"),
        lambda: api.merge_components(course="alg", components=["halving"], into="g"),
    ):
        with pytest.raises(api.InvalidInputError, match="is a group"):
            call()
    api.record_answer(course="alg", learner="ann", item="new", score=1, components=["g"])
    assert [item.key for item in api.get_items(course="alg", untagged=True)] == ["new"]
    api.set_target(course="alg")
    call_command("mastery_nightly", verbosity=0)
    assert {row[0] for row in tables.build("items", tagged).rows} == {"adding", "halving"}


def test_a_graded_topic_stays_a_topic(tagged):
    api.set_grading(course="alg", weights={"adding": 1, "unasked": 1})
    for call in (
        lambda: api.remove_components(course="alg", components=["adding"]),
        lambda: api.merge_components(course="alg", components=["adding"], into="halving"),
        lambda: api.set_component(course="alg", component="halving", parent="unasked"),
    ):
        with pytest.raises(api.InvalidInputError, match="grade"):
            call()
    assert api.get_grade(course="alg", learner="ann").fraction == 0.5


def test_questions_are_counted_alike_for_few_and_many_topics(tagged, monkeypatch):
    api.void_item(course="alg", item="q4", reason="Wrong key")
    monkeypatch.setattr(bulk, "IDS_PER_QUERY", 1)
    assert [each.items for each in api.get_components(course="alg")] == [2, 1]
