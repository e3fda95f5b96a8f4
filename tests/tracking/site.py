"""A page with a deck of slides that are shown one at a time, and one with slides to scroll through."""

from pathlib import Path

from django.conf import settings
from django.http import HttpResponse, HttpResponseRedirect
from django.template import RequestContext, Template
from django.urls import include, path

from demo.adaptive.views import video
from tests.urls import urlpatterns as standard

PAGES = {
    "deck": """
        <main data-mastery-unit="u1">
          <section data-mastery-slide="s1">First</section>
          <section data-mastery-slide="s2" hidden><video src="/knight.webm" controls muted></video></section>
          <section data-mastery-slide="s3" hidden>Third</section>
        </main>""",
    "long": """
        <main data-mastery-unit="u1">
          <section data-mastery-slide="s1"><svg height="2000"></svg></section>
          <section data-mastery-slide="s3"><svg height="2000"></svg></section>
        </main>
        <form action="/home/" data-mastery-unit="u2" data-mastery-exit>
          <svg height="2000"></svg><input required><button>Hand in</button>
        </form>""",
    "home": "Home",
}
PAGES["playing"] = PAGES["deck"] + '<script type="module" src="/playing.js"></script>'
PLAYING = Path(__file__).with_name("playing.js").read_text()


def show(request, name):
    template = Template("<!doctype html>{% load course_metrics %}{% track_course 'alg' %}" + PAGES[name])
    return HttpResponse(template.render(RequestContext(request)))


def enter(request, session):
    response = HttpResponseRedirect("/playing/")
    response.set_cookie(settings.SESSION_COOKIE_NAME, session)
    return response


urlpatterns = [
    path("enter/<slug:session>/", enter),
    path("playing.js", lambda request: HttpResponse(PLAYING, "text/javascript")),
    path("away/", lambda request: HttpResponse("A page with no script, which sends nothing.")),
    *(path(f"{name}/", show, {"name": name}) for name in PAGES),
    path("<slug:name>.webm", video),
    path("chess/", include("demo.adaptive.urls")),
    *standard,
]
