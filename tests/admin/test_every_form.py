"""Open every admin form, save it, and open it again. A new model or field fails here until it has a value."""

import re
from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.urls import reverse

from course_metrics import api as metrics
from course_metrics.models import Unit
from mastery_app import api
from mastery_app.admin.base import ReadOnlyAdmin
from mastery_app.models import Component, Course
from tests.support.forms import AdminForm, as_typed

# These lead to a preview, and have tests of their own.
PREVIEWED_MODELS = {"mastery_app_rule"}
PREVIEWED_FIELDS = {"mastery_app_item": {"trains"}}

EDITABLE = sorted(
    f"{model._meta.app_label}_{model._meta.model_name}"
    for model, model_admin in admin.site._registry.items()
    if model._meta.app_label in ("mastery_app", "course_metrics")
    and not isinstance(model_admin, ReadOnlyAdmin)
)


@pytest.fixture
def known(make_user):
    api.set_course(course="first", name="First")  # so that no form is right by choosing the first course
    metrics.set_outline(course="alg", units=[{"key": "u1"}, {"key": "u2"}])
    for key in "abg":
        api.set_component(course="alg", component=key)
    return SimpleNamespace(
        course=Course.objects.get(key="alg"),
        ann=make_user(),
        bob=make_user(),
        **{row.key: row for row in (*Unit.objects.all(), *Component.objects.all())},
    )


def row(prefix, number, **values):
    return {f"{prefix}-{number}-{name}": value for name, value in values.items()}


def entries(known):
    """For each model: what is typed into its add form, and then into its change form, time after time."""
    new = {"course": known.course, "key": "New <i>"}
    video = {"position": 4, "key": "s1", "title": "Één", "kind": "video", "expected_seconds": 1200.5}
    text = {"position": 5, "key": "s2", "title": "Two", "kind": "text", "expected_seconds": ""}
    return {
        "mastery_app_course": [
            {"key": "geo", "name": "Geometry", "family": "Shapes", "auto_update": True, "archived": True}
            | row("instructors", 0, user=known.ann.get_username(), may_change_rules=True),
            {"name": "Shapes", "family": "", "auto_update": False, "archived": False}
            | row("instructors", 0, user=known.bob.get_username(), may_change_rules=False),
            row("instructors", 1, user=known.ann.get_username(), may_change_rules=True),
        ],
        "mastery_app_component": [
            new | {"name": "Adding", "description": "One\r\nTwo"},
            {"name": "Sums", "description": "", "parent": known.g}
            | row("prerequisites", 0, required=known.b),
            row("prerequisites", 1, required=known.a),
        ],
        "mastery_app_item": [new | {"name": "1 + 1"}, {"name": "2 + 2"}],
        "mastery_app_learner": [
            {"course": known.course, "user": "", "outside_id": "x7", "cohort": "Mondays", "enrolled": False},
            {"user": known.ann.get_username(), "cohort": "", "enrolled": True},
        ],
        "course_metrics_unit": [
            new
            | {"title": "Forks", "position": 1200, "items": "q2\r\nq1", "placement_grade": 0.25}
            | row("slides", 0, **video),
            {"key": "u3", "title": "Pins", "position": "", "items": "q1\r\nq3", "placement_grade": ""}
            | row("slides", 0, **text),
            row("slides", 1, **video | {"position": 6}),
        ],
        "course_metrics_slide": [
            {"course": known.course, "unit": known.u2} | video,
            {"unit": known.u1} | text,
        ],
        "course_metrics_adaptivepath": [
            {
                "course": known.course,
                "diagnostic": known.u2,
                "basis": "mastery",
                "pass_mark": 0.75,
                "max_repeats": 2,
            },
            {"diagnostic": "", "basis": "grade", "pass_mark": 0.5, "max_repeats": ""},
        ],
        "course_metrics_externalquantity": [
            new | {"label": "Posts", "category": "behavioural", "maximum": 1500.5},
            {"key": "points", "label": "Points", "category": "navigation", "maximum": ""},
        ],
    }


def fields(names):
    """An inline's rows have the same fields. Deleting a row is tested in test_lists.py."""
    return {re.sub(r"-\d+-", "-", name) for name in names if not name.endswith("-DELETE")}


def shown(form):
    return {name: form.values[name] for name in form.editable}


@pytest.mark.parametrize("name", [name for name in EDITABLE if name not in PREVIEWED_MODELS])
def test_a_form_shows_what_it_saved(name, known, admin_client):
    added, *changes = entries(known)[name]
    form = AdminForm(admin_client, reverse(f"admin:{name}_add"))
    assert fields(form.editable) == fields(added)
    saved, offered = {}, set()
    for entry in (added, *changes):
        form = form.save(entry)
        saved |= entry
        offered |= form.editable
        for field, value in saved.items():
            if field in form.editable:
                assert form.values[field] == as_typed(value), field
            else:
                fixed = form.element.select_one(f".field-{field} :is(.readonly, select[disabled] [selected])")
                assert fixed.get_text() == str(value), field
        assert shown(form.save()) == shown(form)
    changed = {field for entry in changes for field in entry}
    assert fields(offered) - PREVIEWED_FIELDS.get(name, set()) == fields(changed)


def test_every_entry_is_for_a_form_that_exists(known):
    assert entries(known).keys() | PREVIEWED_MODELS == set(EDITABLE)
