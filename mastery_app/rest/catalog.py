"""Courses, their components and their items."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import catalog, host
from mastery_app.catalog import prerequisites, setup
from mastery_app.changes import by_keys
from mastery_app.models import Component, Course, Item
from mastery_app.rest.base import PAGE, ApiView, Operation
from mastery_app.rest.shapes import FLAG, KEY, NAME, TEXT, attributes, list_of, page_of, record

_COURSE = record({"key": KEY, "name": NAME})
_OF_COURSE = {"name": NAME, "family": NAME, "auto_update": FLAG}
_COURSE_IN_FULL = record({"key": KEY, **_OF_COURSE})
_CHANGE_COURSE = "mastery_app.change_course"
_OF_COMPONENT = {"name": NAME, "description": TEXT, "requires": list_of(KEY)}
_COMPONENT = record({"key": KEY, **_OF_COMPONENT})
_OF_ITEM = {"name": NAME, "components": list_of(KEY)}
_ITEM = record({"key": KEY, **_OF_ITEM, "voided": FLAG})


class Courses(ApiView):
    @Operation(query=PAGE, gives=page_of(_COURSE))
    def get(self, request: Request) -> Response:
        """The courses that the caller teaches or, with the permission `mastery_app.view_course`, all."""
        sees_all = self.has_permission("mastery_app.view_course")
        courses = Course.objects.all() if sees_all else host.courses_taught(request.user)
        return Response(self.page(courses.order_by("pk"), lambda course: attributes(course, _COURSE)))


class OneCourse(ApiView):
    @Operation("mastery_app.view_course", host.teaches, gives=_COURSE_IN_FULL)
    def get(self, request: Request, course: str) -> Response:
        """A course."""
        return Response(attributes(self.course, _COURSE_IN_FULL))

    @Operation(_CHANGE_COURSE, host.may_change_rules, takes=record({}, _OF_COURSE), gives=_COURSE_IN_FULL)
    def put(self, request: Request, course: str) -> Response:
        """Create a course, or change what is given. Changing `family` takes `mastery_app.change_course`."""
        # A family shows its courses each other's figures, which is not one instructor's to decide.
        if not self.has_permission(_CHANGE_COURSE) and self.body.get("family") not in (
            None,
            self.course.family,
        ):
            raise PermissionDenied(_("Changing the family takes the permission %s.") % _CHANGE_COURSE)
        setup.set_course(course, **self.body)
        self.found_course = catalog.existing_course(course)
        return self.get(request, course)


def _component(component: Component, requires: Mapping[str, list[str]]) -> dict[str, Any]:
    described = {"key": component.key, "name": component.name, "description": component.description}
    return described | {"requires": requires.get(component.key, [])}


class Components(ApiView):
    @Operation("mastery_app.view_component", host.teaches, query=PAGE, gives=page_of(_COMPONENT))
    def get(self, request: Request, course: str) -> Response:
        """The course's components, in the order of their creation."""
        requires = prerequisites.by_keys(course)
        return Response(
            self.page(self.course.components.order_by("pk"), lambda row: _component(row, requires))
        )


class OneComponent(ApiView):
    @Operation("mastery_app.view_component", host.teaches, gives=_COMPONENT)
    def get(self, request: Request, course: str, component: str) -> Response:
        """A component."""
        found = self.find(self.course.components.all(), "component")
        return Response(_component(found, prerequisites.by_keys(course)))

    @Operation(
        "mastery_app.change_component",
        host.may_change_rules,
        takes=record({}, _OF_COMPONENT),
        gives=_COMPONENT,
    )
    def put(self, request: Request, course: str, component: str) -> Response:
        """Create a component, or change what is given."""
        body = self.body

        def work(locked: Course) -> None:
            self.found_course = locked
            setup.set_component(course, component, name=body.get("name"), description=body.get("description"))
            if body.get("requires") is not None:
                prerequisites.set_by_keys(course, {component: body["requires"]})

        setup.in_course(course, work)
        return self.get(request, course, component)


def _items(course: Course) -> QuerySet[Item]:
    return course.items.prefetch_related(Prefetch("components", Component.objects.order_by("pk"))).order_by(
        "pk"
    )


def _item(item: Item) -> dict[str, Any]:
    return attributes(item, _ITEM) | {"components": [component.key for component in item.components.all()]}


class Items(ApiView):
    @Operation("mastery_app.view_item", host.teaches, query=PAGE, gives=page_of(_ITEM))
    def get(self, request: Request, course: str) -> Response:
        """The course's items, with the components that each trains."""
        return Response(self.page(_items(self.course), _item))


class OneItem(ApiView):
    @Operation("mastery_app.view_item", host.teaches, gives=_ITEM)
    def get(self, request: Request, course: str, item: str) -> Response:
        """An item."""
        return Response(_item(self.find(_items(self.course), "item")))

    @Operation("mastery_app.change_item", host.may_change_rules, takes=record({}, _OF_ITEM), gives=_ITEM)
    def put(self, request: Request, course: str, item: str) -> Response:
        """Create an item, or change what is given. `components` holds for past answers too."""
        by_keys.set_item(course, item, actor=request.user, **self.body)
        self.found_course = catalog.existing_course(course)
        return self.get(request, course, item)
