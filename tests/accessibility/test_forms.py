"""The pages that no address shows: previews, forms with errors, and the check of an upload.

In the admin only our part of the page is judged, since the rest is Django's.
"""

import pytest
from django.urls import reverse

from tests.support.accessibility import DESK, PHONE, problems_of, violations
from tests.support.commands import printed, simulate_class

pytestmark = pytest.mark.standalone


@pytest.fixture
def visit(page, live_server, sign_in, admin_user):
    sign_in(admin_user)
    return lambda name, *arguments: page.goto(live_server.url + reverse(name, args=arguments))


@pytest.fixture
def course(transactional_db):
    simulate_class("alg", "fractions=B3", learners=40)
    printed("mastery_nightly")


def submit(page, button):
    """Past the browser's own validation, so that the server's errors are shown."""
    page.evaluate("document.querySelectorAll('form').forEach(form => form.noValidate = true)")
    with page.expect_navigation():
        page.get_by_role("button", name=button).first.click()


def in_the_admin(page):
    return violations(page, within="#content")


def on_our_own_page(page):
    found = problems_of(page, PHONE)
    page.set_viewport_size(DESK)
    return found


@pytest.mark.parametrize(
    ("address", "judge"),
    [(["mastery_app:change_rule", "alg"], on_our_own_page), (["admin:mastery_app_rule_edit"], in_the_admin)],
    ids=["instructor", "admin"],
)
@pytest.mark.parametrize(
    ("threshold", "shown"), [("95%", "Would gain it"), ("190", "at most 100%")], ids=["preview", "error"]
)
def test_a_rule_change(course, page, visit, address, judge, threshold, shown):
    visit(*address)
    page.get_by_label("Threshold", exact=True).locator("visible=true").fill(threshold)
    submit(page, "Preview")
    assert shown in page.inner_text("body")
    assert judge(page) == []


def test_an_action_without_its_reason(course, page, visit):
    visit("mastery_app:restart_class", "alg", "fractions")
    submit(page, "Restart")
    assert "required" in page.inner_text("body")
    assert on_our_own_page(page) == []


def test_a_bad_weight_of_the_course_score(course, page, visit):
    visit("course_metrics:choices", "alg")
    page.get_by_label("Grade").fill("-1")
    submit(page, "Save and score again")
    assert "greater than" in page.inner_text("body")
    assert on_our_own_page(page) == []


@pytest.mark.parametrize(
    ("score", "shown"),
    [
        (None, "required"),
        ("", "No score"),
        ("many", "Row 3, column “score”"),
    ],
    ids=["no file", "checked", "refused"],
)
def test_an_upload(page, visit, tmp_path, score, shown):
    visit("admin:mastery_app_import_add")
    if score is not None:
        (path := tmp_path / "marks.csv").write_text(f"learner,item,score\nann,q1,1\nbob,q1,{score}\n")
        page.set_input_files("#id_file", path)
        page.fill("#id_new_course", "alg")
    submit(page, "Check the file")
    assert shown in page.inner_text("body")
    assert in_the_admin(page) == []
