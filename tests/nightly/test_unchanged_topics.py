"""A topic whose answers, rule and settings are as they were keeps its curve, fits and advice."""

from unittest import mock

import pytest

from mastery_app import api
from mastery_app.models import Answer, Course, Item, Report, Section
from mastery_app.nightly import curves, runner
from mastery_app.storage import locks
from tests.support.commands import simulate_class

TOPICS = ["B1", "B3", "L4"]


@pytest.fixture
def course(db):
    simulate_class("alg", *TOPICS, learners=12)
    runner.run(course := Course.objects.get())
    return course


def night(course):
    """The topics that were studied, and the figures."""
    locks.lock_course(course)
    original = curves.CurveAnalysis._figures
    with mock.patch.object(curves.CurveAnalysis, "_figures", autospec=True, side_effect=original) as studying:
        report = runner.run(course)
    assert report.status == "published"
    sections = Section.objects.filter(result__reports=report, result__step="components")
    studied = [call.args[1].key for call in studying.call_args_list]
    return studied, {(section.name, section.key): section.data for section in sections}


def first_item(topic):
    return Item.objects.filter(tags__component__key=topic).earliest("pk")


def test_a_later_night_studies_one_topic_and_finds_what_a_first_night_does(course):
    api.record_answer(learner="new", course="alg", item=first_item("B3").key, score=1)
    studied, figures = night(course)
    assert studied == ["B3"]
    Report.objects.all().delete()
    assert night(course) == (TOPICS, figures)


def test_whatever_the_figures_follow_from_has_them_worked_out_again(course, settings):
    assert night(course)[0] == []
    Answer.objects.filter(item=first_item("B1")).update(score=0.5)
    Item.objects.filter(pk=first_item("L4").pk).update(key=first_item("L4").key + " renamed")
    assert night(course)[0] == ["B1", "L4"]
    api.set_rule(course="alg", component="B3", criterion="ncc", threshold=3)
    assert night(course)[0] == ["B3"]
    settings.MASTERY = {"ANSWER_PRICE": 0.01}
    assert sorted(night(course)[0]) == TOPICS
    Report.outdate(course)
    assert sorted(night(course)[0]) == TOPICS
