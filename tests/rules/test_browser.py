import pytest
from django.urls import reverse
from playwright.sync_api import expect

from mastery_app import api


@pytest.fixture(autouse=True)
def _styles(settings):
    settings.DEBUG = True  # the live server does not find the hashed names of a manifest


def test_from_advice_to_preview_to_apply_to_undo(live_server, simulated, page, sign_in, make_user, masters):
    instructor = make_user("instructor")
    api.add_instructor(user=instructor, course="c", may_change_rules=True)
    before = masters("fractions")
    sign_in(instructor)
    page.goto(live_server.url + reverse("mastery_app:thresholds", args=["c"]))
    page.get_by_role("link", name="Graphs and simple rules").click()
    page.get_by_role("link", name="Preview this change").first.click()
    gained = int(page.locator("dt:text('Would gain it') + dd").inner_text())
    expect(page.locator(".mastery-chart__legend")).to_contain_text("New rule")
    assert gained
    assert masters("fractions") == before

    page.get_by_label("Reason").fill("As advised")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("status")).to_contain_text(f"Mastery gained: {gained}, lost: 0")
    assert len(masters("fractions") - before) == gained

    page.get_by_role("link", name="Undo").first.click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("The change is undone.")
    page.get_by_role("link", name="Thresholds").click()
    page.get_by_role("link", name="Graphs and simple rules").click()
    expect(page.get_by_role("link", name="Preview this change").first).to_be_visible()
    assert masters("fractions") == before


def test_an_admin_chooses_another_criterion_and_names_a_level(
    live_server, answer, page, sign_in, admin_user, masters
):
    answer("ann", "01101")
    sign_in(admin_user)
    page.goto(live_server.url + reverse("admin:mastery_app_component_changelist"))
    page.get_by_role("link", name="A running average of 90%, after at least 7 answers").click()
    expect(page.get_by_label("Answers in a row", exact=True)).to_be_hidden()
    page.get_by_text("Other criteria").click()
    page.get_by_role("radio", name="Correct answers in a row").check()
    expect(page.get_by_label("Memory")).to_be_hidden()
    page.get_by_label("Answers in a row", exact=True).fill("2")
    page.get_by_text("Named levels").click()
    page.get_by_label("Name of level 1").fill("Started")
    page.get_by_label("Threshold of level 1").fill("1")
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Adjust the rule").click()
    expect(page.get_by_label("Name of level 1")).to_have_value("Started")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#result_list")).to_contain_text("2 correct answers in a row")
    assert (masters(), api.get_progress(learner="ann", course="c", component="x").level) == (
        {"ann"},
        "Started",
    )
