"""The adapters and receivers in docs/integrating.md work as they stand."""

from django.dispatch import Signal

from mastery_app import api
from mastery_app.signals import mastery_achieved
from tests.support import manual
from tests.support.lms.models import Attempt
from tests.support.stored import attempts, counted


def test_the_three_ways_in_and_the_way_out(connect, ann, monkeypatch):
    badges, question_scored = [], Signal()
    manual.provide(monkeypatch, "myapp.models", Attempt=Attempt)
    manual.provide(monkeypatch, "myapp.signals", question_scored=question_scored)
    manual.provide(monkeypatch, "myapp.rewards", award_badge=lambda *badge: badges.append(badge))
    modules = {name: manual.load(f"myapp/{name}.py") for name in ("mastery", "scores", "grading", "badges")}
    api.set_rule(criterion="ncc", threshold=2)

    Attempt.objects.create(user=ann, question="q1", points=1, out_of=2)
    question_scored.send(None, user=ann, question="q2", correct=True)
    modules["grading"].tell_mastery(ann, "q3", 1)
    mastery_achieved.disconnect(modules["badges"].reward)

    assert (counted(ann), badges) == ([("q1", 0.5), ("q2", 1), ("q3", 1)], [(ann.pk, "alg/sums")])
    assert attempts(ann) == 2
    api.set_item(course="alg", item="q1", components=["sums"])
    assert attempts(ann) == 3
