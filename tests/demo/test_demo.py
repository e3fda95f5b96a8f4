"""The real demo site in processes of its own, used through a browser."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from demo.content import TOPICS
from tests.support import servers
from tests.support.accessibility import violations
from tests.support.site import ROOT, Site

pytestmark = pytest.mark.standalone

PATIENCE = 60_000


class Demo(Site):
    def __init__(self, database):
        super().__init__({}, DJANGO_SETTINGS_MODULE="demo.settings", DEMO_DATABASE=str(database))
        self.database = database

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.database, timeout=30, isolation_level=None)) as connection:
            return connection.execute(query, values).fetchall()


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    demo = Demo(tmp_path_factory.mktemp("demo") / "demo.sqlite3")
    demo.manage("demo_setup")
    return demo


@pytest.fixture
def demo(seeded, tmp_path):
    """A running copy."""
    copy, port = Demo(shutil.copy(seeded.database, tmp_path)), servers.free_port()
    copy.url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
    with servers.running(command, lambda _log: servers.listens(port), env=copy.environment, cwd=ROOT):
        yield copy


def sees(locator, text):
    expect(locator).to_contain_text(text, timeout=PATIENCE)


def enter(page, demo, name):
    page.context.clear_cookies()
    page.goto(demo.url)
    with page.expect_navigation():
        page.get_by_role("button", name=f"Enter as {name}").click()


def give_answer(page, demo, *, right=True):
    """By keyboard. It returns once the live bar has been fetched again."""
    text = page.locator("#exercise legend").inner_text()
    number = page.locator("#exercise form").get_attribute("action").split("/")[2]
    [(key, choices)] = demo.rows("SELECT answer, choices FROM demo_question WHERE id = ?", number)
    given = key if right else next(choice for choice in json.loads(choices) if choice != key)
    page.get_by_role("radio", name=given, exact=True).press("Space")
    with page.expect_response("**/bars/*"):
        page.get_by_role("button", name="Check my answer").press("Enter")
    sees(page.locator("#feedback"), "Correct!" if right else text)


def test_setting_up_again_changes_nothing_even_past_an_unreadable_attempt(seeded, tmp_path):
    seeded = Demo(shutil.copy(seeded.database, tmp_path))
    seeded.rows("UPDATE demo_attempt SET shown_at = '2999-01-01' WHERE id = 1")  # after its answer
    count = "SELECT (SELECT COUNT(*) FROM demo_attempt), (SELECT COUNT(*) FROM mastery_app_answer)"
    before = seeded.rows(count)
    done = seeded.run("manage.py", "demo_setup")
    assert ("instructor" in done.stdout, "Row 1: " in done.stderr) == (True, True)
    assert seeded.rows(count) == before
    evidence = {row["component"]: row["evidence"] for row in seeded.export("advice", "fractions")}
    assert evidence["times-tables"] == "supported"


def test_a_learner_masters_an_admin_changes_the_threshold_and_an_instructor_reads_the_report(demo, page):
    enter(page, demo, "learner")
    page.get_by_role("link", name="Practise fractions as decimals").click()
    page.wait_for_load_state()
    page.evaluate("window.isSamePage = true")
    bar = page.locator("#progress")
    give_answer(page, demo, right=False)
    for left in range(7, 0, -1):
        sees(bar, f"{left} more correct answer")
        filled = int(bar.get_by_role("progressbar", name="Fractions as decimals").get_attribute("value"))
        assert filled == int(100 * (1 - 0.7 ** (7 - left)) / 0.9)
        give_answer(page, demo)
    sees(bar, "Mastered on")
    sees(bar, "Well done!")
    assert page.evaluate("window.isSamePage")

    enter(page, demo, "admin")
    page.get_by_role("link", name="Components", exact=True).click()
    page.get_by_role("row", name="Fractions as decimals").get_by_role(
        "link", name="A running average"
    ).click()
    page.get_by_label("Threshold", exact=True).locator("visible=true").fill("0.95")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Apply").click()
    sees(page.get_by_role("row", name="Fractions as decimals"), "95%, after at least 9 answers")

    enter(page, demo, "instructor")
    page.get_by_role("link", name="Fractions and percentages").first.click()
    [decimals] = (topic for topic in TOPICS if topic.slug == "decimals")
    with_wrong_key, *_ = decimals.questions()[-1]
    for finding in (with_wrong_key, "learners with Adding fractions", "Hard, but improving"):
        sees(page.get_by_role("main"), finding)
    page.get_by_role("link", name="Thresholds", exact=True).click()
    page.get_by_role("link", name="Graphs and simple rules").click()
    page.locator(".mastery-chart__plot[style] canvas").focus()
    sees(page.locator(".mastery-chart__tip"), "Effort")
    sees(page.get_by_role("row", name="Fractions as decimals").last, "95%, after at least 9 answers")

    enter(page, demo, "learner")
    page.get_by_role("link", name="Why? Fractions as decimals").click()
    sees(page.get_by_role("main"), "under an earlier rule")
    sees(page.get_by_role("main"), "A running average of 95%, after at least 9 answers")


def test_the_teacher_of_a_class_of_25_sets_a_target_and_the_bars_change(demo, page):
    def bars():
        enter(page, demo, "learner")
        page.goto(f"{demo.url}/mastery/me/geometry-now/")
        names = "Naming angles", "Perimeter"
        return [int(page.get_by_role("progressbar", name=name).get_attribute("value")) for name in names]

    angles, perimeter = bars()
    assert angles == int(100 * (1 - 0.7**5) / 0.9)  # all five were right, and the quiz has no more

    enter(page, demo, "instructor")
    page.get_by_role("link", name="Geometry, this term").first.click()
    sees(page.get_by_role("main"), "for 25 enrolled learners")
    sees(page.get_by_role("main"), "only 5 questions so far")
    page.get_by_role("link", name="Thresholds", exact=True).click()
    sees(page.locator("#target"), "from another in its family")
    sees(page.get_by_role("row", name="First proofs"), "Too hard for the target")
    page.get_by_role("link", name="80%").click()
    page.get_by_role("button", name="Preview a target of 80%").click()
    page.get_by_role("button", name="Apply").click()
    sees(page.locator("#target"), "This target is in force")
    assert violations(page) == []

    now = bars()
    assert (now[0], now[1] != perimeter) == (100, True)


def test_a_learner_follows_next_up_through_a_prerequisite_and_a_review_to_mastery(demo, page):
    first = page.locator(".mastery-next li").first

    def follow(says, answers):
        sees(first, says)
        with page.expect_navigation():
            first.get_by_role("link").press("Enter")
        for _ in range(answers):
            give_answer(page, demo)

    enter(page, demo, "learner")
    page.get_by_role("link", name="My progress").click()
    sees(first, "Equivalent fractions")
    follow("“Adding fractions” builds on this", 3)
    follow("A short review", 0)
    sees(page.locator("#progress"), "Review due")
    mastered_on = page.locator("#progress .mastery-bar-status").inner_text().partition(" Why?")[0]
    give_answer(page, demo, right=False)
    sees(page.locator("#progress"), "Review due")
    give_answer(page, demo)
    sees(page.locator("#progress"), f"{mastered_on} Next review:")
    follow("3 more correct answers in a row to master this", 3)
    sees(page.locator("#progress"), "Mastered on")
    sees(page.locator(".mastery-next"), "Multiplying fractions")

    page.set_viewport_size({"width": 375, "height": 800})
    ours = "/mastery/me/", "/mastery/me/fractions/why/simplifying/"
    for path in ("/", "/topics/multiplying/", "/topics/percentages/", "/login/", *ours):
        page.goto(demo.url + path)
        assert (path == "/topics/percentages/") == ("This topic opens once" in page.content())
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_no_mishap_in_the_middle_of_a_question_is_a_dead_end(demo, page):
    def send():
        page.get_by_role("radio").first.check()
        page.get_by_role("button", name="Check my answer").click()

    def attempts():
        return demo.rows("SELECT COUNT(*) FROM demo_attempt")[0][0]

    enter(page, demo, "learner")
    page.goto(topic := f"{demo.url}/topics/decimals/")
    before, main = attempts(), page.get_by_role("main")

    page.context.set_offline(True)
    send()
    sees(page.locator("#feedback"), "could not be sent")
    expect(page.get_by_role("radio").first).to_be_checked()
    page.context.set_offline(False)
    give_answer(page, demo)

    for cookies in ({"name": "sessionid"}, {}):  # without the second, the form's token is refused too
        page.context.clear_cookies(**cookies)
        send()
        sees(main, "that answer was not saved")
        with page.expect_navigation():
            page.get_by_role("button", name="Enter as learner").click()
        assert page.url == topic
    assert attempts() == before + 1

    action = page.locator("#exercise form").get_attribute("action")
    assert page.request.get(demo.url + action).url == topic
    item = f"question-{action.split('/')[2]}"
    demo.python(f"api.void_item(course='fractions', item={item!r}, reason='Unclear')")
    page.reload()
    assert page.locator("#exercise form").get_attribute("action") != action

    demo.python('api.set_prerequisites(course="fractions", component="decimals", requires=["adding"])')
    send()
    sees(main, "Your answer was saved, but this topic has been locked")
    sees(main, "Adding fractions")
    assert attempts() == before + 2
