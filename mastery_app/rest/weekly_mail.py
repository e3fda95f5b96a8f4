"""The caller's own weekly e-mail about a course."""

from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host
from mastery_app.catalog import subscriptions
from mastery_app.rest.base import CHANGE_COURSE, ApiView, Operation
from mastery_app.rest.shapes import FLAG, record

_SWITCH = record({"on": FLAG})


class WeeklyMail(ApiView):
    @Operation(CHANGE_COURSE, host.may_change_rules, gives=_SWITCH)
    def get(self, request: Request, course: str) -> Response:
        """Whether the caller gets the course's weekly e-mail."""
        return Response({"on": subscriptions.of(self.course, request.user) is not None})

    @Operation(CHANGE_COURSE, host.may_change_rules, takes=_SWITCH, gives=_SWITCH)
    def put(self, request: Request, course: str) -> Response:
        """Turn it on or off for the caller, who must be an instructor who may change the set-up."""
        site_url = subscriptions.site_url(request)
        subscriptions.set_by_keys(user=request.user, course=self.course.key, site_url=site_url, **self.body)
        return self.get(request, course)
