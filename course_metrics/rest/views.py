from rest_framework.request import Request
from rest_framework.response import Response

from course_metrics import api, inputs
from course_metrics.models import Slide
from mastery_app import host
from mastery_app.rest.base import HEAVY, ApiView, Operation
from mastery_app.rest.schema import Schema
from mastery_app.rest.shapes import TEXT, arguments, list_of, or_null, record

_SLIDE = arguments(inputs.SLIDE, "key", url=or_null(TEXT) | {"maxLength": Slide.LONGEST_URL})
_UNIT = arguments(inputs.UNIT, "key", slides=list_of(_SLIDE))
_OUTLINE = record({"units": list_of(_UNIT, inputs.MAX_UNITS)})


class Outline(ApiView):
    @Operation("course_metrics.view_unit", host.teaches, gives=_OUTLINE)
    def get(self, request: Request, course: str) -> Response:
        """The course's units, each with its slides and the items of its quiz."""
        return Response({"units": api.get_outline(course=self.course.key)})

    @Operation(
        "course_metrics.change_unit", host.may_change_rules, takes=_OUTLINE, gives=_OUTLINE, cost=HEAVY
    )
    def put(self, request: Request, course: str) -> Response:
        """Replace the outline. Whatever leaves it keeps its events."""
        api.set_outline(course=course, units=self.body["units"])
        return Response({"units": api.get_outline(course=course)})


class MetricsSchema(Schema):
    urlconf = "course_metrics.rest.urls"
