"""A term from its first answer to the next term, in a real browser and without the admin."""

import csv

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from mastery_app import api, signals
from mastery_app.models import Learner
from tests.topics.reading import tags, tree

QUESTIONS = {
    **{f"a{n}": f"Add 1/{n} and 1/{n + 1}" for n in range(2, 11)},
    **{f"h{n}": f"What is half of 1/{n}?" for n in range(2, 11)},
    **{f"p{n}": f"What is {n}% of 200?" for n in range(2, 11)},
}
# The first letters of the questions that each learner gets right
KNOWS = {"ann": "ahp", "bob": "ah", "cy": "p"}


@pytest.mark.standalone
def test_a_teacher_runs_a_term(page, live_server, sign_in, make_user):
    for name, known in KNOWS.items():
        user = make_user(name)
        for item, text in QUESTIONS.items():
            answer = {"item": item, "item_name": text, "score": int(item[0] in known)}
            signals.answer_graded.send(None, user=user, course="spring", course_name="Algebra", **answer)
    teacher = make_user("teacher")
    assert not teacher.is_staff
    api.add_instructor(user=teacher, course="spring", may_change_rules=True)
    api.void_item(course="spring", item="p10", reason="It has two answers")
    sign_in(teacher)

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(live_server.url + reverse("mastery_app:course_report", args=["spring"]))
    follow("Topics")
    expect(page.get_by_text("26 questions have no topic")).to_be_visible()
    follow("Give them topics")
    page.get_by_label("Add 1/2 and 1/3").check()
    page.get_by_label("Add 1/10 and 1/11").click(modifiers=["Shift"])
    for topic, search, gained in (("Adding", None, 2), ("Halving", "half", 2), ("Percentages", "200", 2)):
        if search:
            page.get_by_label("Search the questions").fill(search)
            press("Search")
            page.get_by_label("All 9 questions found").check()
        page.get_by_label("A new topic").fill(topic)
        press("Preview")
        expect(page.get_by_role("heading", name="Change the topics of 9 questions?")).to_be_visible()
        expect(page.locator(".mastery-stats dd").first).to_have_text(str(gained))
        press("Apply")

    follow("List of topics")
    for topic in ("Adding", "Halving"):
        page.get_by_role("checkbox", name=topic).check()
    page.get_by_label("A new group").fill("Fractions")
    press("Put in the group")
    expect(page.get_by_text("Group of 2 topics")).to_be_visible()

    follow("Grades")
    follow("Choose what counts")
    for topic, weight in (("Adding", "1"), ("Halving", "2"), ("Percentages", "1")):
        page.get_by_label(topic, exact=True).fill(weight)
    press("Save the weights")
    with page.expect_download() as download:
        follow("Download for Moodle")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    grades = {name: float(row["Mastery"]) for row in rows for name in KNOWS.keys() & row.values()}
    assert grades == {"ann": 100, "bob": 75, "cy": 25}

    follow("Next term")
    page.get_by_label("Name of the new course").fill("Algebra, autumn")
    page.get_by_label("Key of the new course").fill("autumn")
    press("Copy to a new term")
    expect(page.get_by_role("heading", name="Algebra, autumn")).to_be_visible()
    follow("Topics")
    expect(page.get_by_text("Group of 2 topics")).to_be_visible()
    assert tree("autumn") == ["fractions", "fractions/adding", "fractions/halving", "percentages"]
    assert tags("autumn") == tags("spring")
    assert [item.key for item in api.get_items(course="autumn") if item.voided] == ["p10"]
    assert api.get_grading(course="autumn") == {"adding": 1, "halving": 2, "percentages": 1}
    assert not Learner.objects.filter(course__key="autumn").exists()
