"""Inlines whose rows each name something once."""

from types import SimpleNamespace

import pytest
from django.urls import reverse

from course_metrics import api as metrics
from course_metrics.models import Unit
from mastery_app import api
from mastery_app.models import Component, Course, Instructor, Prerequisite
from tests.support.forms import AdminForm, errors_of


def page_of(row):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


@pytest.fixture(params=["prerequisites", "instructors"])
def inline(request, admin_client, make_user):
    """A list that holds a and b, and could hold c."""
    prefix = request.param
    if prefix == "prerequisites":
        api.set_prerequisites(course="alg", component="x", requires=["a", "b"])
        api.set_component(course="alg", component="c")
        owner, model, field = Component.objects.get(key="x"), Prerequisite, "required"
        named = {key: str(Component.objects.get(key=key).pk) for key in "abc"}
    else:
        users, named = {key: make_user(key) for key in "abc"}, {key: key for key in "abc"}
        for key in "ab":
            api.add_instructor(user=users[key], course="alg")
        owner, model, field = Course.objects.get(), Instructor, "user"
    keys = {text: key for key, text in named.items()}

    def typed(rows):
        """A letter for each row: "-" ticks its Delete box, and "." leaves it."""
        return {
            f"{prefix}-{number}-{'DELETE' if key == '-' else field}": key == "-" or named[key]
            for number, key in enumerate(rows)
            if key != "."
        }

    return SimpleNamespace(
        open=lambda: AdminForm(admin_client, page_of(owner)),
        typed=typed,
        shown=lambda form: "".join(keys[pk] for (pk,) in form.rows(prefix, field)),
        stored=lambda: "".join(sorted(map(str, model.objects.all()))),
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("", "ab"),
        ("..c", "abc"),
        ("bc", "bc"),
        ("ba", "ba"),
        ("cab", "cab"),
        ("-", "b"),
        ("--", ""),
        ("b-", "b"),
        ("-.a", "ba"),
    ],
)
def test_rows_are_added_changed_swapped_and_removed(inline, rows, expected):
    form = inline.open().save(inline.typed(rows))
    assert (inline.shown(form), inline.stored()) == (expected, "".join(sorted(expected)))


@pytest.mark.parametrize("rows", ["..a", "b", "cc"])
def test_naming_one_twice_is_refused(inline, rows):
    assert "duplicate" in errors_of(inline.open().send(inline.typed(rows)))
    assert inline.stored() == "ab"


@pytest.mark.parametrize("rows", ["..c", "c"])
def test_a_page_opened_earlier_cannot_add_one_again(inline, rows):
    earlier = inline.open()
    inline.open().save(inline.typed("..c"))
    assert "in the list already" in errors_of(earlier.send(inline.typed(rows)))
    assert inline.stored() == "abc"


def test_a_removal_sent_twice_removes_one_row(inline):
    form = inline.open()
    for _click in range(2):
        assert inline.shown(form.save(inline.typed("-"))) == "b"


def test_whoever_may_only_view_a_component_sees_its_prerequisites(make_user, client_for):
    api.set_prerequisites(course="alg", component="x", requires=["counting"])
    viewer = client_for(make_user(is_staff=True, permissions=["view_component"]))
    form = AdminForm(viewer, page_of(Component.objects.get(key="x")))
    assert form.element.select_one("#prerequisites-0 .field-required").get_text().strip() == "counting"
    assert form.editable == set()


def test_whoever_may_only_add_instructors_changes_none(make_user, client_for):
    teacher, new = make_user(), make_user()
    api.add_instructor(user=teacher, course="alg", may_change_rules=True)
    clerk = make_user(is_staff=True, permissions=["change_course", "view_instructor", "add_instructor"])
    form = AdminForm(client_for(clerk), page_of(Course.objects.get()))
    assert "No single user is called" in errors_of(form.send({"instructors-1-user": new.pk}))
    form.save({"instructors-1-user": f" {new.get_username()} "})
    assert set(Instructor.objects.values_list("user", "may_change_rules")) == {
        (teacher.pk, True),
        (new.pk, False),
    }


@pytest.mark.parametrize("keys", [("b", "a"), ("b", "c"), ("a", "b", "a")])
def test_a_slide_cannot_take_the_key_of_another_whose_events_it_is(admin_client, keys):
    metrics.set_outline(course="alg", units=[{"key": "u", "slides": ["a", "b"]}])
    form = AdminForm(admin_client, page_of(Unit.objects.get()))
    assert errors_of(form.send({f"slides-{number}-key": key for number, key in enumerate(keys)}))
    assert form.save().rows("slides", "key") == [("a",), ("b",)]
