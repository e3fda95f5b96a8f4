"""The one question, the promise, and what stays behind the link."""

from collections import defaultdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.advice import adoption, offers
from mastery_app.core import advice_words, guessing
from mastery_app.models import Answer, Component, Progress
from mastery_app.progress import log
from mastery_app.rules import backends
from tests.instructors.classes import answer, night, read, simulated, url, words
from tests.rules.pages import apply
from tests.support import plain
from tests.support.commands import export, simulate_class
from tests.targets.conftest import EASY, MIDDLING


def row(page, name):
    return page.find("a", string=name).find_parent("tr")


def test_todays_figures_equal_a_plain_count(course, client):
    sequences = defaultdict(list)
    for learner, component, score in Answer.objects.order_by("at").values_list(
        "learner", "item__components", "score"
    ):
        sequences[component, learner].append(score)
    reached, _scored, effort, score = plain.effort_and_score(
        list(sequences.values()), "ema", {"alpha": 0.7}, 0.9
    )
    page = read(client, url("thresholds", "c"))
    today = page.select(".mastery-side")[1].get_text(" ", strip=True)
    assert f"it takes {effort:.1f} Reach it {reached} of 75 Right afterwards {score:.0%}" in today
    assert f"given after mastery, {score:.0%} were right (likely between" in words(
        page.select_one("#promise")
    )


def test_moving_the_target_shows_what_applying_it_does(course, client):
    reached = []
    for label, accuracy in (("80%", 0.8), ("95%", 0.95)):
        link = read(client, url("thresholds", "c")).find("a", string=label)["href"]
        page = read(client, url("thresholds", "c") + link)
        api.set_target(course="c", accuracy=accuracy, keep_earned=False)
        mastered = Progress.objects.filter(mastered=True)
        reached.append(mastered.count())
        assert f"{reached[-1]} of 75" in words(page.select_one(".mastery-side--chosen"))
        own = mastered.filter(component__key="component1").count()
        assert f"{own} of 25 reach it" in words(row(page, "component1").select("td")[0])
        # Today's figures follow at once, without a night.
        assert f"{reached[-1]} of 75" in words(
            read(client, url("thresholds", "c")).select(".mastery-side")[1]
        )
    assert reached[0] > reached[1]


def test_a_large_course_is_never_read_for_the_page(course, client, monkeypatch):
    monkeypatch.setattr(log, "MOST_ANSWERS_UNASKED", 100)
    api.set_rule(course="c", component="component0", criterion="ncc")
    with CaptureQueriesContext(connection) as queries:
        page = read(client, url("thresholds", "c"))
    assert not any("mastery_app_answer" in query["sql"] for query in queries)
    counted = ["reach it" in words(row(page, f"component{n}").select("td")[1]) for n in range(2)]
    assert (counted, page.select_one("#promise")) == ([False, True], None)


def test_the_queries_do_not_grow_with_the_topics(db, admin_client):
    def queries(key, topics):
        simulated([MIDDLING] * topics, learners=6, course=key)
        night(key)
        api.set_target(course=key)
        with CaptureQueriesContext(connection) as captured:
            read(admin_client, url("thresholds", key))
        return len(captured)

    assert queries("few", 3) >= queries("many", 12)


def test_a_topic_too_hard_for_the_target_points_to_its_content(course, client):
    page = read(client, url("thresholds", "c"))
    flagged = [each for each in page.select("#topics tbody tr") if "Too hard for the target" in words(each)]
    assert flagged == [row(page, "component2")] == page.select("#topics tbody tr")[:1]
    assert flagged[0].find("a", href=url("component", "c", component="component2"))


def test_any_rule_that_falls_short_is_flagged(course, client):
    api.set_rule(course="c", criterion="ncc", threshold=1)
    page = read(client, url("thresholds", "c"))
    assert ["Falls short" in words(row(page, f"component{n}")) for n in (0, 2)] == [False, True]
    assert "That falls short of 85%" in words(page.select_one("#promise"))


def test_the_overview_names_a_target_that_was_missed(db, client):
    api.set_target(course="c", accuracy=0.8)
    for learner in range(6):
        answer(f"l{learner}", "x", "1" * api.get_rule(course="c").run_length + "01000", course="c")
    night("c")
    expected = "Of the 30 answers given after mastery, 20% were right, short of the target of 80%."
    assert expected in words(read(client, url("course_report", "c")))


@pytest.mark.parametrize(
    ("score", "questions", "is_offered"), [(0.5, 6, False), (0.9, 6, True), (0.7, 20, True)]
)
def test_a_lower_bar_is_never_advised_for_a_weak_topic(score, questions, is_offered):
    rule = {"criterion": "ema", "params": {"alpha": 0.7}, "reached": 1, "seen": 40}
    advice = {
        "evidence": "supported",
        "confidence": 0.99,
        "learners_needed": 0,
        "current": rule | {"threshold": 0.9, "questions": 14, "score": 0.55},
        "offered": rule | {"threshold": 0.7, "questions": questions, "score": score},
    }
    shown = offers.Words(advice)
    assert (shown.offers_another, shown.evidence == "supported") == (is_offered, is_offered)
    assert ("Change to" in advice_words.in_full(advice)) == is_offered


@pytest.fixture
def fitted(db):
    simulate_class("c", "fractions=B3")
    api.set_rule(course="c", criterion="ema", levels={"Half": 0.45}, retry_interval=5)
    night("c")
    return Component.objects.get()


def models_on_offer(client, page):
    link = page.find("a", string="Compare the models, and adopt one")
    comparison = read(client, link["href"])
    assert "Fitted: Bayesian knowledge tracing" in words(comparison)
    return [link["href"] for link in comparison.select("a[href*=adopt]")]


def test_every_model_on_offer_can_be_applied_and_keeps_the_levels(fitted, client):
    page = read(client, url("component_thresholds", "c", component="fractions"))
    links = models_on_offer(client, page)
    assert len(links) >= 2
    for link in links:
        assert apply(client, client.get(link), url("change_rule", "c")).status_code == 302
        rule = api.get_rule(course="c", component="fractions")
        assert (rule.criterion.name in link, rule.retry_interval) == (True, 5)
        assert rule.place(rule.levels["Half"]) == pytest.approx(0.5, abs=0.01)
        assert (rule.run_length >= 3, guessing.pass_chance(rule) < 0.26) == (True, True)
        api.undo_action(course="c", action=api.get_history(course="c")[0].id)
    assert {row["offered_criterion"] for row in export("advice", "c")} == {"ema"}


def test_a_model_is_not_offered_where_no_threshold_suits_it(db, admin_client):
    simulated([(-2.5, 0)], learners=80, course="c")
    night("c")
    page = read(admin_client, url("component_thresholds", "c", component="component0"))
    assert ("predicts best" in words(page), models_on_offer(admin_client, page)) == (True, [])


def test_the_comparison_opens_on_the_busiest_topic_of_a_large_course(course, client, monkeypatch):
    def subject(**query):
        page = read(client, url("compare", "c"), **query)
        return words(page.select_one(".mastery-card h2")), words(
            page.select_one("[name=component] [selected]")
        )

    for learner in range(30):
        answer(f"newcomer{learner}", "component1", "1101", course="c")
    whole = ("Compare rules", "All topics together")
    assert subject() == whole
    monkeypatch.setattr(log, "MOST_ANSWERS_UNASKED", 100)
    assert subject() == ("Compare rules: component1", "component1")
    assert subject(component="") == whole


def test_a_rule_is_adopted_from_the_comparison(fitted, client):
    def links(**query):
        page = read(client, url("compare", "c"), **query)
        return {
            words(link).removeprefix("Adopt ").strip("“”"): link["href"]
            for link in page.select(".mastery-adopt a")
        }

    found = links(component=fitted.pk, rule="bkt", criterion=["ncc", "canvas_latest"], **{"criterion.ncc": 4})
    assert list(found) == ["Fitted: Bayesian knowledge tracing", "Correct answers in a row"]
    apply(client, client.get(found["Correct answers in a row"]), url("change_rule", "c"))
    rule = api.get_rule(course="c", component="fractions")
    assert (rule.summary(), rule.levels, rule.retry_interval) == (
        "4 correct answers in a row",
        {"Half": 2},
        5,
    )

    [link] = links(rule="current", criterion="calibrated").values()
    apply(client, client.get(link), url("change_rule", "c"))
    assert api.get_rule(course="c", component="fractions").criterion.name == "calibrated"


def test_a_short_run_does_not_make_a_rule_usable():
    lax = backends.build_rule({"criterion": "ema", "params": {"alpha": 0.85}, "threshold": 0.3})
    assert (lax.run_length, adoption.is_usable(lax)) == (3, False)


def test_a_target_is_set_without_javascript(live_server, browser, make_user, client_for, settings):
    settings.DEBUG = True  # the live server does not find the hashed names of a manifest
    simulated([EASY, MIDDLING], learners=10, course="c")
    api.add_instructor(user=(user := make_user()), course="c", may_change_rules=True)
    name = settings.SESSION_COOKIE_NAME
    with browser.new_context(java_script_enabled=False) as context:
        context.add_cookies(
            [{"name": name, "value": client_for(user).cookies[name].value, "url": live_server.url}]
        )
        page = context.new_page()
        page.goto(live_server.url + url("thresholds", "c"))
        page.get_by_role("link", name="80%").click()
        page.get_by_role("button", name="Preview a target of 80%").click()
        page.get_by_role("button", name="Apply").click()
        page.get_by_text("This target is in force").wait_for()
    assert api.get_rule(course="c", component="component1").threshold == 0.8
