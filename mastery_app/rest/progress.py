"""One person's progress, and what they should practise next."""

from django.core.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, IntegerField

from mastery_app import host, inputs, progress
from mastery_app.presenters.learners import suggestions
from mastery_app.presenters.learners.board import Board
from mastery_app.rest import shapes
from mastery_app.rest.base import VIEW_PROGRESS, ApiView, Operation
from mastery_app.rest.people import People, Who, named
from mastery_app.rest.shapes import COUNT, FLAG, KEY, TEXT, TIME, attributes, list_of, or_null, record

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
        "stuck": FLAG,
        "long_practice": FLAG,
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


class _ProgressQuery(Who):
    component = CharField(required=False, trim_whitespace=False)


class _NextUpQuery(Who):
    limit = IntegerField(min_value=1, max_value=suggestions.MAX_SUGGESTIONS, default=3)


class _AboutSomeone(ApiView):
    def board(self, keys: list[str] | None = None) -> Board:
        course, who, caller = self.course, named(self.parameters), self.request.user
        if who and not (self.has_permission(VIEW_PROGRESS) or host.teaches(caller, course)):
            raise PermissionDenied
        person = inputs.person(course=course.key, **(People().resolved(who) if who else {"user": caller}))
        board = Board(person, keys, None if who else caller)
        board.course = course
        return board


class Progress(_AboutSomeone):
    @Operation(
        VIEW_PROGRESS,
        host.takes_part,
        query=_ProgressQuery,
        gives=record({"results": list_of(_PROGRESS), "hidden": list_of(KEY)}),
    )
    def get(self, request: Request, **keys: str) -> Response:
        """The caller's own progress, without what is hidden from them, or all of someone else's.

        It lists topics. A `component` that is a group stands for all the topics in it.
        """
        component = self.parameters.get("component")
        board = self.board(None if component is None else [inputs.valid_key("component", component)])
        shown = (
            progress.of_components(board.person, list(board.asked.values()))
            if named(self.parameters)
            else [board.visible[key] for key in board.asked if key in board.visible]
        )
        hidden = [key for key in board.asked if key in board.hidden]
        return Response({"results": [attributes(one, _PROGRESS) for one in shown], "hidden": hidden})


class NextUp(_AboutSomeone):
    @Operation(
        VIEW_PROGRESS, host.takes_part, query=_NextUpQuery, gives=record({"results": list_of(_SUGGESTION)})
    )
    def get(self, request: Request, **keys: str) -> Response:
        """What to practise, best first."""
        results = [
            attributes(one, _SUGGESTION) | {"progress": attributes(one.progress, _PROGRESS)}
            for one in suggestions.suggest(self.board(), self.parameters["limit"])
        ]
        return Response({"results": results})
