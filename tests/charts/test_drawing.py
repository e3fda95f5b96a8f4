"""Charts as a browser draws them, under the strict content security policy, and as picture files."""

from datetime import date
from itertools import combinations
from xml.etree import ElementTree

import pytest
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import path
from playwright.sync_api import expect

from course_metrics.services import chart_specs
from mastery_app.presenters.output import graphs, pictures
from mastery_app.views import chart_library
from tests.urls import urlpatterns as standard

NAMES = ["<b>x</b> $1 and $2", "__proto__", "Adding and subtracting fractions with unlike denominators"]
ROWS = [
    {"unit_title": name, "number": place + 1, "stayed": 1200 + place, "left": 30, "score": 0.5}
    | {
        "low": 0.25,
        "q1": 0.4,
        "median": 0.5,
        "q3": 0.6,
        "high": 0.75,
        "period": 0,
        "day": date(2026, 3, place + 1),
    }
    for place, name in enumerate(NAMES)
]
PARTS = {"stayed": ("Stayed", chart_specs.BLUE), "left": ("_Left", chart_specs.ORANGE)}
CURVE = {
    "threshold": 5,
    "points": [
        {
            "threshold": n,
            "effort": 2.5 * n,
            "score": 0.5 + n / 40,
            "thin": n > 8,
            "score_low": 0.5,
            "score_high": 0.9,
        }
        for n in range(1, 13)
    ],
}


def charts():
    moves = [{"unit_title": NAMES[0], "other_unit_title": NAMES[2], "difference": -0.25}]
    many = [ROWS[2] | {"unit_title": f"{NAMES[2]} {n}"} for n in range(150)]
    return [
        chart_specs.stacked_bars(ROWS, PARTS, "Learners", "count"),
        graphs.Graph("Sums", CURVE).chart,
        graphs.overlay({"Current rule": CURVE, "New rule": CURVE}, flagged=True),
        chart_specs.scores(ROWS, "unit_title"),
        chart_specs.trend(ROWS),
        chart_specs.matrix(moves, NAMES, "difference"),
        chart_specs.by_slide(ROWS, PARTS, "Learners", "count"),
        chart_specs.box_plots(many, "Grade", "share"),
    ]


def show(request):
    page = Template(
        "{% load mastery_assets mastery_ui %}<!doctype html>"
        '{% mastery_stylesheet "mastery_app/mastery.css" %}'
        '<div class="mastery"><div class="mastery-card">'
        '{% for chart in charts %}{% mastery_chart chart "A chart" %}{% endfor %}</div></div>'
    )
    response = HttpResponse(page.render(RequestContext(request, {"charts": charts()})))
    if nonce := getattr(request, "csp_nonce", None):
        response["Content-Security-Policy"] = f"default-src 'nonce-{nonce}'"
    return response


def with_nonce(request):
    request.csp_nonce = "abc"
    return show(request)


urlpatterns = [path("charts/", show), path("nonce/", with_nonce), *standard]
pytestmark = [pytest.mark.standalone, pytest.mark.urls(__name__)]

# Keeps the box of each upright text since a canvas was last cleared. `define` is a host's RequireJS.
SPY = """
window.define = Object.assign(() => { throw new Error("The host's loader was called."); }, {amd: {}});
const pen = CanvasRenderingContext2D.prototype, {fillText, clearRect} = pen;
pen.clearRect = function (...given) { this.canvas.texts = []; clearRect.apply(this, given); };
pen.fillText = function (text, x, y) {
  const box = this.measureText(text), at = this.getTransform();
  if (!at.b) this.canvas.texts.push({text, size: parseFloat(this.font),
    left: at.e + x - box.actualBoundingBoxLeft, right: at.e + x + box.actualBoundingBoxRight,
    top: at.f + y - box.actualBoundingBoxAscent, bottom: at.f + y + box.actualBoundingBoxDescent});
  fillText.call(this, text, x, y);
};
"""


@pytest.fixture
def draw(page, live_server, sign_in, make_user):
    sign_in(make_user())
    page.add_init_script(SPY)

    def at(width, address="/charts/"):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(live_server.url + address)
        expect(page.locator(".mastery-chart__plot[style]")).to_have_count(len(charts()))
        return page.locator("canvas").all()

    return at


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def test_labels_keep_their_size_and_never_collide(draw):
    for width in (375, 1280):
        written = []
        for canvas in draw(width):
            texts, room = canvas.evaluate("canvas => [canvas.texts, canvas.width]")
            assert len(texts) > 3
            assert [(a["text"], b["text"]) for a, b in combinations(texts, 2) if overlap(a, b)] == []
            assert [t for t in texts if t["size"] < 12 or t["left"] < -1 or t["right"] > room + 1] == []
            written.append({text["text"] for text in texts})
        assert "__proto__" in written[0]
        assert {"The rule: 5", "3"} <= written[1]
        assert {"Current rule", "New rule"} <= written[2]
        assert "-25%" in written[5]


def test_values_show_on_focus_and_on_hover(draw, page):
    canvases, tip = draw(375, "/nonce/"), page.locator(".mastery-chart__tip:not(:empty)")

    def says(*lines):
        expect(tip.locator("> *")).to_have_text(lines)

    for keys, lines in [
        ("Tab", [NAMES[0], "Stayed: 1\u202f200"]),
        ("ArrowRight", [NAMES[0], "_Left: 30"]),
        ("End ArrowLeft", [NAMES[2], "Stayed: 1\u202f202"]),
        ("Escape", []),
        ("Tab ArrowRight", ["Observed", "Threshold: 2", "Effort: 5", "Score: 55% (50%–90%)"]),
        ("Tab Tab", [NAMES[0], "Score: 0.50 (0.25–0.75)"]),
        ("Tab End", ["2026-03-03", "Score: 0.50 (0.25–0.75)"]),
        ("Tab", [f"From: {NAMES[0]}", f"To: {NAMES[2]}", "Difference: -25%"]),
    ]:
        for key in keys.split():
            page.keyboard.press(key)
        says(*lines)
    canvases[5].blur()
    canvases[6].hover()
    says("Slide: 2", "Stayed: 1\u202f201", "_Left: 30")
    page.mouse.move(0, 0)
    says()


def test_a_picture_file_draws_the_same_descriptions(tmp_path):
    pictures.save(charts()[:-1], tmp_path / "all.svg")
    texts = set(ElementTree.parse(tmp_path / "all.svg").getroot().itertext())
    assert {*NAMES, "_Left", "The rule: 5", "-25%", "2026-03-02"} <= texts


def test_a_browser_fetches_the_library_once_and_compressed(client_for, make_user):
    response = client_for(make_user()).get(chart_library.address(), headers={"Accept-Encoding": "gzip"})
    assert "immutable" in response["Cache-Control"]
    assert len(response.content) < 200_000
