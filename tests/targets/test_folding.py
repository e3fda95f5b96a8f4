"""Topics whose rules differ in their fit alone are folded together, each by its own fit."""

import random
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from mastery_app import api, progress
from mastery_app.models import Component
from mastery_app.progress import replay
from tests.support import plain

START = datetime(2025, 3, 30, tzinfo=UTC)
QUESTIONS = {"ann": 2, "bob": 6, "cy": 12, "dee": 21, "eve": 23}  # on each topic
# Each of the last four is unlike the first three in one way.
RULES = {
    "first": {},
    "harder": {"params": plain.CALIBRATED | {"ease_6": -0.6, "ease_12": -0.9}},
    "steadier": {"params": plain.CALIBRATED | {"steady": 1.4, "full_value": 1}},
    "stricter": {"threshold": 0.82},
    "longer": {"params": plain.CALIBRATED | {f"ease_{answers}": -4 for answers in (1, 3, 6, 12, 24)}},
    "patient": {"retry_interval": 0},
    "helped": {"values": {"hint_penalty": {}}},
}


def rule(topic):
    return {"criterion": "calibrated", "params": plain.CALIBRATED, "threshold": 0.8} | RULES[topic]


@pytest.fixture
def counted(db):
    """Each learner's scores on each topic. Every third question is tried twice at once."""
    chance, found = random.Random(1), {}
    for topic in RULES:
        api.set_rule(course="alg", component=topic, **rule(topic))
    for learner, topic in product(QUESTIONS, RULES):
        scores = found[learner, topic] = []
        for number in range(QUESTIONS[learner]):
            for again in range(1 + (number % 3 == 0)):
                score = float(chance.random() < 0.65)
                api.record_answer(
                    course="alg",
                    learner=learner,
                    item=f"{topic}{number}",
                    components=[topic],
                    score=score,
                    hints=0 if topic != "helped" else number % 2,
                    at=START + timedelta(minutes=number, seconds=again),
                )
                if not again or topic == "patient":
                    scores.append(score)
    return found


def test_each_topic_is_judged_by_its_own_rule_today_and_before_a_change(counted):
    topics = list(Component.objects.all())
    live = progress.stored(topics, None)
    replay.replay(topics)
    assert all(row.matches(live[pair]) for pair, row in progress.stored(topics, None).items())

    before = {
        (who, topic): api.get_progress(course="alg", learner=who, component=topic) for who, topic in counted
    }
    for (learner, topic), scores in counted.items():
        if topic != "helped":
            estimates = plain.estimates("calibrated", rule(topic)["params"], scores)
            assert before[learner, topic].estimate == pytest.approx(estimates[-1])
            assert before[learner, topic].mastered == (max(estimates) >= rule(topic)["threshold"])
    assert {each.mastered for each in before.values()} == {True, False}

    api.set_target(course="alg", accuracy=0.99)
    for (learner, topic), earned in before.items():
        kept = api.get_progress(course="alg", learner=learner, component=topic)
        assert (kept.mastered, kept.mastered_at) == (earned.mastered, earned.mastered_at)
