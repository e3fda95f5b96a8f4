"""The curves, fits and advice that the nightly job stores."""

import numpy as np
import pytest

from mastery_app import api
from mastery_app.core import forecast
from mastery_app.core.criteria import Criterion
from mastery_app.models import Course
from mastery_app.nightly import reports
from mastery_app.rules import backends
from tests.support.commands import export, printed, simulate_class

pytestmark = pytest.mark.django_db


def nightly(course):
    printed("mastery_nightly", "--course", course)
    return {table: export(table, course) for table in ("effort-score", "advice", "models")}


def test_a_night_gives_curves_fits_and_advice():
    api.set_rule(course="alg", component="empty", criterion="ncc", threshold=30)
    api.set_rule(course="alg", component="L5", criterion="ema", threshold=0.91)
    simulate_class("alg", "B3", "L5")
    tables = nightly("alg")

    own = next(row for row in tables["effort-score"] if (row["component"], row["threshold"]) == ("L5", 0.91))
    assert own["learners"] == 120
    assert own["effort_low"] < own["effort"] < own["effort_high"]
    assert own["effort"] < own["effort_corrected"]  # the slowest learners need more than their 20 answers
    assert {row["learners"] for row in tables["effort-score"] if row["component"] == "empty"} == {0}

    advice = {row["component"]: row for row in tables["advice"]}
    assert advice.keys() == {"empty", "L5", "B3"}
    assert (advice["B3"]["evidence"], advice["B3"]["criterion"]) == ("supported", "ema")
    assert "fewer questions per learner" in advice["B3"]["explanation"]
    assert (advice["empty"]["evidence"], advice["empty"]["params"]) == ("insufficient", {"alpha": 0.7})

    assert len(tables["models"]) == 8
    used = {(row["component"], row["model"]) for row in tables["models"] if row["corrects_curve"]}
    assert used == {("B3", "bkt"), ("L5", "logistic")}


def test_fitted_parameters_make_valid_rules():
    simulate_class("alg", "B2")
    nightly("alg")
    (fits,) = reports.require(Course.objects.get()).all("models").values()
    adoptable = [model for model in fits["models"] if model["criterion"]]
    assert [model["criterion"] for model in adoptable] == ["bkt", "pfa", "elo"]
    assert set(adoptable[2]["difficulties"]) == {f"B2-{number}" for number in range(1, 21)}
    for model in adoptable:
        api.set_rule(course="alg", **{key: model.get(key) for key in ("criterion", "params", "difficulties")})
        assert nightly("alg")["advice"][0]["current_questions"] > 1


def test_the_same_answers_give_the_same_results_under_other_ids(settings):
    rng = np.random.default_rng(0)
    rows = {
        (learner, topic): [
            (f"{topic}{item}", float(rng.random() < 0.4 + 0.07 * step))
            for step, item in enumerate(rng.permutation(6))
        ]
        for learner in range(12)
        for topic in "ab"
    }
    results = []
    for course, order in (("one", list(rows)), ("two", list(rows)[::-1])):
        for learner, topic in order:
            for item, score in rows[learner, topic]:
                api.record_answer(
                    learner=str(learner), course=course, item=item, score=score, components=[topic]
                )
        results.append(
            {
                name: sorted(table, key=lambda row: row["component"] or "")
                for name, table in nightly(course).items()
            }
        )
        settings.MASTERY = {**getattr(settings, "MASTERY", {}), "ANSWERS_PER_PART": 80}
    assert results[0]["models"]
    assert results[0] == results[1]


def test_small_components_are_pooled():
    simulate_class(
        "alg", *(f"topic{number}=B1" for number in range(8)), learners=60, options=["--dropout", 0.25]
    )
    simulate_class("alg", "large=B1", learners=200)
    *alone, large, together = nightly("alg")["advice"]
    assert {row["evidence"] for row in alone} == {"insufficient"}
    assert (large["evidence"], together["evidence"], together["component"]) == (
        "supported",
        "supported",
        None,
    )
    assert together["pooled_over"] == [f"topic{number}" for number in range(8)]


def test_pooling_counts_each_learner_once():
    simulate_class("alg", *(f"topic{number}=B1" for number in range(8)), learners=12)
    together = nightly("alg")["advice"][-1]
    assert (together["component"], together["evidence"], together["learners_needed"]) == (
        None,
        "insufficient",
        18,
    )


def test_a_changed_setting_changes_the_next_report(settings):
    simulate_class("alg", "B3")
    assert nightly("alg")["advice"][0]["offered_run_length"] == 4
    settings.MASTERY = {**getattr(settings, "MASTERY", {}), "FEWEST_ANSWERS": 6, "FIT_FORGETTING": True}
    tables = nightly("alg")
    assert tables["advice"][0]["offered_run_length"] >= 6
    assert "bkt_forgetting" in {row["model"] for row in tables["models"]}


class RealAnswersOnly(Criterion):
    name = label = "picky"

    def step(self, state, value, difficulty):
        if len(value) % forecast.SMALL_LEARNERS == 0:  # only a simulation has such round numbers
            raise RuntimeError("too many")
        return np.maximum(state, value)

    def describe(self, threshold):
        return "One right answer."


def test_a_criterion_that_fails_in_simulation_stops_no_other_component(settings):
    settings.MASTERY = {**getattr(settings, "MASTERY", {}), "CRITERIA": [f"{__name__}.RealAnswersOnly"]}
    assert "picky" in backends.criteria()
    api.set_rule(course="alg", component="B1", criterion="picky")
    simulate_class("alg", "B1", "B3")
    assert [row["component"] for row in nightly("alg")["advice"]] == ["B3"]
    (failure,) = reports.require(Course.objects.get()).all("failure").values()
    assert "too many" in failure


def test_a_criterion_that_fails_in_pooling_does_not_stop_the_report(settings, caplog):
    settings.MASTERY = {**getattr(settings, "MASTERY", {}), "CRITERIA": [f"{__name__}.RealAnswersOnly"]}
    api.set_rule(course="alg", criterion="picky")
    simulate_class(
        "alg",
        *(f"topic{number}=bkt:init=0.99,slip=0.01" for number in range(60)),
        learners=60,
        options=["--dropout", 0.6],
    )
    listed = [row["component"] for row in nightly("alg")["advice"]]
    assert listed
    assert None not in listed
    assert "Pooling the small components" in caplog.text
