import re
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from mastery_app import api
from tests.learners.conftest import text_of

PAGES = {"my_course": [], "my_component": ["a"], "my_bars": [], "my_next_up": []}


def url(name, *arguments):
    return reverse(f"mastery_app:{name}", args=arguments)


@pytest.fixture
def read(client_for, user):
    client = client_for(user)

    def text(address):
        response = client.get(address)
        assert response.status_code == 200
        assert "no-store" in response["Cache-Control"]
        return response.content.decode()

    return text


def test_someone_with_no_course_is_told_so(read):
    assert "will appear here" in read(url("my_progress"))


def test_my_progress_opens_on_the_course_last_practised(read, answer):
    answer("a", "1", days=2, course="old")
    answer("b", "1")
    answer("a", "1", days=1, course="older/one")
    assert f'href="{url("my_course", "alg")}" aria-current' in read(url("my_progress"))
    assert url("my_component", "older/one", "a") in read(url("my_course", "older/one"))


@pytest.mark.parametrize("name", PAGES)
def test_only_those_in_the_course_see_it_and_only_their_own_progress(
    name, answer, client, client_for, make_user
):
    answer("a", "1", item="private")
    address = url(name, "alg", *PAGES[name])
    assert client.get(address).status_code == 302
    other = make_user(is_staff=True)
    assert client_for(other).get(address).status_code == 404
    api.enrol(user=other, course="alg")
    assert not re.search("private|more correct", client_for(other).get(address).content.decode())


def test_no_page_changes_while_progress_is_hidden(quiz_host, read, answer, three_in_a_row):
    api.set_prerequisites(course="alg", component="a", requires=["secret"])
    answer("secret", "0")
    addresses = [url(name, "alg", *more) for name, more in PAGES.items()]
    addresses.append(url("my_component", "alg", "secret"))
    before = list(map(read, addresses))
    answer("secret", "111")
    assert list(map(read, addresses)) == before


def test_names_stay_text_in_pages_the_map_and_the_chart(read, answer):
    name = "<b>x</b>"
    api.set_course(course="alg", name=name)
    api.set_rule(course="alg", criterion="ema", levels={name: 0.2})
    api.set_prerequisites(course="alg", component="a", requires=[name])
    answer(name, "1", item=name, at=timezone.now() + timedelta(days=3))
    course, why = read(url("my_course", "alg")), read(url("my_component", "alg", name))
    assert "<b>" not in course + why
    assert "&lt;b&gt;x" in course.rpartition("<svg")[2]
    assert "&lt;b&gt;x" in why.partition('data-chart="')[2].partition('"')[0]


def test_the_learner_reads_the_overrides_and_what_they_took_out(read, answer, user, three_in_a_row):
    place = {"user": user, "course": "alg", "component": "a"}
    answer("a", "11")
    api.restart_component(**place, reason="New term")
    answer("a", "1", item="faulty", at=timezone.now())
    api.void_item(course="alg", item="faulty", reason="Typo")
    api.grant_mastery(**place, reason="Oral exam")
    html = read(url("my_component", "alg", "a"))
    assert html.count("given before the restart") == 2
    for words in ("New term", "Oral exam", "voided for everyone", "Granted by an instructor", "0 of 3"):
        assert words in html


def test_the_grade_is_on_the_page_from_before_the_first_answer(read, answer, user, three_in_a_row):
    for key in "ab":
        api.set_component(course="alg", component=key)
    api.enrol(user=user, course="alg")
    assert "Grade" not in read(url("my_progress"))
    api.set_grading(course="alg", weights={"a": 1, "b": 3})
    assert "Grade so far 0%" in text_of(read(url("my_progress")))
    answer("a", "111")
    assert "Grade so far 25%" in text_of(read(url("my_progress")))


def test_the_question_comes_first_and_the_arithmetic_stays_behind_a_link(read, answer):
    answer("a", ["1", "0.5", "0"])
    page = BeautifulSoup(read(url("my_component", "alg", "a")), "html.parser")
    working = page.select_one("details:not([open])").extract()
    assert (working.summary.text, "0.252" in working.text) == ("How is this worked out?", True)
    assert not re.search(r"0\.\d|stimate", page.text)
    rows = [(text_of(str(row)).split()[0], row.svg["class"][1]) for row in page.select(".mastery-answers li")]
    assert rows == [
        (f"q{n}", f"mastery-mark--{mark}") for n, mark in ((2, "wrong"), (1, "partly"), (0, "right"))
    ]


@pytest.mark.parametrize("query", ["limit=0", "limit=x", "limit=" + "9" * 5000])
def test_a_bad_refresh_is_a_bad_request(answer, client_for, user, query):
    answer("a", "1")
    assert client_for(user).get(f"{url('my_next_up', 'alg')}?{query}").status_code == 400
    assert client_for(user).get(f"{url('my_bars', 'alg')}?component=%00").status_code == 400


def test_queries_do_not_grow(read, answer, settings, three_in_a_row):
    settings.MASTERY = {"REVIEW": True}
    counts = []
    for size in (2, 10):
        for number in range(size):
            api.set_prerequisites(course="alg", component=f"c{number + 1}", requires=[f"c{number}"])
            answer(f"c{number}", "111", days=9)
            answer("c0", "1")
        with CaptureQueriesContext(connection) as queries:
            read(url("my_progress"))
            read(url("my_component", "alg", "c0"))
        counts.append(len(queries))
    assert counts[0] == counts[1]
