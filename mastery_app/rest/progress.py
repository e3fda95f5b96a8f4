"""One person's progress, and what they should practise next."""

from typing import TYPE_CHECKING, Any

from django.core.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host, inputs, services
from mastery_app.models import Course
from mastery_app.rest import shapes
from mastery_app.rest.base import ApiView, Operation
from mastery_app.rest.people import People
from mastery_app.rest.shapes import COUNT, FLAG, KEY, TEXT, TIME, attributes, list_of, or_null, record

if TYPE_CHECKING:
    from mastery_app.services.board import Board

VIEW_PROGRESS = "mastery_app.view_progress"

_PROGRESS = record(
    {
        "component": KEY,
        "name": TEXT,
        "attempts": COUNT,
        "estimate": shapes.NUMBER,
        "fraction": shapes.SHARE,
        "level": or_null(TEXT),
        "mastered": FLAG,
        "mastered_at": or_null(TIME),
        "slipped": FLAG,
        "last_at": or_null(TIME),
    }
)
_SUGGESTION = record(
    {
        "component": KEY,
        "name": TEXT,
        "reason": TEXT,
        "message": TEXT,
        "helps_with": or_null(KEY),
        "url": or_null(TEXT),
        "progress": _PROGRESS,
    }
)


def takes_part(user: Any, course: Course) -> bool:
    has_record = course.learners.filter(user=user.pk).exists()
    return has_record or host.teaches(user, course) or host.get_host().is_enrolled(user, course)


class _AboutSomeone(ApiView):
    def oversees(self) -> bool:
        return self.has_permission(VIEW_PROGRESS) or host.teaches(self.request.user, self.course)

    def named(self) -> dict[str, Any]:
        return {name: text for name, text in self.request.query_params.items() if name in shapes.PERSON}

    def board(self, keys: list[str] | None = None) -> "Board":
        course, named = self.course, self.named()
        if named and not self.oversees():
            raise PermissionDenied
        who = People().resolved(named) if named else {"user": self.request.user}
        person = inputs.person(course=course.key, **who)
        board = services.board.Board(person, keys, None if named else self.request.user)
        board.course = course
        return board


class Progress(_AboutSomeone):
    @Operation(
        VIEW_PROGRESS,
        takes_part,
        query=shapes.PERSON | {"component": KEY},
        gives=record({"results": list_of(_PROGRESS), "hidden": list_of(KEY)}),
    )
    def get(self, request: Request, **keys: str) -> Response:
        """The caller's own progress, without what is hidden from them, or all of someone else's."""
        component = request.query_params.get("component")
        board = self.board(None if component is None else [inputs.valid_key("component", component)])
        shown = (
            services.progress.of_components(board.person, list(board.components.values()))
            if self.named()
            else board.visible.values()
        )
        hidden = [key for key in board.components if key in board.hidden]
        return Response({"results": [attributes(one, _PROGRESS) for one in shown], "hidden": hidden})


class NextUp(_AboutSomeone):
    @Operation(
        VIEW_PROGRESS,
        takes_part,
        query=shapes.PERSON | {"limit": COUNT | {"minimum": 1, "maximum": 100, "default": 3}},
        gives=record({"results": list_of(_SUGGESTION)}),
    )
    def get(self, request: Request, **keys: str) -> Response:
        """What to practise, best first."""
        results = [
            attributes(one, _SUGGESTION) | {"progress": attributes(one.progress, _PROGRESS)}
            for one in services.next_up.suggest(self.board(), self.number("limit"))
        ]
        return Response({"results": results})
