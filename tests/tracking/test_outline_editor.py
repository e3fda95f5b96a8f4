"""An instructor with no admin login edits the outline."""

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse
from django.utils.http import urlencode

from course_metrics import api
from course_metrics.models import Unit
from mastery_app import api as mastery


def url(page="outline", **query):
    return f"{reverse(f'course_metrics:{page}', args=['alg'])}?{urlencode(query)}"


@pytest.fixture
def client(outline, make_user, client_for):
    mastery.add_instructor(user=(user := make_user()), course="alg", may_change_rules=True)
    return client_for(user)


def shown(client, address):
    """What a browser would send from the page's form for a unit or a slide."""
    form = BeautifulSoup(client.get(address).text, "html.parser").select_one("form.metrics-part")
    values = {box["name"]: box.get("value", "") for box in form.select("input:not([type=checkbox])")}
    for select in form.select("select"):
        values[select["name"]] = (select.select_one("[selected]") or select.option)["value"]
    return values | {"items": [box["value"] for box in form.select("[name=items][checked]")]}


def save(client, address, **changes):
    return client.post(address, shown(client, address) | changes)


def order():
    return {unit["key"]: [slide["key"] for slide in unit["slides"]] for unit in api.get_outline(course="alg")}


def test_a_unit_is_inserted_renamed_and_moved(client):
    mastery.set_item(course="alg", item="free", name="A free question")
    mastery.set_item(course="other", item="foreign")
    page = client.get(url("outline_unit")).text
    assert ("A free question" in page, "foreign" in page, 'value="q1"' in page) == (True, False, False)
    save(client, url("outline_unit"), key="a/b?", before="u2", items=["free"], more_items=" new\r\n")
    assert list(order()) == ["u1", "a/b?", "u2"]
    address = url("outline_unit", key="a/b?")
    save(client, address, title="<b>x</b>", before="u1")
    assert api.get_outline(course="alg")[0] == {
        "key": "a/b?",
        "title": "<b>x</b>",
        "slides": [],
        "items": ["free", "new"],
    }
    assert {"title": "<b>x</b>", "before": "u1", "items": ["free", "new"]}.items() <= shown(
        client, address
    ).items()
    assert "<b>" not in client.get(url()).text


def test_saving_a_form_unchanged_changes_nothing(client):
    before = api.get_outline(course="alg")
    for page, key in (("unit", "u1"), ("unit", "u2"), ("slide", "s2"), ("slide", "s4")):
        assert save(client, url(f"outline_{page}", key=key)).status_code == 302
    assert api.get_outline(course="alg") == before


def test_slides_are_added_and_moved_and_a_double_click_moves_once(client):
    save(client, url("outline_slide", unit="u2"), key="new", url="/lessons/new/")
    save(client, url("outline_slide", key="s3"), unit="u2", number=1)
    assert order() == {"u1": ["s1", "s2"], "u2": ["s3", "s4", "new"]}
    assert api.get_outline(course="alg")[1]["slides"][2]["url"] == "/lessons/new/"
    for _click in range(2):
        client.post(url("outline_unit", key="u2"), {"down": "s3", "csrfmiddlewaretoken": "same"})
    client.post(url(), {"up": "u2"})
    assert list(order().items()) == [("u2", ["s4", "s3", "new"]), ("u1", ["s1", "s2"])]


def test_what_is_taken_out_can_be_put_back(client):
    client.post(url("outline_unit", key="u1"), {"up": "s3"})
    client.post(url("outline_unit", key="u1"), {"remove": "s1"})
    client.post(url(), {"remove": "u1"})
    save(client, url("outline_unit", key="u2"), title="Another change")
    assert order() == {"u2": ["s4"]}
    links = BeautifulSoup(client.get(url()).text, "html.parser").select("section:last-of-type li a")
    for link in links:
        save(client, link["href"])
    assert order() == {"u2": ["s4"], "u1": ["s3", "s2", "s1"]}


@pytest.mark.parametrize(
    ("page", "entry", "problem"),
    [
        ("unit", {"key": "u1"}, "has this key already"),
        ("unit", {"key": "u3", "more_items": "q1"}, "already in the quiz"),
        ("slide", {"key": "s1"}, "has this key already"),
        ("slide", {"key": "s9", "unit": "far"}, "valid choice"),
        ("slide", {"key": "s9", "url": "javascript:alert(1)"}, "starts with https://"),
    ],
)
def test_bad_entries_are_explained(client, page, entry, problem):
    api.set_outline(course="other", units=[{"key": "far"}])
    before = order()
    assert problem in save(client, url(f"outline_{page}"), **entry).text
    assert order() == before


def test_a_stale_page_is_refused_and_a_guessed_order_is_confirmed(client):
    assert "has changed since" in client.post(url(), {"up": "gone"}, follow=True).text
    assert client.get(url("outline_unit", key="gone")).status_code == 404
    Unit.objects.update(derived=True)
    assert "This order is right" in client.get(url()).text
    assert "was guessed" not in client.post(url(), {"confirm": ""}, follow=True).text


def test_other_instructors_may_only_read_it(outline, make_user, client_for):
    mastery.add_instructor(user=(user := make_user()), course="alg")
    client = client_for(user)
    page = client.get(url()).text
    assert ("Second" in page, "Take out" in page) == (True, False)
    assert client.post(url(), {"remove": "u1"}).status_code == 403
    assert {client.get(url(name)).status_code for name in ("outline_unit", "outline_slide")} == {403}
    assert list(order()) == ["u1", "u2"]
