"""Setting a target, from code, REST and the admin, and keeping its fit up to date."""

from dataclasses import replace

import pytest
from django.urls import reverse

from mastery_app import api
from mastery_app.advice import targets
from mastery_app.changes.targets import Targets
from mastery_app.core.criteria import Calibrated
from mastery_app.models import Action, Component, Course, Progress, Rule
from mastery_app.nightly import fits
from tests.instructors.classes import answer, night, read, simulated, url, words
from tests.rules.pages import apply, edit_url
from tests.support import manual
from tests.support.stored import assert_progress_is_a_replay
from tests.targets.conftest import EASY, HARD

KEYS = ("component0", "component1", "component2")


def rules(course="c"):
    return [api.get_rule(course=course, component=key) for key in KEYS]


def masteries():
    assert_progress_is_a_replay()
    return set(Progress.objects.filter(mastered=True).values_list("component", "learner", "mastered_at"))


def test_it_works_on_the_first_day_and_covers_later_components(db):
    action = api.set_target(course="new", accuracy=0.8)
    assert [entry.id for entry in api.get_history(course="new")] == [action]
    assert api.set_target(course="new", accuracy=0.8) is None
    answer("ann", "later", "1" * 12, course="new")
    progress = api.get_progress(learner="ann", course="new", component="later")
    assert (progress.mastered, progress.rule.threshold) == (True, 0.8)
    assert progress.rule.criterion.params == Calibrated().params


def test_each_topic_gets_its_fit_and_undoing_brings_everything_back(course):
    before = masteries()
    action = api.set_target(course="c")
    easy, middling, hard = (rule.run_length for rule in rules())
    assert easy <= middling < hard
    assert len(masteries()) > len(before)
    api.undo_action(course="c", action=action)
    assert (masteries(), Rule.objects.count()) == (before, 0)


def test_each_rule_keeps_its_values_retry_interval_and_levels(course):
    api.set_rule(course="c", criterion="ema", retry_interval=60, levels={"Half": 0.45})
    own = {"values": {"hint_penalty": {"penalty": 0.5}}, "retry_interval": 0, "levels": {"Begun": 1}}
    api.set_rule(course="c", component="component1", criterion="ncc", threshold=4, **own)
    api.set_target(course="c", accuracy=0.8)
    kept = [[rule.spec()[part] for part in own] for rule in (*rules(), api.get_rule(course="c"))]
    usual = [{}, 60, {"Half": 0.4}]
    assert kept == [usual, [own["values"], 0, {"Begun": 0.2}], usual, usual]


def test_named_components_alone_get_it(course):
    api.set_target(course="c", accuracy=0.9, components=["component1", "new"])
    assert [rule.criterion.name for rule in rules()] == ["ema", "calibrated", "ema"]
    assert api.get_rule(course="c", component="new").criterion.name == "calibrated"


@pytest.mark.parametrize(
    "bad",
    [{"accuracy": 85}, {"accuracy": "0.85"}, {"accuracy": float("nan")}, {"components": []}, {"reason": 5}],
    ids=str,
)
def test_bad_input_writes_nothing(db, bad):
    with pytest.raises(api.InvalidInputError) as error:
        api.set_target(course="c", **{"components": ["x"]} | bad)
    assert (list(error.value.problems), Course.objects.count()) == (list(bad), 0)


def test_a_later_rule_for_the_course_still_reaches_its_topics(course):
    api.set_target(course="c")
    api.set_target(course="c", accuracy=0.9, components=["component2"])
    fitted = [rule.criterion.params for rule in rules()]
    api.set_rule(course="c", criterion="calibrated", threshold=0.8, retry_interval=0)
    assert [(rule.threshold, rule.retry_interval) for rule in rules()] == [(0.8, 0), (0.8, 0), (0.9, 3600)]
    assert [rule.criterion.params for rule in rules()] == fitted

    api.remove_rule(course="c")
    assert [rule.criterion.name for rule in rules()] == ["ema", "ema", "calibrated"]
    api.undo_action(course="c", action=api.get_history(course="c")[0].id)
    assert [rule.criterion.params for rule in rules()] == fitted
    assert_progress_is_a_replay()


def test_the_rule_form_asks_for_no_fitted_number_and_loses_none(course, client):
    assert "ease_1" not in client.get(url("change_rule", "c")).text
    form, address = {"step": "preview", "criterion": "calibrated"}, url("change_rule", "c")
    apply(client, client.post(address, form), address)
    fitted = [fits.latest(course).by_key[key] for key in KEYS]
    assert [rule.criterion.params for rule in rules()] == fitted
    own = {"components": Component.objects.get(key="component0").pk, "retry_interval": 5}
    apply(client, client.post(address, form | own), address)
    assert (rules()[0].retry_interval, rules()[0].criterion.params) == (5, fitted[0])


@pytest.fixture
def moved(db):
    """The target was set before any night, and the first has found one topic far harder than the default."""
    course = simulated([EASY, EASY, HARD], learners=40, course="c")
    api.set_target(course="c")
    return course


def test_the_page_offers_an_update_and_the_night_leaves_it_alone(
    moved, client, django_capture_on_commit_callbacks
):
    assert "Preview the update" not in client.get(url("thresholds", "c")).text
    before = [rule.spec() for rule in rules()]
    with django_capture_on_commit_callbacks(execute=True):
        night("c")
    assert [rule.spec() for rule in rules()] == before

    link = read(client, url("thresholds", "c")).find("a", string="Preview the update")["href"]
    apply(client, client.get(link), url("change_rule", "c"))
    assert rules()[2].criterion.params == fits.latest(moved).by_key["component2"]
    assert {rule.threshold for rule in rules()} == {0.85}
    assert "Preview the update" not in client.get(url("thresholds", "c")).text


def test_the_tick_box_lets_the_night_apply_it_once_and_keep_mastery(
    moved, client, django_capture_on_commit_callbacks
):
    def box():
        return read(client, url("thresholds", "c")).select_one("[name=auto_update]").has_attr("checked")

    assert not box()
    client.post(url("auto_update", "c"), {"auto_update": "on"})
    assert box()
    before = {pair[:2] for pair in masteries()}
    for _ in range(2):
        with django_capture_on_commit_callbacks(execute=True):
            night("c")
    update, _target = api.get_history(course="c")
    assert (update.kind, update.actor_id, update.lost, "nightly run" in update.reason) == (
        "rule",
        None,
        0,
        True,
    )
    assert update.kept
    assert "Fitted again" in words(read(client, url("actions", "c")))
    assert before <= {pair[:2] for pair in masteries()}
    client.post(url("auto_update", "c"))
    assert not box()


def test_a_small_move_is_not_offered(course):
    api.set_target(course="c")
    answer("learner0", "component1", "11", course="c", first=50)
    answer("newcomer", "component1", "1101", course="c")
    night("c")
    assert fits.latest(course).by_key["component1"] != rules()[1].criterion.params
    assert targets.of_course(course).updates() == []


def test_the_nights_verdicts_on_a_move_hold_for_the_rules_that_it_saw_and_for_no_other(moved):
    night("c")
    fit = fits.latest(moved)
    updated = [change.component for change in Targets(moved, fit).updates()]
    assert updated == [change.component for change in Targets(moved, replace(fit, drift={})).updates()]
    assert fit.drift == {each.key: {each.rule_digest: each in updated} for each in moved.components.all()}

    stale = replace(fit, drift={key: {"another rule": False} for key in KEYS})
    assert [change.component for change in Targets(moved, stale).updates()] == updated
    calm = replace(fit, drift={key: dict.fromkeys(fit.drift[key], False) for key in KEYS})
    assert any(updated)
    assert not any(change.component for change in Targets(moved, calm).updates())


def test_an_outdated_report_withdraws_the_fit_and_its_update(moved, client):
    night("c")
    assert targets.of_course(moved).updates()
    api.void_item(course="c", item="item0", reason="Unclear")
    text = words(read(client, url("thresholds", "c")))
    assert "while the report is outdated" in text
    assert not any(gone in text for gone in ("Preview the update", "reach it", "were right", "fitted to"))
    assert (targets.of_course(moved).updates(), fits.latest(moved).by_key) == ([], {})


def test_an_instructor_who_may_not_change_rules_only_reads(moved, make_user, client_for):
    night("c")
    api.add_instructor(user=(user := make_user()), course="c")
    client = client_for(user)
    text = words(read(client, url("thresholds", "c")))
    assert ("Topic by topic" in text, "Preview" in text, "apply updates" in text) == (True, False, False)
    assert client.post(url("auto_update", "c"), {"auto_update": "on"}).status_code == 403


def test_the_admin_asks_the_same_question(course, admin_client):
    listing = read(admin_client, reverse("admin:mastery_app_course_changelist"))
    question = read(admin_client, listing.find("a", string="Set the target")["href"])
    question = read(admin_client, edit_url() + question.find("a", string="90%")["href"])
    given = {each["name"]: each["value"] for each in question.select("#target form input")}
    apply(admin_client, admin_client.get(edit_url(), given))
    assert {(rule.criterion.name, rule.threshold) for rule in rules()} == {("calibrated", 0.9)}


@pytest.mark.parametrize(
    "given", [{"source": "target", "accuracy": "nan"}, {"source": "compared", "rule": "["}]
)
def test_a_bad_address_changes_nothing(course, client, given):
    assert "Nothing was changed" in client.post(url("change_rule", "c"), given | {"step": "apply"}).text
    assert not Action.objects.exists()


def test_the_manuals_examples_run(db):
    exec("\n".join(manual.examples("docs/thresholds.md")), {})
    assert Course.objects.filter(family="algebra").count() == 2
