"""Copy a course to a new term, archive it, or change its key."""

from django.utils.translation import gettext as _
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host, inputs
from mastery_app.catalog import setup
from mastery_app.changes import terms
from mastery_app.importers import copying
from mastery_app.rest.base import CHANGE_COURSE, HEAVY, ApiView, Operation
from mastery_app.rest.shapes import FLAG, KEY, NAME, attributes, record

_ARCHIVED = record({"archived": FLAG})
_COPY = record({"key": KEY, "name": NAME, "family": NAME})


class _ToAnotherKey(ApiView):
    def new_key(self) -> str:
        key = inputs.valid_key("to", self.body["to"])
        if not (self.has_permission(CHANGE_COURSE) or host.may_use_key(self.request.user, self.course, key)):
            raise PermissionDenied(_("You may not use this key. Choose another."))
        return key


class CopyCourse(_ToAnotherKey):
    @Operation(
        CHANGE_COURSE,
        host.may_change_rules,
        takes=record({"to": KEY}, {"name": NAME}),
        gives=_COPY,
        cost=HEAVY,
    )
    def post(self, request: Request, course: str) -> Response:
        """Make the course `to` with this one's set-up, grading, instructors and family, and no learners."""
        copy = copying.copy(self.course.key, self.new_key(), name=self.body.get("name"), actor=request.user)
        return Response(attributes(copy, _COPY))


class Archive(ApiView):
    @Operation("mastery_app.view_course", host.may_change_rules, gives=_ARCHIVED)
    def get(self, request: Request, course: str) -> Response:
        """Whether the course is archived."""
        return Response(attributes(self.course, _ARCHIVED))

    @Operation(CHANGE_COURSE, host.may_change_rules, takes=_ARCHIVED, gives=_ARCHIVED)
    def put(self, request: Request, course: str) -> Response:
        """Archive a finished course, or open it again."""
        setup.set_course(self.course.key, **self.body)
        return Response(self.body)


class CourseKey(_ToAnotherKey):
    @Operation(
        CHANGE_COURSE,
        host.may_change_rules,
        takes=record({"to": KEY}),
        gives=record({"key": KEY}),
        cost=HEAVY,
    )
    def post(self, request: Request, course: str) -> Response:
        """Give the course another key. All its addresses change with it."""
        terms.change_key(self.course.key, key := self.new_key())
        return Response({"key": key})
