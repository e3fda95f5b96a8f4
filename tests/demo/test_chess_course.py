"""The demo's adaptive course, inside a bare frame in place of the demo site's."""

import pytest

from course_metrics import api
from demo.adaptive.content import FOLDER, UNITS
from demo.adaptive.seed import set_up

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls("tests.tracking.site")]


@pytest.fixture
def client(settings, tmp_path, make_user, client_for):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/base.html").write_text("{% block content %}{% endblock %}")
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path, FOLDER / "templates"]}]
    set_up()
    return client_for(make_user())


def test_a_learner_is_placed_repeats_and_finishes(client):
    def hand_in(unit, right=0):
        answers = {q.key: q.choices[number >= right] for number, q in enumerate(UNITS[unit].questions)}
        assert client.post(f"/chess/{unit}/finish/", answers).status_code == 302
        return client.get("/chess/").context["next_unit"].key

    steps = [("welcome", 0), ("diagnostic", 7), ("tactics", 2), ("tactics", 3), ("endgames", 5), ("end", 0)]
    assert [hand_in(*step) for step in steps] == [
        "diagnostic",
        "tactics",
        "tactics",
        "endgames",
        "end",
        "end",
    ]
    assert "Choose an answer" in client.post("/chess/pieces/finish/").text


def test_every_slide_of_the_outline_is_marked_on_its_page(client):
    for unit in api.get_outline(course="chess"):
        for number, slide in enumerate(unit["slides"], 1):
            page = client.get(f"/chess/{unit['key']}/{number}/")
            assert f'data-mastery-slide="{slide["key"]}"' in page.text
            if slide["kind"] == "video":
                start = client.get(
                    f"/chess/videos/{page.context['slide'].video}.webm", HTTP_RANGE="bytes=0-3"
                )
                assert (start.status_code, start.content) == (206, b"\x1aE\xdf\xa3")
