"""Our pages inside a host's templates, which need a context of their own, and under its nonces."""

import re

import django
import pytest
from bs4 import BeautifulSoup
from django.core.checks import run_checks
from django.core.exceptions import PermissionDenied
from django.template import RequestContext, Template
from django.urls import NoReverseMatch, reverse
from django.utils.functional import SimpleLazyObject
from django.utils.module_loading import import_string

from mastery_app import api
from tests.support import manual
from tests.support.site import ROOT

COURSE_BASE = """<title>{{ title }}</title>
<a id="course" href="{% url 'mastery_app:my_course' course_code %}"></a>
<main>{% block course_content %}{% endblock %}</main>"""
BASE = '<title>{{ title }}</title><main id="site">{% block main %}{% endblock %}</main>'


class FramingHost(manual.load("myapp/framing.py").FramingHost):
    def base_context(self, request, course):
        if course and request.user.last_name == "Suspended":
            raise PermissionDenied("Your account is suspended.")
        return super().base_context(request, course)


@pytest.fixture
def templates(settings, tmp_path):
    (folder := tmp_path / "myapp").mkdir()
    (folder / "course_base.html").write_text(COURSE_BASE)
    (folder / "base.html").write_text(BASE)
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    settings.MASTERY = {"HOST": f"{__name__}.FramingHost"}


@pytest.fixture
def visit(templates, make_user, client_for):
    people = {name: make_user(name) for name in ("ann", "reader", "stranger")}
    people["suspended"] = make_user(last_name="Suspended")
    api.set_course(course="alg", name="Secret algebra")
    api.record_answer(user=people["ann"], course="alg", item="q1", score=1, components=["sums"])
    for name in ("reader", "suspended"):
        api.add_instructor(user=people[name], course="alg")

    def get(who, name, *arguments):
        response = client_for(people[who]).get(reverse(name, args=arguments))
        page = BeautifulSoup(response.text, "html.parser")
        return response.status_code, page.find(id=["course", "site"])["id"], page.main.get_text()

    return get


def test_each_page_has_the_frame_of_its_course_or_of_none(visit):
    pages = [
        ("reader", "mastery_app:home"),
        ("reader", "mastery_app:grid", "alg"),
        ("reader", "course_metrics:course_report", "alg"),
        ("ann", "mastery_app:my_progress"),
        ("ann", "mastery_app:my_component", "alg", "sums"),
        ("stranger", "mastery_app:my_progress"),
    ]
    frames = ["site", "course", "course", "course", "course", "site"]
    assert [visit(*page)[:2] for page in pages] == [(200, frame) for frame in frames]


def test_a_refused_page_explains_itself_inside_the_frame(visit):
    for page, expected, reason in [
        (("ann", "mastery_app:grid", "alg"), (403, "site"), "for the course’s instructors"),
        (("reader", "mastery_app:change_rule", "alg"), (403, "course"), "but not change"),
        (("suspended", "mastery_app:grid", "alg"), (403, "site"), "Your account is suspended."),
        (("reader", "mastery_app:component", "alg", "none"), (404, "course"), "nothing at this address"),
        (("reader", "mastery_app:grid", "none"), (404, "site"), "nothing at this address"),
    ]:
        status, frame, text = visit(*page)
        assert ((status, frame), reason in text, "Secret" in text) == (expected, True, False), page


def test_a_stranger_cannot_tell_a_course_from_none(visit):
    assert visit("stranger", "mastery_app:my_course", "alg") == visit(
        "stranger", "mastery_app:my_course", "x"
    )


def test_a_base_template_that_lacks_its_context_is_named(templates, settings, make_user, client_for):
    def warnings():
        return [message.id for message in run_checks(tags=["mastery"], databases=[])]

    course_base = {"BASE_TEMPLATE": "myapp/course_base.html", "BASE_BLOCK": "course_content"}
    settings.MASTERY |= course_base
    assert warnings() == []
    settings.MASTERY = {"BASE_TEMPLATE": "myapp/base.html", "BASE_BLOCK": "main"}
    assert warnings() == []
    settings.MASTERY = course_base
    assert warnings() == ["mastery.W004"]
    with pytest.raises(NoReverseMatch, match="base_context"):
        client_for(make_user()).get(reverse("mastery_app:my_progress"))


def nonce_only(get_response):
    """As django-csp does it, with a nonce that is made when it is first read."""

    def with_policy(request):
        request.csp_nonce = SimpleLazyObject(lambda: 'n"1')
        return get_response(request)

    return with_policy


def nonces(html):
    elements = BeautifulSoup(html, "html.parser").select("script, link[rel=stylesheet]")
    return {(element.name, element.get("nonce")) for element in elements}


def test_our_scripts_and_style_sheets_carry_the_pages_nonce(make_user, client_for, settings, rf):
    api.record_answer(user=(ann := make_user()), course="alg", item="q1", score=1, components=["sums"])
    (request := rf.get("/")).user = ann
    tags = Template(
        '{% load mastery course_metrics %}{% mastery_bar "alg" "sums" live=True %}{% track_course "alg" %}'
    )
    assert nonces(tags.render(RequestContext(request))) == {("script", None), ("link", None)}
    nonce_only(lambda request: None)(request)
    with_nonce = {("script", 'n"1'), ("link", 'n"1')}
    assert nonces(tags.render(RequestContext(request))) == with_nonce
    assert (
        nonces(api.render_bar(user=ann, course="alg", component="sums", live=True, request=request))
        == with_nonce
    )
    settings.MIDDLEWARE = [f"{__name__}.nonce_only", *settings.MIDDLEWARE]
    page = client_for(ann).get(reverse("mastery_app:my_progress")).text
    assert {nonce for _name, nonce in nonces(page)} == {'n"1'}


@pytest.mark.skipif(django.VERSION < (6,), reason="Django has had nonces of its own since 6.0")
def test_djangos_own_nonce_serves_too(make_user, client_for, settings):
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if not name.startswith("demo")]
    settings.MIDDLEWARE += ["django.middleware.csp.ContentSecurityPolicyMiddleware"]
    settings.SECURE_CSP = {"default-src": [import_string("django.utils.csp.CSP").NONCE]}
    response = client_for(make_user()).get(reverse("mastery_app:my_progress"))
    [nonce] = {nonce for _name, nonce in nonces(response.text)}
    assert response["Content-Security-Policy"] == f"default-src 'nonce-{nonce}'"


def test_no_page_of_ours_writes_a_script_or_a_style_sheet_without_the_nonce():
    templates = [path for app in ("mastery_app", "course_metrics") for path in (ROOT / app).rglob("*.html")]
    bare = [path for path in templates if re.search('<script|<style|stylesheet"', path.read_text("utf-8"))]
    assert len(templates) > 50
    assert [path.name for path in bare if "admin" not in path.parts] == []
