from datetime import timedelta
from itertools import count

import pytest
from bs4 import BeautifulSoup
from django.template import RequestContext, Template
from django.utils import timezone

from mastery_app import api


def text_of(html):
    return " ".join(BeautifulSoup(html, "html.parser").get_text(" ").split())


class QuizHost(api.Host):
    """Hides the component "secret", as during a quiz."""

    def hidden_components(self, user, course, keys):
        return {"secret"} & set(keys)

    def practice_url(self, course, component):
        return f"/practise/{len(component)}/"

    def item_url(self, course, item):
        return f"/questions/{item}/"

    def response_url(self, course, answer):
        return f"/responses/{answer.key}/"


@pytest.fixture
def quiz_host(settings):
    settings.MASTERY = {"HOST": f"{__name__}.QuizHost"}


@pytest.fixture
def user(make_user):
    return make_user("learner")


@pytest.fixture
def answer(user):
    """`answer("a", "1101")` gives four answers to new questions, a second apart, `days` ago."""
    numbers, now = count(), timezone.now() - timedelta(hours=1)

    def give(component, scores, *, days=0, **more):
        keys = []
        for score in scores:
            keys.append(f"q{(number := next(numbers))}")
            at = now - timedelta(days=days, seconds=-number)
            given = {"user": user, "course": "alg", "item": keys[-1], "key": keys[-1], "at": at} | more
            api.record_answer(components=[component], score=float(score), **given)
        return keys

    return give


@pytest.fixture
def render(rf, user):
    def as_html(source, viewer=user, **context):
        request = rf.get("/")
        request.user = viewer
        return Template("{% load mastery %}" + source).render(RequestContext(request, context))

    return as_html


@pytest.fixture
def three_in_a_row(db):
    api.set_rule(course="alg", criterion="ncc", threshold=3)
