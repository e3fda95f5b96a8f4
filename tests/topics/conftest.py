import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Component, Course, Item
from mastery_app.progress import verify


@pytest.fixture
def course(db):
    """Two in a row are mastery. Ann has q1 to q4 right, Bob only q1 and q3. No question has a topic."""
    api.set_rule(course="alg", criterion="ncc", threshold=2)
    for learner, scores in (("ann", "1111"), ("bob", "1010")):
        for number, score in enumerate(scores, 1):
            api.record_answer(learner=learner, course="alg", item=f"q{number}", score=int(score))
    yield (found := Course.objects.get(key="alg"))
    assert not verify.verify(found)


@pytest.fixture
def tagged(course):
    api.tag_items(course="alg", items=["q1", "q2"], components=["adding"])
    api.tag_items(course="alg", items=["q3", "q4"], components=["halving"])
    return course


class Teacher:
    """Sends the forms of the set-up pages as a browser would."""

    def __init__(self, client):
        self.client = client

    def open(self, name, query="", **keys):
        self.url = reverse(f"mastery_app:{name}", kwargs={"course": "alg", **keys}) + query
        return self._read(self.client.get(self.url))

    def send(self, **values):
        """Questions and topics are named by key."""
        models = {"items": Item} | dict.fromkeys(("topics", "components", "into", "up", "down"), Component)
        for name in models.keys() & values.keys():
            values[name] = [models[name].objects.get(course__key="alg", key=key).pk for key in values[name]]
        return self._read(self.client.post(self.url, values, follow=True))

    def go_on(self, **values):
        """With the hidden fields of the step that is shown."""
        hidden = {field["name"]: field["value"] for field in self.page.select(".mastery-form [type=hidden]")}
        return self._read(self.client.post(self.url, hidden | values, follow=True))

    def _read(self, response):
        assert response.status_code == 200
        self.page = BeautifulSoup(response.text, "html.parser")
        return " ".join(self.page.get_text(" ").split())

    def ticks(self, name):
        return [box.has_attr("checked") for box in self.page.select(f"[type=checkbox][name={name}]")]

    def rows(self):
        return [" ".join(row.get_text(" ").split()) for row in self.page.select("tbody tr")]


@pytest.fixture
def teacher(make_user, client_for):
    api.add_instructor(user=(user := make_user("teacher")), course="alg", may_change_rules=True)
    return Teacher(client_for(user))
