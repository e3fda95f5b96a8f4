import pytest
from django.urls import reverse

from mastery_app import api
from mastery_app.core.criteria import ExponentialMovingAverage
from mastery_app.models import Component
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
