"""An instructor's morning, in a real browser."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from mastery_app import api
from tests.instructors.classes import COURSE, answer, night, progress, simulated, url
from tests.support.accessibility import violations


@pytest.fixture
def visit(page, sign_in, live_server, instructor):
    sign_in(instructor)
    return lambda address: page.goto(live_server.url + address)


def press(page, text):
    """Reach a link or a button by the Tab key alone, and follow it."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.innerText") == text:
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return
    pytest.fail(f"The keyboard does not reach {text!r}.")


def mastered(page, component):
    page.get_by_role("link", name="Overview").click()
    return page.locator("#mastery-class tr", has_text=component).locator("td").nth(1)


def test_find_the_stuck_learner_and_see_why_by_keyboard(stories, page, visit):
    visit(reverse("mastery_app:home"))
    press(page, "Help spinner with Fractions")
    expect(page.locator("#mastery-standing")).to_contain_text("Stuck 4 of the last 10 right.")
    press(page, "Adding")
    expect(page.get_by_role("heading", name="spinner on Adding")).to_be_visible()
    press(page, "Grant mastery")
    page.get_by_label("Reason").fill("Showed it at the board")
    press(page, "Grant mastery")
    expect(page.get_by_text("Reason: Showed it at the board")).to_be_visible()


def test_right_and_wrong_answers_keep_their_colours_for_an_instructor(stories, page, visit):
    visit(url("standing", learner="slipper", component="fractions"))
    expect(page.locator(".mastery-mark--right").first).to_have_css("color", "rgb(22, 101, 52)")
    expect(page.locator(".mastery-mark--wrong").first).to_have_css("color", "rgb(166, 27, 27)")


def test_void_an_item_and_see_the_class_replayed(stories, page, visit):
    for name in ("one", "two", "three"):
        answer(name, "adding", "11011")
    night()
    visit(url("course_report"))
    expect(mastered(page, "Adding")).to_have_text("0")
    page.locator("#mastery-class").get_by_role("link", name="Adding").click()
    page.get_by_role("link", name="Void adding2").click()
    page.get_by_label("Reason").fill("Two options were right")
    page.get_by_role("button", name="Void for everyone").click()
    expect(page.get_by_role("status")).to_contain_text("Mastery gained: 3, lost: 0")
    expect(mastered(page, "Adding")).to_have_text("3")
    page.get_by_role("link", name="History", exact=True).click()
    page.get_by_role("link", name="Undo Question voided").click()
    page.get_by_role("button", name="Undo").click()
    expect(mastered(page, "Adding")).to_have_text("0")


def test_restart_a_component_for_a_learner_and_for_the_class(stories, page, visit):
    visit(url("grid", COURSE))
    page.get_by_label("Name").fill("slip")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Slipped.").click()
    page.get_by_role("link", name="Restart").click()
    page.get_by_label("Reason").fill("Back after a long illness")
    page.get_by_role("button", name="Restart").click()
    expect(page.get_by_text("Back after a long illness")).to_be_visible()
    assert (progress("slipper").attempts, progress("master").attempts) == (0, 4)

    page.get_by_role("link", name="The class on this topic").click()
    page.get_by_role("link", name="Restart for the class").click()
    page.get_by_label("Reason").fill("A new term")
    page.get_by_role("button", name="Restart").click()
    expect(mastered(page, "Fractions")).to_have_text("0")
    expect(page.get_by_text("Help spinner")).to_have_count(0)


@pytest.mark.standalone
def test_a_class_of_30_by_20_fits_a_laptop_and_works_by_keyboard(page, visit):
    simulated([(0, 0.3)] * 20, learners=30, length=7, course=COURSE)
    api.set_component(course=COURSE, component="component1", name="Adding fractions with unlike denominators")
    answer("learner1", "component1", "0" * 10, first=20, days=0)
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(url("grid"))
    box, tip = page.locator(".mastery-heat"), page.locator(".mastery-tip")
    expect(page.locator(".mastery-grid .mastery-mark")).to_have_count(600)
    assert box.evaluate(
        "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
    ) == [0, 0]
    assert box.bounding_box()["height"] <= 720

    page.get_by_role("button", name="Show").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "End", "Home", *["ArrowRight"] * 3):
        page.keyboard.press(key)
    expect(tip).to_contain_text("learner1 · Adding fractions with unlike denominators")
    expect(tip).to_contain_text("0 of the last 10 right.")
    assert not violations(page)
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="CSV")).to_be_focused()
    page.locator("tbody a.mastery-mark").first.hover()
    expect(tip).to_contain_text("learner0 · component0")

    page.set_viewport_size({"width": 375, "height": 600})
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Control+End")
    for fixed in (page.get_by_role("link", name="component19"), page.get_by_role("link", name="learner29")):
        expect(fixed).to_be_in_viewport(ratio=0.9)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="learner29 on component19")).to_be_visible()
