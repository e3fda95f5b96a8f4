import json
import os
import time

import pytest
from django.conf import global_settings

from course_metrics.core.event_types import EventType
from course_metrics.models import Event, Slide
from course_metrics.services import learner_records, tracking
from mastery_app import api as mastery
from mastery_app.core.times import SECOND
from mastery_app.models import Learner
from mastery_app.models.fields import now_microseconds
from tests.conftest import installed
from tests.support import servers
from tests.support.commands import export, printed

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls("tests.tracking.site")]

# An automated browser keeps every tab in view, so the test says when this one is not.
SET_HIDDEN = """hidden => {
    if (hidden) Object.defineProperty(document, "hidden", {value: true, configurable: true});
    else delete document.hidden;
    document.dispatchEvent(new Event("visibilitychange"));
}"""
TURN_TO = (
    """key => document.querySelectorAll("section").forEach(s => s.hidden = s.dataset.masterySlide != key)"""
)
UNSENT = "Object.values(localStorage).map(JSON.parse).map(event => event.type)"


@pytest.fixture
def visit(page, live_server, sign_in, learner, settings):
    # While any request is intercepted, those of a closing page get through even when offline.
    page.context.unroute_all()
    settings.STORAGES = global_settings.STORAGES
    sign_in(learner)
    yield lambda name, tab=page: tab.goto(f"{live_server.url}/{name}/")
    page.context.set_offline(True)  # or the last words of a closing page could reach the next test


def stored(last):
    """The events so far, once the last of them has arrived."""
    for _ in range(200):
        rows = Event.objects.exclude(type=EventType.LOGIN).order_by("at", "pk")
        found = [
            f"{EventType(kind).name.lower()} {slide or unit or ''}".strip()
            for kind, slide, unit in rows.values_list("type", "slide__key", "unit__key")
        ]
        if found[-1:] == [last]:
            break
        time.sleep(0.05)
    return found


def until(page, condition):
    deadline = time.monotonic() + 20
    while not page.evaluate(condition):
        assert time.monotonic() < deadline, condition
        page.wait_for_timeout(50)


def test_the_stored_time_is_right_after_a_rough_session(page, visit, monkeypatch):
    # Both clocks move only when the test says so. The browser's is three hours slow.
    now = [now_microseconds()]
    monkeypatch.setattr(tracking, "now_microseconds", lambda: now[0])
    page.clock.install(time=now[0] // SECOND - 4 * 3600)
    page.clock.pause_at(now[0] // SECOND - 3 * 3600)

    def wait(seconds):
        now[0] += seconds * SECOND
        page.clock.run_for(1000 * seconds)

    def do(script, event):
        """And wait until the video has told the page."""
        page.evaluate(f"""() => new Promise(done => {{
            const video = document.querySelector("video");
            video.addEventListener("{event}", () => done(), {{once: true}});
            {script}
        }})""")

    visit("deck")
    wait(3)
    page.evaluate(TURN_TO, "s2")
    do("video.playbackRate = 1 / 16; video.play()", "playing")  # so slowly that it never ends
    wait(1)
    do("video.currentTime = 6", "seeked")
    wait(1)
    do("video.pause()", "pause")
    page.evaluate(SET_HIDDEN, True)
    until(page, "localStorage.length == 0")
    wait(60)
    page.evaluate(SET_HIDDEN, False)
    page.context.set_offline(True)
    # Now and then a closing page outlives the emulation.
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('offline')) }")
    page.evaluate(TURN_TO, "s3")
    wait(5)
    with page.expect_event("close"):
        page.close(run_before_unload=True)

    later = page.context.new_page()
    wait(300)
    assert "slide s3" not in stored("background")
    page.context.set_offline(False)
    visit("home", later)
    until(later, "localStorage.length == 0")
    assert stored("background") == [
        *("unit_enter u1", "slide s1", "slide s2", "play s2", "seek s2", "pause s2"),
        *("background", "foreground s2", "slide s3", "background"),
    ]
    seek = Event.objects.get(type=EventType.SEEK)
    assert (0 <= seek.position < 5, seek.seek_to) == (True, 6)

    learner = Learner.objects.get()
    timeline, folded = learner_records.timeline(learner.course, [learner.pk], Event.objects.all())
    keys = dict(Slide.objects.values_list("pk", "key"))
    seconds = {
        keys[stay["slide"]]: stay["duration"] / 1e6 for stay in timeline.stays(folded) if stay["slide"]
    }
    # The script waits 0.2 s for a page to settle before it reports a slide without a playing video.
    assert seconds == pytest.approx({"s1": 3, "s2": 2.2, "s3": 4.8}, abs=0.01)
    printed("mastery_nightly")
    assert export("quantities")[0]["time_spent"] == pytest.approx(10, abs=0.01)


def test_closing_the_page_sends_what_is_left(page, visit, settings):
    settings.CSRF_HEADER_NAME = "HTTP_X_XSRF_TOKEN"
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error('refused') }})")
    visit("deck")
    page.close(run_before_unload=True)
    assert stored("background") == ["unit_enter u1", "slide s1", "background"]


def test_scrolling_and_handing_in(page, visit):
    visit("long")
    page.mouse.wheel(0, 2200)
    until(page, f"{UNSENT}.length == 3")
    page.click("button")  # the form is not filled in, so this is no exit
    until(page, f"{UNSENT}.length == 5")
    page.fill("input", "42")
    page.click("button")
    page.wait_for_url("**/home/?")
    assert stored("unit_exit u2") == [
        *("unit_enter u1", "slide s1", "slide s3", "unit_exit u1", "unit_enter u2", "unit_exit u2")
    ]


def test_a_reload_stays_in_the_unit_and_another_page_leaves_it(page, visit):
    visit("deck")
    page.reload()
    visit("home")
    page.evaluate(SET_HIDDEN, True)
    assert sorted(stored("unit_exit u1")) == [
        *("background", "background", "slide s1", "slide s1", "unit_enter u1", "unit_exit u1")
    ]


def test_the_heart_beats_only_while_a_video_plays_and_a_failed_request_is_retried(page, visit):
    page.clock.install()
    page.route("**/events/", lambda route: route.fulfill(status=503))
    visit("deck")
    page.evaluate(TURN_TO, "s2")
    page.clock.run_for(60_000)
    assert "heartbeat" not in page.evaluate(UNSENT)
    page.evaluate("document.querySelector('video').play()")
    page.clock.run_for(30_000)
    assert page.evaluate(UNSENT).count("heartbeat") == 2
    page.evaluate("document.querySelector('video').currentTime = 99")
    until(page, "document.querySelector('video').ended")
    page.wait_for_timeout(100)
    page.evaluate("document.querySelector('video').play()")
    page.evaluate("document.querySelector('video').pause()")
    page.unroute("**/events/")
    page.clock.run_for(120_000)
    assert stored("pause s2")[-2:] == ["replay s2", "pause s2"]


def test_unsent_events_do_not_go_to_the_next_user_of_the_computer(page, visit, sign_in, make_user):
    page.add_init_script("if (location.pathname == '/deck/') fetch = () => Promise.reject(Error('offline'))")
    visit("deck")
    mastery.enrol(user=(other := make_user()), course="alg")
    sign_in(other)
    visit("long")
    page.evaluate(SET_HIDDEN, True)
    assert stored("background") == ["unit_enter u1", "slide s1", "background"]
    until(page, "localStorage.length == 3")


FIREFOX_SETTINGS = {
    "dom.disable_open_during_load": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    # It can reach the test's own server and nothing else.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.mark.standalone
def test_firefox_reports_slides_a_video_a_hidden_tab_and_leaving(
    learner, live_server, client_for, settings, tmp_path
):
    settings.STORAGES, settings.ALLOWED_HOSTS = global_settings.STORAGES, ["127.0.0.1"]
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_SETTINGS.items()
    )
    (tmp_path / "user.js").write_text("\n".join(lines))
    session = client_for(learner).cookies[settings.SESSION_COOKIE_NAME].value
    address = f"http://127.0.0.1:{live_server.thread.port}/enter/{session}/"
    with installed():
        command = [
            servers.program("firefox-esr", "firefox"),
            "--headless",
            "--no-remote",
            "--profile",
            tmp_path,
            address,
        ]
    left = Event.objects.filter(type=EventType.BACKGROUND)
    with servers.running(command, lambda log: left.count() == 2, env=os.environ | {"HOME": str(tmp_path)}):
        assert stored("background") == [
            *("unit_enter u1", "slide s1", "slide s2", "play s2", "seek s2", "pause s2"),
            *("background", "foreground s2", "slide s3", "background"),
        ]
    assert Event.objects.get(type=EventType.SEEK).seek_to == 6
