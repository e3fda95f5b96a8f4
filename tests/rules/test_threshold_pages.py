import random

import pytest
from django.urls import reverse
from scipy.stats import spearmanr

from mastery_app import api
from mastery_app.advice import comparisons, offers
from mastery_app.models import Answer, Component, Course
from mastery_app.nightly import reports
from tests.support import plain


def test_pages_open_without_answers_or_a_report(db, admin_client):
    api.set_course(course="a/b", name="Empty")
    for _ in range(2):
        for name in ("thresholds", "rule_details", "compare", "change_rule"):
            assert admin_client.get(reverse(f"mastery_app:{name}", args=["a/b"])).status_code == 200
        api.set_component(course="a/b", component="x/y")
    page = admin_client.get(reverse("mastery_app:component_thresholds", args=["a/b", "x/y"]))
    assert "Nobody has answered yet" in page.text


def test_advice_leads_until_the_rule_changes_and_names_stay_text(simulated, admin_client):
    def needing_a_look():
        found = offers.needing_a_look(simulated.components.all(), reports.require(simulated))
        return {concern.component.key: concern.reason for concern in found}

    api.set_component(course="c", component="fractions", name="<b>x</b>")
    for address in (
        reverse("mastery_app:rule_details", args=["c"]),
        reverse("mastery_app:rule_details", args=["c"]) + "?curve=corrected",
        reverse("mastery_app:component_thresholds", args=["c", "fractions"]),
    ):
        page = admin_client.get(address, headers={"Accept-Language": "de"}).text
        assert ("fewer questions per learner" in page, "<canvas" in page, "<b>x" in page) == (
            True,
            True,
            False,
        )
    assert "point to a better rule" in needing_a_look()["fractions"]
    api.set_rule(course="c", component="fractions", criterion="ema", retry_interval=0)
    assert "fractions" not in needing_a_look()
    assert "Under its earlier rule" in admin_client.get(reverse("mastery_app:rule_details", args=["c"])).text
    api.set_rule(course="c", component="angles", criterion="m_of_n", threshold=9)
    assert "Nobody can reach" in needing_a_look()["angles"]


def test_agreement_equals_a_plain_calculation(answer):
    chance, sequences = random.Random(1), []
    for n in range(24):
        sequences.append([int(chance.random() < 0.7) for _ in range(chance.randint(1, 9))])
        answer(f"l{n // 2}", sequences[-1], "xy"[n % 2])
    rules = [("ncc", {}, 3), ("ema", {"alpha": 0.5}, 0.7)]
    estimates = [[plain.estimates(name, params, s) for s in sequences] for name, params, _ in rules]
    moments = [
        [next((n for n, value in enumerate(each) if value >= rule[2]), None) for each in found]
        for found, rule in zip(estimates, rules, strict=True)
    ]
    both = [pair for pair in zip(*moments, strict=True) if None not in pair]
    either = sum(pair != (None, None) for pair in zip(*moments, strict=True))

    comparison = comparisons.Comparison(list(Component.objects.all()), reports.sections_of(None))
    specs = [{"criterion": name, "params": params, "threshold": at} for name, params, at in rules]
    sides, missing = comparison.sides(["bkt"], specs)
    [(_, _, agreement)] = comparisons.pairs(sides)
    assert agreement.jaccard == len(both) / either < 1
    assert agreement.moments == pytest.approx(spearmanr(both).statistic)
    assert agreement.estimates == pytest.approx(
        spearmanr(*([e[-1] for e in found] for found in estimates)).statistic
    )
    point = [sides[0].point[name] for name in ("reached", "scored", "effort", "score")]
    assert point == pytest.approx(plain.effort_and_score(sequences, *rules[0]))
    assert missing == ["Fitted: Bayesian knowledge tracing"]


def test_the_four_way_comparison_shows_what_speed_changes(simulated, admin_client):
    def correlations():
        components = list(Course.objects.get().components.all())
        four = comparisons.Comparison(components, reports.require(simulated)).four_ways()
        return {(one, other): found.estimates for one, other, found in comparisons.pairs(four)}

    Answer.objects.update(response_time=None)
    untimed = correlations()
    assert list(untimed) == [("EMA", "M")]
    Answer.objects.update(response_time=8)
    assert correlations()["EMA", "EMA+T"] == pytest.approx(1, abs=1e-4)  # the same speed reorders nobody
    assert correlations()["M", "M+T"] > 0.5
    Answer.objects.filter(learner__in=list(simulated.learners.all()[:40])).update(response_time=15)
    timed = correlations()
    assert (len(timed), timed["EMA", "M"]) == (6, untimed["EMA", "M"])
    assert timed["EMA", "EMA+T"] < 0.9

    address = reverse("mastery_app:compare", args=["c"])
    assert "EMA+T · M+T" in admin_client.get(address).text
    assert "from 2 to 8" in admin_client.get(address, {"rule": "current"}).text
    assert (
        "below 1" in admin_client.get(address, {"criterion": ["ema", "elo"], "criterion.ema.alpha": 200}).text
    )
