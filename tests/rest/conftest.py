import pytest
from django.test import Client
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Token
from mastery_app.rest.protocol import Throttle


class Caller:
    """Calls the API by a route's name, as a server with a token does."""

    def __init__(self, user):
        self.user = user
        headers = {"Authorization": f"Bearer {Token.issue(user)}"} if user else {}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def __call__(self, method, name, body=None, query=None, **keys):
        url = reverse(name if ":" in name else f"mastery_app:v1:{name}", kwargs=keys)
        send = getattr(self.client, method)
        if method == "get":
            return send(url, query)
        return send(url, body, content_type="application/json")

    def ok(self, *arguments, **keys):
        response = self(*arguments, **keys)
        assert response.status_code == 200, response.content
        return response.json()


@pytest.fixture
def caller(make_user):
    """`caller("ann", "record_answers")` is a new user with those permissions. With no name, nobody."""
    Throttle.counts.clear()

    def make(name=None, *permissions, **fields):
        return Caller(name and make_user(name, permissions=permissions, **fields))

    return make


@pytest.fixture
def server(caller):
    return caller("server", "record_answers", "view_progress")


@pytest.fixture
def admin(caller):
    return caller("admin", is_superuser=True)


@pytest.fixture
def ann(caller):
    """Two correct answers on "sums" in the course "alg", where three in a row are mastery."""
    ann = caller("ann")
    api.set_rule(course="alg", criterion="ncc", threshold=3)
    for item in ("q1", "q2"):
        api.record_answer(user=ann.user, course="alg", item=item, score=1, components=["sums"], key=item)
    return ann
