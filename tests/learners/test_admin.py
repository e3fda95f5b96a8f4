import pytest
from django.urls import reverse

from mastery_app import api
from mastery_app.models import Component


@pytest.fixture
def save(admin_client):
    """Add a prerequisite on the admin page of a component that has none."""
    api.set_prerequisites(course="alg", component="b", requires=["a"])
    api.set_component(course="alg", component="c")
    api.set_component(course="other", component="foreign")

    def post(key, required):
        component = Component.objects.get(key=key)
        form = {"course": component.course_id, "key": key}
        form |= {"prerequisites-TOTAL_FORMS": 1, "prerequisites-INITIAL_FORMS": 0}
        form["prerequisites-0-required"] = Component.objects.get(key=required).pk
        return admin_client.post(reverse("admin:mastery_app_component_change", args=[component.pk]), form)

    return post


def test_the_inline_adds_a_prerequisite(save):
    assert save("c", "b").status_code == 302
    assert api.get_prerequisites(course="alg") == {"b": ["a"], "c": ["b"]}


@pytest.mark.parametrize(("required", "message"), [("b", "a → b → a"), ("foreign", "Select a valid choice")])
def test_the_inline_refuses_a_cycle_and_another_course(save, required, message):
    assert message in save("a", required).content.decode()
    assert api.get_prerequisites(course="alg") == {"b": ["a"]}
