"""Courses, their components and their items."""

from django.utils.translation import gettext as _
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, ChoiceField

from mastery_app import catalog, host
from mastery_app.catalog import outline, prerequisites, setup
from mastery_app.changes import by_keys
from mastery_app.models import Course
from mastery_app.presenters import topics
from mastery_app.rest.base import CHANGE_COURSE, ApiView, Operation, Page
from mastery_app.rest.shapes import (
    COUNT,
    FLAG,
    KEY,
    NAME,
    TEXT,
    attributes,
    list_of,
    or_null,
    page_of,
    record,
)

_COURSE = record({"key": KEY, "name": NAME})
_OF_COURSE = {"name": NAME, "family": NAME, "auto_update": FLAG}
_COURSE_IN_FULL = record({"key": KEY, **_OF_COURSE})
_OF_COMPONENT = {"name": NAME, "description": TEXT, "requires": list_of(KEY)}
_PARENT = {"parent": or_null(NAME) | {"description": "The key of its group. Null or empty for none."}}
_COMPONENT = record(
    {"key": KEY, **_OF_COMPONENT, **_PARENT, "is_group": FLAG, "items": COUNT, "items_needed": COUNT}
)
_OF_ITEM = {"name": NAME, "components": list_of(KEY)}
_ITEM = record({"key": KEY, **_OF_ITEM, "voided": FLAG})


class Courses(ApiView):
    @Operation(query=Page, gives=page_of(_COURSE))
    def get(self, request: Request) -> Response:
        """The courses that the caller teaches or, with the permission `mastery_app.view_course`, all."""
        sees_all = self.has_permission("mastery_app.view_course")
        courses = Course.objects.all() if sees_all else host.courses_taught(request.user)
        return self.paged(attributes(course, _COURSE) for course in self.page(courses.order_by("pk")))


class OneCourse(ApiView):
    @Operation("mastery_app.view_course", host.teaches, gives=_COURSE_IN_FULL)
    def get(self, request: Request, course: str) -> Response:
        """A course."""
        return Response(attributes(self.course, _COURSE_IN_FULL))

    @Operation(CHANGE_COURSE, host.may_change_rules, takes=record({}, _OF_COURSE), gives=_COURSE_IN_FULL)
    def put(self, request: Request, course: str) -> Response:
        """Create a course, or change what is given. Changing `family` takes `mastery_app.change_course`."""
        # A family shows its courses each other's figures, which is not one instructor's to decide.
        family = self.body.get("family")
        if not self.has_permission(CHANGE_COURSE) and family not in (None, self.course.family):
            raise PermissionDenied(_("Changing the family takes the permission %s.") % CHANGE_COURSE)
        setup.set_course(course, **self.body)
        self.found_course = catalog.existing_course(course)
        return self.get(request, course)


class Components(ApiView):
    @Operation("mastery_app.view_component", host.teaches, query=Page, gives=page_of(_COMPONENT))
    def get(self, request: Request, course: str) -> Response:
        """The course's components, in the instructor's order and each group before its contents."""
        return self.paged(info._asdict() for info in topics.component_infos(self.course, self.page))


class OneComponent(ApiView):
    @Operation("mastery_app.view_component", host.teaches, gives=_COMPONENT)
    def get(self, request: Request, course: str, component: str) -> Response:
        """A component."""
        found = self.find(outline.listed(self.course), "component")
        return Response(topics.component_infos(self.course, lambda _every: [found])[0]._asdict())

    @Operation(
        "mastery_app.change_component",
        host.may_change_rules,
        takes=record({}, _OF_COMPONENT | _PARENT),
        gives=_COMPONENT,
    )
    def put(self, request: Request, course: str, component: str) -> Response:
        """Create a component, or change what is given."""
        body = self.body
        given = {name: body.get(name) for name in ("name", "description", "parent")}
        if "parent" in body and body["parent"] is None:
            given["parent"] = ""

        def work(locked: Course) -> None:
            self.found_course = locked
            setup.set_component(course, component, **given)
            if body.get("requires") is not None:
                prerequisites.set_by_keys(course, {component: body["requires"]})

        setup.in_course(course, work)
        return self.get(request, course, component)


class _ItemQuery(Page):
    search = CharField(default="", allow_blank=True)
    untagged = ChoiceField(["true", "false"], default="false", allow_blank=True)


class Items(ApiView):
    @Operation("mastery_app.view_item", host.teaches, query=_ItemQuery, gives=page_of(_ITEM))
    def get(self, request: Request, course: str) -> Response:
        """The course's items, with the components that each trains. `search` looks in names and keys."""
        found = topics.find_items(
            self.course, self.parameters["search"], untagged=self.parameters["untagged"] == "true"
        )
        return self.paged(info._asdict() for info in topics.item_infos(self.page(found)))


class OneItem(ApiView):
    @Operation("mastery_app.view_item", host.teaches, gives=_ITEM)
    def get(self, request: Request, course: str, item: str) -> Response:
        """An item."""
        return Response(topics.item_infos([self.find(self.course.items.all(), "item")])[0]._asdict())

    @Operation("mastery_app.change_item", host.may_change_rules, takes=record({}, _OF_ITEM), gives=_ITEM)
    def put(self, request: Request, course: str, item: str) -> Response:
        """Create an item, or change what is given. `components` holds for past answers too."""
        by_keys.set_item(course, item, actor=request.user, **self.body)
        self.found_course = catalog.existing_course(course)
        return self.get(request, course, item)
