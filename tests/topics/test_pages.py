"""The pages for topics and questions."""

from itertools import combinations

import pytest
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Action, Component, Course
from mastery_app.presenters import topics as presenter
from mastery_app.views.topics import questions
from tests.topics.reading import masteries, tags, tree


def test_an_empty_course_says_what_to_do(teacher):
    assert "What to do next" in teacher.open("topics")
    assert "as soon as someone answers" in teacher.open("questions")
    teacher.open("topics")
    assert "“Adding <i>” is added" in teacher.send(do="add", name=" Adding  <i> ")
    assert "already has" in teacher.send(do="add", name="adding <I>")
    assert tree() == ["adding-i"]


def test_untagged_questions_come_first_across_pages(course, teacher, monkeypatch):
    monkeypatch.setattr(questions, "ROWS", 3)
    api.tag_items(course="alg", items=["q1", "q3"], components=["odd"])
    api.set_item(course="alg", item="q4", name="What is half of ten?")
    assert "2 questions have no topic" in teacher.open("questions")
    assert teacher.rows() == ["q2 No topic 2", "What is half of ten? No topic 2", "q1 odd 2"]
    teacher.open("questions", "?page=2")
    assert teacher.rows() == ["q3 odd 2"]
    teacher.open("questions", "?search=TEN+half")
    assert teacher.rows() == ["What is half of ten? No topic 2"]
    teacher.open("questions", f"?topic={Component.objects.get().pk}&search=3")
    assert teacher.rows() == ["q3 odd 2"]
    assert "No question matches" in teacher.open("questions", "?topic=" + "9" * 30 + "&search=%00")


def test_ticked_questions_get_a_new_topic_after_a_preview(course, teacher):
    teacher.open("questions")
    assert "Choose at least one topic" in teacher.send(items=["q1", "q2"])
    assert teacher.ticks("items") == [True, True, False, False]
    preview = teacher.send(items=["q1", "q2"], new="Adding fractions")
    assert "Would gain mastery 1" in preview
    assert "ann Adding fractions" in preview
    assert not Component.objects.exists()
    assert "Mastery gained: 1" in teacher.go_on(apply="yes", reason="Week 1")
    assert masteries() == {("ann", "adding-fractions")}
    teacher.send(items=["q3"], new="adding FRACTIONS")
    teacher.go_on(apply="yes")
    assert tree() == ["adding-fractions"]
    assert Action.objects.get(reason="Week 1").actor.get_username() == "teacher"


def test_all_that_were_found_are_those_of_the_preview(tagged, teacher):
    api.set_item(course="alg", item="other")
    teacher.open("questions", "?search=q")
    preview = teacher.send(all="on", topics=["adding"])
    assert "4 questions?" in preview
    assert "“halving” will be left with no questions" in preview
    api.set_item(course="alg", item="q5")
    teacher.go_on(apply="yes")
    assert [key for key, topics in tags().items() if topics == ["adding"]] == ["q1", "q2", "q3", "q4"]


def test_another_courses_questions_and_topics_cannot_be_ticked(tagged, teacher):
    api.set_item(course="geo", item="theirs", components=["areas"])
    theirs = Component.objects.get(key="areas")
    teacher.open("questions")
    assert "Tick at least one" in teacher.go_on(items=theirs.items.get().pk, new="x", apply="yes")
    teacher.open("topics")
    assert "Nothing was changed" in teacher.go_on(do="remove", components=theirs.pk, apply="yes")
    assert (tree("geo"), tags("geo")) == (["areas"], {"theirs": ["areas"]})


def test_topics_are_grouped_ordered_and_ungrouped(tagged, teacher):
    api.set_component(course="alg", component="ratios")
    teacher.open("topics")
    teacher.send(do="group", components=["adding", "halving"], new_group="Fractions")
    assert tree() == ["fractions", "fractions/adding", "fractions/halving", "ratios"]
    teacher.send(up=["halving"])
    teacher.send(down=["fractions"])
    assert tree() == ["ratios", "fractions", "fractions/halving", "fractions/adding"]
    teacher.send(do="group", components=["fractions", "adding"], new_group="Numbers")
    assert tree()[-1] == "numbers/fractions/adding"
    inner = Component.objects.get(key="fractions").pk
    assert "inside itself" in teacher.send(do="group", components=["numbers"], group=inner)
    assert "“Numbers” was left empty" in teacher.send(
        do="group", components=["adding", "halving"], group="top"
    )
    assert tree() == ["ratios", "halving", "adding"]


def test_topics_with_too_few_questions_are_pointed_out(tagged, teacher):
    api.set_rule(course="alg", component="halving", criterion="ncc", threshold=5)
    assert "1 topic has too few questions" in teacher.open("topics", "?few")
    assert teacher.rows() == ["halving 2 of halving Needs 5"]


def test_a_merge_is_previewed_and_undone_in_the_history(tagged, teacher):
    teacher.open("topics")
    assert "Which one stays?" in teacher.send(do="merge", components=["adding", "halving"])
    assert "Would lose it 1" in teacher.go_on(into=Component.objects.get(key="adding").pk)
    assert tree() == ["adding", "halving"]
    teacher.go_on(apply="yes")
    assert tree() == ["adding"]
    assert "Topics merged: halving into adding" in teacher.open("actions")
    teacher.open("undo_action", action=Action.objects.get(kind="merge").pk)
    teacher.go_on(reason="No")
    assert tree() == ["adding", "halving"]


def test_a_topic_with_no_questions_is_removed(course, teacher):
    api.set_component(course="alg", component="spare", parent="group")
    teacher.open("topics")
    teacher.send(do="remove", components=["spare"])
    teacher.go_on(apply="yes")
    assert tree() == []
    teacher.send(do="add", name="Spare")
    assert tree() == ["spare-2"]


@pytest.mark.parametrize("most_boxes", [100, 0], ids=["boxes", "list"])
def test_a_topics_form_shows_what_it_saved(tagged, teacher, monkeypatch, most_boxes):
    monkeypatch.setattr(presenter, "MOST_BOXES", most_boxes)
    api.set_component(course="alg", component="adding", name="<b>Adding", parent="g")
    group = Component.objects.get(key="g").pk
    teacher.open("topic", component="halving")
    given = {"name": "Halves", "description": "One\r\nTwo", "group": group, "place": 1}
    teacher.send(**given, topics=["adding"])
    assert tree() == ["g", "g/halving", "g/adding"]
    assert Component.objects.get(key="halving").description == "One\nTwo"
    assert "<b>Adding" in teacher.open("topic", component="halving")
    assert teacher.page.select_one("[name=name]")["value"] == "Halves"
    assert len(teacher.page.select("[name=topics][checked], [name=topics] [selected]")) == 1
    teacher.open("topic", component="adding")
    assert "would make a cycle" in teacher.send(name="Sums", group=group, place=2, topics=["halving"])
    assert Component.objects.get(key="adding").name == "<b>Adding"


def test_only_instructors_who_may_change_the_set_up_get_in(tagged, make_user, client_for):
    reader, stranger, learner = make_user(), make_user(), make_user()
    api.add_instructor(user=reader, course="alg")
    api.add_instructor(user=stranger, course="geo", may_change_rules=True)
    api.enrol(user=learner, course="alg")
    pages = {"topics": {}, "questions": {}, "topic": {"component": "adding"}}
    urls = [reverse(f"mastery_app:{name}", kwargs={"course": "alg", **keys}) for name, keys in pages.items()]
    for client in map(client_for, (reader, stranger, learner)):
        for url in urls:
            sent = client.post(url, {"do": "add", "name": "Mine", "place": 1})
            assert (client.get(url).status_code, sent.status_code) == (403, 403)
    assert urls[0] not in client_for(reader).get(reverse("mastery_app:actions", args=["alg"])).text


def test_every_slice_of_the_questions_has_the_untagged_ones_first(db):
    keys, untagged = [f"q{n}" for n in range(9)], ["q0", "q3", "q4", "q8"]
    for key in keys:
        api.set_item(course="many", item=key, components=[] if key in untagged else ["a"])
    course = Course.objects.get(key="many")
    listed = presenter.UntaggedFirst(course, presenter.find_items(course))
    expected = untagged + [key for key in keys if key not in untagged]
    for start, stop in combinations(range(11), 2):
        assert [item.key for item in listed[start:stop]] == expected[start:stop]
