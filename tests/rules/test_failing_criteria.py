from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from mastery_app import api
from mastery_app.changes import history
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.models import Action, Component, Course, Item, Learner
from mastery_app.nightly import reports
from tests.rules.pages import apply, edit_url


class Faulty(ExponentialMovingAverage):
    name = "faulty"


def crash(self, *arguments):
    raise KeyError("oops")


def crash_on_a_class(self, state, value, difficulty):
    return state + value.item()


@pytest.mark.parametrize(
    ("method", "fault"),
    [("step", crash), ("step", crash_on_a_class), ("conflicts", crash), ("describe", crash), (None, None)],
    ids=["always", "on a class", "when built", "when described", "uninstalled"],
)
def test_a_rule_that_cannot_run_says_so_and_can_be_replaced(
    answer, admin_client, admin_user, settings, monkeypatch, masters, method, fault
):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(course="c", criterion="faulty")
    answer("ann", "111")
    answer("bob", "0")
    if method:
        monkeypatch.setattr(Faulty, method, fault)
    settings.MASTERY = dict(settings.MASTERY) if method else {}
    call_command("mastery_nightly", verbosity=0)
    place = {"components": Component.objects.get().pk}
    for address in (reverse("mastery_app:component_thresholds", args=["c", "x"]), edit_url()):
        assert "This rule fails" in admin_client.get(address, place).text
    for address in (
        reverse("mastery_app:thresholds", args=["c"]),
        reverse("mastery_app:compare", args=["c"]),
        reverse("mastery_app:course_report", args=["c"]),
        reverse("mastery_app:grid", args=["c"]),
        reverse("mastery_app:component", args=["c", "x"]),
        reverse("mastery_app:standing", args=["c", Learner.objects.get(outside_id="ann").pk, "x"]),
        reverse("mastery_app:v1:table", args=["c", "progress"]),
        reverse("admin:mastery_app_rule_changelist"),
        reverse("admin:mastery_app_component_changelist"),
    ):
        assert admin_client.get(address).status_code == 200
    # 0.3 + 0.21 + 0.147, of a threshold of 0.9
    assert api.get_progress(learner="ann", course="c", component="x").fraction == pytest.approx(0.657 / 0.9)
    assert api.get_progress(learner="new", course="c", component="x").estimate == 0
    assert "mastery-bar" in api.render_bars(user=admin_user, course="c")
    apply(admin_client, admin_client.post(edit_url(), place | {"step": "preview", "criterion": "ncc"}))
    assert masters() == {"ann"}


@pytest.mark.parametrize("step", [crash, crash_on_a_class], ids=["always", "on a class"])
def test_a_new_rule_that_fails_is_named_and_changes_nothing(
    answer, admin_client, settings, monkeypatch, step
):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    answer("ann", "111")
    answer("bob", "0")
    monkeypatch.setattr(Faulty, "step", step)
    client, failure = admin_client, "The rule failed in “faulty”"
    assert failure in client.post(edit_url(), {"step": "preview", "criterion": "faulty"}).text
    compared = {"rule": "current", "criterion": "faulty"}
    assert failure in client.get(reverse("mastery_app:compare", args=["c"]), compared).text
    refusal = client.put(
        reverse("mastery_app:v1:course_rule", args=["c"]), {"criterion": "faulty"}, "application/json"
    )
    assert (refusal.status_code, failure in refusal.json()["detail"]) == (409, True)
    with pytest.raises(api.MasteryError, match=failure):
        api.set_rule(course="c", criterion="faulty")
    assert api.get_rule(course="c").criterion.name == "ema"


def test_a_rule_that_has_begun_to_fail_can_be_reverted(answer, settings, monkeypatch, masters):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    answer("ann", "111")
    api.set_rule(course="c", criterion="faulty", threshold=0.5)
    assert masters() == {"ann"}
    monkeypatch.setattr(Faulty, "step", crash)
    history.undo(Action.objects.get())
    assert (api.get_rule(course="c").criterion.name, masters()) == ("ema", set())


@pytest.mark.parametrize("ending", ["replaced", "undone"])
def test_mastery_under_a_rule_outlasts_its_criterion(answer, settings, masters, ending):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(course="c", criterion="faulty", threshold=0.5)
    answer("ann", "11", now=True)
    answer("bob", "1", now=True)
    since = api.get_progress(learner="ann", course="c", component="x").mastered_at
    if ending == "replaced":
        api.set_rule(course="c", criterion="ncc", threshold=9)
    else:
        history.undo(Action.objects.get())
    settings.MASTERY = {}
    api.undo_action(course="c", action=api.restart_class(course="c", component="x", reason="Oops"))
    assert masters() == {"ann"}
    assert api.get_progress(learner="ann", course="c", component="x").mastered_at == since


def test_an_uninstalled_criterion_does_not_block_undoing_a_rule_that_never_reached_it(answer, settings):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(course="other", criterion="faulty")
    answer("ann", "1", course="other")
    answer("ann", "1")
    api.set_rule(criterion="ncc", threshold=1)
    settings.MASTERY = {}
    assert api.undo_action(course=None, action=api.get_history(course="c")[0].id).lost == 1
    assert len(api.get_history(course="other")) == 1


def crash_on_half_marks(self, state, value, difficulty):
    if (value == 0.5).any():
        raise KeyError("oops")
    return ExponentialMovingAverage.step(self, state, value, difficulty)


def test_a_rule_that_fails_on_one_component_spares_the_others_and_other_courses(settings, monkeypatch, db):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(criterion="faulty")
    for course, component, score in (("c", "x", 0.5), ("c", "y", 1), ("d", "x", 1)):
        api.record_answer(learner="ann", course=course, item=component, components=[component], score=score)
    monkeypatch.setattr(Faulty, "step", crash_on_half_marks)
    call_command("mastery_nightly", verbosity=0)
    sections = reports.require(Course.objects.get(key="c"))
    failed, healthy = (str(each.pk) for each in Component.objects.filter(course__key="c").order_by("key"))
    assert ([*sections.all("failure")], [*sections.all("curve")]) == ([failed], [healthy])
    with pytest.raises(CommandError, match=r"c: cannot be replayed\. The rule failed in “faulty”"):
        call_command("mastery_verify", stdout=(printed := StringIO()))
    assert printed.getvalue() == "d: equals a replay\n"
    monkeypatch.undo()
    call_command("mastery_nightly", verbosity=0)
    assert reports.require(Course.objects.get(key="c")).all("failure") == {}


@pytest.mark.parametrize("is_installed", [True, False], ids=["crashing", "uninstalled"])
def test_a_change_under_a_rule_that_cannot_run_is_refused_in_words(
    answer, admin_client, settings, monkeypatch, is_installed
):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(course="c", criterion="faulty")
    answer("ann", "111")
    item, learner = Item.objects.first(), Learner.objects.get()
    for component in ("wrong", "x"):
        api.set_item(course="c", item=item.key, components=[component])
    monkeypatch.setattr(Faulty, "step", crash)
    settings.MASTERY = dict(settings.MASTERY) if is_installed else {}
    before, tagging = api.get_history(course="c"), {"action": "tag", "_selected_action": item.pk, "new": "z"}
    for address, data in (
        (reverse("admin:mastery_app_item_changelist"), tagging | {"tag": "preview"}),
        (reverse("admin:mastery_app_item_changelist"), tagging | {"tag": "apply"}),
        (reverse("admin:mastery_app_item_change", args=[item.pk]), {}),
        (reverse("mastery_app:void_item", args=["c", item.key]), {"reason": "Faulty"}),
        (reverse("mastery_app:learner_action", args=["c", learner.pk, "x", "grant"]), {"reason": "Seen"}),
    ):
        page = admin_client.post(address, data, follow=True)
        assert ("The rule failed in" if is_installed else "Unknown name") in page.text, address
    assert api.get_history(course="c") == before
    assert set(Component.objects.values_list("key", flat=True)) == {"x", "wrong"}
