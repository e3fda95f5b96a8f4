"""What counts towards a course's grade, and the grades."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host, inputs
from mastery_app.catalog import roster
from mastery_app.changes import reweighing, sending, weights
from mastery_app.progress import grading, refolding
from mastery_app.progress.grading import Grade, Grading
from mastery_app.rest import shapes
from mastery_app.rest.base import CHANGE_COURSE, HEAVY, VIEW_PROGRESS, ApiView, Operation, Page
from mastery_app.rest.people import People, Who, named
from mastery_app.rest.shapes import FLAG, KEY, NUMBER, SHARE, by_name, or_null, page_of, record

_GRADING = record({"weights": by_name(NUMBER | {"minimum": 0, "maximum": weights.MAX_WEIGHT})})
_GRADE = record(
    {
        "user": or_null(shapes.of(inputs.clean_user)),
        "learner": or_null(KEY),
        "fraction": or_null(SHARE),
        "hidden": FLAG,
    }
)


class GradingView(ApiView):
    @Operation("mastery_app.view_course", host.may_change_rules, gives=_GRADING)
    def get(self, request: Request, course: str) -> Response:
        """The weight of each component that counts, by its key."""
        return Response({"weights": Grading(self.course).by_key})

    @Operation(CHANGE_COURSE, host.may_change_rules, takes=_GRADING, gives=_GRADING, cost=HEAVY)
    def put(self, request: Request, course: str) -> Response:
        """Replace all the weights. With none, the course has no grade."""
        reweighing.replace_by_keys(self.course.key, self.body["weights"], actor=request.user)
        return self.get(request, course)


def _described(grade: Grade) -> dict[str, Any]:
    return {
        "user": grade.user_id,
        "learner": grade.learner,
        "fraction": grade.fraction,
        "hidden": grade.hidden,
    }


class _GradeQuery(Who, Page):
    pass


class Grades(ApiView):
    @Operation(VIEW_PROGRESS, host.may_change_rules, query=_GradeQuery, gives=page_of(_GRADE), cost=HEAVY)
    def get(self, request: Request, course: str) -> Response:
        """The grades of the enrolled learners, or that of the person named."""
        found = self.course
        if who := named(self.parameters):
            grade = grading.grade_of(inputs.person(course=course, **People().resolved(who)))
            return Response({"next": None, "results": [_described(grade)]})
        roster.admit(found)
        refolding.finish_for_reading([found])
        enrolled = host.get_host().enrolled(found).select_related("user").order_by("pk")
        page, now = self.page(enrolled), Grading(found)
        fractions = now.fractions([learner.pk for learner in page])
        grades = (
            Grade(course, each.user_id, each.outside_id, fractions[each.pk], now.is_hidden_from(each.user))
            for each in page
        )
        return self.paged(map(_described, grades))


class SendGrades(ApiView):
    @Operation(
        CHANGE_COURSE, host.may_change_rules, takes=record({}, {"again": FLAG}), gives=record({}), cost=HEAVY
    )
    def post(self, request: Request, course: str) -> Response:
        """Send `grade_changed` for each grade that the site lacks or, with `again`, for all."""
        sending.request(inputs.Person(course=self.course.key), again=self.body.get("again", False))
        return Response({})
