"""The demo's adaptive course, inside a bare frame in place of the demo site's."""

import re

import pytest

from course_metrics import api
from course_metrics.models import Recommendation
from demo.adaptive.content import FOLDER, UNITS
from demo.adaptive.seed import set_up
from mastery_app.models import Answer

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls("tests.tracking.site")]


@pytest.fixture
def client(settings, tmp_path, make_user, client_for):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/base.html").write_text("{% block content %}{% endblock %}")
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path, FOLDER / "templates"]}]
    set_up()
    return client_for(make_user())


def hand_in(client, unit, right=0, **more):
    """Returns the unit that the home page then offers."""
    answers = {q.key: q.choices[number >= right] for number, q in enumerate(UNITS[unit].questions)}
    assert client.post(f"/chess/{unit}/finish/", answers | more).status_code == 302
    return client.get("/chess/").context["step"].unit


def test_a_learner_is_placed_repeats_finishes_and_stays_finished(client):
    assert hand_in(client, "end") == "welcome"
    steps = [("welcome", 0), ("diagnostic", 7), ("tactics", 2), ("tactics", 3), ("endgames", 5), ("end", 0)]
    offered = [hand_in(client, *step) for step in steps]
    assert offered == ["diagnostic", "tactics", "tactics", "endgames", "end", None]
    assert [hand_in(client, unit) for unit in ("welcome", "tactics")] == [None, None]
    assert "You have finished the course" in client.get("/chess/").text
    assert "Choose an answer" in client.post("/chess/pieces/finish/").text


def test_a_double_click_on_hand_in_is_one_attempt(client):
    def opened():
        return re.search(r'name="attempt" value="([^"]+)"', client.get("/chess/tactics/finish/").text)[1]

    attempt, questions = opened(), len(UNITS["tactics"].questions)
    assert [hand_in(client, "tactics", 1, attempt=attempt) for _click in range(2)] == ["tactics"] * 2
    assert (Answer.objects.count(), Recommendation.objects.exclude(after=None).count()) == (questions, 1)
    hand_in(client, "tactics", 1, attempt=opened())
    assert Answer.objects.count() == 2 * questions


def test_every_slide_of_the_outline_is_marked_on_its_page(client):
    for unit in api.get_outline(course="chess"):
        for slide in unit["slides"]:
            page = client.get(slide["url"])
            assert f'data-mastery-slide="{slide["key"]}"' in page.text
            if slide["kind"] == "video":
                start = client.get(
                    f"/chess/videos/{page.context['slide'].video}.webm", HTTP_RANGE="bytes=0-3"
                )
                assert (start.status_code, start.content) == (206, b"\x1aE\xdf\xa3")
