"""Setting topics up over REST."""

from django.utils.timezone import now

from mastery_app import api
from mastery_app.models import Action, Course


def test_from_untagged_questions_to_merged_topics_and_back(admin, ann):
    def send(name, body, method="post", **keys):
        return admin.ok(method, name, body, course="alg", **keys)

    def listed(name, **query):
        return [row["key"] for row in admin.ok("get", name, query=query, course="alg")["results"]]

    api.set_item(course="alg", item="q3", name="Half of ten")
    api.set_item(course="alg", item="q4")
    api.record_answer(user=ann.user, course="alg", item="q3", score=1)
    assert listed("items", untagged="true") == ["q3", "q4"]
    assert listed("items", search="half") == ["q3"]
    tagging = {"items": ["q3", "q4"], "components": ["halves"]}
    assert send("tag_preview", tagging) == {"gained": 0, "lost": 0, "kept": 0}
    assert send("tag", tagging)["action"]
    halves = send("component", {"parent": "numbers"}, "put", component="halves")
    assert (halves["parent"], halves["items"], halves["items_needed"]) == ("numbers", 2, 3)
    order = send("order", {"components": ["numbers"]}, "put")["components"]
    assert order == listed("components") == ["numbers", "halves", "sums"]

    merging = {"components": ["halves"], "into": "sums"}
    assert send("merge_preview", merging)["gained"] == 1
    merged = send("merge", merging)
    assert listed("components") == ["sums"]
    assert admin("get", "component", course="alg", component="halves").status_code == 404
    assert send("undo_preview", merged) == send("undo", merged) == {"gained": 0, "lost": 1, "kept": 0}
    assert send("component", {"parent": None}, "put", component="halves")["parent"] is None
    send("remove", {"components": ["numbers", "halves"]})
    assert listed("items", untagged="true") == ["q3", "q4"]


def test_undoing_takes_the_permission_for_the_change(caller, ann):
    tagger = caller("tagger", "change_item")
    [rule] = api.get_history(course="alg")
    removal = api.remove_components(course="alg", components=["sums"])
    assert tagger("post", "undo", {"action": rule.id}, course="alg").status_code == 400
    assert tagger("post", "undo", {"action": removal}, course="alg").status_code == 403


def test_true_is_not_the_id_of_a_change(admin, ann):
    Action.objects.update_or_create(
        pk=1, defaults={"kind": "tag", "course": Course.objects.get(), "at": now()}
    )
    refusal = admin("post", "undo_preview", {"action": True}, course="alg").json()
    assert refusal["problems"] == {"action": "This course has no such action."}


def test_a_group_has_no_rule_to_read_but_may_shed_one_from_before(admin, ann):
    place = {"course": "alg", "component": "numbers"}
    api.set_rule(**place, criterion="ncc", threshold=7)
    api.set_component(course="alg", component="sums", parent="numbers")
    assert admin("get", "component_rule", **place).status_code == 400
    assert admin.ok("delete", "component_rule", **place)["inherited"]
