"""Components, items, rules and outlines."""

import pytest

from mastery_app import api
from mastery_app.models import Action, Component


@pytest.mark.parametrize("key", ["course-v1:Org+Alg+2026", "a/b/rule", "дроби 分数", "50%?#~2F", ".."])
def test_any_key_works_in_every_place(admin, key):
    place = {"course": key, "component": key}
    admin.ok("put", "component", {"name": "N"}, **place)
    admin.ok("put", "item", {"components": [key]}, course=key, item=key)
    admin.ok("put", "component_rule", {"criterion": "ncc", "threshold": 1}, **place)
    admin.ok("post", "answers", {"learner": key, "item": key, "score": 1, "key": key}, course=key)
    [progress] = admin.ok("get", "progress", query={"learner": key, "component": key}, course=key)["results"]
    assert (progress["component"], progress["mastered"]) == (key, True)
    assert api.get_progress(learner=key, **place).mastered


def test_components_change_whole_or_not_at_all(admin, ann):
    made = admin.ok(
        "put", "component", {"name": "Products", "requires": ["sums"]}, course="alg", component="p"
    )
    assert made == {"key": "p", "name": "Products", "description": "", "requires": ["sums"]} | {
        "parent": None,
        "is_group": False,
        "items": 0,
        "items_needed": 3,
    }
    cycle = admin("put", "component", {"name": "Sums", "requires": ["p"]}, course="alg", component="sums")
    assert (cycle.status_code, Component.objects.get(key="sums").name) == (400, "")
    assert admin("get", "component", course="alg", component="P").status_code == 404

    first = admin.ok("get", "components", query={"limit": 1}, course="alg")
    assert admin.client.get(first["next"]).json() == {"next": None, "results": [made]}
    assert admin("get", "components", query={"limit": 10_001}, course="alg").status_code == 400


def test_tagging_an_item_moves_past_answers(admin, ann):
    admin.ok("put", "item", {"components": ["p"]}, course="alg", item="q1")
    items = admin.ok("get", "items", course="alg")["results"]
    assert [(item["key"], item["components"]) for item in items] == [("q1", ["p"]), ("q2", ["sums"])]
    assert [one["attempts"] for one in ann.ok("get", "progress", course="alg")["results"]] == [1, 1]


def test_preview_set_and_remove_a_rule(admin, ann):
    place, rule = {"course": "alg", "component": "sums"}, {"criterion": "ncc", "threshold": 2}
    preview = admin.ok("post", "component_rule_preview", rule, **place)
    assert (preview["gained"], preview["results"][0]["after"]["effort"]) == (1, 2)
    assert not api.get_progress(user=ann.user, **place).mastered

    own = admin.ok("put", "component_rule", rule | {"reason": "Too long"}, **place)
    assert (own["inherited"], own["summary"]) == (False, "2 correct answers in a row")
    assert Action.objects.filter(actor=admin.user, reason="Too long").exists()
    assert admin.ok("put", "component_rule", own["rule"], **place) == own

    wider = admin.ok("delete", "component_rule", **place)
    assert (wider["inherited"], wider["rule"]["threshold"]) == (True, 3)
    assert api.get_progress(user=ann.user, **place).mastered
    admin.ok("put", "course_rule", rule | {"threshold": 5, "keep_earned": False}, course="alg")
    assert not api.get_progress(user=ann.user, **place).mastered


def test_the_site_rule_and_bad_rules(admin):
    assert admin.ok("get", "site_rule")["inherited"]
    assert not admin.ok("put", "site_rule", {"criterion": "ncc"})["inherited"]
    for bad in ({"threshold": -1}, {"keep_earned": "no"}, {"reason": 5}):
        assert list(admin("put", "site_rule", {"criterion": "ncc"} | bad).json()["problems"]) == list(bad)
    assert admin("delete", "course_rule", course="nowhere").status_code == 404


def test_an_outline_comes_back_as_it_can_be_sent(admin):
    units = [{"key": "u/1", "slides": [{"key": "s1", "expected_seconds": 30}], "items": ["q1"]}]
    stored = admin.ok("put", "course_metrics:v1:outline", {"units": units}, course="alg")
    assert stored["units"][0]["slides"][0]["expected_seconds"] == 30
    assert admin.ok("get", "course_metrics:v1:outline", course="alg") == stored
    assert admin.ok("put", "course_metrics:v1:outline", stored, course="alg") == stored


def test_preview_and_set_a_target(admin, ann):
    admin.ok(
        "post",
        "answers",
        {"user": str(ann.user.pk), "item": "q3", "score": 0, "components": ["sums"]},
        course="alg",
    )
    preview = admin.ok("post", "target_preview", {"accuracy": 0.8}, course="alg")
    assert [(each["component"], each["after"]["threshold"]) for each in preview["results"]] == [("sums", 0.8)]
    action = admin.ok("put", "target", {"accuracy": 0.8, "reason": "Ours"}, course="alg")["action"]
    assert Action.objects.get(pk=action).actor == admin.user
    assert admin.ok("put", "target", {"accuracy": 0.8}, course="alg") == {"action": None}
    rule = admin.ok("get", "component_rule", course="alg", component="sums")
    assert (rule["rule"]["criterion"], rule["guesser_chance"] < 0.15) == ("calibrated", True)
    for method, name in (("put", "target"), ("post", "target_preview")):
        for bad in ({"accuracy": 80}, {"accuracy": None}, {"components": []}):
            assert list(admin(method, name, bad, course="alg").json()["problems"]) == list(bad)
    assert admin("post", "target_preview", {"components": ["none"]}, course="alg").status_code == 400


def test_an_editor_changes_a_course_but_not_its_family(admin, caller):
    made = admin.ok("put", "course", {"family": "algebra"}, course="new")
    assert made == {"key": "new", "name": "", "family": "algebra", "auto_update": False}
    api.add_instructor(user=(editor := caller("editor")).user, course="new", may_change_rules=True)
    changed = editor.ok(
        "put", "course", {"name": "N", "family": "algebra", "auto_update": True}, course="new"
    )
    assert changed == made | {"name": "N", "auto_update": True}
    assert editor("put", "course", {"name": "M", "family": "other"}, course="new").status_code == 403
    assert editor.ok("get", "course", course="new") == changed
