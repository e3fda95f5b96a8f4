"""Tagging many items at once, and ordering, merging and removing components."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from mastery_app import host
from mastery_app.catalog import setup
from mastery_app.catalog.outline import Outline
from mastery_app.changes import by_keys, history, topics, topics_by_keys
from mastery_app.changes.impacts import Counts
from mastery_app.core.errors import InvalidInputError
from mastery_app.models import Action
from mastery_app.rest import shapes
from mastery_app.rest.base import HEAVY, ApiView, Operation
from mastery_app.rest.shapes import COUNT, KEY, TEXT, Shape, list_of, record

_ITEMS, _COMPONENTS = "mastery_app.change_item", "mastery_app.change_component"

_KEYS = list_of(KEY)
_TAGGING = record(
    {"items": _KEYS, "components": _KEYS},
    {"mode": TEXT | {"enum": list(topics.MODES), "default": "set"}} | shapes.HOW,
)
_MERGING = record({"components": _KEYS, "into": KEY}, shapes.HOW)
_REMOVAL = record({"components": _KEYS}, {"reason": TEXT})
_UNDOING = record({"action": COUNT}, {"reason": TEXT})
_COUNTS = record(dict.fromkeys(Counts._fields, COUNT))
_ORDER = record({"components": _KEYS})

_UNDOING_TAKES: dict[str, str] = {
    Action.Kind.TAG: _ITEMS,
    Action.Kind.MERGE: _COMPONENTS,
    Action.Kind.REMOVE: _COMPONENTS,
}


def _for_editors(permission: str, takes: Shape, gives: Shape) -> Operation:
    return Operation(permission, host.may_change_rules, takes=takes, gives=gives, cost=HEAVY)


class _Change(ApiView):
    def given(self) -> dict[str, Any]:
        return {"course": self.course.key, "actor": self.request.user, **self.body}


class Tagging(_Change):
    @_for_editors(_ITEMS, _TAGGING, shapes.APPLIED)
    def post(self, request: Request, course: str) -> Response:
        """Set, add to or take from the components of many items. `action` is null if nothing changed."""
        return Response({"action": topics_by_keys.tagging(**self.given()).apply()})


class TaggingPreview(_Change):
    @_for_editors(_ITEMS, _TAGGING, _COUNTS)
    def post(self, request: Request, course: str) -> Response:
        """How many masteries the tagging would give, take and keep."""
        return Response(topics_by_keys.tagging(**self.given()).preview()._asdict())


class Merging(_Change):
    @_for_editors(_COMPONENTS, _MERGING, shapes.APPLIED)
    def post(self, request: Request, course: str) -> Response:
        """Give `into` the items and prerequisites of the components, and remove those."""
        return Response({"action": topics_by_keys.merging(**self.given()).apply()})


class MergingPreview(_Change):
    @_for_editors(_COMPONENTS, _MERGING, _COUNTS)
    def post(self, request: Request, course: str) -> Response:
        """How many masteries the merge would give, take and keep."""
        return Response(topics_by_keys.merging(**self.given()).preview()._asdict())


class Removal(_Change):
    @_for_editors(_COMPONENTS, _REMOVAL, shapes.APPLIED)
    def post(self, request: Request, course: str) -> Response:
        """Remove components. Their items and answers stay, and so do the contents of a group."""
        return Response({"action": topics_by_keys.removal(**self.given()).apply()})


class RemovalPreview(_Change):
    @_for_editors(_COMPONENTS, _REMOVAL, _COUNTS)
    def post(self, request: Request, course: str) -> Response:
        """How many masteries the removal would give, take and keep."""
        return Response(topics_by_keys.removal(**self.given()).preview()._asdict())


class _Undoing(ApiView):
    def change(self) -> Action:
        action = by_keys.action(self.course.key, self.body["action"])
        if action.kind not in _UNDOING_TAKES:
            raise InvalidInputError({"action": _("Only a tagging, a merge or a removal is undone here.")})
        if not (
            self.has_permission(_UNDOING_TAKES[action.kind])
            or host.may_change_rules(self.request.user, self.course)
        ):
            self.permission_denied(self.request)
        return action


class Undoing(_Undoing):
    @_for_editors(_ITEMS, _UNDOING, _COUNTS)
    def post(self, request: Request, course: str) -> Response:
        """Take back a tagging, a merge or a removal. The last two also take `change_component`."""
        counts = history.undo(self.change(), actor=request.user, reason=self.body.get("reason", ""))
        return Response(counts._asdict())


class UndoingPreview(_Undoing):
    @_for_editors(_ITEMS, _UNDOING, _COUNTS)
    def post(self, request: Request, course: str) -> Response:
        """How many masteries undoing it would give, take and keep."""
        return Response(history.preview_undo(self.change()).counts._asdict())


class Order(ApiView):
    @_for_editors(_COMPONENTS, _ORDER, _ORDER)
    def put(self, request: Request, course: str) -> Response:
        """Put these first in their groups, in this order. It gives the order of all."""
        setup.order_components(self.course.key, self.body["components"])
        return Response({"components": [each.key for each in Outline.of(self.course).components]})
