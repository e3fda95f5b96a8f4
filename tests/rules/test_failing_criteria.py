import pytest
from django.urls import reverse

from mastery_app import api
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.models import Action, Component
from mastery_app.services.rules import reverts
from tests.rules.pages import apply, edit_url


class Faulty(ExponentialMovingAverage):
    name = "faulty"


def crash(self, state, value, difficulty):
    raise KeyError("oops")


def crash_on_a_class(self, state, value, difficulty):
    return state + value.item()


@pytest.mark.parametrize("step", [crash, crash_on_a_class, None], ids=["always", "on a class", "uninstalled"])
def test_a_rule_that_cannot_run_says_so_and_can_be_replaced(
    answer, admin_client, settings, monkeypatch, masters, step
):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    api.set_rule(course="c", criterion="faulty")
    answer("ann", "111")
    answer("bob", "0")
    if step:
        monkeypatch.setattr(Faulty, "step", step)
    settings.MASTERY = dict(settings.MASTERY) if step else {}
    place = {"components": Component.objects.get().pk}
    for address in (reverse("mastery_app:component_thresholds", args=["c", "x"]), edit_url()):
        assert "This rule fails" in admin_client.get(address, place).text
    for address in (
        reverse("mastery_app:thresholds", args=["c"]),
        reverse("mastery_app:compare", args=["c"]),
        reverse("admin:mastery_app_rule_changelist"),
        reverse("admin:mastery_app_component_changelist"),
    ):
        assert admin_client.get(address).status_code == 200
    apply(admin_client, admin_client.post(edit_url(), place | {"step": "preview", "criterion": "ncc"}))
    assert masters() == {"ann"}


@pytest.mark.parametrize("step", [crash, crash_on_a_class], ids=["always", "on a class"])
def test_a_new_rule_that_fails_is_named_and_changes_nothing(
    answer, boss, client_for, settings, monkeypatch, step
):
    settings.MASTERY = {"CRITERIA": [f"{__name__}.Faulty"]}
    answer("ann", "111")
    answer("bob", "0")
    monkeypatch.setattr(Faulty, "step", step)
    client, failure = client_for(boss), "The rule failed in “faulty”"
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
    reverts.revert(Action.objects.get())
    assert (api.get_rule(course="c").criterion.name, masters()) == ("ema", set())
