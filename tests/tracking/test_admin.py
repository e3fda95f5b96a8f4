import pytest
from django.urls import reverse

from course_metrics import api
from course_metrics.models import Slide, Unit
from mastery_app.models import Course
from tests.support.forms import AdminForm


def url(page, *args):
    return reverse(f"admin:course_metrics_{page}", args=args)


def add_unit(client, key, slides, items=""):
    data = {"course": Course.objects.get(key="alg").pk, "key": key, "items": items}
    data |= {"slides-TOTAL_FORMS": len(slides), "slides-INITIAL_FORMS": 0}
    for n, slide in enumerate(slides):
        data |= {f"slides-{n}-key": slide, f"slides-{n}-kind": "text"}
    return client.post(url("unit_add"), data)


def test_a_unit_is_added_at_the_end_with_its_slides_and_quiz(outline, admin_client):
    version = Course.objects.get().version
    assert add_unit(admin_client, "u3", ["b", "a"], " q9\r\n\r\nq3").status_code == 302
    unit = api.get_outline(course="alg")[-1]
    assert (unit["key"], [slide["key"] for slide in unit["slides"]], unit["items"]) == (
        "u3",
        ["b", "a"],
        ["q9", "q3"],
    )
    assert Course.objects.get().version > version


@pytest.mark.parametrize(
    ("key", "slides", "items", "problem"),
    [
        ("u1", [], "", "already exists"),
        ("u3", ["s1"], "", "has a slide with this key"),
        ("u3", ["a", "a"], "", "errorlist"),
        ("u3", [], "q1", "already in the quiz"),
    ],
)
def test_a_taken_key_is_explained(outline, admin_client, key, slides, items, problem):
    assert problem in add_unit(admin_client, key, slides, items).text
    assert Unit.objects.count() == 2


def test_a_slide_cannot_move_to_another_courses_unit(outline, admin_client):
    api.set_outline(course="other", units=[{"key": "far"}])
    data = {"key": "s1", "kind": "text", "position": 0, "unit": Unit.objects.get(key="far").pk}
    assert (
        "another course" in admin_client.post(url("slide_change", Slide.objects.get(key="s1").pk), data).text
    )


def order(of=None):
    units = api.get_outline(course="alg")
    return [part["key"] for part in (units if of is None else units[of]["slides"])]


def test_a_position_that_is_taken_moves_the_others_along(outline, admin_client):
    AdminForm(admin_client, url("unit_add")).save(
        {"course": Course.objects.get(), "key": "new", "position": 1}
    )
    assert order() == ["u1", "new", "u2"]
    first = Unit.objects.get(key="u1").pk
    AdminForm(admin_client, url("unit_change", first)).save({"position": 2, "slides-2-position": 0})
    assert (order(), order(of=2)) == (["new", "u2", "u1"], ["s3", "s1", "s2"])


def test_a_slide_with_no_position_goes_to_the_end_of_its_unit(outline, admin_client):
    entry = {"course": Course.objects.get(), "unit": Unit.objects.get(key="u1"), "key": "new"}
    form = AdminForm(admin_client, url("slide_add")).save(entry)
    assert order(of=0) == ["s1", "s2", "s3", "new"]
    form.save({"position": ""})
    assert order(of=0) == ["s1", "s2", "s3"]


def test_the_unit_picker_keeps_courses_apart(outline, admin_client):
    api.set_outline(course="other", units=[{"key": "far"}])

    def offered(address):
        groups = AdminForm(admin_client, address).element.select("#id_unit optgroup")
        return {group["label"]: [option.text for option in group.select("option")] for group in groups}

    assert offered(url("slide_change", Slide.objects.get(key="s1").pk)) == {"alg": ["u1", "Second"]}
    assert offered(url("slide_add")) == {"alg": ["u1", "Second"], "other": ["far"]}


def test_pages_open_and_a_unit_of_500_slides_can_be_saved(admin_client):
    api.set_outline(course="alg", units=[{"key": "u", "slides": range(500)}])
    api.set_adaptive_path(course="alg", diagnostic="u")
    api.set_quantity(course="alg", quantity="chips")
    for model in ("unit", "slide", "adaptivepath", "externalquantity"):
        assert admin_client.get(url(f"{model}_changelist")).status_code == 200
        assert admin_client.get(url(f"{model}_add")).status_code == 200
    unit = Unit.objects.get()
    assert (
        admin_client.get(url("slide_changelist"), {"unit__id__exact": unit.pk}).context["cl"].result_count
        == 500
    )
    admin_client.post(url("unit_change", unit.pk), {"key": "u", "title": "Long", "position": 0})
    assert api.get_outline(course="alg")[0]["title"] == "Long"
    assert admin_client.get(url("unit_delete", unit.pk)).status_code == 403
